// The thread layer: nodes of the tree, and the tree over the few that one thread holds.
namespace gpured {

using pipeline::Acc;

// A node's state is PRESENT, HOLE, or the site of the panic that ended it.
constexpr u32 PRESENT = 0, HOLE = ~0u;

template <bool STATEFUL> struct NodeOf {
  Acc acc;
  u32 state_;
  GPURED_INLINE u32 state() const { return state_; }
  GPURED_INLINE void set_state(u32 state) { state_ = state; }
};

// A pipeline that neither filters nor panics does not pay for the state.
template <> struct NodeOf<false> {
  Acc acc;
  GPURED_INLINE u32 state() const { return PRESENT; }
  GPURED_INLINE void set_state(u32) {}
};

using Node = NodeOf<pipeline::FILTERS || pipeline::PANICS>;

static_assert(sizeof(Node) == NODE_BYTES, "the host sizes scratch memory by this");

// The same node of WIDTH neighbouring groups, which a thread reduces side by side.
struct Nodes {
  Node of[WIDTH];
};

// For arrays of them in shared memory, so that they move as vectors.
constexpr int SLOT_ALIGN = alignof(Nodes) > 16 ? alignof(Nodes) : 16;

// Padding that is known to be zero takes no register, no select and no shuffle.
GPURED_INLINE Nodes without_padding(Nodes nodes) {
#pragma unroll
  for (Node& node : nodes.of) pipeline::clear_padding(node.acc);
  return nodes;
}

template <class... Item> GPURED_OPERATOR Node lift(const Env& env, u64 position, Item... items) {
  Node node{};
  u32 panic = 0;
  const bool kept = pipeline::lift(panic, env, node.acc, position, items...);
  pipeline::clear_padding(node.acc);
  node.set_state(panic ? panic : kept ? PRESENT : HOLE);
  return node;
}

// Lifts WIDTH items of `pack`, from `first` on.
template <class Pack> GPURED_INLINE Nodes lift_row(const Env& env, const Pack& pack, int first, u64 position) {
  Nodes nodes;
#pragma unroll
  for (int i = 0; i < WIDTH; i++) {
    nodes.of[i] = pack.with_item(first + i, [&](auto... items) { return lift(env, position, items...); });
  }
  return nodes;
}

// Makes `left` its own parent. A hole yields to its sibling, and the leftmost panic rises to the root.
GPURED_OPERATOR void absorb(const Env& env, Node& left, const Node& right) {
  if (left.state() == PRESENT && right.state() == PRESENT) {
    u32 panic = 0;
    left.acc = pipeline::combine(panic, env, left.acc, right.acc);
    pipeline::clear_padding(left.acc);
    left.set_state(panic);
  } else if (pipeline::FILTERS && left.state() == HOLE) {
    left = right;
  } else if (pipeline::PANICS && left.state() == PRESENT && right.state() != HOLE) {
    left.set_state(right.state());
  }
}

GPURED_INLINE void absorb(const Env& env, Nodes& left, const Nodes& right) {
#pragma unroll
  for (int i = 0; i < WIDTH; i++) absorb(env, left.of[i], right.of[i]);
}

// The tree over `get(0)` to `get(count - 1)`, where 1 <= count, and N is a power of two that caps it.
template <int N, class Get> GPURED_INLINE Nodes thread_tree(const Env& env, Get get, u32 count = N, int first = 0) {
  if constexpr (N == 1) {
    return get(first);
  } else {
    Nodes left = thread_tree<N / 2>(env, get, count, first);
    if (first + N / 2 < count) absorb(env, left, thread_tree<N / 2>(env, get, count, first + N / 2));
    return left;
  }
}

}  // namespace gpured
