// The iteration space of a launch: the way from the index of a group or an item to its place in the operands.
#pragma once

#include "operand.cuh"

namespace gpured {

// Whether the only operand is a list of separate vectors, and how they are grouped.
enum class List { None, Stack, Each };

template <int OPERANDS> struct Dimension {
  u64 extent;
  u64 reciprocal;         // 2^64 / extent, rounded up
  i64 strides[OPERANDS];  // in bytes, or for a counter in numbers
  u64 output_stride;      // in items
};

// Item i of group g lies at `origin`, plus g steps through `outer`, plus i steps through `inner`.
template <class Pipeline> struct Space {
  using Operands = typename Pipeline::Operands;
  using Place = typename Operands::Place;
  using Dimension = gpured::Dimension<Operands::COUNT>;

  Place origin;
  Dimension outer[Pipeline::OUTER_RANK];  // across the groups, fastest first
  Dimension inner[Pipeline::INNER_RANK];  // within a group, fastest first
  const Address* list;                    // the vectors of `stack` or `each`

  struct Located {
    Place place;
    u64 output;
  };

  // The reciprocal is exact for a 32-bit index and an extent from 2 up. Larger indices need a real division.
  static GPURED_INLINE u64 quotient(u64 index, const Dimension& dimension) {
    if constexpr (Pipeline::WIDE_INDICES) return index / dimension.extent;
    else return u32(__umul64hi(u32(index), dimension.reciprocal));
  }

  // Takes `index` steps through `dimensions`. With ALONG_PACKS the first is the one that packs run along, whose
  // strides are mostly known to the compiler.
  template <bool ALONG_PACKS, int RANK>
  static GPURED_INLINE Located locate(Place place, const Dimension (&dimensions)[RANK], u64 index) {
    u64 output = 0;
#pragma unroll
    for (int d = 0; d < RANK; d++) {
      const Dimension& dimension = dimensions[d];
      u64 step = index;
      if (d + 1 < RANK) {
        index = quotient(index, dimension);
        step = Pipeline::WIDE_INDICES ? step - index * dimension.extent : u32(step) - u32(index) * u32(dimension.extent);
      }
      output += step * dimension.output_stride;
      if (ALONG_PACKS && d == 0) {
        place = place.stepped(dimension.strides, step);
      } else {
#pragma unroll
        for (int k = 0; k < Operands::COUNT; k++) place.at[k] += step * dimension.strides[k];
      }
    }
    return {place, output};
  }

  // Where group `index` starts, and its place among the outputs.
  template <bool ALONG_PACKS> GPURED_INLINE Located group(u64 index) const {
    return locate<ALONG_PACKS>(origin, outer, index);
  }

  // The items around one of a group. Along a single line they lie at constant distances, which cost no instructions.
  struct Neighbours {
    static constexpr bool IS_STRAIGHT = Pipeline::INNER_RANK == 1 && Pipeline::LIST != List::Stack;
    const Space& space;
    Located start;
    u64 first;

    GPURED_INLINE Located at(i64 distance) const {
      Located found = locate<true>(start.place, space.inner, first + distance);
      if constexpr (Pipeline::LIST == List::Stack) found.place.at[0] += load_input(space.list + first + distance);
      return {found.place, start.output + found.output};
    }
  };

  // Those around item `index` of the group that starts at `start`. That item need not exist.
  GPURED_INLINE Neighbours around(Located start, u64 index) const {
    const Neighbours all{*this, start, index};
    if constexpr (Neighbours::IS_STRAIGHT) return {*this, all.at(0), 0};
    else return all;
  }

  // The same for items that lie in one DIRECTION, on this line or the next that way. Only those two lines are located.
  template <int DIRECTION> struct NearNeighbours {
    const Dimension& line;
    Located here, there;
    i64 beyond;  // the distance of the first item on the other line

    GPURED_INLINE NearNeighbours(const Space& space, Located start, u64 index) : line(space.inner[0]) {
      const u64 offset = index - quotient(index, line) * line.extent;
      beyond = DIRECTION > 0 ? lesser<u64>(line.extent - offset, 1 << 30) : -1 - i64(lesser<u64>(offset, 1 << 30));
      const Neighbours all{space, start, index};
      here = all.at(0), there = along(all.at(beyond), -beyond);
    }

    GPURED_INLINE Located along(Located from, i64 distance) const {
      return {from.place.stepped(line.strides, distance), from.output + distance * line.output_stride};
    }

    GPURED_INLINE Located at(int distance) const { return along(DIRECTION * distance < DIRECTION * int(beyond) ? here : there, distance); }
  };

  // The place of item `index` of the group that starts at `start`.
  template <bool ALONG_PACKS> GPURED_INLINE Place item(Place start, u64 index) const {
    if constexpr (Pipeline::LIST == List::Stack) {
      start.at[0] += load_input(list + index);
      return start;
    } else {
      return locate<ALONG_PACKS>(start, inner, index).place;
    }
  }
};

// N neighbours along the inner dimensions, on one line.
template <class Pipeline, int N, Span SPAN, bool CROSSES_LINES> struct LinePack : Pipeline::Operands::template Pack<N, SPAN> {
  // The first `count` from item `index` on, of the group that starts at `start`.
  GPURED_INLINE void load_items(const Space<Pipeline>& space, typename Space<Pipeline>::Place start, u64 index, u32 count = N) {
    this->load(space.template item<true>(start, index), space.inner[0].strides, count);
  }
};

// The same on one line or two, of which each has at least N - 1 items. They are loaded one by one, but only two are located.
template <class Pipeline, int N, Span SPAN> struct LinePack<Pipeline, N, SPAN, true> {
  typename Pipeline::Operands::template Pack<1, Span::Cut> singles[N];

  GPURED_INLINE void load_items(const Space<Pipeline>& space, typename Space<Pipeline>::Place start, u64 index, u32 count = N) {
    const auto& line = space.inner[0];
    const u64 next_line = (Space<Pipeline>::quotient(index, line) + 1) * line.extent;
    const u32 left = lesser<u64>(next_line - index, N);
    const auto here = space.template item<true>(start, index);
    const auto there = space.template item<true>(start, next_line).stepped(line.strides, -u64(left));
#pragma unroll
    for (int i = 0; i < N; i++) singles[i].load((i == 0 || i < left ? here : there).stepped(line.strides, i), line.strides, i < count);
  }

  GPURED_INLINE void settle() {
#pragma unroll
    for (auto& single : singles) single.settle();
  }

  template <class Use> GPURED_INLINE auto with_item(int i, Use use) const { return singles[i].with_item(0, use); }
};

}  // namespace gpured
