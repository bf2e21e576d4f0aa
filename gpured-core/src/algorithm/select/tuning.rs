//! The numbers that the planner of selections goes by.

use crate::algorithm::target::Generations;

pub struct Tuning {
    /// Of the keys or the items that a thread holds.
    pub thread_bytes: usize,
    /// The instructions that those may take, which bounds the time to compile.
    pub unroll_budget: usize,
    pub resident_blocks: usize,
    /// Long groups are cut into about as many chunks as there are resident blocks, of no fewer items than this.
    pub least_chunk: usize,
    /// A block has room for so many candidates where few are wanted, and otherwise for as many as fit `candidate_bytes`.
    pub few_candidates: usize,
    pub candidate_bytes: usize,
    /// Of the keys of a group that one lane sorts.
    pub lane_bytes: usize,
    /// If there are so many groups for each multiprocessor, a warp finds up to 32 of the best in a group as long as this.
    pub least_warps: usize,
    pub longest_walked: usize,
    pub rankings: Rankings,
}

pub struct Rankings {
    /// A selection beats the tree if the length of a group times the square of `K` is at least this.
    pub least_comparisons: usize,
}

/// The timings are of an H200, for 1 GiB of f32.
const HOPPER: Tuning = Tuning {
    // The top 100: 393 us, and 545 with 32 bytes and 6 blocks.
    thread_bytes: 64,
    unroll_budget: 1024,
    resident_blocks: 4,
    least_chunk: 8192,
    // The top 256 of rows of 131,072: 429 us, and 480 with room for 4,096.
    few_candidates: 1024,
    candidate_bytes: 32 << 10,
    // Medians of rows of 31 take 483 us. Loading a row side by side and dealing it through shared memory was slower.
    lane_bytes: 128,
    least_warps: 16,
    // The top 8 of rows that long: 294 us, and 495 by blocks.
    longest_walked: 32_768,
    // In 256 MiB, the top 2 of rows of 256 take 153 against 235 us, and the top 4 of rows of 64 about the same either way.
    rankings: Rankings { least_comparisons: 1024 },
};

pub const GENERATIONS: Generations<Tuning> = &[(90, HOPPER)];
