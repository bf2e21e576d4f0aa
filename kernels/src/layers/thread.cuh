// The thread layer: nodes of the tree, and the tree over the few that one thread holds.
//
// From here up, a `Pipeline` also has an operator:
//
//   Acc, NODE_BYTES   its accumulator, and the size that the host expects a `Node` to have
//   FILTERS           whether some items may be holes
//   lift              makes an accumulator from one item of each operand; false for a hole
//   combine           the operator itself
//   clear_padding     zeroes the padding of an accumulator
#pragma once

#include "platform.cuh"

namespace gpured {
struct InPlace {};
}  // namespace gpured

// `new (InPlace{}, &place) T(function())` has the function build a large result there, and so needs no stack for it.
GPURED_INLINE void* operator new(decltype(sizeof 0), gpured::InPlace, void* place) { return place; }

namespace gpured {

// A node's state is PRESENT, HOLE, or the site of the panic that ended it.
constexpr u32 PRESENT = 0, HOLE = ~0u;

template <class Pipeline, bool STATEFUL = Pipeline::FILTERS || Pipeline::PANICS> struct Node {
  typename Pipeline::Acc acc;
  u32 state_;
  GPURED_INLINE u32 state() const { return state_; }
  GPURED_INLINE void set_state(u32 state) { state_ = state; }
};

// A pipeline that neither filters nor panics does not pay for the state.
template <class Pipeline> struct Node<Pipeline, false> {
  typename Pipeline::Acc acc;
  GPURED_INLINE u32 state() const { return PRESENT; }
  GPURED_INLINE void set_state(u32) {}
};

// The same node of WIDTH neighbouring groups, which a thread reduces side by side.
template <class Pipeline, int WIDTH> struct Nodes {
  static_assert(sizeof(Node<Pipeline>) == Pipeline::NODE_BYTES, "the host sizes scratch memory by this");
  using Env = typename Pipeline::Env;
  Node<Pipeline> of[WIDTH];
};

// The alignment for arrays of nodes in shared memory, so that they move as vectors.
template <class T> constexpr int SLOT_ALIGN = alignof(T) > 16 ? alignof(T) : 16;

// Padding that is known to be zero takes no register, no select and no shuffle.
template <class Pipeline, int WIDTH> GPURED_INLINE Nodes<Pipeline, WIDTH> without_padding(Nodes<Pipeline, WIDTH> nodes) {
#pragma unroll
  for (Node<Pipeline>& node : nodes.of) Pipeline::clear_padding(node.acc);
  return nodes;
}

template <class Pipeline, class... Item>
GPURED_INLINE Node<Pipeline> lift_inline(const typename Pipeline::Env& env, u64 position, const Item&... items) {
  Node<Pipeline> node{};
  u32 panic = 0;
  const bool kept = Pipeline::lift(panic, env, node.acc, position, items...);
  Pipeline::clear_padding(node.acc);
  node.set_state(panic ? panic : kept ? PRESENT : HOLE);
  return node;
}

template <class Pipeline, class... Item>
GPURED_OUTLINE Node<Pipeline> lift_outlined(const typename Pipeline::Env& env, u64 position, Item... items) {
  return lift_inline<Pipeline>(env, position, items...);
}

// Lifts WIDTH items of `pack`, from `first` on. They have the same position, each in its own group.
template <class Pipeline, int WIDTH, class Pack>
GPURED_INLINE Nodes<Pipeline, WIDTH> lift_row(const typename Pipeline::Env& env, const Pack& pack, int first, u64 position) {
  Nodes<Pipeline, WIDTH> nodes;
#pragma unroll
  for (int i = 0; i < WIDTH; i++) {
    nodes.of[i] = pack.with_item(first + i, [&](auto... items) {
      if constexpr (Pipeline::OUTLINED) return lift_outlined<Pipeline>(env, position, items...);
      else return lift_inline<Pipeline>(env, position, items...);
    });
  }
  return nodes;
}

// A hole yields to its sibling, and the leftmost panic rises to the root.
template <class Pipeline>
GPURED_INLINE void join_inline(const typename Pipeline::Env& env, Node<Pipeline>& left, const Node<Pipeline>& right) {
  if (left.state() == PRESENT && right.state() == PRESENT) {
    u32 panic = 0;
    left.acc = Pipeline::combine(panic, env, left.acc, right.acc);
    Pipeline::clear_padding(left.acc);
    left.set_state(panic);
  } else if (Pipeline::FILTERS && left.state() == HOLE) {
    left = right;
  } else if (Pipeline::PANICS && left.state() == PRESENT && right.state() != HOLE) {
    left.set_state(right.state());
  }
}

template <class Pipeline>
GPURED_OUTLINE void join_outlined(const typename Pipeline::Env& env, Node<Pipeline>& left, const Node<Pipeline>& right) {
  join_inline<Pipeline>(env, left, right);
}

// Replaces `left` with the parent of `left` and `right`.
template <class Pipeline, int WIDTH>
GPURED_INLINE void join(const typename Pipeline::Env& env, Nodes<Pipeline, WIDTH>& left, const Nodes<Pipeline, WIDTH>& right) {
#pragma unroll
  for (int i = 0; i < WIDTH; i++) {
    if constexpr (Pipeline::OUTLINED) join_outlined<Pipeline>(env, left.of[i], right.of[i]);
    else join_inline<Pipeline>(env, left.of[i], right.of[i]);
  }
}

// Replaces `right` with the parent of `left` and `right`.
template <class Nodes> GPURED_INLINE void join_on_left(const typename Nodes::Env& env, Nodes left, Nodes& right) {
  join(env, left, right);
  right = left;
}

// The tree over `get(0)` to `get(count - 1)`, where 1 <= count, and N is a power of two that caps it.
template <int N, class Env, class Get> GPURED_INLINE auto thread_tree(const Env& env, Get get, u32 count = N, int first = 0) {
  if constexpr (N == 1) {
    return get(first);
  } else {
    auto left = thread_tree<N / 2>(env, get, count, first);
    if (first + N / 2 < count) join(env, left, thread_tree<N / 2>(env, get, count, first + N / 2));
    return left;
  }
}

}  // namespace gpured
