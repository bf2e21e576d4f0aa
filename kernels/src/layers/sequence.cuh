// Sequences: what the layers above reduce. One is loaded in packs first and lifted to nodes afterwards, so that a
// thread has all its loads in flight at once.
#pragma once

#include "space.cuh"
#include "thread.cuh"

namespace gpured {

// The items of one group, or of WIDTH groups whose items alternate in memory. With CROSSES_LINES, WIDTH is 1.
template <class Pipeline, int WIDTH, bool CROSSES_LINES = false> struct Items {
  using Env = typename Pipeline::Env;
  using Nodes = gpured::Nodes<Pipeline, WIDTH>;
  using Place = typename Space<Pipeline>::Place;

  // Items on one line need no index: the place itself moves, and loads have constant offsets from it.
  static constexpr bool STRAIGHT = Pipeline::INNER_RANK == 1 && Pipeline::LIST != List::Stack;

  const Space<Pipeline>& space;
  const Env& env;
  Place place;
  u64 index = 0;
  u64 position;  // of the first item, as the operator sees it

  // From item `first` of the inner dimensions, for the group that starts at `group`.
  GPURED_INLINE Items(const Space<Pipeline>& space, const Env& env, Place group, u64 first, u64 position)
      : space(space), env(env), place(group), position(position - first) {
    skip(first);
  }

  template <int N, Span SPAN> using Pack = LinePack<Pipeline, N * WIDTH, SPAN, CROSSES_LINES>;

  template <int N, Span SPAN> GPURED_INLINE void load(Pack<N, SPAN>& pack, u32 offset, u32 count = N) const {
    pack.load_items(space, place, (index + offset) * WIDTH, count * WIDTH);
  }

  // Item `i` of the pack that was loaded from `offset`.
  template <class Loaded> GPURED_INLINE Nodes lift(const Loaded& pack, u32 offset, int i) const {
    return lift_row<Pipeline, WIDTH>(env, pack, i * WIDTH, position + (offset + i));
  }

  GPURED_INLINE void skip(u64 count) {
    if constexpr (STRAIGHT) place = place.stepped(space.inner[0].strides, count * WIDTH);
    else index += count;
    position += count;
  }

  // Changes nothing, but tells the compiler that positions within a tile differ in their low bits only.
  GPURED_INLINE void starts_a_tile_of(u32 size) { position &= ~u64(size - 1); }
};

// Nodes that other warps or blocks left in scratch memory.
template <class Nodes_> struct Partials {
  using Nodes = Nodes_;
  using Env = typename Nodes::Env;

  const Env& env;
  Address address;

  template <int N, Span SPAN> struct Pack {
    Words<sizeof(Nodes), 16> nodes[N];
    GPURED_INLINE void settle() {}
  };

  template <int N, Span SPAN> GPURED_INLINE void load(Pack<N, SPAN>& pack, u32 offset) const {
#pragma unroll
    for (int i = 0; i < N; i++) pack.nodes[i].load_fresh(address + u64(offset + i) * sizeof(Nodes));
  }

  template <class Loaded> GPURED_INLINE Nodes lift(const Loaded& pack, u32, int i) const {
    Nodes nodes;
    memcpy(&nodes, &pack.nodes[i], sizeof(Nodes));
    return without_padding(nodes);
  }

  GPURED_INLINE void store(u64 index, const Nodes& nodes) const {
    store_whole<16>(address + index * sizeof(Nodes), nodes);
  }

  GPURED_INLINE void skip(u64 count) { address += count * sizeof(Nodes); }
};

// The tree over the first `count` >= 1 items of a loaded pack of N, which starts at item `offset` of `sequence`.
template <int N, class Sequence, class Pack>
GPURED_INLINE typename Sequence::Nodes pack_tree(const Sequence& sequence, Pack& pack, u32 offset, u32 count = N) {
  pack.settle();
  return thread_tree<N>(sequence.env, [&](int i) { return sequence.lift(pack, offset, i); }, count);
}

// The tree over the first `count` of at most N items of several inner dimensions, if there are any. Where all N lie on
// one line, only the first is located, which saves a division for each of the others. With COPIES_TREE that case has code
// of its own, in which the operator's counts are constants.
template <int N, bool COPIES_TREE = false, class Pipeline> GPURED_INLINE Nodes<Pipeline, 1> scattered_tree(const Items<Pipeline, 1>& items, u32 count) {
  typename Items<Pipeline, 1>::template Pack<1, Span::Cut> singles[N] = {};
  const auto lift = [&](int i) { return pack_tree<1>(items, singles[i], i); };
  const auto& line = items.space.inner[0];
  if (count >= N && items.index - Space<Pipeline>::quotient(items.index, line) * line.extent + N <= line.extent) {
    const auto first = items.space.template item<true>(items.place, items.index);
#pragma unroll
    for (int i = 0; i < N; i++) singles[i].load(first.stepped(line.strides, i), line.strides);
    if constexpr (COPIES_TREE) return thread_tree<N>(items.env, lift);
  } else {
#pragma unroll
    for (int i = 0; i < N; i++) items.template load<1, Span::Cut>(singles[i], i, i < count);
  }
  return count ? thread_tree<N>(items.env, lift, count) : Nodes<Pipeline, 1>{};
}

}  // namespace gpured
