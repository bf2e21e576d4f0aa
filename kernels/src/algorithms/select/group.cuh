// The keys of one group, and the ways from those to its results.
//
// The `Pipeline` of a selection also has:
//
//   Item, make    its items; `make` is false for a hole or a panic
//   Key, key      an unsigned integer that rises with an item's rank
//   RANKS         whether it gives the best items, or else a quantile
//   place, value, set_count   where the best items of a group go
//   interpolate   makes a quantile from two neighbouring keys, the way between them, and whether any key is all ones
#pragma once

#include "../../layers/pipeline.cuh"

namespace gpured {

// `values[index]`. Selects keep them in registers, which an index would not.
template <int FIRST = 0, int SIZE = 0, class T, int N> GPURED_INLINE T pick(const T (&values)[N], u32 index) {
  constexpr int HALF = (SIZE ? SIZE : N) / 2;
  if constexpr (HALF == 0) {
    return values[FIRST];
  } else {
    const T low = pick<FIRST, HALF>(values, index), high = pick<FIRST + HALF, HALF>(values, index);
    return index & HALF ? high : low;
  }
}

// Calls `visit(tile, next)` for so many `tiles` in a scattered order. Rising items then raise the bar as soon as others do.
template <class Visit> GPURED_INLINE void scatter(u32 tiles, Visit visit) {
  u32 mask = 0;
  while (mask + 1 < tiles) mask = 2 * mask + 1;
  const u32 step = __umulhi(mask, 0x9E3779B9) | 1;
#pragma unroll 1
  for (u32 left = tiles, tile = tiles - 1, next = tile; left; left--, tile = next) {
    do next = (next + step) & mask;
    while (next >= tiles);
    visit(tile, left > 1 ? next : tiles);
  }
}

// The key by which `TopK` ranks a number. Every NaN has the greatest, and the two zeros have the same.
template <class T> GPURED_INLINE rs::Unsigned<T> ranking_key(T number) {
  using Key = rs::Unsigned<T>;
  constexpr int FRACTION_BITS = rs::SAME<T, f64> ? 52 : rs::SAME<T, f32> ? 23 : rs::SAME<T, f16> ? 10 : rs::SAME<T, bf16> ? 7 : 0;
  constexpr Key SIGN = rs::TOP_BIT<T>, INFINITE = Key(SIGN - 1) >> FRACTION_BITS << FRACTION_BITS;
  const Key bits = rs::from_bits<Key>(number), magnitude = bits & Key(SIGN - 1);
  if constexpr (FRACTION_BITS == 0) return rs::IS_SIGNED<T> ? bits ^ SIGN : bits;
  else return magnitude > INFINITE ? Key(-1) : bits & SIGN ? SIGN - magnitude : SIGN + magnitude;
}

// `Policy` and `Arguments` are those of `select.cuh`.
template <class Pipeline, class Policy, class Arguments> struct SelectedGroup {
  using Env = typename Pipeline::Env;
  using Item = typename Pipeline::Item;
  using Key = typename rs::Integers<(sizeof(typename Pipeline::Key) > 4 ? sizeof(typename Pipeline::Key) : 4)>::Unsigned;
  using Place = typename rs::Integers<Policy::PLACE_BYTES>::Unsigned;
  using Pack = typename Pipeline::Operands::template Pack<1, Span::Whole>;

  static constexpr u32 KEY_BITS = 8 * sizeof(typename Pipeline::Key);
  static constexpr Key TOP_KEY = typename Pipeline::Key(-1);
  static constexpr u64 NO_PLACE = ~u64(0);

  const Common<Pipeline>& common;
  const Arguments& args;
  const Env& env;
  typename Space<Pipeline>::Located start;
  u64 begin, length;  // among the items of its line
  u64 first;          // the index of its first item, unless those are listed in an order
  u64 number;         // among the results

  static GPURED_INLINE SelectedGroup at(const Common<Pipeline>& common, const Arguments& args, const Env& env, u64 line, u64 segment) {
    auto start = common.space.template group<false>(line);
    u64 begin = args.first + line * args.step, length = args.length;
    if constexpr (Policy::OFFSET_BYTES != 0) {
      begin = index_through<Policy::OFFSET_BYTES>(args.offsets, segment);
      length = index_through<Policy::OFFSET_BYTES>(args.offsets, segment + 1) - begin;
    }
    if constexpr (Pipeline::LIST == List::Each) start.place.at[0] += load_input(common.space.list + segment);
    return {common, args, env, start, begin, length, Pipeline::LIST == List::Each ? 0 : begin, common.first_output + start.output + segment * args.output_stride};
  }

  // As an operator sees it, of the item that has this `rank` in the group.
  GPURED_INLINE Place place_of(u64 rank) const { return Policy::ORDER_BYTES ? index_through<Policy::ORDER_BYTES>(args.order, begin + rank) : rank; }

  // An item that panics has an item of zeros, so that its group does not also count as empty.
  GPURED_INLINE bool make(Pack& pack, Item& item, Key& key) const {
    u32 panic = 0;
    pack.settle();
    const bool is_made = pack.with_item(0, [&](const auto&... operands) { return Pipeline::make(panic, env, item, operands...); });
    common.fail_if_panicked(panic);
    key = Pipeline::key(panic, env, item);
    return !Pipeline::FILTERS || is_made || panic;
  }

  // The keys of the items `rank`, `rank + STEP` and so on, of those that lie below `end`. It gives a bit for each that is no hole,
  // and the others are zero.
  template <int STEP, int DEPTH> GPURED_INLINE u32 load(Key (&keys)[DEPTH], u64 rank, u64 end) const {
    if (DEPTH > 1 && rank + (DEPTH - 1) * STEP < end) return load_some<STEP>(keys, rank, STEP * DEPTH);
    return load_some<STEP>(keys, rank, rank < end ? lesser<u64>(end - rank, STEP * DEPTH) : 0);
  }

  // The same for those among the next `left` items.
  template <int STEP, int DEPTH> GPURED_INLINE u32 load_some(Key (&keys)[DEPTH], u64 rank, int left) const {
    const auto neighbours = common.space.around(start, Policy::ORDER_BYTES ? 0 : first + rank);
    Pack packs[DEPTH] = {};
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      if (i * STEP < left) packs[i].load(neighbours.at(Policy::ORDER_BYTES ? i64(place_of(rank + i * STEP)) : i * STEP).place, common.space.inner[0].strides);
    }
    u32 present = 0;
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      Item item{};
      if (i * STEP < left && make(packs[i], item, keys[i])) present |= 1u << i;
      else keys[i] = 0;
    }
    return present;
  }

  GPURED_INLINE void prefetch(u64 rank, u32 count) const {
    if constexpr (!Policy::ORDER_BYTES && Space<Pipeline>::Neighbours::IS_STRAIGHT) common.space.around(start, first + rank).at(0).place.prefetch(count);
  }

  // Makes the item at `place` once more, since its key does not tell one NaN from another.
  GPURED_INLINE Key key_at(u64 place, Item& item) const {
    Pack pack{};
    Key key;
    pack.load(common.space.around(start, Policy::ORDER_BYTES ? place : first + place).at(0).place, common.space.inner[0].strides);
    make(pack, item, key);
    return key;
  }

  GPURED_INLINE u64& ranked_place(u64 rank) const { return Pipeline::place(common.outputs, number, args.results, rank); }

  GPURED_INLINE void write_ranked(u64 rank, u64 place) const {
    Item item{};
    if (place != NO_PLACE) key_at(place, item);
    ranked_place(rank) = place;
    Pipeline::value(common.outputs, number, args.results, rank) = item;
  }

  GPURED_INLINE void write_count(u64 count) const { Pipeline::set_count(common.outputs, number, count); }

  // Where the quantile lies among so many sorted items: at one, and a fraction of the way to the next.
  struct Between {
    u64 rank;
    double fraction;
  };

  GPURED_INLINE Between between(u64 count) const {
    double quantile;
    memcpy(&quantile, &args.quantile_bits, sizeof quantile);
    const double exact = quantile * double(count - 1);
    const u64 rank = lesser(u64(exact), count - 1);
    return {rank, rank + 1 < count ? exact - double(rank) : 0};
  }

  GPURED_INLINE void write_quantile(Key low, Key high, double fraction, bool has_top) const {
    u32 panic = 0;
    Pipeline::write(common.outputs, number * args.results + args.done, Pipeline::interpolate(panic, env, low, high, fraction, has_top));
  }
};

}  // namespace gpured
