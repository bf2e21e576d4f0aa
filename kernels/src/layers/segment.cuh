// What the survey of offsets and the two kernels for segments agree on. The host has the same numbers.
namespace gpured {

// A lane takes this many items of a short segment, and a short segment fits one warp.
constexpr u32 SEGMENT_PACK = 8, LONGEST_SHORT_SEGMENT = 32 * SEGMENT_PACK;

// Longer segments are cut into chunks, aligned to their start. A task is one chunk: its segment's number, then its own.
constexpr u32 CHUNK_BITS = 16;

}  // namespace gpured
