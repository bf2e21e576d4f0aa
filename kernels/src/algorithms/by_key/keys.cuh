// Reading keys. A `Pipeline` that has keys also has:
//
//   Key   their type, an integer or `bool`
//   key   makes one from an item of each operand; false for a hole
#pragma once

#include "../../layers/pipeline.cuh"
#include "../../layers/sweep.cuh"
#include "edges.cuh"

namespace gpured {

// The bits of the integer of BYTES that lies OFFSET bytes into `key`.
template <int OFFSET, int BYTES, class Key> GPURED_INLINE u64 bits_within(const Key& key) {
  typename rs::Integers<BYTES>::Unsigned bits;
  memcpy(&bits, reinterpret_cast<const char*>(&key) + OFFSET, BYTES);
  return bits;
}

// Reads the keys of packs. If it CHECKS, it remembers one that names no group, so that its loop holds no code to report it.
template <class Pipeline, bool CHECKS> struct KeyReader {
  using Key = typename Pipeline::Key;
  static constexpr u64 NOWHERE = ~u64(0);

  u32 groups;
  u64 place = NOWHERE;
  Key bad{};

  GPURED_INLINE bool admits(Key key) const {
    if constexpr (!CHECKS) return true;
    else if constexpr (sizeof(Key) < 4) return u32(key) < groups && key >= Key(0);
    else return rs::Unsigned<Key>(key) < groups && (sizeof(Key) > 4 || key >= Key(0));
  }

  // The keys of the pack from item `index` on, with `hole` for a hole or a bad one.
  template <int N, class Pack, class Number>
  GPURED_INLINE void read(u32& panic, const typename Pipeline::Env& env, const Pack& pack, u64 index, Number hole, Number (&numbers)[N]) {
    int bad_at = -1;
#pragma unroll
    for (int i = 0; i < N; i++) {
      Key key{};
      const bool is_present = pack.with_item(i, [&](const auto&... operands) { return Pipeline::key(panic, env, key, operands...); });
      if (is_present & !admits(key)) bad_at = i, bad = key;
      numbers[i] = is_present & admits(key) ? Number(key) : hole;
    }
    if (bad_at >= 0) place = index + bad_at;
  }

  // The first thread to arrive writes the details, which nothing reads before the launch has ended.
  GPURED_INLINE void report(Status* status) const {
    if (place == NOWHERE) return;
    const bool is_negative = bad < Key(0);
    if (atomicCAS(&status->code, u64(0), failure_code(is_negative ? FAILURE_NEGATIVE_KEY : FAILURE_LARGE_KEY, place))) return;
    status->details[0] = u64(bad);
    if constexpr (sizeof(Key) > 8) status->details[1] = u64(bad >> 64);
    else status->details[1] = is_negative ? ~u64(0) : 0;
    status->details[2] = groups;
  }
};

}  // namespace gpured
