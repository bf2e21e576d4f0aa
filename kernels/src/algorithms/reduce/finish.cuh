// Delivers the roots that earlier launches have left, one for each output.
#pragma once

#include "deliver.cuh"

namespace gpured {

GPURED_SHARED struct FinishPolicy {
  static constexpr int ROOT_BYTES = 0;  // of an `Option` of the accumulator; 0 if all groups are empty
};

GPURED_SHARED struct FinishArguments {
  usize groups;
  Address roots;
};

template <class Pipeline, class Policy> struct Finish {
  using Arguments = FinishArguments;

  struct Root {
    u8 is_some;
    typename Pipeline::Acc acc;
  };

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    const u64 group = u64(blockIdx.x) * THREADS + threadIdx.x;
    if (group >= args.groups) return;
    const Root* root = reinterpret_cast<const Root*>(args.roots + group * Policy::ROOT_BYTES);
    if constexpr (Policy::ROOT_BYTES == 0) {
      deliver(common, env, Nodes<Pipeline, 1>{}, true, group);
    } else if constexpr (sizeof(Node<Pipeline>) == sizeof root->acc) {
      deliver(common, env, reinterpret_cast<const Nodes<Pipeline, 1>&>(root->acc), !root->is_some, group);
    } else {
      deliver(common, env, Nodes<Pipeline, 1>{{{root->acc, PRESENT}}}, !root->is_some, group);
    }
    common.signal_host();
  }
};

}  // namespace gpured
