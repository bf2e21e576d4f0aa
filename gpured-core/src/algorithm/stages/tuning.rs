//! The numbers that the planner of held stages goes by.

use crate::algorithm::target::Generations;

pub struct Tuning {
    /// Of the items that a thread holds or loads at once, and the same where no stage needs a row whole.
    pub thread_bytes: usize,
    pub piece_thread_bytes: usize,
    /// A thread holds no fewer for the sake of a GPU that its rows do not fill.
    pub least_thread_bytes: usize,
    /// The registers of a thread beside its items, and more if a later step loads whole packs.
    pub spare_registers: usize,
    pub loading_registers: usize,
    /// If the ends of rows allow no pack of this many items, the last of a row may be short instead.
    pub least_pack: usize,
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
}

/// The timings are of an H200, for 2^27 items.
const HOPPER: Tuning = Tuning {
    // Layer norm of rows of 4,096 f32: 286 us, and 451 with 64 bytes.
    thread_bytes: 128,
    piece_thread_bytes: 64,
    least_thread_bytes: 32,
    // Softmax of rows of 131,072 bf16: 261 us, and 341 with 48.
    spare_registers: 24,
    // Layer norm of rows of 4,096 bf16: 131 us, and 187 with none.
    loading_registers: 16,
    // Softmax of rows of 50,257 bf16: 337 us, and 823 item by item. Rows of 102 take as long either way.
    least_pack: 4,
    unroll_budget: 4096,
    most_item_bytes: 128,
    most_node_bytes: 128,
    pack_loads: 2,
    line_bytes: 64,
    // Softmax of rows of 32,768 f32: 363 us, 473 with 16 warps, and 596 with 32.
    block_warps: 8,
    least_threads: 256,
    most_waste: 8,
};

pub const GENERATIONS: Generations<Tuning> = &[(90, HOPPER)];
