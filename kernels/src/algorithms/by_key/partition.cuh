// The third launch of a pass of a radix partition: a block sorts a tile by its keys' digits in shared memory, and
// writes each digit's run to the place that `count.cuh` shows. Items with equal digits keep their order.
//
// The `Pipeline` also has:
//
//   make        makes what moves from one item of each operand and their place
//   IS_A_COPY   whether that runs none of the user's functions
#pragma once

#include "../../layers/block.cuh"
#include "../../layers/pipeline.cuh"

namespace gpured {

GPURED_SHARED struct PartitionPolicy {
  static constexpr int KEY_BYTES = 4;
  static constexpr int INDEX_BYTES = 4;       // of a place among all the items
  static constexpr int BITS = 8;              // of a digit; a block has a thread for each digit
  static constexpr int BLOCK = 256;           // threads
  static constexpr int DEPTH = 1;             // items that a thread takes
  static constexpr int SHARED_BYTES = 0;      // that the launch gives a block
  static constexpr bool MOVES_KEYS = false;
  static constexpr bool MARKS_KEYS = false;   // whether it notes where each key starts, as `offsets.cuh` needs
  static constexpr bool SKIPS_HOLES = false;  // whether the pipeline must not see items whose key is `hole`
};

GPURED_SHARED struct PartitionArguments {
  usize count;
  usize span;
  usize shift;
  usize ahead;  // how many tiles on a block prefetches, or 0
  u64 hole;
  const void* keys;
  const u32* tile_counts;
  const u64* span_counts;
  const u64* starts;
  void* moved_keys;
  void* moved_items;
  void* marks;
};

template <class Pipeline, class Policy> struct Partition {
  using Arguments = PartitionArguments;
  using Key = typename rs::Integers<Policy::KEY_BYTES>::Unsigned;
  using Index = typename rs::Integers<Policy::INDEX_BYTES>::Unsigned;
  using Out = typename Pipeline::Out;
  using Item = Words<sizeof(Out), 16>;

  static constexpr u32 BLOCK = Policy::BLOCK, DEPTH = Policy::DEPTH, TILE = BLOCK * DEPTH, DIGITS = 1 << Policy::BITS;

  struct Shared {
    Item items[TILE];
    Key keys[TILE];
    Index displacements[DIGITS];    // from a place in the sorted tile to that among all the items
    u16 tallies[BLOCK / 32][DIGITS];  // each warp's items of each digit, and later the place of the first in the tile
  };
  static_assert(sizeof(Shared) <= Policy::SHARED_BYTES && DIGITS <= BLOCK && TILE < 1 << 16);

  // The lanes whose digit equals this one's.
  static GPURED_INLINE u32 peers(u32 digit) {
    u32 lanes = ALL_LANES;
#pragma unroll
    for (int bit = 0; bit < Policy::BITS; bit++) lanes &= lanes_alike(digit & 1 << bit);
    return lanes;
  }

  // The warp's items so far that have this digit, those of lower lanes included. It adds the lanes' items to `tallies`.
  static GPURED_INLINE u32 rank(u16* tallies, u32 digit) {
    const u32 lanes = peers(digit), before = tallies[digit] + __popc(lanes & ((1u << lane_index()) - 1));
    __syncwarp();
    if (lanes >> lane_index() == 1) tallies[digit] = before + 1;
    __syncwarp();
    return before;
  }

  // Turns the tallies into places. The thread of each digit brings where the tile's first item of that digit goes.
  static GPURED_INLINE void place_digits(Shared& shared, Index destination) {
    const u32 digit = threadIdx.x;
    u32 total = 0;
#pragma unroll
    for (u32 warp = 0; warp < BLOCK / 32; warp++) total += digit < DIGITS ? shared.tallies[warp][digit] : 0;
    u32 place = (DIGITS <= 32 ? running_total(total) : block_running_total<BLOCK / 32>(total)) - total;
    if (digit >= DIGITS) return;
    shared.displacements[digit] = destination - place;
#pragma unroll
    for (u32 warp = 0; warp < BLOCK / 32; warp++) {
      const u32 tally = shared.tallies[warp][digit];
      shared.tallies[warp][digit] = place;
      place += tally;
    }
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    Shared& shared = *reinterpret_cast<Shared*>(dynamic_shared());
    const auto digit_of = [&](Key key) { return u32(key >> u32(args.shift)) % DIGITS; };
    const u32 count = lesser<u64>(args.count - u64(blockIdx.x) * TILE, TILE);

    // A warp takes DEPTH rows of 32 neighbours. Places past the end get the greatest digit, and so stay at the end.
    const u32 warp = warp_index(), own = warp * 32 * DEPTH + lane_index();
    const u64 first = u64(blockIdx.x) * TILE + own;
    const int left = int(count) - int(own);
    Key keys[DEPTH];
    typename Pipeline::Operands::template Pack<1, Span::Whole> packs[DEPTH] = {};
#pragma unroll
    for (int i = 0; i < DEPTH; i++) keys[i] = 32 * i < left ? load_input(static_cast<const Key*>(args.keys) + first + 32 * i) : Key(-1);
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      if (32 * i < left) packs[i].load(common.space.template item<true>(common.space.origin, first + 32 * i), common.space.inner[0].strides);
    }
    Index destination = 0;
    if (const u32 digit = threadIdx.x; digit < DIGITS) {
      const u32 span = blockIdx.x / u32(args.span);
      destination = args.starts[digit] + args.span_counts[span * DIGITS + digit] + args.tile_counts[u64(blockIdx.x) * DIGITS + digit];
    }

    // A block cannot load while it sorts, so it has the cache fetch for one that starts later.
    if (const u64 later = (blockIdx.x + args.ahead) * TILE; threadIdx.x == 0 && args.ahead && later + TILE <= args.count) {
      prefetch(Address(static_cast<const Key*>(args.keys) + later), TILE * sizeof(Key));
      if constexpr (Pipeline::INNER_RANK == 1) common.space.origin.stepped(common.space.inner[0].strides, later).prefetch(TILE);
    }

    u16* tallies = shared.tallies[warp];
    for (u32 digit = lane_index(); digit < DIGITS; digit += 32) tallies[digit] = 0;
    __syncwarp();
    u32 ranks[DEPTH / 2] = {};  // two in a register
#pragma unroll
    for (int i = 0; i < DEPTH; i++) ranks[i / 2] += rank(tallies, digit_of(keys[i])) << 16 * (i % 2);
    __syncthreads();
    place_digits(shared, destination);
    __syncthreads();

    u32 panic = 0;
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      Out out{};
      packs[i].settle();
      if (!Policy::SKIPS_HOLES || keys[i] != Key(args.hole)) {
        // What is not loaded is zero, which only the user's functions could mind.
        const auto make = [&](const auto&... operands) { Pipeline::make(panic, env, out, first + 32 * i, operands...); };
        if (Pipeline::IS_A_COPY || 32 * i < left) packs[i].with_item(0, make);
      }
      const u32 place = tallies[digit_of(keys[i])] + u16(ranks[i / 2] >> 16 * (i % 2));
      shared.keys[place] = keys[i];
      memcpy(&shared.items[place], &out, sizeof(Out));
    }
    common.fail_if_panicked(panic);
    __syncthreads();

#pragma unroll
    for (u32 i = 0; i < DEPTH; i++) {
      const u32 place = i * BLOCK + threadIdx.x;
      const Key key = shared.keys[place];
      const Index index = shared.displacements[digit_of(key)] + place;
      if (place >= count) continue;
      if constexpr (Policy::MOVES_KEYS) static_cast<Key*>(args.moved_keys)[index] = key;
      static_cast<Item*>(args.moved_items)[index] = shared.items[place];
      if (Policy::MARKS_KEYS && (place == 0 || shared.keys[place - 1] != key)) {
        atomicMax(static_cast<Index*>(args.marks) + key, Index(args.count) - index);
      }
    }
    // Later kernels load the whole vector that holds the last item.
    const u64 end = args.count * sizeof(Out);
    if (blockIdx.x == 0 && threadIdx.x < -end % 16) static_cast<u8*>(args.moved_items)[end + threadIdx.x] = 0;
  }
};

}  // namespace gpured
