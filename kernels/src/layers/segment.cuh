// What the survey of offsets and the kernel for segments agree on. The host has the same numbers.
namespace gpured {

// A short segment fits one warp, whose lanes take at least 8 items each.
constexpr u32 LONGEST_SHORT_SEGMENT = 256;

// Longer segments are cut into chunks, aligned to their start. A task is one chunk: its segment's number, then its own.
constexpr u32 CHUNK_BITS = 16;

}  // namespace gpured
