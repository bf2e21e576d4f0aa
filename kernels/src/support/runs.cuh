// Finds where runs of equal keys start. A first launch counts the starts in each warp's span. The host turns the counts
// into first slots, and a second launch writes each start and its key.
namespace gpured {

struct Params {
  const Key* keys;
  u64 count;
  u64 span;
  u64* slots;   // one a warp
  u64* starts;  // null in the first launch; ends with `count`
  Key* run_keys;
};

constexpr u32 DEPTH = 8;

}  // namespace gpured

extern "C" __global__ void __launch_bounds__(gpured::THREADS) gpured_find_runs(GPURED_PARAMS p) {
  using namespace gpured;
  await_earlier_kernels();
  const u64 warp = u64(blockIdx.x) * (THREADS / 32) + warp_index(), begin = warp * p.span;
  if (begin >= p.count) return;
  const u64 end = lesser(begin + p.span, p.count);
  u64 slot = p.starts ? p.slots[warp] : 0;
  for (u64 base = begin + lane_index(); base - lane_index() < end; base += 32 * DEPTH) {
    Key keys[DEPTH], before[DEPTH];
#pragma unroll
    for (u32 i = 0; i < DEPTH; i++) {
      const u64 index = lesser(base + i * 32, end - 1);
      keys[i] = p.keys[index], before[i] = p.keys[index ? index - 1 : 0];
    }
#pragma unroll
    for (u32 i = 0; i < DEPTH; i++) {
      const u64 index = base + i * 32;
      const bool starts_run = index < end && (index == 0 || keys[i] != before[i]);
      const u32 starters = __ballot_sync(ALL_LANES, starts_run);
      const u64 mine = slot + __popc(starters & ((1u << lane_index()) - 1));
      if (starts_run && p.starts) p.starts[mine] = index, p.run_keys[mine] = keys[i];
      slot += __popc(starters);
    }
  }
  if (lane_index() != 0) return;
  if (!p.starts) p.slots[warp] = slot;
  else if (end == p.count) p.starts[slot] = p.count;
}
