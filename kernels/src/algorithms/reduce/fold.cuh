// Groups of one length, for an operator whose items may come in any order. Each thread folds items into a node of its
// own in shared memory, where an index that depends on the item costs no more than a constant one. A team of threads
// joins its nodes, and where a group takes several blocks, the last to finish joins theirs.
//
// The `Pipeline` also has `fold`, which is as `lift` but adds the item to what the accumulator holds.
#pragma once

#include "../../layers/grid.cuh"
#include "../../layers/sequence.cuh"
#include "deliver.cuh"

namespace gpured {

GPURED_SHARED struct FoldPolicy {
  static constexpr int BLOCK = 32;        // threads
  static constexpr int SLOT_BYTES = 256;  // between the nodes of neighbouring threads
  static constexpr int PACK = 1;          // items of a pack
  static constexpr int PACKS = 1;         // packs that a thread holds at once
};

GPURED_SHARED struct FoldArguments {
  usize groups, length;
  usize first, step;  // group g starts at item first + g * step of the inner dimensions
  usize team;         // threads a group in one block: all of them if there are several parts
  usize parts;        // blocks a group
  usize share;        // items a part, in whole packs
  Address partials;   // the node of each block
  u32* tickets;       // one a group
};

template <class Pipeline, class Policy> struct Fold {
  using Arguments = FoldArguments;
  using Env = typename Pipeline::Env;
  using Items = gpured::Items<Pipeline, 1>;
  // It has a state even without a filter, since a thread may get no item.
  using Slot = Node<Pipeline, true>;

  static constexpr u32 BLOCK = Policy::BLOCK, WORDS = sizeof(Slot) / 4, GATHERED = WORDS < 16 ? WORDS : 16;
  static_assert(sizeof(Slot) <= Policy::SLOT_BYTES, "the host sizes shared memory by this");

  static GPURED_INLINE Slot& slot(u32 thread) { return *reinterpret_cast<Slot*>(dynamic_shared() + thread * Policy::SLOT_BYTES); }

  // Lifts a thread's first item, and gives the node's state.
  template <class... Item> static GPURED_OUTLINE u32 start(const Env& env, u64 position, Item... items) {
    u32 panic = 0;
    const bool kept = Pipeline::lift(panic, env, slot(threadIdx.x).acc, position, items...);
    return panic ? panic : kept ? PRESENT : HOLE;
  }

  template <int N, class Pack> static GPURED_INLINE void take(const Items& items, Pack& pack, u32 offset, u32& state) {
    pack.settle();
#pragma unroll
    for (int i = 0; i < N; i++) {
      pack.with_item(i, [&](const auto&... operands) {
        const u64 position = items.position + (offset + i);
        if (state == HOLE) {
          state = start(items.env, position, operands...);
        } else if (!Pipeline::PANICS || state == PRESENT) {
          u32 panic = 0;
          Pipeline::fold(panic, items.env, slot(threadIdx.x).acc, position, operands...);
          state = panic;
        }
      });
    }
  }

  // Thread `rank` of a team folds every `team`-th pack of `count` items, and gives its node's state.
  static GPURED_INLINE u32 fold_items(Items items, u64 count, u32 rank, u32 team) {
    constexpr u32 PACK = Policy::PACK, PACKS = Policy::PACKS;
    const auto offset = [&](u32 i) { return (i * team + rank) * PACK; };
    // With large nodes a block has few warps, so each loads a round of packs while it folds the one before.
    typename Items::template Pack<PACK, Span::Whole> packs[PACKS] = {}, next[PACKS] = {};
    u32 state = HOLE, taken = 0;
#pragma unroll 1
    do {
      const u32 loaded = lesser<u64>(count / PACK, team * PACKS) * PACK;
#pragma unroll
      for (u32 i = 0; i < PACKS; i++) {
        packs[i] = next[i];
        if (offset(i) < loaded) items.template load<PACK, Span::Whole>(next[i], taken + offset(i));
      }
#pragma unroll
      for (u32 i = 0; i < PACKS; i++) {
        if (offset(i) < taken) take<PACK>(items, packs[i], offset(i), state);
      }
      items.skip(taken);
      count -= loaded, taken = loaded;
    } while (taken);
#pragma unroll 1
    for (u32 offset = rank; offset < count; offset += team) {
      typename Items::template Pack<1, Span::Cut> single;
      items.template load<1, Span::Cut>(single, offset);
      take<1>(items, single, offset, state);
    }
    return state;
  }

  // Joins the node of thread `other` to this thread's. A hole yields to it, and a panic stays.
  static GPURED_INLINE void join_from(const Env& env, u32 other) {
    Slot &left = slot(threadIdx.x), &right = slot(other);
    if (left.state() == PRESENT && right.state() == PRESENT) {
      u32 panic = 0;
      left.acc = Pipeline::combine(panic, env, left.acc, right.acc);
      left.set_state(panic);
    } else if (right.state() != HOLE && (left.state() == HOLE || left.state() == PRESENT)) {
      left = right;
    }
  }

  // The thread of rank 0 gets the nodes of the first `count` ranks, which is the same number for all of the block.
  static GPURED_INLINE void join_team(const Env& env, u32 rank, u32 count) {
#pragma unroll 1
    while (count > 1) {
      const u32 kept = (count + 1) / 2;
      __syncthreads();
      if (rank + kept < count) join_from(env, threadIdx.x + kept);
      __syncwarp();
      count = kept;
    }
  }

  // Whether this block is the last of its group. If so, its first threads now have the node of one part each.
  static GPURED_INLINE bool gathers_parts(const Arguments& args, u64 group) {
    u32* const partials = reinterpret_cast<u32*>(args.partials) + group * args.parts * WORDS;
    const auto word = [](u32 thread, u32 index) -> u32& { return reinterpret_cast<u32*>(&slot(thread))[index]; };
    __syncthreads();
    for (u32 i = threadIdx.x; i < WORDS; i += BLOCK) partials[blockIdx.x % args.parts * WORDS + i] = word(0, i);
    if (!block_arrives_last(args.tickets + group, args.parts)) return false;
    // The rest of the GPU is idle by now, so a thread must not wait for its words one by one.
    const u32 count = args.parts * WORDS;
#pragma unroll 1
    for (u32 first = threadIdx.x; first < count; first += GATHERED * BLOCK) {
      u32 loaded[GATHERED];
#pragma unroll
      for (u32 i = 0; i < GATHERED; i++) loaded[i] = __ldcg(partials + lesser(first + i * BLOCK, count - 1));
#pragma unroll
      for (u32 i = 0; i < GATHERED; i++) {
        const u32 index = first + i * BLOCK;
        if (index < count) word(index / WORDS, index % WORDS) = loaded[i];
      }
    }
    return true;
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    const u32 team = args.team, teams = BLOCK / team, parts = args.parts;
    const u64 group = u64(blockIdx.x / parts) * teams + threadIdx.x / team, begin = blockIdx.x % parts * args.share;
    // A thread without a group gets a rank that has no work.
    const bool has_group = threadIdx.x < teams * team && group < args.groups;
    const u32 rank = has_group ? threadIdx.x % team : BLOCK;

    const auto origin = common.space.template group<false>(has_group ? group : 0);
    const Items items(common.space, env, origin.place, args.first + group * args.step + begin, begin);
    slot(threadIdx.x).set_state(fold_items(items, has_group ? lesser(args.length - begin, args.share) : 0, rank, team));
    // The lanes come together here, since the barriers that follow stand under conditions.
    __syncwarp();
    join_team(env, rank, team);
    if (parts > 1) {
      if (!gathers_parts(args, group)) return;
      join_team(env, rank, parts);
    }
    if (rank != 0) return;
    const Slot& own = slot(threadIdx.x);
    deliver(common, env, reinterpret_cast<const Nodes<Pipeline, 1>&>(own), own.state() == HOLE, origin.output);
    common.signal_host();
  }
};

}  // namespace gpured
