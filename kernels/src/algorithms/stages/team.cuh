// A team of threads that holds one row in registers, and the trees over it. All its threads call everything together.
//
// A team is LANES lanes of a warp, the warps of a block, or those of a cluster. Each warp has an aligned span of the row,
// which lies in its lanes as a `Tile` does.
#pragma once

#include "../../layers/cluster.cuh"
#include "../../layers/warp.cuh"

namespace gpured {

// `Policy` is a `StagesPolicy`. Unless it HAS_REST, PACK divides the `length`. That is 0 for a team that has no row.
template <class Policy> struct Team {
  static constexpr u32 LANES = Policy::LANES, PACK = Policy::PACK, PACKS = Policy::PACKS, SPAN = LANES * PACK * PACKS;
  static constexpr u32 TEAM_WARPS = Policy::TEAM_WARPS, CLUSTER = Policy::CLUSTER;

  u32 length;
  u32 warp;  // among the team's

  static GPURED_INLINE u64 number() { return TEAM_WARPS > 1 ? blockIdx.x / CLUSTER : (u64(blockIdx.x) * THREADS + threadIdx.x) / LANES; }
  static GPURED_INLINE u32 own_warp() { return TEAM_WARPS > 1 ? blockIdx.x % CLUSTER * (blockDim.x / 32) + warp_index() : 0; }
  static GPURED_INLINE u32 lane() { return threadIdx.x % LANES; }

  GPURED_INLINE bool leads() const { return warp == 0 && lane() == 0; }
  GPURED_INLINE u32 place(int pack) const { return warp * SPAN + (pack * LANES + lane()) * PACK; }
  GPURED_INLINE bool has(int pack) const { return Policy::IS_FULL || int(pack * LANES * PACK) < int(length - place(0)); }
  // The items that it has of a pack: none or fewer if it has none, and PACK or more if it has all.
  GPURED_INLINE int count(int pack) const { return Policy::HAS_REST ? int(length - place(0)) - int(pack * LANES * PACK) : has(pack) ? int(PACK) : 0; }

  // Calls `use(count)` with a function like that. In a warp that its row fills it is a constant, which saves a branch an item.
  template <class Use> GPURED_INLINE void with_count(Use use) const {
    if (Policy::HAS_REST && TEAM_WARPS > 1 && (warp + 1) * SPAN <= length) use([](int) { return int(PACK); });
    else use([&](int pack) { return count(pack); });
  }

  template <class Nodes> static GPURED_INLINE Nodes from(const Nodes& nodes, u32 lane) {
    if constexpr (LANES == 1) return nodes;
    else return without_padding(from_lane(nodes, (lane_index() & ~(LANES - 1)) + lane));
  }

  // Every warp gets the nodes that the warps bring in all their lanes. Each `Step` has its own place for them.
  template <class Step, class Nodes> GPURED_INLINE const Nodes* gather(const Nodes& own) const {
    alignas(SLOT_ALIGN<Nodes>) __shared__ Nodes of_warp[TEAM_WARPS];
    if constexpr (CLUSTER > 1) {
      if constexpr (Step::IS_FIRST_TREE) await_cluster<CLUSTER>();
      if (lane() < CLUSTER) in_block(of_warp[warp], lane()) = own;
      __syncwarp();
      arrive_in_cluster();
      await_cluster<CLUSTER>();
    } else {
      if (lane() == 0) of_warp[warp] = own;
      __syncthreads();
    }
    return of_warp;
  }

  // The tree over `count` of those.
  template <class Nodes> static GPURED_INLINE Nodes gathered_tree(const typename Nodes::Env& env, const Nodes* of_warp, u32 count) {
    // Joining a few small nodes is quicker than exchanging them.
    constexpr u32 SHARE = sizeof(Nodes) <= 4 ? lesser<u32>(TEAM_WARPS, 8) : ceil_div<u32>(TEAM_WARPS, 32), USED = TEAM_WARPS / SHARE;
    const u32 first = lane() % USED * SHARE;
    Nodes nodes{};
    if (first < count) nodes = thread_tree<SHARE>(env, [&](int i) { return of_warp[first + i]; }, count - first);
#pragma unroll
    for (u32 distance = 1; distance < USED; distance *= 2) {
      const Nodes right = without_padding(from_above(nodes, distance));
      if (lane() < USED && lane() % (2 * distance) == 0 && first + distance * SHARE < count) join(env, nodes, right);
    }
    return USED > 1 ? from(nodes, 0) : nodes;
  }

  // Every thread brings the tree of each of its packs, and gets that of the row.
  template <class Step, class Nodes> GPURED_INLINE Nodes root(const typename Nodes::Env& env, Nodes (&nodes)[PACKS]) const {
    const u32 filled = length > warp * SPAN ? ceil_div(length - warp * SPAN, PACK) : 0;
    const Nodes own = from(butterfly<LANES, Policy::IS_FULL, false>(env, nodes, filled), 0);
    if constexpr (TEAM_WARPS == 1) return own;
    else return gathered_tree(env, gather<Step>(own), Policy::IS_FULL ? TEAM_WARPS : ceil_div(length, SPAN));
  }

  // Replaces each node with the tree over the row up to it, as `scan/warp_scan.cuh` does.
  template <class Step, class Nodes> GPURED_INLINE void scan(const typename Nodes::Env& env, Nodes (&nodes)[PACKS][PACK]) const {
    const auto join_pack = [&](const Nodes& left, int pack) {
#pragma unroll
      for (int i = 0; i < PACK; i++) {
        if (i < count(pack)) join_on_left(env, left, nodes[pack][i]);
      }
    };
#pragma unroll
    for (int pack = 0; pack < PACKS; pack++) {
#pragma unroll
      for (int bit = 0; bit < log2_of(PACK); bit++) {
#pragma unroll
        for (int i = 0; i < PACK; i++) {
          if ((i >> bit & 1) && i < count(pack)) join_on_left(env, nodes[pack][(i >> bit << bit) - 1], nodes[pack][i]);
        }
      }
#pragma unroll
      for (u32 size = 1; size < LANES; size *= 2) {
        const Nodes left = from(nodes[pack][PACK - 1], (lane() & ~(2 * size - 1)) + size - 1);
        if (lane() & size) join_pack(left, pack);
      }
    }
#pragma unroll
    for (int bit = 0; bit < log2_of(PACKS); bit++) {
      Nodes left{};
#pragma unroll
      for (int pack = 1; pack < PACKS; pack++) {
        if (pack % (2 << bit) == 1 << bit) left = from(nodes[pack - 1][PACK - 1], LANES - 1);
        if (pack >> bit & 1) join_pack(left, pack);
      }
    }
    if constexpr (TEAM_WARPS > 1) {
      const Nodes* of_warp = gather<Step>(from(nodes[PACKS - 1][PACK - 1], LANES - 1));
#pragma unroll 1
      for (u32 bits = warp * SPAN < length ? warp : 0; bits; bits &= bits - 1) {
        const Nodes left = gathered_tree(env, of_warp + (bits & (bits - 1)), bits & -bits);
#pragma unroll
        for (int pack = 0; pack < PACKS; pack++) join_pack(left, pack);
      }
    }
  }
};

}  // namespace gpured
