use crate::algorithm::target::Generations;

pub struct Tuning {
    /// The bytes that a thread should have in flight, counting the larger of what it loads and what it stores.
    pub thread_bytes: usize,
    /// Of one operand, for all the packs of a thread.
    pub most_loads: usize,
    /// The items of a pack that is loaded item by item.
    pub gathered_pack: usize,
    /// Packs of words cross the ends of lines only if those have fewer items than this.
    pub short_line: usize,
    /// The most loads of one pack from a dense operand.
    pub pack_loads: usize,
    /// The largest result of which a thread stores several side by side.
    pub packed_out_bytes: usize,
    /// The instructions that a thread's unrolled items may take, which bounds the time to compile.
    pub unroll_budget: usize,
    /// The blocks that must fit a multiprocessor, where items and results have at most `small_bytes`.
    pub resident_blocks: usize,
    pub small_bytes: usize,
    /// Threads take as many rows in turn as share a sector of an array, up to `most_rise`, unless the rows are short.
    pub sector_bytes: usize,
    pub most_rise: usize,
    pub least_turned_row: usize,
    pub transpose: Transpose,
}

pub struct Transpose {
    /// Of a view. They fill a tile, whatever its shape.
    pub least_items: usize,
    /// Fewer are not worth a copy for another algorithm.
    pub least_copied_items: usize,
    /// Memory is slow unless each piece of this size is read at one time, and each of `stored_bytes` written.
    pub piece_bytes: usize,
    pub stored_bytes: usize,
    /// Of the items that a thread holds, which are at least `least_thread_items`, in at most `most_loads`.
    pub thread_bytes: usize,
    pub least_thread_items: usize,
    pub most_loads: usize,
    /// A line whose last bundle overlaps the one before it has at least so many.
    pub least_ragged_bundles: usize,
    /// From so many places on, a last tile that is partly empty matters little.
    pub many_columns: usize,
    /// With fewer bytes of small items across, a tile would be too small.
    pub least_across_bytes: usize,
    /// Tiles begin a sector early only for runs of so many, with so many bundles across and loads for a thread.
    pub least_led_sectors: usize,
    pub least_led_bundles: usize,
    pub least_led_loads: usize,
    /// Rows of words are interleaved if they are at least so many, and if an even number, at most `most_even_rows`.
    pub least_word_rows: usize,
    pub most_even_rows: usize,
    /// Of each row, for a block that interleaves them.
    pub least_row_bytes: usize,
    pub resident_blocks: usize,
}

/// With these an H100 copies 1 GiB of f32 in 713 us, and 256 MiB of bytes in 180.
const HOPPER: Tuning = Tuning {
    thread_bytes: 32,
    most_loads: 16,
    // Odd lines of bytes on an H200: 1.77 times the floor, and 2.49 with 4.
    gathered_pack: 8,
    short_line: 64,
    packed_out_bytes: 8,
    unroll_budget: 512,
    pack_loads: 4,
    // Four blocks leave a thread 64 registers.
    resident_blocks: 4,
    small_bytes: 64,
    // A matrix plus its transpose on an H200: 226 us, 355 with 64 bytes, and 554 row by row.
    sector_bytes: 32,
    most_rise: 16,
    least_turned_row: 64,
    transpose: Transpose {
        least_items: 4096,
        least_copied_items: 1 << 19,
        piece_bytes: 64,
        stored_bytes: 32,
        thread_bytes: 64,
        least_thread_items: 2,
        most_loads: 16,
        least_ragged_bundles: 3,
        many_columns: 256,
        // Pairs of bytes on an H200: 1.96 times the floor without tiles, and 5.65 in them.
        least_across_bytes: 8,
        // On an H200 that saves up to a quarter for f32, and costs a tenth for bytes, which begin a word early instead.
        least_led_sectors: 16,
        least_led_bundles: 16,
        least_led_loads: 8,
        least_word_rows: 8,
        most_even_rows: 32,
        // On an H200, 231 rows of f32 take 1.35 times the floor in tiles, and 1.62 interleaved. 119 take 1.74 in tiles.
        least_row_bytes: 128,
        resident_blocks: 4,
    },
};

pub const GENERATIONS: Generations<Tuning> = &[(90, HOPPER)];
