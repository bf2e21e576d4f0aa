// How a tile learns of the tiles before it in one pass.
//
// Tile t needs one subtree of tiles for each set bit of t. Each tile publishes the largest subtree of 1, RADIX,
// RADIX^2 .. tiles that it ends, and a warp works out those of one digit of t from up to RADIX - 1 of them.
//
// A tile waits only for tiles with lower numbers, and takes its number from a counter when it starts. So whatever it
// waits for is running. A panic is a node like any other, so every tile publishes.
#pragma once

#include "../../layers/thread.cuh"
#include "../../layers/words.cuh"

namespace gpured {

// The whole block calls it, and must pass a barrier between two calls.
GPURED_INLINE u64 take_a_number(u64* counter) {
  __shared__ u64 number;
  if (threadIdx.x == 0) number = atomicAdd(counter, u64(1));
  __syncthreads();
  return number;
}

// A warp has LANES lanes along each of COLUMNS sequences, which lie side by side.
template <int LANES> struct Lanes {
  static constexpr int COLUMNS = 32 / LANES;
  static GPURED_INLINE u32 along() { return lane_index() / COLUMNS; }
  static GPURED_INLINE u32 column() { return lane_index() % COLUMNS; }

  // The value of the lane that stands so far `along` this lane's sequence.
  template <class T> static GPURED_INLINE T from(const T& value, u32 along) {
    if constexpr (LANES == 1) return value;
    else return from_lane(value, along * COLUMNS + column());
  }
};

// `earlier(last_tile, nodes)` is true if it knows the subtree that ends with that tile, which no tile then publishes.
template <class Nodes, int LANES, class Earlier> struct LookBack {
  using Env = typename Nodes::Env;
  using Lanes = gpured::Lanes<LANES>;

  static constexpr u32 RADIX = LANES > 1 ? LANES : 2, DIGIT_BITS = log2_of(RADIX);
  // Each word of a node travels with a flag, and so needs no fence.
  static constexpr int WORDS = ceil_div<int>(sizeof(Nodes), 4), UNROLL = sizeof(Nodes) <= REGISTER_BYTES ? WORDS : 1;

  const Env& env;
  u64* messages;   // one slot for each tile, which starts as zeros
  u64 first_slot;  // that of this sequence's tile 0
  u64 tile;
  bool exists;  // whether this lane's column does
  Earlier earlier;

  GPURED_INLINE volatile u64* message(u64 sender) const { return messages + ((first_slot + sender) * Lanes::COLUMNS + Lanes::column()) * WORDS; }

  GPURED_INLINE Nodes await(u64 sender) const {
    const volatile u64* from = message(sender);
    u32 words[WORDS];
    for (;; pause()) {
      u32 is_whole = 1;
#pragma unroll UNROLL
      for (int i = 0; i < WORDS; i++) {
        const u64 flagged = from[i];
        words[i] = u32(flagged), is_whole &= u32(flagged >> 32);
      }
      if (is_whole) break;
    }
    Nodes nodes;
    memcpy(&nodes, words, sizeof nodes);
    return nodes;
  }

  // Calls `visit(bit, subtree)` for each set bit of one digit of the tile's number, lowest first. The whole warp calls it.
  template <class Visit> GPURED_INLINE void for_each_left(u32 level, Visit visit) const {
    const u64 number = tile >> level * DIGIT_BITS;
    const u32 digit = number % RADIX, along = Lanes::along();
    Nodes nodes{};
    if (exists && along < digit) {
      const u64 last_tile = ((number - digit + along + 1) << level * DIGIT_BITS) - 1;
      if (!earlier(last_tile, nodes)) nodes = await(last_tile);
    }
    __syncwarp();
#pragma unroll 1
    for (u32 bit = 0; digit >> bit; bit++) {
      const u32 size = 2 << bit;
      if (digit >> bit & 1) visit(level * DIGIT_BITS + bit, Lanes::from(nodes, digit & -size));
      if constexpr (LANES > 2) {
        const Nodes right = from_above(nodes, Lanes::COLUMNS << bit);
        if (exists && (along & (size - 1)) == 0 && along + size <= digit) join(env, nodes, right);
      }
    }
  }

  // The same for the digits `first`, `first + step` and so on.
  template <class Visit> GPURED_INLINE void for_each_left(u32 first, u32 step, Visit visit) const {
#pragma unroll 1
    for (u32 level = first; level * DIGIT_BITS < 64 && tile >> level * DIGIT_BITS; level += step) for_each_left(level, visit);
  }

  // The whole warp brings the `total` of the tile.
  GPURED_INLINE void publish(Nodes total) const {
#pragma unroll 1
    for (u32 level = 0; (tile >> level * DIGIT_BITS) % RADIX == RADIX - 1; level++) {
      for_each_left(level, [&](u32, Nodes left) {
        if (exists) join(env, left, total), total = left;
      });
    }
    if (!exists || Lanes::along() != 0) return;
    u32 words[WORDS] = {};
    memcpy(words, &total, sizeof total);
#pragma unroll UNROLL
    for (int i = 0; i < WORDS; i++) message(tile)[i] = u64(1) << 32 | words[i];
  }
};

}  // namespace gpured
