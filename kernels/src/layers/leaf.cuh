// Leaves: the arrays and counters that a pipeline reads, and how a pack of neighbouring items is loaded from them.
namespace gpured {

// How the items of a pack lie in a leaf.
enum class Spacing { Dense, Repeated, Strided };

// Whether the only leaf is a list of separate vectors, and how they are grouped.
enum class List { None, Stack, Each };

template <int INDEX_, class T, Spacing SPACING, int ITEM_BYTES> struct Leaf {
  static constexpr int INDEX = INDEX_;
  static GPURED_INLINE i64 stride(const i64* strides) {
    return SPACING == Spacing::Dense ? ITEM_BYTES : SPACING == Spacing::Repeated ? 0 : strides[INDEX];
  }
};

// Stands for an alignment below 4 where it is safe to read the whole words that a pack touches.
constexpr int WHOLE_WORDS = 0;

// An array. Its place is an address, and every whole pack starts at a multiple of PACK_ALIGN.
template <int INDEX, class T, Spacing SPACING, int PACK_ALIGN> struct Array : Leaf<INDEX, T, SPACING, sizeof(T)> {
  template <int N, bool WHOLE> struct Pack {
    static constexpr bool DENSE = SPACING == Spacing::Dense;
    static constexpr int PIECES = SPACING == Spacing::Strided ? N : 1, BYTES = (DENSE ? N : 1) * sizeof(T);
    static constexpr bool SHIFTED = WHOLE && PACK_ALIGN == WHOLE_WORDS && BYTES % 4 == 0;
    static constexpr int ALIGN = SHIFTED ? 4 : WHOLE && PACK_ALIGN != WHOLE_WORDS ? PACK_ALIGN : alignof(T);
    // Kept as words until used: unpacking would make each load wait for the one before.
    Words<BYTES, ALIGN> pieces[PIECES];

    GPURED_INLINE void load(u64 address, i64 stride) {
#pragma unroll
      for (int i = 0; i < PIECES; i++) {
        if constexpr (SHIFTED) load_shifted(pieces[i].words, address + i * stride);
        else pieces[i].load_constant(address + i * stride);
      }
    }

    static GPURED_INLINE void load_shifted(u32* words, u64 address) {
      const u32* aligned = reinterpret_cast<const u32*>(address & ~u64(3));
      const u32 shift = address % 4 * 8;
      u32 low = __ldg(aligned);
#pragma unroll
      for (int i = 1; i <= BYTES / 4; i++) {
        const u32 high = i < BYTES / 4 || shift ? __ldg(aligned + i) : 0;
        words[i - 1] = __funnelshift_r(low, high, shift);
        low = high;
      }
    }

    GPURED_INLINE T get(int i) const {
      T item;
      memcpy(&item, reinterpret_cast<const char*>(&pieces[i % PIECES]) + (DENSE ? i * sizeof(T) : 0), sizeof(T));
      return item;
    }
  };
};

// The numbers of `range` and `enumerate`. Its place is the number itself.
template <int INDEX, Spacing SPACING> struct Counter : Leaf<INDEX, u64, SPACING, 1> {
  template <int N, bool WHOLE> struct Pack {
    u64 first;
    i64 step;
    GPURED_INLINE void load(u64 number, i64 stride) { first = number, step = stride; }
    GPURED_INLINE u64 get(int i) const { return first + i * step; }
  };
};

template <class... Each> struct LeafList {
  static constexpr int COUNT = sizeof...(Each);

  struct Place {
    u64 at[COUNT];

    // The place `count` items on, in the direction in which packs run.
    GPURED_INLINE Place stepped(const i64* strides, u64 count) const {
      return {{(at[Each::INDEX] + count * Each::stride(strides))...}};
    }
  };

  template <int N, bool WHOLE> struct Pack : Each::template Pack<N, WHOLE>... {
    template <class One> using Part = typename One::template Pack<N, WHOLE>;

    GPURED_INLINE void load(const Place& place, const i64* strides) {
      (static_cast<Part<Each>&>(*this).load(place.at[Each::INDEX], Each::stride(strides)), ...);
    }

    // Calls `use` with item `i` of every leaf.
    template <class Use> GPURED_INLINE auto with_item(int i, Use use) const {
      return use(static_cast<const Part<Each>&>(*this).get(i)...);
    }
  };
};

}  // namespace gpured
