use crate::algorithm::target::Generations;

pub struct Tuning {
    /// Of the items that a thread holds, counting the larger of what it loads and what it stores.
    pub thread_bytes: usize,
    /// The instructions that those may take, which bounds the time to compile.
    pub unroll_budget: usize,
    /// The blocks that must fit a multiprocessor, where a thread holds more than one item.
    pub resident_blocks: usize,
    /// Whether a block that takes several tiles parks each in shared memory, and looks back for it a tile later.
    pub defers: bool,
    /// In tiles.
    pub prefetch_distance: usize,
}

// Half of 1 GiB of f32 on an H200: 556 us. It takes 685 without `defers`, and 570 without prefetching.
const HOPPER: Tuning =
    Tuning { thread_bytes: 128, unroll_budget: 1024, resident_blocks: 4, defers: true, prefetch_distance: 66 };

pub const GENERATIONS: Generations<Tuning> = &[(90, HOPPER)];
