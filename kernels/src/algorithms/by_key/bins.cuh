// A reduction by key in one pass, for an operator whose operands may come in any order. Each block fills bins of its own
// in shared memory, and then adds them to bins in global memory. A second launch delivers those.
#pragma once

#include "../reduce/deliver.cuh"
#include "cells.cuh"
#include "keys.cuh"

namespace gpured {

GPURED_SHARED struct FillBinsPolicy {
  static constexpr int BLOCK = 256;      // threads
  static constexpr int PACK = 1;         // items of a pack
  static constexpr int PACKS = 1;        // packs that a thread holds at once
  static constexpr bool CACHES = false;  // whether the keys are too many for a bin each, so that the first to come take them
  static constexpr bool CHECKS = false;  // whether a key may name no group
};

GPURED_SHARED struct FillBinsArguments {
  usize count;
  usize share;  // items of a block
  usize groups;
  usize copies;  // a power of two: bins of a block for one key, among which the lanes spread out
  usize shared_slots;  // unless the block CACHES, with those of one more group, for holes
  usize global_slots;
  char* bins;
};

template <class Pipeline, class Policy> struct FillBins {
  using Arguments = FillBinsArguments;
  using Env = typename Pipeline::Env;
  using Acc = typename Pipeline::Acc;

  static constexpr u32 BLOCK = Policy::BLOCK;

  struct Memory {
    Bins<Pipeline, u32> shared;
    Bins<Pipeline, u64> global;
    u32 groups, copies, own_copy;

    // With CACHES, the key that has taken a slot, plus 1.
    GPURED_INLINE u32* owner(u32 slot) const { return shared.template cell<u32>(Pipeline::BIN_WORDS, slot); }

    // Whether `key` has `slot`. Frequent keys come early, and so get theirs. Atomics on one address in global memory
    // would take turns.
    GPURED_INLINE bool claims(u32 key, u32 slot) const {
      u32 taker = peek(owner(slot));
      if (!taker) taker = atomicCAS(owner(slot), 0u, key + 1);
      return !taker || taker == key + 1;
    }

    // The key of a hole is the number of groups.
    template <int N> GPURED_INLINE void add(u32& panic, const Env& env, const u32 (&keys)[N], const Acc (&accs)[N]) const {
      Additions<Acc, N> own, uncached;
#pragma unroll
      for (int i = 0; i < N; i++) {
        own.slots[i] = Policy::CACHES ? __umulhi(keys[i] * 0x9E3779B1u, shared.slots) : keys[i] * copies + own_copy;
        own.are_present[i] = keys[i] != groups && (!Policy::CACHES || claims(keys[i], own.slots[i]));
        uncached.slots[i] = keys[i], uncached.are_present[i] = keys[i] != groups && !own.are_present[i];
        own.accs[i] = uncached.accs[i] = accs[i];
      }
      shared.template add<!Policy::CACHES>(panic, env, own);
      if constexpr (Policy::CACHES) global.add(panic, env, uncached);
    }

    GPURED_INLINE void flush(u32& panic, const Env& env) const {
#pragma unroll 1
      for (u32 bin = threadIdx.x; bin < (Policy::CACHES ? shared.slots : groups); bin += BLOCK) {
        Additions<Acc, 1> total{{Policy::CACHES ? *owner(bin) - 1 : bin}};
#pragma unroll 1
        for (u32 copy = 0; copy < copies && !panic; copy++) {
          // Each thread starts at another copy, and so on another bank.
          Acc acc{};
          if (!shared.read(panic, env, bin * copies + ((bin + copy) & (copies - 1)), acc) || panic) continue;
          total.accs[0] = total.are_present[0] ? Pipeline::combine(panic, env, total.accs[0], acc) : acc;
          total.are_present[0] = true;
        }
        if (total.are_present[0] && !panic) global.add(panic, env, total);
      }
    }
  };

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    const u32 hole = args.groups, copies = args.copies, own_copy = in_register(threadIdx.x & (copies - 1));
    const Memory memory{{shared_in_register(dynamic_shared()), u32(args.shared_slots)}, {args.bins, u32(args.global_slots)}, hole, copies, own_copy};
    const u32 words = (Pipeline::BIN_WORDS + Policy::CACHES) * memory.shared.slots;
    for (u32 word = threadIdx.x; word < words; word += BLOCK) reinterpret_cast<u32*>(dynamic_shared())[word] = 0;
    __syncthreads();

    KeyReader<Pipeline, Policy::CHECKS> reader{hole};
    u32 panic = 0, held_key[1] = {hole};
    Acc held[1] = {};
    const auto has_panicked = [&] { return Pipeline::PANICS && panic; };
    const u64 begin = blockIdx.x * args.share, end = lesser(begin + args.share, args.count);
    sweep<BLOCK, Policy::PACK, Policy::PACKS>(common.space, begin, end, [&](const auto& pack, u64 index, auto items) {
      constexpr int N = decltype(items)::VALUE;
      u32 keys[N];
      Acc accs[N] = {};
      reader.read(panic, env, pack, index, hole, keys);
      bool are_equal = true;
#pragma unroll
      for (int i = 0; i < N; i++) {
        const auto lift = [&](const auto&... operands) { return Pipeline::lift(panic, env, accs[i], index + i, operands...); };
        if (keys[i] != hole && !has_panicked() && !pack.with_item(i, lift)) keys[i] = hole;
        are_equal &= keys[i] == keys[0];
      }
      if (has_panicked()) return;
      if (!are_equal) return memory.add(panic, env, keys, accs);
      // A thread joins such packs in registers until the key changes, so sorted or equal keys hardly touch the bins.
      if (keys[0] == hole) return;
#pragma unroll
      for (int i = 1; i < N; i++) {
        if (!has_panicked()) accs[0] = Pipeline::combine(panic, env, accs[0], accs[i]);
      }
      if (has_panicked()) return;
      if (keys[0] == held_key[0]) accs[0] = Pipeline::combine(panic, env, held[0], accs[0]);
      else memory.add(panic, env, held_key, held);
      held_key[0] = keys[0], held[0] = accs[0];
    });
    if (!panic) memory.add(panic, env, held_key, held);
    __syncthreads();
    memory.flush(panic, env);
    reader.report(common.sinks[0]);
    common.fail_if_panicked(panic);
  }
};

GPURED_SHARED struct DeliverBinsPolicy {
  static constexpr int BLOCK = 256;  // threads, each with one bin
};

GPURED_SHARED struct DeliverBinsArguments {
  usize groups;
  usize slots;
  char* bins;
};

template <class Pipeline, class Policy> struct DeliverBins {
  using Arguments = DeliverBinsArguments;

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    const u32 group = blockIdx.x * Policy::BLOCK + threadIdx.x;
    if (group >= args.groups) return;
    Nodes<Pipeline, 1> root{};
    u32 panic = 0;
    const bool is_present = Bins<Pipeline, u64>{args.bins, u32(args.slots)}.read(panic, env, group, root.of[0].acc);
    root.of[0].set_state(panic);
    deliver(common, env, root, !is_present && !Pipeline::ZERO_IS_EMPTY, group);
  }
};

}  // namespace gpured
