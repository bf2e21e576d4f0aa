//! The numbers that the planners of reductions go by. A timing is of the choice, against the alternative that it beat.

use crate::algorithm::target::Generations;
use std::ops::RangeInclusive;

pub struct Tuning {
    /// The bytes that a thread should have in flight.
    pub thread_bytes: usize,
    pub operators: Operators,
    pub tiles: Tiles,
    pub rows: Rows,
    pub short_rows: ShortRows,
    pub columns: Columns,
    pub order: Order,
    pub segments: Segments,
    pub cut: Cut,
    pub windows: Windows,
    pub transposed: Transposed,
    pub fold: Fold,
    pub large: Large,
}

/// How operators fall into classes. Costs are in instructions, as the translator estimates them.
pub struct Operators {
    /// The cost of a thread's unrolled tree, which bounds the time to compile.
    pub unroll_budget: usize,
    /// A join that costs no more than exchanging its operands between lanes.
    pub cheap_join: usize,
    /// One that costs more than this is dear, if its nodes are small enough for a thread's stack to hold five.
    pub dear_join: usize,
    pub dear_join_bytes: usize,
    /// Up to this size, and `light_cost`, an operator is as light as a sum.
    pub light_node_bytes: usize,
    /// For each item, with the moves of its nodes.
    pub light_cost: usize,
    /// Above this cost, arithmetic and not memory bounds the speed.
    pub compute_bound: usize,
    /// The items that a thread's tree spans for such an operator.
    pub compute_bound_items: usize,
    /// The bytes of nodes that it spans for one that is not inlined.
    pub outlined_bytes: usize,
    /// For nodes of up to so many bytes, the blocks that must fit a multiprocessor. Larger ones get 1.
    pub resident_blocks: &'static [(usize, usize)],
    /// A cap on those for long rows.
    pub long_row_blocks: usize,
    /// That cap if the nodes are small but slow to join.
    pub slow_join_blocks: usize,
    /// The most results of other warps that a lane takes at once.
    pub most_partials: usize,
    /// The most bytes that those may take.
    pub most_partial_bytes: usize,
}

pub struct Tiles {
    /// The first that fits applies.
    pub classes: &'static [TileClass],
    /// The most loads of one pack. The further apart neighbouring lanes read, the more often the cache is asked.
    pub pack_loads: usize,
    /// A tile's ragged end is unrolled to a pack's length, with a branch for each item.
    pub longest_pack: usize,
    /// Where the lines allow only packs of fewer bytes and items than these, packs of `crossing_pack` cross their ends.
    pub least_whole_bytes: usize,
    pub least_whole_pack: usize,
    pub crossing_pack: usize,
    /// The items of a lane then, in all operands.
    pub crossing_items: usize,
    /// The pack of an input without a dense array.
    pub computed_pack: usize,
    /// Of a lane.
    pub most_packs: usize,
    /// The same if each is a single item.
    pub most_single_packs: usize,
    /// The same if the nodes are small but slow to join.
    pub most_slow_join_packs: usize,
    /// The sizes of items and nodes that are loaded through shared memory.
    pub staged_bytes: RangeInclusive<usize>,
    /// The packs of a lane then.
    pub staged_packs: usize,
}

/// The tile for one kind of node. Each pack costs an exchange of nodes between lanes, so dear nodes want long packs.
pub struct TileClass {
    pub node_bytes: RangeInclusive<usize>,
    pub only: Only,
    /// The vectors of a pack.
    pub vectors: usize,
    pub least_pack: usize,
    /// Of a lane.
    pub items: RangeInclusive<usize>,
}

/// What else a class asks for.
pub enum Only {
    CheapJoins,
    /// Of up to 4 bytes.
    SmallItems,
    Any,
}

pub struct Rows {
    /// The most columns that are reduced as one row of items.
    pub interleaved_columns: usize,
    /// The most bytes that their nodes may take.
    pub interleaved_bytes: usize,
    /// A warp takes this many tiles in turn once the GPU is full.
    pub tiles_a_warp: usize,
    pub dear: DearRows,
    /// The most blocks whose results the last one joins.
    pub most_parts: usize,
    /// The most bytes that those may take.
    pub most_part_bytes: usize,
    /// The items of a lane in the general kernel, which should be quick to compile.
    pub general_packs: usize,
}

/// For dear joins, whose tiles are one pack.
pub struct DearRows {
    pub pack_bytes: usize,
    pub tiles_a_warp: usize,
    /// A warp takes more tiles as soon as the grid fills this share of the GPU.
    pub filled_one_in: usize,
    pub resident_blocks: usize,
}

pub struct ShortRows {
    /// With fewer groups a warp each is as fast, and one kernel serves every length.
    pub least_groups: usize,
    /// A row is short if it fits the tiles of so many lanes.
    pub most_lanes: usize,
    /// One lane takes a row of up to so many bytes.
    pub one_lane_bytes: usize,
    /// The packs of a row that a lane should hold.
    pub packs: usize,
    /// The same for a row of just that many packs, if its nodes are small but dear to join.
    pub dear_join_packs: usize,
    /// The bytes that a lane should have in flight.
    pub lane_bytes: usize,
    /// The most rows that it takes at once for that.
    pub most_depth: usize,
}

pub struct Columns {
    /// The most columns of a thread.
    pub bundle_columns: usize,
    /// The most bytes that their nodes may take.
    pub bundle_bytes: usize,
    /// Larger nodes are bundled only to fill a word of loads.
    pub bundled_node_bytes: usize,
    /// The most loads for a row of a bundle.
    pub bundle_loads: usize,
    /// In rows of fewer columns than this, a row of a bundle is only one load.
    pub narrow: usize,
    /// The rows of a run.
    pub depth: RangeInclusive<usize>,
    /// From this many rows on, a thread that has one column takes runs twice as long.
    pub tall: usize,
    /// With such runs, larger nodes take the registers of one block more.
    pub tall_node_bytes: usize,
    /// The share of the shared memory that a block leaves to the cache if its bundles take several loads.
    pub cache_keeps_one_in: usize,
    pub most_passes: usize,
    /// The runs that a block is high.
    pub usual_down: usize,
    /// The same at most, if a small problem needs more blocks.
    pub most_down: usize,
    /// The blocks for each multiprocessor that a small problem is spread to.
    pub least_blocks: usize,
    /// Where groups are very short, a thread takes at most so many bundles, to have so many bytes in flight.
    pub most_bundles: usize,
    pub short_bytes: usize,
    /// Groups of more items than this are read across if their lines are shorter than `short_line_bytes`.
    pub few_items: usize,
    pub short_line_bytes: usize,
    /// Up to this length, bundles are narrow if that fills the sectors of their results.
    pub stored_length: usize,
    /// A thread takes so few runs by itself, if the bundles fill the GPU.
    pub few_runs: usize,
    /// The resident blocks where registers are scarce.
    pub scarce_blocks: usize,
}

pub struct Order {
    /// Memory is slow unless each piece of this size is read at one time, and each of `stored_bytes` written.
    pub piece_bytes: usize,
    pub stored_bytes: usize,
    /// For longer groups it does not matter where the results go.
    pub short_group_bytes: usize,
    /// A warp spans several rows of so few groups as it is.
    pub few_near_groups: usize,
    /// Of the groups with the same items that are taken side by side.
    pub most_repeats: usize,
}

pub struct Segments {
    /// The most items of a segment that a lane holds.
    pub lane_items: usize,
    /// The bytes that a lane has in flight where lengths vary.
    pub ragged_bytes: usize,
    /// Where no segment is long, a pack holds this many times the mean length.
    pub covering: usize,
    /// The batches of 32 short segments that a warp takes in turn.
    pub most_batches: usize,
    /// It takes several only while the grid still fills the GPU this many times.
    pub waves: usize,
    /// From this mean length of a task on, blocks are small.
    pub long_task: usize,
    /// The warps of such a block.
    pub small_block_warps: usize,
    /// A kernel for both short and long segments gets `mixed_blocks`, if its nodes are at most this large.
    pub mixed_node_bytes: usize,
    /// And its items at most this large.
    pub mixed_item_bytes: usize,
    /// The blocks of it that must fit a multiprocessor.
    pub mixed_blocks: usize,
    /// The same for a light operator whose packs have at most `light_pack_bytes`.
    pub light_mixed_blocks: usize,
    /// Of a short segment.
    pub light_pack_bytes: usize,
}

pub struct Cut {
    /// The most bytes that the nodes of a thread's columns may take.
    pub bundle_bytes: usize,
    /// The bytes that a thread should have in flight.
    pub thread_bytes: usize,
    /// The rows that it holds at once for that: at most half of a chunk.
    pub depth: RangeInclusive<usize>,
    /// Of a block.
    pub threads: usize,
    /// A cap on the blocks of 256 threads that must fit a multiprocessor.
    pub resident_blocks: usize,
}

pub struct Windows {
    /// Windows share their subtrees if they have so many items, and a line has so many of them.
    pub least_overlap: usize,
    /// Of the nodes of a thread, which holds as many tails beside them.
    pub thread_bytes: usize,
    pub resident_blocks: usize,
    /// Of a tile's neighbouring nodes, where it starts from a level in global memory: a sector.
    pub least_row_bytes: usize,
}

pub struct Transposed {
    /// A warp that reads along shorter lines meets their neighbours soon enough.
    pub least_line: usize,
    /// Fewer are not worth two launches.
    pub least_items: usize,
    /// Of a group, to which the second launch gives a warp.
    pub least_length: usize,
    /// Memory is slow unless each piece of this size is read at one time.
    pub piece_bytes: usize,
    /// The nodes of chunks may take this share of the input's bytes.
    pub scratch_one_in: usize,
    /// The nodes a thread in shared memory. Fewer leave the block too little to read.
    pub passes: RangeInclusive<usize>,
    /// Larger nodes get `wide_passes` if a block can hold them, and `wide_across` lines, so that less of a share is ragged.
    pub narrow_node_bytes: usize,
    pub wide_passes: usize,
    pub wide_across: usize,
    /// The items of a run.
    pub depth: usize,
    /// The same where lines start anywhere in a run, and there are more than `few_lines`.
    pub staggered_depth: usize,
    /// So few are read side by side however they start.
    pub few_lines: usize,
    /// A block reads across all the lines if they are at most so many.
    pub most_across: usize,
    /// Otherwise it reads across so many.
    pub usual_across: usize,
}

pub struct Fold {
    /// Of a block.
    pub most_threads: usize,
    /// The instructions that the kernel adds to each item.
    pub item_cost: usize,
    /// Each thread's node must be joined at the end, so a thread takes at least one item for so many bytes of it.
    pub slot_bytes_an_item: usize,
}

pub struct Large {
    /// The nodes of a tile. Two blocks share a multiprocessor if that leaves each the least.
    pub least_tile: usize,
    pub most_tile: usize,
    pub resident_blocks: usize,
    /// A block takes several tiles only while the grid still fills the GPU this many times.
    pub waves: usize,
}

/// Timed on an H100 unless an H200 is named.
const HOPPER: Tuning = Tuning {
    thread_bytes: 128,
    operators: Operators {
        unroll_budget: 2048,
        cheap_join: 16,
        // On an H200, products of 256 bits take 399 against 652 us as dear joins, and sums 106 against 87.
        dear_join: 256,
        dear_join_bytes: 64,
        light_node_bytes: 8,
        light_cost: 6,
        compute_bound: 56,
        compute_bound_items: 8,
        outlined_bytes: 2048,
        // Four blocks leave a thread 64 registers: enough to have all its loads in flight, unless the nodes are wide.
        resident_blocks: &[(28, 4), (64, 3), (128, 2)],
        // Even one spilled word costs more than a block less: 342 against 366 us for `(Min, Max, Sum)`.
        long_row_blocks: 3,
        slow_join_blocks: 4,
        most_partials: 8,
        most_partial_bytes: 64,
    },
    tiles: Tiles {
        classes: &[
            TileClass { node_bytes: 1..=8, only: Only::CheapJoins, vectors: 1, least_pack: 1, items: 1..=64 },
            TileClass { node_bytes: 1..=16, only: Only::Any, vectors: 2, least_pack: 1, items: 1..=64 },
            // The variance of rows of 127 f32: 380 against 440 us with the packs of 4 that their alignment suggests.
            TileClass { node_bytes: 17..=24, only: Only::SmallItems, vectors: 4, least_pack: 8, items: 1..=32 },
            // Exchanging these costs more than loading them, and a thread can still hold two.
            TileClass { node_bytes: 65..=128, only: Only::Any, vectors: 4, least_pack: 2, items: 4..=16 },
            TileClass { node_bytes: 1..=usize::MAX, only: Only::Any, vectors: 4, least_pack: 1, items: 1..=16 },
        ],
        pack_loads: 4,
        longest_pack: 16,
        least_whole_bytes: 8,
        least_whole_pack: 4,
        crossing_pack: 8,
        crossing_items: 32,
        computed_pack: 8,
        // With 8 packs a filtered sum spills: 345 against 399 us.
        most_packs: 8,
        most_single_packs: 16,
        most_slow_join_packs: 4,
        // Sums of 108 bytes: 109 against 121 us.
        staged_bytes: 65..=128,
        staged_packs: 2,
    },
    rows: Rows {
        interleaved_columns: 7,
        interleaved_bytes: 64,
        tiles_a_warp: 8,
        // Those products take 566 us in packs of 64 bytes, 422 on a full GPU, and 433 and 424 for 1 and 3 blocks.
        dear: DearRows { pack_bytes: 128, tiles_a_warp: 32, filled_one_in: 2, resident_blocks: 2 },
        most_parts: 4096,
        most_part_bytes: 512 << 10,
        general_packs: 4,
    },
    short_rows: ShortRows {
        least_groups: 2048,
        most_lanes: 16,
        one_lane_bytes: 32,
        packs: 4,
        // `LogSumExp` of rows of 32 f32: 382 against 415 us with 1.
        dear_join_packs: 2,
        lane_bytes: 96,
        most_depth: 8,
    },
    columns: Columns {
        // A sum of f16: 353 against 369 us with 8 columns.
        bundle_columns: 4,
        bundle_bytes: 32,
        // Wide nodes spill: 261 against 453 us for an argmin on an H200.
        bundled_node_bytes: 8,
        // Even where each column is a load of its own, 16 bytes a thread beat 4: 256 against 313 us on an H200.
        bundle_loads: 4,
        // In narrow rows the lanes of a load fall on the same banks: 252 against 360 us for 9 columns on an H200.
        narrow: 32,
        // Fewer rows leave wide nodes mostly to shared memory: 583 against 923 us for 108 bytes.
        depth: 4..=16,
        // An argmin: 367 against 386 us. Over 256 rows, though, long runs took a quarter longer.
        tall: 4096,
        // A variance of f32: 378 against 429 us.
        tall_node_bytes: 16,
        // With none left, a sum over 257 columns took 1.5 times the floor.
        cache_keeps_one_in: 2,
        most_passes: 8,
        usual_down: 8,
        most_down: 32,
        least_blocks: 2,
        most_bundles: 8,
        short_bytes: 64,
        few_items: 32,
        // 2^20 lines of 2 f32 on an H200: 77 us, and 104 by the kernel for transposed groups.
        short_line_bytes: 128,
        // On an H200, sums of bytes over 8 rows take 1.15 times the floor, and 1.84 in narrow bundles; over 1, 2.06 and 1.16.
        stored_length: 4,
        // Over 26 rows of f16 on an H200: 1.33 times the floor, and 1.55 with a thread to a run.
        few_runs: 4,
        // Shifted packs take further words: 461 against 577 us for 1,001 columns of u8.
        scarce_blocks: 3,
    },
    // On an H200, storing 64 bytes took 0.94 of the time of 32 in the mean. With 128 some views took seven times as long.
    order: Order { piece_bytes: 64, stored_bytes: 64, short_group_bytes: 512, few_near_groups: 4, most_repeats: 4 },
    segments: Segments {
        lane_items: 32,
        // More warps with smaller tiles. Lengths up to 20,000: 96 against 101 us for f32, and 118 against 154 for u8.
        ragged_bytes: 64,
        // A pack that holds most segments whole saves dealing them to lanes: 114 against 136 us for f32. Where some may
        // be long, the mean overstates the others, and once the mean is better: 130 against 144 us for Pareto lengths.
        covering: 2,
        most_batches: 4,
        waves: 4,
        // A block holds its place until its last warp ends, but small blocks of small tasks start too slowly.
        long_task: 2048,
        small_block_warps: 2,
        // Left alone, the code for long segments takes registers that the short ones need for more warps.
        mixed_node_bytes: 16,
        mixed_item_bytes: 8,
        mixed_blocks: 5,
        light_mixed_blocks: 6,
        light_pack_bytes: 32,
    },
    windows: Windows { least_overlap: 3, thread_bytes: 64, resident_blocks: 4, least_row_bytes: 32 },
    cut: Cut { bundle_bytes: 32, thread_bytes: 128, depth: 4..=16, threads: 128, resident_blocks: 3 },
    transposed: Transposed {
        least_line: 64,
        least_items: 1 << 19,
        least_length: 1024,
        piece_bytes: 64,
        // These two admit `(Mean, Variance)` of f32.
        scratch_one_in: 6,
        passes: 2..=16,
        // `(Mean, Variance)` of f32 on an H200: 241 against 307 us.
        narrow_node_bytes: 32,
        wide_passes: 4,
        wide_across: 16,
        depth: 16,
        // A load then spans as many rows as a run has: 453 against 507 us.
        staggered_depth: 8,
        few_lines: 8,
        most_across: 64,
        usual_across: 32,
    },
    // On an H200, 8 bytes of a slot for an item made no difference to histograms of bytes.
    fold: Fold { most_threads: 512, item_cost: 16, slot_bytes_an_item: 2 },
    // On an H200, 260 bytes take 297, 255 and 280 us in tiles of 64, 128 and 256, and 4 KiB 527 and 626 in tiles of 16 and 32.
    large: Large { least_tile: 16, most_tile: 128, resident_blocks: 4, waves: 4 },
};

pub const GENERATIONS: Generations<Tuning> = &[(90, HOPPER)];
