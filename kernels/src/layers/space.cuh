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

}  // namespace gpured
