// Boils the statuses of many inputs down to one, for a kernel that has room for few. One warp runs it.
#pragma once

#include "../layers/status.cuh"
#include "../layers/words.cuh"

namespace gpured {

GPURED_SHARED struct FirstFailurePolicy {
  static constexpr int DEPTH = 8;  // statuses that a lane loads at once
};

GPURED_SHARED struct FirstFailureArguments {
  const Status* const* statuses;
  usize count;
  Status* first;  // gets the first of them that has failed, or is cleared
};

template <class Policy> struct FirstFailure {
  using Arguments = FirstFailureArguments;

  static GPURED_INLINE void run(const Arguments& args) {
    constexpr int DEPTH = Policy::DEPTH;
    u64 first = args.count;
#pragma unroll DEPTH
    for (u64 index = lane_index(); index < args.count; index += 32) {
      if (args.statuses[index]->code) first = lesser(first, index);
    }
    for (u32 distance = 1; distance < 32; distance *= 2) first = lesser(first, from_partner(first, distance));
    if (lane_index() == 0) *args.first = first < args.count ? *args.statuses[first] : Status{};
  }
};

}  // namespace gpured
