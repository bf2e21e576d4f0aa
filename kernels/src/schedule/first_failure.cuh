// Boils the statuses of many inputs down to one, for a kernel that has room for few. One warp runs it.
#pragma once

#include "../layers/status.cuh"
#include "../layers/words.cuh"

namespace gpured {

GPURED_SHARED struct FirstFailurePolicy {
  static constexpr int DEPTH = 8;  // statuses that a lane loads at once
};

// So few come as arguments. A list in memory takes a copy to the GPU, which the launch must wait for.
GPURED_SHARED constexpr int FEW_STATUSES = 8;

GPURED_SHARED struct FirstFailureArguments {
  const Status* const* many;  // null if they are few
  usize few[FEW_STATUSES];
  usize count;
  Status* first;  // gets the first of them that has failed, or is cleared
};

template <class Policy> struct FirstFailure {
  using Arguments = FirstFailureArguments;

  static GPURED_INLINE void run(const Arguments& args) {
    constexpr int DEPTH = Policy::DEPTH;
    const auto status = [&](u64 index) { return args.many ? args.many[index] : reinterpret_cast<const Status*>(args.few[index]); };
    u64 first = args.count;
#pragma unroll DEPTH
    for (u64 index = lane_index(); index < args.count; index += 32) {
      if (status(index)->code) first = lesser(first, index);
    }
    for (u32 distance = 1; distance < 32; distance *= 2) first = lesser(first, from_partner(first, distance));
    if (lane_index() == 0) *args.first = first < args.count ? *status(first) : Status{};
  }
};

}  // namespace gpured
