// Storing results.
#pragma once

#include "pipeline.cuh"

namespace gpured {

// N results that move as one word. Their size is a power of two, unless N is 1.
template <class Out, int N> struct alignas(N > 1 ? N * sizeof(Out) : alignof(Out)) PackOf {
  Out of[N];
};

// Stores N results, `stride` outputs apart from `index` on. `make(i, out)` works out result i, and is false if there is
// none to store. Neighbouring results go out as one wide store.
template <int N, class Pipeline, class Make>
GPURED_INLINE void store_results(const Common<Pipeline>& common, u64 index, u64 stride, Make make) {
  using Out = typename Pipeline::Out;
  struct { Out of[N]; } outs;
  bool ready[N], all_ready = true;
#pragma unroll
  for (int i = 0; i < N; i++) {
    ready[i] = make(i, outs.of[i]);
    all_ready &= ready[i];
  }
  if (N > 1 && Pipeline::OUTPUTS == 1 && !Pipeline::SPLITS && all_ready && stride == 1) {
    store_widest(common.outputs[0] + index * sizeof(Out), outs);
  } else {
#pragma unroll
    for (int i = 0; i < N; i++) {
      if (ready[i]) Pipeline::write(common.outputs, index + i * stride, outs.of[i]);
    }
  }
}

}  // namespace gpured
