// What differs between GPU generations, and moving values as plain words.
#define GPURED_INLINE __device__ __forceinline__
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#define GPURED_PARAMS const __grid_constant__ gpured::Params
#else
#define GPURED_PARAMS const gpured::Params
#endif

namespace gpured {

constexpr u32 ALL_LANES = ~0u;

// A block has at most this many.
constexpr int THREADS = 256;

// A larger value lives in memory, so unrolling a loop over it would only slow the compiler.
constexpr int REGISTER_BYTES = 256;

template <class T> GPURED_INLINE constexpr T lesser(T a, T b) { return b < a ? b : a; }
template <class T> GPURED_INLINE constexpr T ceil_div(T a, T b) { return (a + b - 1) / b; }
GPURED_INLINE u32 lane_index() { return threadIdx.x % 32; }

// The whole warp calls it. The shuffle shows the compiler that the lanes agree, so it knows where they stay together.
GPURED_INLINE u32 warp_index() { return __shfl_sync(ALL_LANES, threadIdx.x / 32, 0); }

// A kernel may start while the one before it drains. It calls this before it touches memory.
GPURED_INLINE void await_earlier_kernels() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

GPURED_INLINE void fence_device() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
#else
  __threadfence();
#endif
}

// `atomicInc`, after earlier writes have become visible. Unlike a fence it leaves the multiprocessor's cache alone.
GPURED_INLINE u32 release_and_count(u32* counter, u32 last) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
  u32 before;
  asm volatile("atom.release.gpu.inc.u32 %0, [%1], %2;" : "=r"(before) : "l"(counter), "r"(last) : "memory");
  return before;
#else
  __threadfence();
  return atomicInc(counter, last);
#endif
}

template <int BYTES> struct WordOf;
template <> struct WordOf<1> { using Type = u8; };
template <> struct WordOf<2> { using Type = u16; };
template <> struct WordOf<4> { using Type = u32; };
template <> struct WordOf<8> { using Type = uint2; };
template <> struct WordOf<16> { using Type = uint4; };

// BYTES bytes, as the widest words that an address aligned to ALIGN allows.
template <int BYTES, int ALIGN> struct Words {
  static constexpr int WIDTH = lesser(lesser(ALIGN, 16), BYTES & -BYTES), COUNT = BYTES / WIDTH;
  static constexpr int UNROLL = BYTES <= REGISTER_BYTES ? COUNT : 1;
  using Word = typename WordOf<WIDTH>::Type;
  Word words[COUNT];

  // For memory that nothing writes while the kernel runs.
  GPURED_INLINE void load_constant(u64 address) {
#pragma unroll UNROLL
    for (int i = 0; i < COUNT; i++) words[i] = __ldg(reinterpret_cast<const Word*>(address) + i);
  }

  // For memory that other blocks have written: this multiprocessor's own cache may be stale.
  GPURED_INLINE void load_fresh(u64 address) {
#pragma unroll UNROLL
    for (int i = 0; i < COUNT; i++) words[i] = __ldcg(reinterpret_cast<const Word*>(address) + i);
  }

  GPURED_INLINE void store(u64 address) const {
#pragma unroll UNROLL
    for (int i = 0; i < COUNT; i++) reinterpret_cast<Word*>(address)[i] = words[i];
  }
};

// Stores padding too: a partly written sector makes the memory system read it first.
template <int ALIGN, class T> GPURED_INLINE void store_whole(u64 address, const T& value) {
  Words<sizeof(T), ALIGN> bytes;
  memcpy(&bytes, &value, sizeof(T));
  bytes.store(address);
}

template <class T> GPURED_INLINE void store_widest(u64 address, const T& value) {
  constexpr int WIDEST = Words<sizeof(T), 16>::WIDTH;
  if (WIDEST > alignof(T) && address % WIDEST == 0) store_whole<WIDEST>(address, value);
  else store_whole<alignof(T)>(address, value);
}

template <class T> GPURED_INLINE void read_item(T& item, u64 array, u64 index) {
  item = reinterpret_cast<const T*>(array)[index];
}

template <int START, int BYTES, class T> GPURED_INLINE void clear_bytes(T& value) {
  const Words<BYTES, START ? START & -START : 16> zeros{};
  memcpy(reinterpret_cast<char*>(&value) + START, &zeros, BYTES);
}

// `value` with `change` applied to each of its 32-bit words.
template <class T, class Change> GPURED_INLINE T map_words(const T& value, Change change) {
  constexpr int COUNT = ceil_div<int>(sizeof(T), 4), UNROLL = sizeof(T) <= REGISTER_BYTES ? COUNT : 1;
  u32 words[COUNT];
  words[COUNT - 1] = 0;
  memcpy(words, &value, sizeof(T));
#pragma unroll UNROLL
  for (int i = 0; i < COUNT; i++) words[i] = change(words[i]);
  T changed;
  memcpy(&changed, words, sizeof(T));
  return changed;
}

template <class T> GPURED_INLINE T from_lane(const T& value, u32 lane) {
  return map_words(value, [=](u32 word) { return __shfl_sync(ALL_LANES, word, lane); });
}

template <class T> GPURED_INLINE T from_partner(const T& value, u32 distance) {
  return map_words(value, [=](u32 word) { return __shfl_xor_sync(ALL_LANES, word, distance); });
}

template <class T> GPURED_INLINE T from_above(const T& value, u32 distance) {
  return map_words(value, [=](u32 word) { return __shfl_down_sync(ALL_LANES, word, distance); });
}

// The sum of `value` over this lane and those below it.
template <class T> GPURED_INLINE T running_total(T value) {
#pragma unroll
  for (u32 distance = 1; distance < 32; distance *= 2) {
    const T below = __shfl_up_sync(ALL_LANES, value, distance);
    if (lane_index() >= distance) value += below;
  }
  return value;
}

}  // namespace gpured
