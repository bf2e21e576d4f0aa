// A block's pass over a range of items, for work that may take them in any order.
#pragma once

#include "space.cuh"

namespace gpured {

template <int N> struct Constant {
  static constexpr int VALUE = N;
};

// Calls `visit(pack, index, Constant<N>)` for packs of N items that cover `begin..end` of the inner dimensions. N is PACK,
// which divides `begin`, or 1 for the last few. Each of the BLOCK threads loads PACKS packs before it visits the first.
// The whole block calls it. With packs of one item, `source(index)` may name another item to load in its place.
template <int BLOCK, int PACK, int PACKS, class Pipeline, class Source, class Visit>
GPURED_INLINE void sweep(const Space<Pipeline>& space, u64 begin, u64 end, Source source, Visit visit) {
  using Operands = typename Pipeline::Operands;
  constexpr int ROW = BLOCK * PACK;
  const auto place = [&](u64 index) { return space.template item<true>(space.origin, source(index)); };
  const u64 whole = end / PACK * PACK;
#pragma unroll 1
  for (; begin < whole; begin += ROW * PACKS) {
    const u64 first = begin + threadIdx.x * PACK;
    const int left = int(lesser<u64>(whole - begin, ROW * PACKS)) - int(threadIdx.x * PACK);
    typename Operands::template Pack<PACK, Span::Whole> packs[PACKS] = {};
#pragma unroll
    for (int i = 0; i < PACKS; i++) {
      if (i * ROW < left) packs[i].load(place(first + i * ROW), space.inner[0].strides);
    }
#pragma unroll
    for (int i = 0; i < PACKS; i++) {
      packs[i].settle();
      if (i * ROW < left) visit(packs[i], first + i * ROW, Constant<PACK>{});
      // Lanes that have retried an atomic would otherwise go on apart for good.
      __syncwarp();
    }
  }
  if constexpr (PACK > 1) {
    if (whole + threadIdx.x >= end) return;
    typename Operands::template Pack<1, Span::Cut> single;
    single.load(place(whole + threadIdx.x), space.inner[0].strides);
    single.settle();
    visit(single, whole + threadIdx.x, Constant<1>{});
  }
}

template <int BLOCK, int PACK, int PACKS, class Pipeline, class Visit>
GPURED_INLINE void sweep(const Space<Pipeline>& space, u64 begin, u64 end, Visit visit) {
  sweep<BLOCK, PACK, PACKS>(space, begin, end, [](u64 index) { return index; }, visit);
}

}  // namespace gpured
