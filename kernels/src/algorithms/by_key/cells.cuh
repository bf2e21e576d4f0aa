// Bins that many threads add to at once, for an operator whose operands may come in any order.
//
// A bin is a few cells, and is empty while they are all zero. Each member of a tuple of operators has its own cells.
// The `Pipeline` also has:
//
//   BIN_WORDS         the 32-bit words of a bin's cells
//   FLAGS_PRESENCE    whether the last of those tells that the bin has items, since no member's cells do
//   ZERO_IS_EMPTY     whether a bin without items may pass for one whose sums are zero
//   for_each_member   calls `visit(Member, a function from an accumulator to its part, its operator)`
#pragma once

#include "../../layers/words.cuh"

namespace gpured {

// Its cells start at word FIRST of a bin. It is a wrapping sum of integers of NUMBER_BYTES each, unless that is 0.
template <int FIRST_, int NUMBER_BYTES_> struct Member {
  static constexpr int FIRST = FIRST_, NUMBER_BYTES = NUMBER_BYTES_;
};

// What a thread adds to bins at once, so that no atomic waits for another's answer.
template <class Acc, int N> struct Additions {
  u32 slots[N];
  bool are_present[N];
  Acc accs[N];
};

// The same cell of neighbouring bins lies side by side, so that different bins fall on different banks. A sum is kept
// in limbs of the widest type that the memory can add: 32 bits in shared memory, and 64 in global memory.
template <class Pipeline, class Limb> struct Bins {
  using Env = typename Pipeline::Env;
  using Acc = typename Pipeline::Acc;

  char* memory;
  u32 slots;  // even

  template <class Cell> GPURED_INLINE Cell* cell(int word, u32 slot) const {
    return reinterpret_cast<Cell*>(memory + word * slots * 4) + slot;
  }

  // Whichever thread wraps a limb adds the carry to the next, so the limbs are right once all have finished.
  template <class Own, bool ADDS_ALL, int N, class Part>
  GPURED_INLINE void add_to_sums(const Additions<Acc, N>& all, Part part) const {
    constexpr int LIMBS = sizeof(part(all.accs[0])) / sizeof(Limb), IN_A_NUMBER = Own::NUMBER_BYTES / sizeof(Limb);
    Limb limbs[N][LIMBS], carries[N] = {};
#pragma unroll
    for (int n = 0; n < N; n++) memcpy(limbs[n], &part(all.accs[n]), sizeof limbs[n]);
#pragma unroll
    for (int i = 0; i < LIMBS; i++) {
      const bool is_lowest = i % IN_A_NUMBER == 0;
      Limb addends[N], any_bits = is_lowest;
#pragma unroll
      for (int n = 0; n < N; n++) {
        any_bits |= addends[n] = limbs[n][i] + (is_lowest ? 0 : carries[n]);
        carries[n] = !is_lowest && addends[n] < carries[n];
      }
      if (!any_bits) continue;
#pragma unroll
      for (int n = 0; n < N; n++) {
        Limb* target = cell<Limb>(Own::FIRST + i * sizeof(Limb) / 4, all.slots[n]);
        if (ADDS_ALL || all.are_present[n]) carries[n] += atomicAdd(target, addends[n]) + addends[n] < addends[n];
      }
    }
  }

  // Any other member has two cells. The first holds a value xor-ed with MASK, so that zero can stand for none. That
  // leaves no room for the value MASK itself, which goes to the second cell, whose mask is ~MASK.
  template <class T> struct Masked {
    using Cell = typename rs::Integers<sizeof(T) <= 4 ? 4 : 8>::Unsigned;
    static constexpr Cell MASK = Cell(0x9E3779B97F4A7C15);
    static constexpr int WORDS = sizeof(Cell) / 4;

    static GPURED_INLINE Cell bits(const T& value) {
      Cell bits = 0;
      memcpy(&bits, &value, sizeof(T));
      return bits;
    }

    static GPURED_INLINE T value(Cell bits) {
      T value;
      memcpy(&value, &bits, sizeof(T));
      return value;
    }
  };

  template <class Own, class T, class Combine> GPURED_INLINE void merge(u32& panic, u32 slot, const T& value, Combine combine) const {
    using Coding = Masked<T>;
    using Cell = typename Coding::Cell;
    for (Cell bits = Coding::bits(value);;) {
      const bool is_second = bits == Coding::MASK;
      Cell* target = cell<Cell>(Own::FIRST + is_second * Coding::WORDS, slot);
      const Cell mask = is_second ? ~Coding::MASK : Coding::MASK, old = peek(target);
      const Cell joined = old ? Coding::bits(combine(Coding::value(old ^ mask), Coding::value(bits))) : bits;
      if (panic || (joined ^ mask) == old) return;
      if (atomicCAS(target, old, joined ^ mask) != old) continue;
      if (joined != mask) return;
      // The cell now looks empty, so what it should hold goes to the other one.
      bits = joined;
    }
  }

  // The same for N values, whose first try is without a loop.
  template <class Own, int N, class Part, class Combine>
  GPURED_INLINE void merge_all(u32& panic, const Additions<Acc, N>& all, Part part, Combine combine) const {
    using Coding = Masked<decltype(combine(part(all.accs[0]), part(all.accs[0])))>;
    using Cell = typename Coding::Cell;
    Cell olds[N], news[N];
    bool may_change = false;
#pragma unroll
    for (int n = 0; n < N; n++) olds[n] = all.are_present[n] ? peek(cell<Cell>(Own::FIRST, all.slots[n])) : 0;
#pragma unroll
    for (int n = 0; n < N; n++) {
      const auto& own = part(all.accs[n]);
      news[n] = Coding::bits(olds[n] ? combine(Coding::value(olds[n] ^ Coding::MASK), own) : own) ^ Coding::MASK;
      may_change |= all.are_present[n] & ((news[n] != olds[n]) | !olds[n]);
    }
    // A minimum, say, seldom changes, and then costs only a load.
    if (!may_change || (Pipeline::PANICS && panic)) return;
    Cell found[N];
#pragma unroll
    for (int n = 0; n < N; n++) {
      const bool swaps = all.are_present[n] & (news[n] != 0) & (news[n] != olds[n]);
      found[n] = swaps ? atomicCAS(cell<Cell>(Own::FIRST, all.slots[n]), olds[n], news[n]) : olds[n];
    }
#pragma unroll
    for (int n = 0; n < N; n++) {
      if (all.are_present[n] & (!news[n] | (found[n] != olds[n]))) merge<Own>(panic, all.slots[n], part(all.accs[n]), combine);
    }
  }

  // With ADDS_ALL, sums that are not present have a slot that nothing reads, which spares them the branch.
  template <bool ADDS_ALL = false, int N> GPURED_INLINE void add(u32& panic, const Env& env, const Additions<Acc, N>& all) const {
    Pipeline::for_each_member(panic, env, [&](auto member, auto part, auto combine) {
      using Own = decltype(member);
      if constexpr (Own::NUMBER_BYTES == 0) merge_all<Own>(panic, all, part, combine);
      else add_to_sums<Own, ADDS_ALL>(all, part);
    });
    if constexpr (Pipeline::FLAGS_PRESENCE) {
#pragma unroll
      for (int n = 0; n < N; n++) {
        u32* flag = cell<u32>(Pipeline::BIN_WORDS - 1, all.slots[n]);
        if (all.are_present[n] && !peek(flag)) atomicOr(flag, 1u);
      }
    }
  }

  // For when no thread adds any more. False if the bin is empty, or if it holds only sums, all of them zero.
  GPURED_INLINE bool read(u32& panic, const Env& env, u32 slot, Acc& acc) const {
    bool is_present = Pipeline::FLAGS_PRESENCE && *cell<u32>(Pipeline::BIN_WORDS - 1, slot);
    Pipeline::for_each_member(panic, env, [&](auto member, auto part_of, auto combine) {
      using Own = decltype(member);
      auto& part = part_of(acc);
      if constexpr (Own::NUMBER_BYTES != 0) {
        Limb limbs[sizeof(part) / sizeof(Limb)];
#pragma unroll
        for (int i = 0; i < sizeof(part) / sizeof(Limb); i++) {
          limbs[i] = *cell<Limb>(Own::FIRST + i * sizeof(Limb) / 4, slot);
          is_present |= limbs[i] != 0;
        }
        memcpy(&part, limbs, sizeof(part));
      } else {
        is_present |= read_masked<Own>(slot, part, combine);
      }
    });
    return is_present;
  }

  template <class Own, class T, class Combine> GPURED_INLINE bool read_masked(u32 slot, T& value, Combine combine) const {
    using Coding = Masked<T>;
    using Cell = typename Coding::Cell;
    const Cell first = *cell<Cell>(Own::FIRST, slot), second = *cell<Cell>(Own::FIRST + Coding::WORDS, slot);
    if (first && second) value = combine(Coding::value(first ^ Coding::MASK), Coding::value(second ^ ~Coding::MASK));
    else if (first | second) value = Coding::value(first ? first ^ Coding::MASK : second ^ ~Coding::MASK);
    return first | second;
  }
};

}  // namespace gpured
