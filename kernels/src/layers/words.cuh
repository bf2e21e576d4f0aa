// Moving a value of any type as plain words: to and from memory, and between the lanes of a warp.
#pragma once

#include "platform.cuh"

namespace gpured {

template <int BYTES> struct WordOf;
template <> struct WordOf<1> { using Type = u8; };
template <> struct WordOf<2> { using Type = u16; };
template <> struct WordOf<4> { using Type = u32; };
template <> struct WordOf<8> { using Type = uint2; };
template <> struct WordOf<16> { using Type = uint4; };

// BYTES bytes, as the widest words that an address aligned to ALIGN allows.
template <int BYTES, int ALIGN> struct Words {
  static constexpr int WIDTH = lesser(lesser(ALIGN, 16), BYTES & -BYTES), COUNT = BYTES / WIDTH;
  static constexpr int UNROLL = BYTES <= REGISTER_BYTES ? COUNT : 4;
  using Word = typename WordOf<WIDTH>::Type;
  Word words[COUNT];

  // For memory that the kernel does not write.
  GPURED_INLINE void load(Address address) {
#pragma unroll UNROLL
    for (int i = 0; i < COUNT; i++) words[i] = load_input(reinterpret_cast<const Word*>(address) + i);
  }

  // For memory that other blocks have written: this multiprocessor's own cache may be stale.
  GPURED_INLINE void load_fresh(Address address) {
#pragma unroll UNROLL
    for (int i = 0; i < COUNT; i++) words[i] = __ldcg(reinterpret_cast<const Word*>(address) + i);
  }

  GPURED_INLINE void store(Address address) const {
    Word* const to = reinterpret_cast<Word*>(address);
    // Words that are in memory may alias those, so the compiler would wait for each store before the next load.
    constexpr int BATCH = 64 / (WIDTH < 4 ? 4 : WIDTH), BATCHED = BYTES <= REGISTER_BYTES ? 0 : COUNT / BATCH * BATCH;
#pragma unroll 1
    for (int first = 0; first < BATCHED; first += BATCH) {
      Word batch[BATCH];
#pragma unroll
      for (int i = 0; i < BATCH; i++) batch[i] = words[first + i];
#pragma unroll
      for (int i = 0; i < BATCH; i++) to[first + i] = batch[i];
    }
#pragma unroll
    for (int i = BATCHED; i < COUNT; i++) to[i] = words[i];
  }
};

// Stores the padding too, because the memory system must first read a 32-byte sector that is only partly written.
template <int ALIGN, class T> GPURED_INLINE void store_whole(Address address, const T& value) {
  if constexpr (sizeof(T) > REGISTER_BYTES) {
    // It is in memory already, and a copy would double its stack.
    reinterpret_cast<const Words<sizeof(T), lesser<int>(ALIGN, alignof(T))>&>(value).store(address);
  } else {
    Words<sizeof(T), ALIGN> bytes;
    memcpy(&bytes, &value, sizeof(T));
    bytes.store(address);
  }
}

// Stores in words wider than the type's alignment, if the address happens to allow them.
template <class T> GPURED_INLINE void store_widest(Address address, const T& value) {
  constexpr int WIDEST = Words<sizeof(T), 16>::WIDTH;
  if (WIDEST > alignof(T) && address % WIDEST == 0) store_whole<WIDEST>(address, value);
  else store_whole<alignof(T)>(address, value);
}

template <class T> GPURED_INLINE void read_item(T& item, Address array, u64 index) {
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
