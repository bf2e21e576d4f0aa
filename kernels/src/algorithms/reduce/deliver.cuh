// From the root of a group's tree to its output, or to the record of why there is none.
//
// The `Pipeline` of a reduction also has:
//
//   finish                    makes the result from the root's accumulator
//   empty                     gives the result for an empty group; false if there is none
//   ACCUMULATES, accumulate   whether the root is combined with what the output holds, and the function for that
#pragma once

#include "../../layers/output.cuh"
#include "../../layers/thread.cuh"

namespace gpured {

// An output that has failed may hold anything, which the operator must not see. The other parts of a split result then
// go unwritten, so this passes the failure on to them.
template <class Pipeline> GPURED_INLINE bool outputs_are_sound(const Common<Pipeline>& common) {
  const volatile Status* failed = nullptr;
#pragma unroll
  for (const volatile Status* sink : common.sinks) {
    if (sink && sink->code != 0) failed = sink;
  }
  if (Pipeline::OUTPUTS == 1 || !failed) return !failed;
  __threadfence();
#pragma unroll
  for (volatile Status* sink : common.sinks) {
    if (sink->code != 0) continue;
    for (int i = 0; i < 3; i++) sink->details[i] = failed->details[i];
    __threadfence();
    sink->code = failed->code;
  }
  return false;
}

// Works out `out` for output `index`. False if there is nothing to write.
template <class Pipeline>
GPURED_INLINE bool conclude(const Common<Pipeline>& common, const typename Pipeline::Env& env, u64 index,
                            const Node<Pipeline>& root, bool empty, typename Pipeline::Out& out) {
  u32 panic = 0;
  if (empty || root.state() == HOLE) {
    if constexpr (Pipeline::ACCUMULATES) return false;
    if (!Pipeline::empty(panic, env, out)) {
      common.fail(FAILURE_EMPTY_GROUP, index);
      return false;
    }
  } else if (root.state() != PRESENT) {
    panic = root.state();
  } else if constexpr (Pipeline::ACCUMULATES) {
    if (!outputs_are_sound(common)) return false;
    Pipeline::accumulate(panic, env, common.outputs, index, root.acc, out);
  } else if constexpr (sizeof out > REGISTER_BYTES) {
    new (InPlace{}, &out) typename Pipeline::Out(Pipeline::finish(panic, env, root.acc));
  } else {
    out = Pipeline::finish(panic, env, root.acc);
  }
  Pipeline::clear_out_padding(out);
  common.fail_if_panicked(panic);
  return !panic;
}

// Writes the results of WIDTH groups, `stride` outputs apart, but for the first `skipped`. One thread calls it.
template <class Pipeline, int WIDTH>
GPURED_INLINE void deliver(const Common<Pipeline>& common, const typename Pipeline::Env& env,
                           const Nodes<Pipeline, WIDTH>& roots, bool empty, u64 index, u64 stride = 1, u32 skipped = 0) {
  index += common.first_output;
  store_results<WIDTH>(common, index, stride, [&](int i, typename Pipeline::Out& out) {
    return i >= skipped && conclude<Pipeline>(common, env, index + i * stride, roots.of[i], empty, out);
  });
}

}  // namespace gpured
