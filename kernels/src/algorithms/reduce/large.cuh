// Groups of one length, whose nodes are too large to go from lane to lane. A block holds a tile of them in shared memory,
// and joins it level by level, each parent by one thread. Where a group takes several blocks, a further launch joins theirs.
#pragma once

#include "../../layers/sequence.cuh"
#include "deliver.cuh"

namespace gpured {

struct InSlot {};

}  // namespace gpured

GPURED_INLINE void* operator new(decltype(sizeof 0), gpured::InSlot, void* slot) { return slot; }

namespace gpured {

GPURED_SHARED struct LargePolicy {
  static constexpr int TILE = 2;               // nodes; no more than the block has threads
  static constexpr int SLOT_BYTES = 256;       // between neighbouring nodes
  static constexpr bool READS_NODES = false;   // reduce the nodes that an earlier launch left, and not the input
  static constexpr bool COPIES_ITEMS = false;  // whether the items of the only operand are accumulators as they are
  static constexpr bool COPIES_ROOTS = false;  // whether accumulators are the results as they are
};

GPURED_SHARED struct LargeArguments {
  usize groups, length;
  usize first, step;  // group g starts at item first + g * step of the inner dimensions
  usize span_log2;    // the items of a group in one tile
  usize tiles_log2;   // those of a block; more than one only if a group fills them
  usize parts;        // blocks a group
  Address nodes;      // for READS_NODES
  Address partials;   // the node of each part
  Address carries;    // `tiles_log2` nodes a block
};

template <class Pipeline, class Policy> struct Large {
  using Arguments = LargeArguments;
  using Env = typename Pipeline::Env;
  using Acc = typename Pipeline::Acc;
  using Items = gpured::Items<Pipeline, 1>;
  using Slot = Node<Pipeline>;
  using Word = typename WordOf<lesser<int>(alignof(Acc), 4)>::Type;

  static constexpr u32 TILE = Policy::TILE;
  static_assert(sizeof(Slot) <= Policy::SLOT_BYTES, "the host sizes shared memory by this");

  // Parents go to other slots than their children: levels take turns with the first TILE, and the TILE / 2 after those.
  static GPURED_INLINE Slot& slot(u32 index) { return *reinterpret_cast<Slot*>(dynamic_shared() + index * Policy::SLOT_BYTES); }

  // The block copies `count` values of BYTES, number i from `from(i)` to `to(i)`. A null `from` stands for none.
  template <u32 BYTES, class From, class To> static GPURED_INLINE void copy(u32 count, From from, To to) {
    constexpr u32 WORDS = BYTES / sizeof(Word), BATCH = 16;
#pragma unroll 1
    for (u32 first = threadIdx.x; first < count * WORDS; first += BATCH * THREADS) {
      Word words[BATCH];
      u32 loaded = 0;
#pragma unroll
      for (u32 i = 0, at = first; i < BATCH; i++, at += THREADS) {
        const void* source = at < count * WORDS ? from(at / WORDS) : nullptr;
        if (source) words[i] = static_cast<const Word*>(source)[at % WORDS], loaded |= 1 << i;
      }
#pragma unroll
      for (u32 i = 0, at = first; i < BATCH; i++, at += THREADS) {
        if (loaded >> i & 1) reinterpret_cast<Word*>(to(at / WORDS))[at % WORDS] = words[i];
      }
    }
  }

  static GPURED_INLINE void copy_node(const Slot& from, Slot& to) {
    __syncthreads();
    copy<sizeof(Slot)>(1, [&](u32) { return &from; }, [&](u32) { return &to; });
  }

  // As `join`, where `right` may not exist. The accumulator is built in its slot, and so needs no stack.
  static GPURED_INLINE void join_into(const Env& env, Slot* __restrict__ parent, const Slot* __restrict__ left, const Slot* __restrict__ right, bool has_right) {
    const u32 left_state = left->state(), right_state = has_right ? right->state() : HOLE;
    if (left_state == PRESENT && right_state == PRESENT) {
      u32 panic = 0;
      new (InSlot{}, &parent->acc) Acc(Pipeline::combine(panic, env, left->acc, right->acc));
      parent->set_state(panic);
    } else {
      *parent = *(right_state != HOLE && (left_state == HOLE || left_state == PRESENT) ? right : left);
    }
  }

  static GPURED_INLINE Items items_of(const Common<Pipeline>& common, const Arguments& args, const Env& env, u64 group, u64 item) {
    return Items(common.space, env, common.space.template group<false>(group).place, args.first + group * args.step + item, item);
  }

  // Fills the first slots with the leaves from `begin` on of each group from `first_group` on.
  static GPURED_INLINE void load_tile(const Common<Pipeline>& common, const Arguments& args, const Env& env, u64 first_group, u64 begin) {
    __shared__ const void* sources[TILE];
    const u32 own = threadIdx.x;
    const u64 group = first_group + (own >> args.span_log2), item = begin + (own & ((1 << args.span_log2) - 1));
    const bool exists = own < TILE && group < args.groups && item < args.length;
    if constexpr (Policy::READS_NODES) {
      if (own < TILE) sources[own] = exists ? reinterpret_cast<const Slot*>(args.nodes) + group * args.length + item : nullptr;
    } else if constexpr (Policy::COPIES_ITEMS) {
      const Items items = items_of(common, args, env, group, item);
      if (own < TILE) sources[own] = exists ? reinterpret_cast<const void*>(common.space.template item<true>(items.place, items.index).at[0]) : nullptr;
      if (exists) slot(own).set_state(PRESENT);
    } else if (exists) {
      typename Items::template Pack<1, Span::Cut> single;
      items_of(common, args, env, group, item).template load<1, Span::Cut>(single, 0);
      single.settle();
      u32 panic = 0;
      const bool kept = single.with_item(0, [&](const auto&... operands) { return Pipeline::lift(panic, env, slot(own).acc, item, operands...); });
      slot(own).set_state(panic ? panic : kept ? PRESENT : HOLE);
    }
    if constexpr (Policy::READS_NODES || Policy::COPIES_ITEMS) {
      __syncthreads();
      copy<Policy::READS_NODES ? sizeof(Slot) : sizeof(Acc)>(TILE, [&](u32 i) { return sources[i]; }, [](u32 i) { return &slot(i); });
    }
  }

  // The slots from `level` on have the roots of `count` groups.
  static GPURED_INLINE void deliver_roots(const Common<Pipeline>& common, const Env& env, u64 first_group, u32 level, u32 count) {
    const auto output = [&](u32 i) { return common.space.template group<false>(first_group + i).output; };
    if constexpr (Policy::COPIES_ROOTS) {
      if (threadIdx.x < count) common.fail_if_panicked(slot(level + threadIdx.x).state());
      const auto root = [&](u32 i) { return slot(level + i).state() == PRESENT ? &slot(level + i) : nullptr; };
      copy<sizeof(Acc)>(count, root, [&](u32 i) { return reinterpret_cast<Acc*>(common.outputs[0]) + common.first_output + output(i); });
    } else if (threadIdx.x < count) {
      deliver(common, env, reinterpret_cast<const Nodes<Pipeline, 1>&>(slot(level + threadIdx.x)), false, output(threadIdx.x));
    }
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    const u32 span_log2 = args.span_log2, parts = args.parts, part = blockIdx.x % parts;
    const u64 first_group = u64(blockIdx.x / parts) * (TILE >> span_log2), share = u64(1) << (span_log2 + args.tiles_log2);
    const u32 groups = lesser<u64>(args.groups - first_group, TILE >> span_log2);
    const u64 end = lesser(args.length, (part + 1) * share);
    // The finished subtrees of its tiles so far, one for each set bit of their number.
    Slot* const carries = reinterpret_cast<Slot*>(args.carries) + blockIdx.x * args.tiles_log2;
    u32 level = 0;
#pragma unroll 1
    for (u64 begin = part * share, tile = 0; begin < end; begin += TILE, tile++) {
      __syncthreads();
      load_tile(common, args, env, first_group, begin);
      const bool is_last = end - begin <= TILE;
      u32 width_log2 = span_log2, filled = lesser<u64>(end - begin, TILE);
      u64 carried = is_last ? tile : tile & ~(tile + 1);
      // One loop takes the levels of the tile and then the carries, so that there is one copy of the operator.
#pragma unroll 1
      for (level = 0; width_log2 || carried; level = TILE - level) {
        u32 left = level + 2 * threadIdx.x, right = left + 1, rank = 2 * threadIdx.x & ((1 << width_log2) - 1);
        bool joins = 2 * threadIdx.x < groups << width_log2 && rank < filled, has_right = rank + 1 < filled;
        if (width_log2) {
          width_log2--, filled = (filled + 1) / 2;
        } else {
          copy_node(carries[__ffsll(carried) - 1], slot(level + 1));
          carried &= carried - 1, left = level + 1, right = level, joins = threadIdx.x == 0, has_right = true;
        }
        __syncthreads();
        if (joins) join_into(env, &slot(TILE - level + threadIdx.x), &slot(left), &slot(right), has_right);
        __syncwarp();
      }
      if (!is_last) copy_node(slot(level), carries[__ffsll(~tile) - 1]);
    }
    if (parts > 1) return copy_node(slot(level), reinterpret_cast<Slot*>(args.partials)[blockIdx.x]);
    __syncthreads();
    deliver_roots(common, env, first_group, level, groups);
  }
};

}  // namespace gpured
