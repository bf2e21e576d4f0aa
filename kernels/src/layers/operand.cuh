// Operands: the arrays and counters that a pipeline reads, and which kind of pack each is loaded in.
#pragma once

#include "pack.cuh"

namespace gpured {

// An item that may be a hole, as one launch leaves it for the next.
template <class T> struct Perhaps {
  T value;
  bool is_present;
};

// How the items of a pack lie in an operand.
enum class Spacing { Dense, Repeated, Strided };

template <int INDEX_, Spacing SPACING, int ITEM_BYTES> struct Operand {
  static constexpr int INDEX = INDEX_;
  static GPURED_INLINE i64 stride(const i64* strides) {
    return SPACING == Spacing::Dense ? ITEM_BYTES : SPACING == Spacing::Repeated ? 0 : strides[INDEX];
  }
};

// What is known of the items of a pack.
enum class Span {
  Whole,    // they start at a multiple of the operand's PACK_ALIGN
  Striped,  // as Whole, and the packs of the warp's lanes follow one another
  Cut,      // they start anywhere, and only the first few exist
  Loose,    // as Cut, but such packs are the kernel's main work, and so worth more registers
};

// An array. Its place is an address. If it is PADDED, any aligned 16 bytes that hold a part of an item may be read.
// If it is STAGED, striped packs go through shared memory.
template <int INDEX, class T, Spacing SPACING, int PACK_ALIGN, bool PADDED, bool STAGED>
struct Array : Operand<INDEX, SPACING, sizeof(T)> {
  static constexpr u32 DENSE_BYTES = SPACING == Spacing::Dense ? sizeof(T) : 0;

  template <int N, Span SPAN> static GPURED_INLINE auto* choose_pack() {
    constexpr bool PARTIAL = SPAN == Span::Cut || SPAN == Span::Loose;
    // Shifting is unrolled, which for larger packs takes the compiler up to minutes.
    constexpr bool IN_WORDS = PADDED && N * sizeof(T) >= 4 && N * sizeof(T) <= (PARTIAL ? 1 : 4) * REGISTER_BYTES;
    constexpr int ALIGN = PARTIAL ? alignof(T) : PACK_ALIGN;
    if constexpr (SPACING != Spacing::Dense) {
      return (PlainPack<T, SPACING == Spacing::Strided ? N : 1, 1, ALIGN>*)nullptr;
    } else if constexpr (SPAN == Span::Striped && STAGED) {
      return (StagedPack<T, N, ALIGN>*)nullptr;
    } else if constexpr (IN_WORDS && SPAN == Span::Loose && N > 1 && sizeof(T) < 16) {
      return (ShiftedPack<T, N, 16, ALIGN>*)nullptr;
    } else if constexpr (IN_WORDS && ALIGN < 4) {
      return (ShiftedPack<T, N, 4, ALIGN>*)nullptr;
    } else if constexpr (PARTIAL) {
      return (PlainPack<T, N, 1, ALIGN>*)nullptr;
    } else {
      return (PlainPack<T, 1, N, ALIGN>*)nullptr;
    }
  }

  template <class Chosen> static Chosen pointee(Chosen*);
  template <int N, Span SPAN> struct Pack : decltype(pointee(choose_pack<N, SPAN>())) {};
};

// The numbers of `range` and `enumerate`. Its place is the number itself.
template <int INDEX, Spacing SPACING> struct Counter : Operand<INDEX, SPACING, 1> {
  static constexpr u32 DENSE_BYTES = 0;

  template <int N, Span SPAN> struct Pack {
    u64 first;
    i64 step;
    GPURED_INLINE void load(u64 number, i64 stride, u32) { first = number, step = stride; }
    GPURED_INLINE void settle() {}
    GPURED_INLINE u64 get(int i) const { return first + i * step; }
  };
};

// Tells apart the packs of two operands of one type.
template <int INDEX, class Pack> struct Tagged {
  Pack pack;
};

// All the operands of a pipeline, which are loaded and stepped through together.
template <class... Each> struct OperandList {
  static constexpr int COUNT = sizeof...(Each);

  struct Place {
    u64 at[COUNT];

    // The place `count` items on, in the direction in which packs run.
    GPURED_INLINE Place stepped(const i64* strides, u64 count) const {
      return {{(at[Each::INDEX] + count * Each::stride(strides))...}};
    }

    // Asks for the `count` items from here on, in each operand from FIRST on where they are adjacent.
    template <int FIRST = 0> GPURED_INLINE void prefetch(u32 count) const {
      ((Each::DENSE_BYTES && Each::INDEX >= FIRST ? gpured::prefetch(at[Each::INDEX], count * Each::DENSE_BYTES) : void()), ...);
    }
  };

  template <int N, Span SPAN> struct Pack {
    template <class One> using Part = Tagged<One::INDEX, typename One::template Pack<N, SPAN>>;
    struct Parts : Part<Each>... {} parts;

    GPURED_INLINE void load(const Place& place, const i64* strides, u32 count = N) {
      (static_cast<Part<Each>&>(parts).pack.load(place.at[Each::INDEX], Each::stride(strides), count), ...);
    }

    // The same for the operands from FIRST up to END, or unless INSIDE for the others.
    template <int FIRST, int END, bool INSIDE> GPURED_INLINE void load_some(const Place& place, const i64* strides, u32 count = N) {
      (((Each::INDEX >= FIRST && Each::INDEX < END) == INSIDE ? static_cast<Part<Each>&>(parts).pack.load(place.at[Each::INDEX], Each::stride(strides), count) : void()), ...);
    }

    // Comes between `load` and `with_item`. For a striped pack the whole warp calls it.
    GPURED_INLINE void settle() { (static_cast<Part<Each>&>(parts).pack.settle(), ...); }

    // Calls `use` with item `i` of every operand.
    template <class Use> GPURED_INLINE auto with_item(int i, Use use) const {
      return use(static_cast<const Part<Each>&>(parts).pack.get(i)...);
    }
  };
};

}  // namespace gpured
