// The arguments that every reduction kernel takes, and the way from an index to a place in the leaves.
// `cuda/arguments.rs` writes these structs.
namespace gpured {

using Place = Leaves::Place;

struct Dimension {
  u64 extent;
  u64 reciprocal;  // 2^64 / extent, rounded up
  i64 strides[Leaves::COUNT];
  u64 output_stride;
};

constexpr int UPSTREAMS = 2;

struct Call {
  Place origin;
  Dimension outer[OUTER_RANK];  // across the groups, fastest first
  Dimension inner[INNER_RANK];  // within a group, fastest first
  const u64* list;              // the addresses of the vectors of `stack` or `each`
  u64 outputs[pipeline::OUTPUTS];
  u64 first_output;                   // that of the launch's first group
  Status* sinks[pipeline::OUTPUTS];   // where failures go; null where none can occur
  u64 stale_sinks;                    // a bit for each that is to be cleared; 0 if the pipeline itself can fail
  const Status* upstream[UPSTREAMS];  // of inputs that may have failed; null from the first unused one
  u64 first_site;                     // the process-wide number of this kernel's first panic site
  volatile u64* signal;               // in host memory, set once all results are written; or null
  u64 partials;
  u32* tickets;
  const Env* env_in_memory;  // for captures too large to be kernel arguments
};

template <class Work> struct Arguments {
  Call call;
  Work work;
  alignas(16) char env_bytes[ENV_IN_MEMORY ? 16 : sizeof(Env)];

  GPURED_INLINE const Env& env() const {
    return ENV_IN_MEMORY ? *call.env_in_memory : *reinterpret_cast<const Env*>(env_bytes);
  }
};

// Exact for a 32-bit index and an extent from 2 up; the planner sets WIDE_INDICES for larger ones.
GPURED_INLINE u64 quotient(u64 index, const Dimension& dimension) {
  if constexpr (WIDE_INDICES) return index / dimension.extent;
  else return u32(__umul64hi(u32(index), dimension.reciprocal));
}

struct Located {
  Place place;
  u64 output;
};

// Walks `index` steps through `dimensions`. Packs run along the first if ALONG_PACKS.
template <bool ALONG_PACKS, int RANK>
GPURED_INLINE Located locate(Place place, const Dimension (&dimensions)[RANK], u64 index) {
  u64 output = 0;
#pragma unroll
  for (int d = 0; d < RANK; d++) {
    const Dimension& dimension = dimensions[d];
    u64 step = index;
    if (d + 1 < RANK) {
      index = quotient(index, dimension);
      step = WIDE_INDICES ? step - index * dimension.extent : u32(step) - u32(index) * u32(dimension.extent);
    }
    output += step * dimension.output_stride;
    if (ALONG_PACKS && d == 0) {
      place = place.stepped(dimension.strides, step);
    } else {
#pragma unroll
      for (int leaf = 0; leaf < Leaves::COUNT; leaf++) place.at[leaf] += step * dimension.strides[leaf];
    }
  }
  return {place, output};
}

// The place of item `index` of the group that starts at `group`.
template <bool ALONG_PACKS> GPURED_INLINE Place item_place(const Call& call, Place group, u64 index) {
  if constexpr (LIST == List::Stack) {
    group.at[0] += __ldg(call.list + index);
    return group;
  } else {
    return locate<ALONG_PACKS>(group, call.inner, index).place;
  }
}

}  // namespace gpured
