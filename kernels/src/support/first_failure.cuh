// Boils the statuses of many inputs down to one, for a reduction that has room for few. One warp runs it.
namespace gpured {

struct Params {
  const Status* const* statuses;
  u64 count;
  Status* first;
};

}  // namespace gpured

extern "C" __global__ void gpured_first_failure(GPURED_PARAMS p) {
  using namespace gpured;
  await_earlier_kernels();
  u64 first = p.count;
#pragma unroll 8
  for (u64 index = lane_index(); index < p.count; index += 32) {
    if (p.statuses[index]->code) first = lesser(first, index);
  }
  for (u32 distance = 1; distance < 32; distance *= 2) first = lesser(first, from_partner(first, distance));
  if (lane_index() == 0) *p.first = first < p.count ? *p.statuses[first] : Status{};
}
