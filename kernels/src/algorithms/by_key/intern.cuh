// Gives each distinct key a slot in a hash table, and lists those keys. Which slot a key gets varies from run to run, but
// the ranks that replace the slots once the list is sorted do not.
#pragma once

#include "../../layers/block.cuh"
#include "keys.cuh"

namespace gpured {

// One slot in so many counts towards a full table. Millions of additions to one counter would take longer than all else.
GPURED_SHARED constexpr u32 SLOTS_PER_TALLY = 64;

// What the launches find. It starts as zeros.
GPURED_SHARED struct Interned {
  usize count;    // of listed keys
  usize tally;    // of the taken slots that count
  usize is_full;  // whether the keys do not fit, so that only some are listed, and no slot holds
};

GPURED_SHARED struct InternKeysPolicy {
  static constexpr int PACK = 1;   // keys of a pack
  static constexpr int PACKS = 1;  // packs that a thread holds at once
};

GPURED_SHARED struct InternKeysArguments {
  usize count;
  usize share;  // keys of a block
  usize slots_log2;
  u64 multiplier;  // a key's first slot is the top bits of its product with this
  u64* table;      // starts as zeros, and gets each key plus 1
  usize full_tally;
  Interned* found;
  Address slots;  // one for each key; a hole gets the number of slots
};

template <class Pipeline, class Policy> struct InternKeys {
  using Arguments = InternKeysArguments;

  // Keys that were chosen to collide are sorted instead.
  static constexpr u32 MOST_PROBES = 256;

  // The slot of `key`, from `slot` on, in which `entry` was seen. An entry never changes once it is set, so one that
  // comes from a stale cache is right or zero.
  static GPURED_INLINE u32 probe(const Arguments& args, u64 key, u32 slot, u64 entry, bool& is_full) {
#pragma unroll 1
    for (u32 probes = 0; probes < MOST_PROBES && key + 1; probes++) {
      if (!entry) entry = atomicCAS(args.table + slot, u64(0), key + 1);
      if (entry == key + 1) return slot;
      if (!entry) {
        if (slot % SLOTS_PER_TALLY == 0 && atomicAdd(&args.found->tally, u64(1)) >= args.full_tally) break;
        return slot;
      }
      // Probes grow long once the table is full.
      if (probes % 8 == 7 && peek(&args.found->is_full)) break;
      slot = (slot + 1) & ((1u << args.slots_log2) - 1);
      entry = load_input(args.table + slot);
    }
    if (!peek(&args.found->is_full)) atomicOr(&args.found->is_full, u64(1));
    is_full = true;
    return slot;
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    u32 panic = 0;
    bool is_full = __any_sync(ALL_LANES, peek(&args.found->is_full) != 0);
    if (is_full) return;
    const u64 begin = blockIdx.x * args.share, end = lesser(begin + args.share, args.count);
    sweep<THREADS, Policy::PACK, Policy::PACKS>(common.space, begin, end, [&](const auto& pack, u64 index, auto items) {
      constexpr int N = decltype(items)::VALUE;
      u64 keys[N] = {}, entries[N];
      u32 slots[N];
      bool is_present[N];
#pragma unroll
      for (int i = 0; i < N; i++) {
        is_present[i] = pack.with_item(i, [&](const auto&... operands) { return Pipeline::key(panic, env, keys[i], operands...); });
        slots[i] = (keys[i] ^ keys[i] >> 32) * args.multiplier >> (64 - args.slots_log2);
        entries[i] = load_input(args.table + slots[i]);
      }
#pragma unroll
      for (int i = 0; i < N; i++) {
        if (!is_present[i]) slots[i] = 1u << args.slots_log2;
        else if ((!entries[i] || entries[i] != keys[i] + 1) && !is_full) slots[i] = probe(args, keys[i], slots[i], entries[i], is_full);
      }
      store_whole<16>(args.slots + index * sizeof(u32), slots);
    });
    common.fail_if_panicked(panic);
  }
};

GPURED_SHARED struct ListSlotsPolicy {
  static constexpr int WORD_BYTES = 8;  // of a key in the list
  static constexpr int DEPTH = 1;       // slots that a thread takes
};

GPURED_SHARED struct ListSlotsArguments {
  const Status* gate;
  usize slots;
  const u64* table;
  Interned* found;
  void* listed_keys;
  u32* listed_slots;
};

template <class Policy> struct ListSlots {
  using Arguments = ListSlotsArguments;
  using Word = typename rs::Integers<Policy::WORD_BYTES>::Unsigned;

  static constexpr u32 DEPTH = Policy::DEPTH;

  static GPURED_INLINE void run(const Arguments& args) {
    if (has_failed(args.gate)) return;
    const u32 first = blockIdx.x * THREADS * DEPTH + threadIdx.x;
    u64 entries[DEPTH];
    u32 taken = 0;
#pragma unroll
    for (u32 i = 0; i < DEPTH; i++) {
      entries[i] = first + i * THREADS < args.slots ? args.table[first + i * THREADS] : 0;
      taken += entries[i] != 0;
    }
    __shared__ u32 of_other_blocks;
    const u32 through = block_running_total<WARPS>(taken);
    if (threadIdx.x == THREADS - 1) of_other_blocks = atomicAdd(&args.found->count, u64(through));
    __syncthreads();
    u32 place = of_other_blocks + through - taken;
#pragma unroll
    for (u32 i = 0; i < DEPTH; i++) {
      if (!entries[i]) continue;
      static_cast<Word*>(args.listed_keys)[place] = entries[i] - 1;
      args.listed_slots[place++] = first + i * THREADS;
    }
  }
};

GPURED_SHARED struct RankSlotsPolicy {
  static constexpr int DEPTH = 1;  // slots that a thread takes
};

// A first launch notes the rank of each listed slot, and a second replaces each key's slot with that.
GPURED_SHARED struct RankSlotsArguments {
  const Status* gate;
  usize count;
  u32* slots;       // those of the sorted list in the first launch, and those of all keys in the second
  u32* ranks;       // one for each slot of the table
  usize hole;       // 0 in the first launch, and in the second the slot of a hole
  usize hole_rank;
};

template <class Policy> struct RankSlots {
  using Arguments = RankSlotsArguments;

  static constexpr u32 DEPTH = Policy::DEPTH;

  static GPURED_INLINE void run(const Arguments& args) {
    if (has_failed(args.gate)) return;
    const u64 first = u64(blockIdx.x) * THREADS * DEPTH + threadIdx.x;
    const auto exists = [&](u32 i) { return first + i * THREADS < args.count; };
    u32 own[DEPTH];
#pragma unroll
    for (u32 i = 0; i < DEPTH; i++) own[i] = exists(i) ? args.slots[first + i * THREADS] : args.hole;
    if (args.hole) {
#pragma unroll
      for (u32& slot : own) slot = slot == args.hole ? args.hole_rank : load_input(args.ranks + slot);
    }
#pragma unroll
    for (u32 i = 0; i < DEPTH; i++) {
      if (!exists(i)) break;
      if (args.hole) args.slots[first + i * THREADS] = own[i];
      else args.ranks[own[i]] = first + i * THREADS;
    }
  }
};

}  // namespace gpured
