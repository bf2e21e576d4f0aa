use crate::algorithm::target::Generations;

pub struct Tuning {
    /// The bytes that a thread should have in flight, counting the larger of what it loads and what it stores.
    pub thread_bytes: usize,
    pub most_packs: usize,
    /// The most loads of one pack from a dense operand.
    pub pack_loads: usize,
    /// The largest result of which a thread stores several side by side.
    pub packed_out_bytes: usize,
    /// The instructions that a thread's unrolled items may take, which bounds the time to compile.
    pub unroll_budget: usize,
    /// The blocks that must fit a multiprocessor, where items and results have at most `small_bytes`.
    pub resident_blocks: usize,
    pub small_bytes: usize,
    pub transpose: Transpose,
}

pub struct Transpose {
    /// Of a view. They fill a tile, whatever its shape.
    pub least_items: usize,
    /// Memory is slow unless each piece of this size is read at one time, and each of `stored_bytes` written.
    pub piece_bytes: usize,
    pub stored_bytes: usize,
    /// Of the items that a thread holds, which are at least `least_thread_items` and at most `most_items`.
    pub thread_bytes: usize,
    pub least_thread_items: usize,
    pub most_items: usize,
    /// From so many places on, a last tile that is partly empty matters little.
    pub many_columns: usize,
    pub resident_blocks: usize,
}

/// With these an H100 copies 1 GiB of f32 in 713 us, and 256 MiB of bytes in 180. No other values have been timed beside them.
const HOPPER: Tuning = Tuning {
    thread_bytes: 32,
    most_packs: 4,
    packed_out_bytes: 8,
    unroll_budget: 512,
    pack_loads: 4,
    // Four blocks leave a thread 64 registers.
    resident_blocks: 4,
    small_bytes: 64,
    transpose: Transpose {
        least_items: 4096,
        piece_bytes: 64,
        stored_bytes: 32,
        thread_bytes: 64,
        least_thread_items: 2,
        most_items: 16,
        many_columns: 256,
        resident_blocks: 4,
    },
};

pub const GENERATIONS: Generations<Tuning> = &[(90, HOPPER)];
