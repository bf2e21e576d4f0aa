// Sequences: what the layers above reduce. One is loaded in packs first and lifted to nodes afterwards, so that a
// thread has all its loads in flight at once.
namespace gpured {

// The items of one group, or of WIDTH groups whose items alternate in memory.
struct Items {
  // Items on one line need no index: the place itself moves, and loads have constant offsets from it.
  static constexpr bool STRAIGHT = INNER_RANK == 1 && LIST != List::Stack;

  const Call& call;
  const Env& env;
  Place place;
  u64 index = 0;
  u64 position;  // of the first item, as the operator sees it

  // From item `first` of the inner dimensions, for the group at `group`.
  GPURED_INLINE Items(const Call& call, const Env& env, Place group, u64 first, u64 position)
      : call(call), env(env), place(group), position(position - first) {
    skip(first);
  }

  template <int N, Span SPAN> using Pack = Leaves::Pack<N * WIDTH, SPAN>;

  template <int N, Span SPAN> GPURED_INLINE void load(Pack<N, SPAN>& pack, u32 offset, u32 count = N) const {
    pack.load(item_place<true>(call, place, (index + offset) * WIDTH), call.inner[0].strides, count * WIDTH);
  }

  template <class Loaded> GPURED_INLINE Nodes lift(const Loaded& pack, u32 offset, int i) const {
    return lift_row(env, pack, i * WIDTH, position + (offset + i));
  }

  GPURED_INLINE void skip(u64 count) {
    if constexpr (STRAIGHT) place = place.stepped(call.inner[0].strides, count * WIDTH);
    else index += count;
    position += count;
  }

  // Changes nothing, but tells the compiler that positions within a tile differ in their low bits only.
  GPURED_INLINE void starts_a_tile_of(u32 size) { position &= ~u64(size - 1); }
};

// Nodes that other warps or blocks left in scratch memory.
struct Partials {
  const Env& env;
  u64 address;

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
GPURED_INLINE Nodes pack_tree(const Sequence& sequence, Pack& pack, u32 offset, u32 count = N) {
  pack.settle();
  return thread_tree<N>(sequence.env, [&](int i) { return sequence.lift(pack, offset, i); }, count);
}

// The tree over the first `count` of at most N items of several inner dimensions, if there are any.
template <int N> GPURED_INLINE Nodes scattered_tree(const Items& items, u32 count) {
  Items::Pack<1, Span::Cut> singles[N] = {};
  const Dimension& line = items.call.inner[0];
  if (count >= N && items.index - quotient(items.index, line) * line.extent + N <= line.extent) {
    const Place first = item_place<true>(items.call, items.place, items.index);
#pragma unroll
    for (int i = 0; i < N; i++) singles[i].load(first.stepped(line.strides, i), line.strides);
  } else {
#pragma unroll
    for (int i = 0; i < N; i++) items.load<1, Span::Cut>(singles[i], i, i < count);
  }
  return count ? thread_tree<N>(items.env, [&](int i) { return pack_tree<1>(items, singles[i], i); }, count) : Nodes{};
}

}  // namespace gpured
