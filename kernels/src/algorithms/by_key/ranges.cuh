// Finds the least and the greatest value of each piece of some keys, so that a sort can leave out the bits that all share.
//
// The `Pipeline` also has PIECES, and the function `pieces`, which cuts a key into that many numbers that order as it does.
#pragma once

#include "keys.cuh"

namespace gpured {

GPURED_SHARED struct KeyRangesPolicy {
  static constexpr int PACK = 1;   // keys of a pack
  static constexpr int PACKS = 1;  // packs that a thread holds at once
};

GPURED_SHARED struct KeyRangesArguments {
  usize count;
  usize share;  // keys of a block
  u64* found;   // starts as zeros: the number of keys that are no holes, and for each piece ~least and greatest
};

template <class Pipeline, class Policy> struct KeyRanges {
  using Arguments = KeyRangesArguments;

  static constexpr int PIECES = Pipeline::PIECES;

  static GPURED_INLINE u64 greater(u64 a, u64 b) { return a < b ? b : a; }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    u64 greatest[2 * PIECES] = {}, present = 0;
    u32 panic = 0;
    const u64 begin = blockIdx.x * args.share, end = lesser(begin + args.share, args.count);
    sweep<THREADS, Policy::PACK, Policy::PACKS>(common.space, begin, end, [&](const auto& pack, u64, auto items) {
#pragma unroll
      for (int i = 0; i < decltype(items)::VALUE; i++) {
        u64 pieces[PIECES];
        if (!pack.with_item(i, [&](const auto&... operands) { return Pipeline::pieces(panic, env, pieces, operands...); })) continue;
        present++;
#pragma unroll
        for (int k = 0; k < 2 * PIECES; k++) greatest[k] = greater(greatest[k], k % 2 ? pieces[k / 2] : ~pieces[k / 2]);
      }
    });
    common.fail_if_panicked(panic);
    present = running_total(present);
    if (lane_index() == 31) atomicAdd(args.found, present);
#pragma unroll
    for (int k = 0; k < 2 * PIECES; k++) {
#pragma unroll 1
      for (u32 distance = 1; distance < 32; distance *= 2) greatest[k] = greater(greatest[k], from_partner(greatest[k], distance));
      if (lane_index() == 0) atomicMax(args.found + 1 + k, greatest[k]);
    }
  }
};

}  // namespace gpured
