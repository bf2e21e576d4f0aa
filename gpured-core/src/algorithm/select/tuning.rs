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

/// No other values have been timed beside these.
/// Estimates, not timed.
const HOPPER: Tuning = Tuning {
    thread_bytes: 64,
    unroll_budget: 1024,
    resident_blocks: 4,
    least_chunk: 8192,
    few_candidates: 1024,
    candidate_bytes: 32 << 10,
    lane_bytes: 128,
    least_warps: 16,
    longest_walked: 32_768,
    rankings: Rankings { least_comparisons: 1024 },
};

pub const GENERATIONS: Generations<Tuning> = &[(90, HOPPER)];
