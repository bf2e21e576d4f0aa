// The block layer. All threads of the block call it together.
#pragma once

#include "warp.cuh"

namespace gpured {

// Reduces teams of neighbouring warps. This warp is number `rank` of its team, in which the first `count` warps
// bring `nodes` in lane 0. Lane 0 of the team's first warp gets the tree. There must be a barrier between two calls.
template <class Nodes> GPURED_INLINE void warps_tree(const typename Nodes::Env& env, Nodes& nodes, u32 rank, u32 count) {
  __shared__ Nodes of_warp[WARPS];
  const u32 warp = warp_index();
  if (lane_index() == 0 && rank < count) of_warp[warp] = nodes;
  __syncthreads();
  if (rank != 0) return;
  if (lane_index() < count) nodes = of_warp[warp + lane_index()];
  lanes_tree(env, nodes, lane_index(), count);
}

// The sum of `value` over this thread and those below it, in a block of COUNT warps. There must be a barrier between two calls.
template <u32 COUNT, class T> GPURED_INLINE T block_running_total(T value) {
  __shared__ T of_warp[COUNT];
  const u32 warp = warp_index();
  value = running_total(value);
  if (lane_index() == 31) of_warp[warp] = value;
  __syncthreads();
  return value + from_lane(running_total(lane_index() < warp ? of_warp[lane_index()] : T(0)), 31);
}

}  // namespace gpured
