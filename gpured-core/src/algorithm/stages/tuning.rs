//! The numbers that the planner of held stages goes by.

use crate::algorithm::target::Generations;

pub struct Tuning {
    /// Of the items that a thread holds or loads at once, and the same where no stage needs a row whole.
    pub thread_bytes: usize,
    pub piece_thread_bytes: usize,
    /// A thread holds no fewer for the sake of a team that its row fills better.
    pub least_thread_bytes: usize,
    pub full_percent: usize,
    /// The registers of a thread beside its items, and the same where a last pack may be short.
    pub spare_registers: usize,
    pub loose_registers: usize,
    /// It may be so if the ends of rows allow no pack of this many items. A pack then has `loose_vectors`.
    pub least_pack: usize,
    pub loose_vectors: usize,
    /// The instructions that a thread's unrolled items may take, which bounds the time to compile.
    pub unroll_budget: usize,
    /// Chains with larger items, or larger nodes in all, go stage by stage.
    pub most_item_bytes: usize,
    pub most_node_bytes: usize,
    /// The most loads of one pack from a dense operand.
    pub pack_loads: usize,
    /// What the lanes of a team should load side by side.
    pub line_bytes: usize,
    /// A larger team is a cluster, where there are such.
    pub block_warps: usize,
    /// With fewer for each multiprocessor, rows are spread over more threads.
    pub least_threads: usize,
    /// Segments go stage by stage if their teams would have room for more than so many times their items.
    pub most_waste: usize,
    /// For each multiprocessor, where a team is a cluster.
    pub prefetch_bytes: usize,
}

/// Estimates, not timed.
const HOPPER: Tuning = Tuning {
    thread_bytes: 128,
    piece_thread_bytes: 64,
    least_thread_bytes: 32,
    full_percent: 80,
    spare_registers: 24,
    loose_registers: 40,
    least_pack: 4,
    loose_vectors: 1,
    unroll_budget: 4096,
    most_item_bytes: 128,
    most_node_bytes: 128,
    pack_loads: 2,
    line_bytes: 64,
    block_warps: 8,
    least_threads: 256,
    most_waste: 8,
    prefetch_bytes: 65_536,
};

pub const GENERATIONS: Generations<Tuning> = &[(90, HOPPER)];
