// How a tile learns of the tiles before it in one pass.
//
// Tile t needs one subtree of tiles for each set bit of t. Each tile publishes the largest subtree of 1, RADIX,
// RADIX^2 .. tiles that it ends, and a warp works out those of one digit of t from up to RADIX - 1 of them.
// A panic is a node like any other, so every tile publishes.
#pragma once

#include "../../layers/thread.cuh"
#include "turns.cuh"
#include "warp_scan.cuh"

namespace gpured {

// `earlier(last_tile, nodes)` is true if it knows the subtree that ends with that tile, which no tile then publishes.
template <class Nodes, int LANES, int RADIX, class Earlier> struct LookBack {
  using Env = typename Nodes::Env;
  using Lanes = gpured::Lanes<LANES>;

  static constexpr u32 DIGIT_BITS = log2_of(RADIX);
  // The neighbouring messages that a lane reads. The last of a digit is never needed.
  static constexpr u32 SHARE = RADIX / LANES, READ = LANES == 1 ? SHARE - 1 : SHARE;
  // Each word of a node travels with a flag, and so needs no fence.
  static constexpr int WORDS = ceil_div<int>(sizeof(Nodes), 4), UNROLL = sizeof(Nodes) <= REGISTER_BYTES ? WORDS : 1;

  const Env& env;
  u64* mailbox;    // with one slot for each tile
  u64 first_slot;  // that of this sequence's tile 0
  u64 tile;
  bool exists;  // whether this lane's column does
  Earlier earlier;

  GPURED_INLINE volatile u64* message(u64 sender) const {
    return mailbox + FIRST_MESSAGE_WORD + ((first_slot + sender) * Lanes::COLUMNS + Lanes::column()) * WORDS;
  }

  // False if a part of it has not come yet.
  GPURED_INLINE bool receive(u64 sender, Nodes& nodes) const {
    const volatile u64* from = message(sender);
    u32 words[WORDS], is_whole = 1;
#pragma unroll UNROLL
    for (int i = 0; i < WORDS; i++) {
      const u64 flagged = from[i];
      words[i] = u32(flagged), is_whole &= u32(flagged >> 32);
    }
    memcpy(&nodes, words, sizeof nodes);
    return is_whole;
  }

  // Calls `visit(bit, subtree)` for each set bit of one digit of the tile's number, lowest first. The whole warp calls it.
  template <class Visit> GPURED_INLINE void for_each_left(u32 level, Visit visit) const {
    const u32 shift = level * DIGIT_BITS, digit = (tile >> shift) % RADIX, first = Lanes::along() * SHARE;
    Nodes nodes[READ] = {};
    for (;; pause()) {
      bool has_all = true;
#pragma unroll
      for (u32 i = 0; i < READ; i++) {
        const u64 last_tile = (((tile >> shift) - digit + first + i + 1) << shift) - 1;
        if (exists && first + i < digit && !earlier(last_tile, nodes[i])) has_all &= receive(last_tile, nodes[i]);
      }
      if (has_all) break;
    }
    __syncwarp();
#pragma unroll
    for (u32 size = 1; size < SHARE; size *= 2) {
      Nodes left = nodes[0];
#pragma unroll
      for (u32 i = 0; i < SHARE; i += 2 * size) {
        if (i == digit / (2 * size) * (2 * size) % SHARE) left = nodes[i];
        if (i + 2 * size <= READ && exists && first + i + 2 * size <= digit) join(env, nodes[i], nodes[i + size]);
      }
      if (digit & size) visit(shift + __ffs(size) - 1, Lanes::from(left, digit / SHARE));
    }
    if constexpr (LANES > 1) {
#pragma unroll 1
      for (u32 bit = 0, lanes = digit / SHARE; lanes >> bit; bit++) {
        const u32 size = 2 << bit;
        if (lanes >> bit & 1) visit(shift + log2_of(SHARE) + bit, Lanes::from(nodes[0], lanes & -size));
        if constexpr (LANES > 2) {
          const Nodes right = from_above(nodes[0], Lanes::COLUMNS << bit);
          if (exists && (Lanes::along() & (size - 1)) == 0 && Lanes::along() + size <= lanes) join(env, nodes[0], right);
        }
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
