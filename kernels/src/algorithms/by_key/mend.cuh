// Finishes a sort of 64-bit keys that went by their leading bits alone. Keys that share those are neighbours by then. If
// the keys are spread as hashes are, few of such buckets hold a stray: a key that is less than the one before it.
//
//   FlagStrays   sets a bit for each bucket that has one
//   FindRuns     lists the keys of those buckets, and their places
//   a sort       puts the list in order, by all the bits, and so keeps each bucket's keys at that bucket's places
//   PutBack      moves the keys and their items there
#pragma once

#include "../../layers/status.cuh"

namespace gpured {

GPURED_SHARED struct FlagStraysPolicy {
  static constexpr int DEPTH = 1;  // keys that a thread takes
};

GPURED_SHARED struct FlagStraysArguments {
  const u64* keys;
  usize count;
  usize bucket_shift;  // a key's bucket is its bits from this one up
  u32* flags;          // start as zeros
};

template <class Policy> struct FlagStrays {
  using Arguments = FlagStraysArguments;

  static constexpr u32 DEPTH = Policy::DEPTH;

  static GPURED_INLINE void run(const Arguments& args) {
    const u64 first = u64(blockIdx.x) * THREADS * DEPTH + threadIdx.x;
    u64 keys[DEPTH] = {}, before[DEPTH] = {};
#pragma unroll
    for (u32 i = 0; i < DEPTH; i++) {
      if (const u64 at = first + i * THREADS; at > 0 && at < args.count) keys[i] = args.keys[at], before[i] = args.keys[at - 1];
    }
#pragma unroll
    for (u32 i = 0; i < DEPTH; i++) {
      const u64 bucket = keys[i] >> args.bucket_shift;
      if (keys[i] < before[i]) atomicOr(args.flags + bucket / 32, 1u << bucket % 32);
    }
  }
};

GPURED_SHARED struct PutBackPolicy {
  static constexpr int INDEX_BYTES = 4;  // of a place, and of an item
};

// A first launch replaces each of `moved` with the item at that place, before a second overwrites any.
GPURED_SHARED struct PutBackArguments {
  usize count;         // of the list
  const void* places;  // those of the list, rising; null in the first launch
  const u64* sorted_keys;
  void* moved;  // where each of those came from
  u64* keys;
  void* items;
};

template <class Policy> struct PutBack {
  using Arguments = PutBackArguments;
  using Index = typename rs::Integers<Policy::INDEX_BYTES>::Unsigned;

  static GPURED_INLINE void run(const Arguments& args) {
    const u64 index = u64(blockIdx.x) * THREADS + threadIdx.x;
    if (index >= args.count) return;
    Index *const items = static_cast<Index*>(args.items), &moved = static_cast<Index*>(args.moved)[index];
    if (!args.places) {
      moved = items[moved];
      return;
    }
    const Index place = static_cast<const Index*>(args.places)[index];
    args.keys[place] = args.sorted_keys[index], items[place] = moved;
  }
};

}  // namespace gpured
