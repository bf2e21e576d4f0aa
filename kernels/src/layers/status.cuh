// The record of a failure found on the device, which the host turns into an `Error`.
#pragma once

#include "platform.cuh"

namespace gpured {

// A failure's code has one of these kinds above bit FAILURE_NUMBER_BITS, and a number below it: that of a panic site,
// a group, an item, an offset or a key. So one store records a whole failure, even where several threads fail at once.
GPURED_SHARED constexpr u64 FAILURE_PANIC = 1;
GPURED_SHARED constexpr u64 FAILURE_EMPTY_GROUP = 2;
GPURED_SHARED constexpr u64 FAILURE_UNSIGNED_OFFSET = 3;
GPURED_SHARED constexpr u64 FAILURE_SIGNED_OFFSET = 4;
GPURED_SHARED constexpr u64 FAILURE_LARGE_KEY = 5;
GPURED_SHARED constexpr u64 FAILURE_NEGATIVE_KEY = 6;
GPURED_SHARED constexpr u64 FAILURE_ITEM_ALONE = 7;
GPURED_SHARED constexpr u64 FAILURE_NO_QUANTILE = 8;
GPURED_SHARED constexpr int FAILURE_NUMBER_BITS = 56;

GPURED_SHARED struct Status {
  u64 code;  // 0 if nothing has failed
  // For a bad offset: its value, and the least and the greatest that it could have. For a bad key: its low and high
  // words, and the number of groups.
  u64 details[3];
};

GPURED_INLINE u64 failure_code(u64 kind, u64 number) { return kind << FAILURE_NUMBER_BITS | number; }

// For a kernel without a pipeline, which looks at its gate itself. That may be null.
GPURED_INLINE bool has_failed(const Status* gate) { return gate && gate->code; }

}  // namespace gpured
