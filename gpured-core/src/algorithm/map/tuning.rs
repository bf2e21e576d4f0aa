use crate::algorithm::target::Generations;

pub struct Tuning {
    /// The bytes that a thread should have in flight, counting the larger of what it loads and what it stores.
    pub thread_bytes: usize,
    pub most_packs: usize,
    /// The most loads of one pack from a dense operand.
    pub pack_loads: usize,
    /// The largest result of which a thread stores several side by side.
    pub packed_out_bytes: usize,
    /// The most items of a pack whose results lie far apart, as those of a transposed view do.
    pub scattered_pack: usize,
    /// The instructions that a thread's unrolled items may take, which bounds the time to compile.
    pub unroll_budget: usize,
    /// The blocks that must fit a multiprocessor, where items and results have at most `small_bytes`.
    pub resident_blocks: usize,
    pub small_bytes: usize,
}

/// With these an H100 copies 1 GiB of f32 in 713 us, and 256 MiB of bytes in 180. No other values have been timed beside them.
const HOPPER: Tuning = Tuning {
    thread_bytes: 32,
    most_packs: 4,
    packed_out_bytes: 8,
    scattered_pack: 4,
    unroll_budget: 512,
    pack_loads: 4,
    // Four blocks leave a thread 64 registers.
    resident_blocks: 4,
    small_bytes: 64,
};

pub const GENERATIONS: Generations<Tuning> = &[(90, HOPPER)];
