// From the root of a group's tree to its output, or to the record of why there is none.
namespace gpured {

using pipeline::Out;

GPURED_INLINE void signal_host(const Call& call) {
  if (!call.signal) return;
  __threadfence_system();
  *call.signal = 1;
}

GPURED_INLINE void fail(const Call& call, Failure failure, u64 number) {
#pragma unroll
  for (Status* sink : call.sinks) {
    if (sink) *reinterpret_cast<volatile u64*>(&sink->code) = failure_code(failure, number);
  }
}

// Every kernel starts with this, and ends at once if it is false: an input's failure becomes the outputs'.
GPURED_INLINE bool inputs_are_sound(const Call& call) {
  await_earlier_kernels();
#pragma unroll
  for (const Status* upstream : call.upstream) {
    if (!upstream) return true;
    if (upstream->code == 0) continue;
    if (blockIdx.x == 0 && threadIdx.x == 0) {
#pragma unroll
      for (Status* sink : call.sinks) *sink = *upstream;
      signal_host(call);
    }
    return false;
  }
  return true;
}

// Comes last: ahead of the reduction, the branch would cost it registers.
GPURED_INLINE void clear_stale_sinks(const Call& call) {
  if (!call.stale_sinks || blockIdx.x != 0 || threadIdx.x != 0) return;
#pragma unroll
  for (int i = 0; i < pipeline::OUTPUTS && i < 64; i++) {
    if (call.stale_sinks >> i & 1) *call.sinks[i] = Status{};
  }
}

// An output that has failed may hold anything, which the operator must not see. The other parts of the result then go
// unwritten, so they fail with it.
GPURED_INLINE bool outputs_are_sound(const Call& call) {
  const volatile Status* failed = nullptr;
#pragma unroll
  for (const volatile Status* sink : call.sinks) {
    if (sink && sink->code != 0) failed = sink;
  }
  if (pipeline::OUTPUTS == 1 || !failed) return !failed;
  __threadfence();
#pragma unroll
  for (volatile Status* sink : call.sinks) {
    if (sink->code != 0) continue;
    for (int i = 0; i < 3; i++) sink->details[i] = failed->details[i];
    __threadfence();
    sink->code = failed->code;
  }
  return false;
}

// Works out `out` for output `index`. False if there is nothing to write.
GPURED_INLINE bool conclude(const Call& call, const Env& env, u64 index, const Node& root, bool empty, Out& out) {
  u32 panic = 0;
  if (empty || root.state() == HOLE) {
    if constexpr (pipeline::ACCUMULATES) return false;
    if (!pipeline::empty(panic, env, out)) {
      fail(call, Failure::EmptyGroup, index);
      return false;
    }
  } else if (root.state() != PRESENT) {
    panic = root.state();
  } else if constexpr (pipeline::ACCUMULATES) {
    if (!outputs_are_sound(call)) return false;
    pipeline::accumulate(panic, env, call.outputs, index, root.acc, out);
  } else {
    out = pipeline::finish(panic, env, root.acc);
  }
  pipeline::clear_out_padding(out);
  if (pipeline::PANICS && panic) fail(call, Failure::Panic, call.first_site + panic - 1);
  return !panic;
}

// Writes the results of WIDTH groups, `stride` outputs apart, but for the first `skipped`.
GPURED_INLINE void deliver(const Call& call, const Env& env, const Nodes& roots, bool empty, u64 index,
                           u64 stride = 1, u32 skipped = 0) {
  index += call.first_output;
  struct { Out of[WIDTH]; } outs;
  bool ready[WIDTH], all_ready = true;
#pragma unroll
  for (int i = 0; i < WIDTH; i++) {
    ready[i] = i >= skipped && conclude(call, env, index + i * stride, roots.of[i], empty, outs.of[i]);
    all_ready &= ready[i];
  }
  if (WIDTH > 1 && pipeline::OUTPUTS == 1 && !pipeline::SPLITS && all_ready && stride == 1) {
    store_widest(call.outputs[0] + index * sizeof(Out), outs);
  } else {
#pragma unroll
    for (int i = 0; i < WIDTH; i++) {
      if (ready[i]) pipeline::write(call.outputs, index + i * stride, outs.of[i]);
    }
  }
}

}  // namespace gpured
