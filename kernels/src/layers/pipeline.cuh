// What all kernels over a user's pipeline have in common: their parameters, and how they start and end.
//
// Such a kernel is a `template <class Pipeline, class Policy> struct` with a type `Arguments` and a function `run`.
// Its `Policy` holds the planner's choices. Its `Pipeline` is generated from the user's Rust, and has at least:
//
//   Env                            the captured values
//   Operands                       an `OperandList`
//   OUTER_RANK, INNER_RANK, LIST   the form of the iteration space
//   WIDE_INDICES                   whether an index into several dimensions can pass 32 bits
//   ENV_IN_MEMORY                  whether `Env` is in global memory, and not a parameter
//   OUTLINED                       whether the user's functions are called rather than inlined
//   PANICS                         whether any of them can panic
//   Out, OUTPUTS, SPLITS           the result, and whether its fields go to separate arrays
//   write, clear_out_padding       store a result, and zero its padding
//
// A function that panics sets its parameter `panic` to the number of the site, counted from 1.
#pragma once

#include "space.cuh"
#include "status.cuh"

namespace gpured {

// What a step of `stages/stages.cuh` does. Other kernels may run the same pipeline.
enum class StepKind { With, Scan, Store, Reduce };

// The statuses of inputs that a kernel looks at itself. `FirstFailure` boils any more down to one.
GPURED_SHARED constexpr int UPSTREAMS = 2;

// How a launch learns of failures, and tells of its own and of its end.
GPURED_SHARED struct Reporting {
  const Status* upstream[UPSTREAMS];  // of inputs that may have failed; null from the first unused one
  u64 stale_sinks;                    // a bit for each sink that is to be cleared; 0 if the launch itself can fail
  u64 first_site;                     // the process-wide number of the pipeline's first panic site
  volatile u64* signal;               // in host memory, set once all results are written; or null
};

// The arguments that the executor gives to every such kernel.
template <class Pipeline> struct Common {
  Space<Pipeline> space;
  Address outputs[Pipeline::OUTPUTS];
  Status* sinks[Pipeline::OUTPUTS];  // the outputs' statuses; null where no failure can occur
  u64 first_output;                  // that of the launch's first group
  Reporting reporting;

  GPURED_INLINE void signal_host() const {
    if (!reporting.signal) return;
    __threadfence_system();
    *reporting.signal = 1;
  }

  GPURED_INLINE void fail(u64 kind, u64 number) const {
#pragma unroll
    for (Status* sink : sinks) {
      if (sink) *reinterpret_cast<volatile u64*>(&sink->code) = failure_code(kind, number);
    }
  }

  GPURED_INLINE void fail_if_panicked(u32 panic) const {
    if (Pipeline::PANICS && panic) fail(FAILURE_PANIC, reporting.first_site + panic - 1);
  }

  // If an input has failed, this makes its failure the outputs' and is false.
  GPURED_INLINE bool inputs_are_sound() const {
#pragma unroll
    for (const Status* upstream : reporting.upstream) {
      if (!upstream) return true;
      if (upstream->code == 0) continue;
      if (blockIdx.x == 0 && threadIdx.x == 0) {
#pragma unroll
        for (Status* sink : sinks) *sink = *upstream;
        signal_host();
      }
      return false;
    }
    return true;
  }

  // Forgets the earlier failures of outputs that the launch overwrites.
  GPURED_INLINE void clear_stale_sinks() const {
    if (!reporting.stale_sinks || blockIdx.x != 0 || threadIdx.x != 0) return;
#pragma unroll
    for (int i = 0; i < Pipeline::OUTPUTS && i < 64; i++) {
      if (reporting.stale_sinks >> i & 1) *sinks[i] = Status{};
    }
  }
};

template <class Pipeline, class Arguments> struct Parameters {
  using Env = typename Pipeline::Env;

  Common<Pipeline> common;
  Arguments arguments;
  const Env* env_in_memory;
  alignas(16) char env_bytes[Pipeline::ENV_IN_MEMORY ? 16 : sizeof(Env)];

  GPURED_INLINE const Env& env() const {
    return Pipeline::ENV_IN_MEMORY ? *env_in_memory : *reinterpret_cast<const Env*>(env_bytes);
  }
};

// The body of the entry point of `Kernel`.
template <class Kernel, class Pipeline>
GPURED_INLINE void run_pipeline(const Parameters<Pipeline, typename Kernel::Arguments>& parameters) {
  await_earlier_kernels();
  if (!parameters.common.inputs_are_sound()) return;
  Kernel::run(parameters.common, parameters.arguments, parameters.env());
  // This comes last because the branch, ahead of the kernel's work, would cost that work registers.
  parameters.common.clear_stale_sinks();
}

}  // namespace gpured
