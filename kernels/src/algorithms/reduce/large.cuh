// Groups of one length, whose nodes are too large to go from lane to lane. A block holds a tile of them in shared memory,
// and joins it level by level, each parent by one thread. Where a group takes several blocks, a further launch joins theirs.
#pragma once

#include "../../layers/sequence.cuh"
#include "deliver.cuh"

namespace gpured {

GPURED_SHARED struct LargePolicy {
  static constexpr int TILE = 2;               // nodes; no more than the block has threads
  static constexpr int SLOT_BYTES = 256;       // between neighbouring nodes
  static constexpr bool READS_NODES = false;   // reduce the nodes that an earlier launch left, and not the input
  static constexpr bool COPIES_ITEMS = false;  // whether the items of the only operand are accumulators as they are
  static constexpr bool COPIES_ROOTS = false;  // whether every root is a result as it is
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

  // Two children and their parent lie side by side. The compiler then sees that storing one changes no other, and loads ahead.
  static GPURED_INLINE Slot& slot(u32 family, u32 member) { return *reinterpret_cast<Slot*>(dynamic_shared() + (3 * family + member) * Policy::SLOT_BYTES); }
  static GPURED_INLINE Slot& child(u32 index) { return slot(index / 2, index % 2); }

  // The warps copy `count` values of BYTES, number i from `from(i)` to `to(i)`.
  template <u32 BYTES, class Word, class From, class To> static GPURED_INLINE void copy(u32 count, From from, To to) {
    // A lane has so many words of so many values under way.
    constexpr u32 WORDS = ceil_div<u32>(BYTES, sizeof(Word)), ROOM = sizeof(Word) > 4 ? 8 : 32;
    constexpr u32 ROWS = lesser(ceil_div<u32>(WORDS, 32), ROOM), VALUES = lesser<u32>(ROOM / ROWS, 4);
    const u32 lane = lane_index();
#pragma unroll 1
    for (u32 first = threadIdx.x / 32 * VALUES; first < count; first += VALUES * WARPS) {
#pragma unroll
      for (u32 start = 0; start < WORDS; start += 32 * ROWS) {
        const auto exists = [&](u32 row) { return start + 32 * row + 32 <= WORDS || start + 32 * row + lane < WORDS; };
        Word words[VALUES][ROWS] = {};
#pragma unroll
        for (u32 i = 0; i < VALUES; i++) {
          const Word* source = reinterpret_cast<const Word*>(from(lesser(first + i, count - 1))) + start + lane;
#pragma unroll
          for (u32 row = 0; row < ROWS; row++) {
            if (exists(row)) words[i][row] = source[32 * row];
          }
        }
#pragma unroll
        for (u32 i = 0; i < VALUES; i++) {
          if (first + i >= count) break;
          Word* target = reinterpret_cast<Word*>(to(first + i)) + start + lane;
#pragma unroll
          for (u32 row = 0; row < ROWS; row++) {
            if (exists(row)) target[32 * row] = words[i][row];
          }
        }
      }
    }
    __syncwarp();
  }

  static GPURED_INLINE void copy_node(const Slot& from, Slot& to) {
    __syncthreads();
    copy<sizeof(Slot), Word>(1, [&](u32) { return &from; }, [&](u32) { return &to; });
  }

  // As `join`, for the children of a family, of which the right one may not exist.
  static GPURED_INLINE void join_family(const Env& env, u32 family, bool has_right) {
    const Slot &left = slot(family, 0), &right = slot(family, 1);
    const u32 left_state = left.state(), right_state = has_right ? right.state() : HOLE;
    if (left_state == PRESENT && right_state == PRESENT) {
      u32 panic = 0;
      new (InPlace{}, &slot(family, 2).acc) Acc(Pipeline::combine(panic, env, left.acc, right.acc));
      slot(family, 2).set_state(panic);
    } else if (right_state != HOLE && (left_state == HOLE || left_state == PRESENT)) {
      slot(family, 2) = right;
    } else {
      slot(family, 2) = left;
    }
  }

  static GPURED_INLINE Items items_of(const Common<Pipeline>& common, const Arguments& args, const Env& env, u64 group, u64 item) {
    return Items(common.space, env, common.space.template group<false>(group).place, args.first + group * args.step + item, item);
  }

  // Fills the children with the leaves from `begin` on of so many `groups`. Those past a group's end may hold anything.
  static GPURED_INLINE void load_tile(const Common<Pipeline>& common, const Arguments& args, const Env& env, u64 first_group, u32 groups, u64 begin) {
    const u32 own = threadIdx.x, count = lesser<u64>(groups << args.span_log2, (u64(groups - 1) << args.span_log2) + args.length - begin);
    const u64 group = first_group + (own >> args.span_log2), wanted = begin + (own & ((1 << args.span_log2) - 1));
    const u64 item = lesser(wanted, args.length - 1);
    if constexpr (Policy::READS_NODES || Policy::COPIES_ITEMS) {
      __shared__ Address sources[TILE];
      if (own < count) {
        const Items items = items_of(common, args, env, group, item);
        sources[own] = Policy::READS_NODES ? args.nodes + (group * args.length + item) * sizeof(Slot) : common.space.template item<true>(items.place, items.index).at[0];
        child(own).set_state(PRESENT);
      }
      __syncthreads();
      copy<Policy::READS_NODES ? sizeof(Slot) : sizeof(Acc), Word>(count, [&](u32 i) { return sources[i]; }, [](u32 i) { return &child(i); });
    } else if (own < count && item == wanted) {
      typename Items::template Pack<1, Span::Cut> single;
      items_of(common, args, env, group, item).template load<1, Span::Cut>(single, 0);
      single.settle();
      u32 panic = 0;
      const bool kept = single.with_item(0, [&](const auto&... operands) { return Pipeline::lift(panic, env, child(own).acc, item, operands...); });
      child(own).set_state(panic ? panic : kept ? PRESENT : HOLE);
    }
  }

  // The children are the roots of `count` groups.
  static GPURED_INLINE void deliver_roots(const Common<Pipeline>& common, const Env& env, u64 first_group, u32 count) {
    const auto output = [&](u32 i) { return common.space.template group<false>(first_group + i).output; };
    if constexpr (Policy::COPIES_ROOTS) {
      copy<sizeof(Acc), Word>(count, [](u32 i) { return &child(i); }, [&](u32 i) { return reinterpret_cast<Acc*>(common.outputs[0]) + common.first_output + output(i); });
    } else if (threadIdx.x < count) {
      deliver(common, env, reinterpret_cast<const Nodes<Pipeline, 1>&>(child(threadIdx.x)), false, output(threadIdx.x));
    }
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    const u32 span_log2 = args.span_log2, parts = args.parts, part = blockIdx.x % parts;
    const u64 first_group = u64(blockIdx.x / parts) * (TILE >> span_log2), share = u64(1) << (span_log2 + args.tiles_log2);
    const u32 groups = lesser<u64>(args.groups - first_group, TILE >> span_log2);
    const u64 end = lesser(args.length, (part + 1) * share);
    // The finished subtrees of its tiles so far, one for each set bit of their number.
    Slot* const carries = reinterpret_cast<Slot*>(args.carries) + blockIdx.x * args.tiles_log2;
#pragma unroll 1
    for (u64 begin = part * share, tile = 0; begin < end; begin += TILE, tile++) {
      __syncthreads();
      load_tile(common, args, env, first_group, groups, begin);
      __syncwarp();
      const bool is_last = end - begin <= TILE;
      u32 width_log2 = span_log2, filled = lesser<u64>(end - begin, TILE);
      u64 carried = is_last ? tile : tile & ~(tile + 1);
      // One loop takes the levels of the tile and then the carries, so that there is one copy of the operator.
#pragma unroll 1
      while (width_log2 || carried) {
        const u32 families = width_log2 ? groups << (width_log2 - 1) : 1, rank = 2 * threadIdx.x & ((1 << width_log2) - 1);
        const bool joins = threadIdx.x < families && rank < filled, has_right = !width_log2 || rank + 1 < filled;
        if (width_log2) {
          width_log2--, filled = (filled + 1) / 2;
        } else {
          copy_node(child(0), child(1));
          copy_node(carries[__ffsll(carried) - 1], child(0));
          carried &= carried - 1;
        }
        __syncthreads();
        if (joins) join_family(env, threadIdx.x, has_right);
        __syncwarp();
        __syncthreads();
        copy<sizeof(Slot), uint4>(families, [](u32 i) { return &slot(i, 2); }, [](u32 i) { return &child(i); });
      }
      if (!is_last) copy_node(child(0), carries[__ffsll(~tile) - 1]);
    }
    if (parts > 1) return copy_node(child(0), reinterpret_cast<Slot*>(args.partials)[blockIdx.x]);
    __syncthreads();
    deliver_roots(common, env, first_group, groups);
  }
};

}  // namespace gpured
