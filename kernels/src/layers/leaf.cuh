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

// What is known of the items of a pack.
enum class Span {
  Whole,    // they start at a multiple of the leaf's PACK_ALIGN
  Striped,  // that, and the packs of the warp's lanes follow one another
  Cut,      // they start as a whole pack does, but only the first few exist
  Loose,    // they start anywhere, and only the first few exist
};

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

// The packs of an array, which are kept as words until used: unpacking would make each load wait for the one before.

// PIECES pieces of EACH items.
template <class T, int PIECES, int EACH, int ALIGN> struct PlainPack {
  Words<EACH * sizeof(T), ALIGN> pieces[PIECES];

  GPURED_INLINE void load(u64 address, i64 stride, u32 count) {
#pragma unroll
    for (int i = 0; i < PIECES; i++) {
      if (i < count) pieces[i].load_constant(address + i * stride);
    }
  }
  GPURED_INLINE void settle() {}
  GPURED_INLINE T get(int i) const { return item_of<T>(pieces[i % PIECES], i % EACH); }
};

// N neighbours that start anywhere, from the aligned words of WORD bytes that hold a part of them.
template <class T, int N, int WORD, int ALIGN> struct ShiftedPack {
  static constexpr int COUNT = ceil_div<int>(N * sizeof(T) + WORD - ALIGN, WORD), QUADS = COUNT * WORD / 4;
  Words<WORD, WORD> words[COUNT];
  u32 skipped;

  GPURED_INLINE void load(u64 address, i64, u32 count) {
    skipped = ALIGN < WORD ? address % WORD : 0;
    const u32 end = count ? skipped + count * sizeof(T) : 0;
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
      words[i] = {};
      if (i * WORD < end) words[i].load_constant((ALIGN < WORD ? address & -u64(WORD) : address) + i * WORD);
    }
  }

  template <int BY> GPURED_INLINE void skip(u32* quads) const {
#pragma unroll
    for (int i = 0; i + BY < QUADS; i++) {
      const u32 near = quads[i], far = quads[i + BY];
      quads[i] = skipped & 4 * BY ? far : near;
    }
  }

  GPURED_INLINE void settle() {
    u32 quads[QUADS];
    memcpy(quads, words, sizeof quads);
    if (ALIGN < 16 && WORD == 16) skip<2>(quads);
    if (ALIGN < 8 && WORD >= 8) skip<1>(quads);
#pragma unroll
    for (int i = 0; i < QUADS; i++) {
      if (ALIGN < 4) quads[i] = __funnelshift_r(quads[i], quads[lesser(i + 1, QUADS - 1)], 8 * skipped);
    }
    memcpy(words, quads, sizeof quads);
  }

  GPURED_INLINE T get(int i) const { return item_of<T>(words, i); }
};

// N neighbours a lane. The warp loads all its packs as one run, and sorts them out in shared memory.
template <class T, int N, int ALIGN> struct StagedPack {
  using Bytes = Words<N * sizeof(T), ALIGN>;
  using Word = typename Bytes::Word;
  Bytes bytes;

  GPURED_INLINE void load(u64 address, i64, u32) {
    const Word* mine = reinterpret_cast<const Word*>(address) - lane_index() * (Bytes::COUNT - 1);
#pragma unroll
    for (int i = 0; i < Bytes::COUNT; i++) bytes.words[i] = __ldg(mine + 32 * i);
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

// An array. Its place is an address. If it is PADDED, any aligned 16 bytes that hold a part of an item may be read.
template <int INDEX, class T, Spacing SPACING, int PACK_ALIGN, bool PADDED, bool STAGED>
struct Array : Leaf<INDEX, T, SPACING, sizeof(T)> {
  template <int N, Span SPAN> static GPURED_INLINE auto* choose_pack() {
    constexpr int SIZE = sizeof(T), ITEM_ALIGN = alignof(T), ALIGN = SPAN == Span::Loose ? ITEM_ALIGN : PACK_ALIGN;
    constexpr bool PARTIAL = SPAN == Span::Cut || SPAN == Span::Loose, IN_WORDS = PADDED && N * SIZE >= 4;
    if constexpr (SPACING != Spacing::Dense) {
      return (PlainPack<T, SPACING == Spacing::Strided ? N : 1, 1, ALIGN>*)nullptr;
    } else if constexpr (SPAN == Span::Striped && STAGED) {
      return (StagedPack<T, N, ALIGN>*)nullptr;
    } else if constexpr (IN_WORDS && SPAN == Span::Loose && N > 1 && SIZE < 16) {
      return (ShiftedPack<T, N, 16, ALIGN>*)nullptr;
    } else if constexpr (IN_WORDS && (PARTIAL ? ITEM_ALIGN : ALIGN) < 4) {
      return (ShiftedPack<T, N, (ALIGN < 4 ? 4 : ALIGN), ALIGN>*)nullptr;
    } else if constexpr (PARTIAL) {
      return (PlainPack<T, N, 1, ITEM_ALIGN>*)nullptr;
    } else {
      return (PlainPack<T, 1, N, ALIGN>*)nullptr;
    }
  }

  template <class Chosen> static Chosen pointee(Chosen*);
  template <int N, Span SPAN> struct Pack : decltype(pointee(choose_pack<N, SPAN>())) {};
};

// The numbers of `range` and `enumerate`. Its place is the number itself.
template <int INDEX, Spacing SPACING> struct Counter : Leaf<INDEX, u64, SPACING, 1> {
  template <int N, Span SPAN> struct Pack {
    u64 first;
    i64 step;
    GPURED_INLINE void load(u64 number, i64 stride, u32) { first = number, step = stride; }
    GPURED_INLINE void settle() {}
    GPURED_INLINE u64 get(int i) const { return first + i * step; }
  };
};

template <int INDEX, class Pack> struct Tagged {
  Pack pack;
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

  template <int N, Span SPAN> struct Pack {
    template <class One> using Part = Tagged<One::INDEX, typename One::template Pack<N, SPAN>>;
    struct Parts : Part<Each>... {} parts;

    GPURED_INLINE void load(const Place& place, const i64* strides, u32 count = N) {
      (static_cast<Part<Each>&>(parts).pack.load(place.at[Each::INDEX], Each::stride(strides), count), ...);
    }

    // Comes between `load` and `with_item`. For a striped pack the whole warp calls it.
    GPURED_INLINE void settle() { (static_cast<Part<Each>&>(parts).pack.settle(), ...); }

    // Calls `use` with item `i` of every leaf.
    template <class Use> GPURED_INLINE auto with_item(int i, Use use) const {
      return use(static_cast<const Part<Each>&>(parts).pack.get(i)...);
    }
  };
};

}  // namespace gpured
