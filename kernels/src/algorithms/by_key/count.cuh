// The first of the three launches of a pass of a stable radix partition: it counts the digits of each tile's keys.
//
// A block takes a span of neighbouring tiles. The items of a tile that have digit d will go to the sum of:
//
//   starts[d]               the items with a smaller digit           from `ScanDigits`
//   span_counts[span][d]    those with digit d in earlier spans      from `ScanDigits`, over this kernel's totals
//   tile_counts[tile][d]    those in earlier tiles of the same span  from this kernel
#pragma once

#include "keys.cuh"

namespace gpured {

GPURED_SHARED struct CountDigitsPolicy {
  static constexpr int KEY_BYTES = 4;    // of a key as it is stored
  static constexpr int BITS = 8;         // of a digit
  static constexpr int PACK = 1;         // keys of a pack
  static constexpr int PACKS = 1;        // packs that a thread holds at once
  static constexpr int ORDER_BYTES = 0;  // of an entry of `order`, or 0 without one
  static constexpr bool CHECKS = false;  // whether keys must lie below `groups`
  static constexpr bool STORES = false;  // whether they go to `stored`
};

GPURED_SHARED struct CountDigitsArguments {
  usize count;
  usize tile;         // keys
  usize span;         // tiles
  usize shift;        // the digit's lowest bit
  usize groups;
  u64 hole;           // the key that stands for none
  const void* order;  // key i is that of item order[i]
  Address stored;
  u32* tile_counts;
  u64* span_counts;
};

template <class Pipeline, class Policy> struct CountDigits {
  using Arguments = CountDigitsArguments;
  using Stored = typename rs::Integers<Policy::KEY_BYTES>::Unsigned;

  static constexpr u32 DIGITS = 1 << Policy::BITS;

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    __shared__ u32 counts[DIGITS];
    for (u32 digit = threadIdx.x; digit < DIGITS; digit += THREADS) counts[digit] = 0;
    KeyReader<Pipeline, Policy::CHECKS> reader{u32(args.groups)};
    u32 panic = 0;
    const auto source = [&](u64 index) { return index_through<Policy::ORDER_BYTES>(args.order, index); };
    const auto count_pack = [&](const auto& pack, u64 index, auto items) {
      constexpr int N = decltype(items)::VALUE;
      Stored keys[N];
      reader.read(panic, env, pack, index, Stored(args.hole), keys);
#pragma unroll
      for (const Stored key : keys) atomicAdd(counts + u32(key >> u32(args.shift)) % DIGITS, 1u);
      if constexpr (Policy::STORES) store_whole<16>(args.stored + index * sizeof(Stored), keys);
    };

    const u64 first_tile = blockIdx.x * args.span;
#pragma unroll 1
    for (u64 tile = first_tile; tile < first_tile + args.span && tile * args.tile < args.count; tile++) {
      for (u32 digit = threadIdx.x; digit < DIGITS; digit += THREADS) args.tile_counts[tile * DIGITS + digit] = counts[digit];
      __syncthreads();
      const u64 begin = tile * args.tile;
      sweep<THREADS, Policy::PACK, Policy::PACKS>(common.space, begin, lesser(begin + args.tile, args.count), source, count_pack);
      __syncthreads();
    }
    for (u32 digit = threadIdx.x; digit < DIGITS; digit += THREADS) args.span_counts[u64(blockIdx.x) * DIGITS + digit] = counts[digit];
    if constexpr (Policy::CHECKS) reader.report(common.sinks[0]);
    common.fail_if_panicked(panic);
  }
};

}  // namespace gpured
