// The ways to load a pack, which is a few neighbouring items of an array. `load` starts reading the first `count`,
// `settle` puts them in place, and `get` gives one. They stay raw words until then: unpacking them at once would make
// each load wait for the one before it.
#pragma once

#include "words.cuh"

namespace gpured {

template <class T, class Bytes> GPURED_INLINE T item_of(const Bytes& bytes, int index) {
  T item;
  const char* start = reinterpret_cast<const char*>(&bytes);
  if constexpr (sizeof(T) <= 2 && alignof(Bytes) >= 4) {
    // Copying the item alone would have the compiler give each item a register as soon as it is loaded.
    u32 word;
    memcpy(&word, start + index * sizeof(T) / 4 * 4, 4);
    word >>= index * sizeof(T) % 4 * 8;
    memcpy(&item, &word, sizeof(T));
  } else {
    memcpy(&item, start + index * sizeof(T), sizeof(T));
  }
  return item;
}

// PIECES pieces of EACH items, `stride` bytes apart. Either the pack is one piece, which is loaded whole, or each item
// is a piece of its own.
template <class T, int PIECES, int EACH, int ALIGN> struct PlainPack {
  Words<EACH * sizeof(T), ALIGN> pieces[PIECES];

  GPURED_INLINE void load(Address address, i64 stride, u32 count) {
#pragma unroll
    for (int i = 0; i < PIECES; i++) {
      if (i < count) pieces[i].load(address + i * stride);
    }
  }
  GPURED_INLINE void settle() {}
  GPURED_INLINE T get(int i) const { return item_of<T>(pieces[i % PIECES], i % EACH); }
};

// N neighbours that start anywhere. It loads the aligned words of 4 or 16 bytes that hold a part of them, and shifts
// out the bytes before the first. Four f32 at address 24 come from the words at 16 and 32, less 8 bytes.
template <class T, int N, int WORD, int ALIGN> struct ShiftedPack {
  static_assert(ALIGN < WORD, "an aligned pack needs no shift");
  static constexpr int COUNT = ceil_div<int>(N * sizeof(T) + WORD - ALIGN, WORD), INTS = COUNT * WORD / 4;
  Words<WORD, WORD> words[COUNT];
  u32 skipped;

  GPURED_INLINE void load(Address address, i64, u32 count) {
    skipped = address % WORD;
    const u32 end = count ? skipped + count * sizeof(T) : 0;
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
      words[i] = {};
      if (i * WORD < end) words[i].load((address & -u64(WORD)) + i * WORD);
    }
  }

  // Drops the first BY of `ints`, if `skipped` has that bit. Selects keep them in registers, which an index would not.
  template <int BY> GPURED_INLINE void skip(u32* ints) const {
#pragma unroll
    for (int i = 0; i + BY < INTS; i++) {
      const u32 near = ints[i], far = ints[i + BY];
      ints[i] = skipped & 4 * BY ? far : near;
    }
  }

  GPURED_INLINE void settle() {
    u32 ints[INTS];
    memcpy(ints, words, sizeof ints);
    if (WORD == 16) skip<2>(ints);
    if (WORD == 16 && ALIGN < 8) skip<1>(ints);
#pragma unroll
    for (int i = 0; i < INTS; i++) {
      if (ALIGN < 4) ints[i] = __funnelshift_r(ints[i], ints[lesser(i + 1, INTS - 1)], 8 * skipped);
    }
    memcpy(words, ints, sizeof ints);
  }

  GPURED_INLINE T get(int i) const { return item_of<T>(words, i); }
};

// N neighbours a lane, which all exist. The warp loads its 32 packs as one coalesced run, and then hands each lane its
// own through shared memory.
template <class T, int N, int ALIGN> struct StagedPack {
  using Bytes = Words<N * sizeof(T), ALIGN>;
  using Word = typename Bytes::Word;
  Bytes bytes;

  GPURED_INLINE void load(Address address, i64, u32) {
    const Word* mine = reinterpret_cast<const Word*>(address) - lane_index() * (Bytes::COUNT - 1);
#pragma unroll
    for (int i = 0; i < Bytes::COUNT; i++) bytes.words[i] = load_input(mine + 32 * i);
  }

  GPURED_INLINE void settle() {
    __shared__ Word stages[THREADS * Bytes::COUNT];
    Word* stage = stages + threadIdx.x / 32 * 32 * Bytes::COUNT;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < Bytes::COUNT; i++) stage[32 * i + lane_index()] = bytes.words[i];
    __syncwarp();
#pragma unroll
    for (int i = 0; i < Bytes::COUNT; i++) bytes.words[i] = stage[lane_index() * Bytes::COUNT + i];
  }

  GPURED_INLINE T get(int i) const { return item_of<T>(bytes, i); }
};

}  // namespace gpured
