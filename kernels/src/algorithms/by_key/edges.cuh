// The bin of a number, among bins of one width. `api/grouping/bins.rs` finds the same on the CPU.
#pragma once

#include "../../layers/platform.cuh"

namespace gpured {

// `count` if `x` lies in none. Unless the bins ARE_NARROW beside the spacing of floats, rounding cannot move `x` by half a
// bin, so only its nearest edge is in doubt.
template <bool ARE_NARROW, class Float>
GPURED_INLINE u32 bin_of(Float x, Float low, Float high, Float width, Float inverse_width, u32 count) {
  const bool is_within = x >= low && x <= high;
  const auto edge = [&](u32 bin) { return low + Float(bin) * width; };
  const u32 nearest = (is_within ? x - low : 0) * inverse_width + Float(0.5);
  u32 bin = lesser(nearest - (x < edge(nearest)), count - 1);
  if constexpr (ARE_NARROW) {
#pragma unroll 1
    while (is_within && x < edge(bin)) bin--;
#pragma unroll 1
    while (is_within && bin < count - 1 && x >= edge(bin + 1)) bin++;
  }
  return is_within ? bin : count;
}

}  // namespace gpured
