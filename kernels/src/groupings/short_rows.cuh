// Many groups of one length that fits a tile. A team of LANES lanes takes a group, and DEPTH groups at a time.
namespace gpured {

struct Work {
  u64 groups, length;
  u64 first, step;    // group g starts at item first + g * step of the inner dimensions
  u64 column_stride;  // between the outputs of the WIDTH groups that are reduced side by side
};
using Params = Arguments<Work>;

GPURED_INLINE void reduce(const Call& call, const Work& work, const Env& env) {
  constexpr u32 TEAMS = THREADS / LANES;
  const u32 length = FIXED_LENGTH ? FIXED_LENGTH : work.length;
  const u64 first_group = u64(blockIdx.x) * (TEAMS * DEPTH) + threadIdx.x / LANES;
  // Teams past the end reduce the last group again, which keeps the length a constant.
  const auto group = [&](int i) { return lesser(first_group + i * TEAMS, work.groups - 1); };
  const auto start = [&](int i) { return locate<false>(call.origin, call.outer, group(i)); };
  const auto items = [&](int i) {
    return Items(call, env, start(i).place, INNER_RANK == 1 ? 0 : work.first + group(i) * work.step, 0);
  };

  Tile<LANES, PACK, PACKS, FIXED_LENGTH == LANES * PACK * PACKS, Items> tiles[DEPTH];
#pragma unroll
  for (int i = 0; i < DEPTH; i++) tiles[i].load(items(i), length);
#pragma unroll
  for (int i = 0; i < DEPTH; i++) {
    const Nodes nodes = tiles[i].fold(items(i), length);
    if (threadIdx.x % LANES == 0 && first_group + i * TEAMS < work.groups) {
      deliver(call, env, nodes, false, start(i).output, work.column_stride);
    }
  }
}

}  // namespace gpured
