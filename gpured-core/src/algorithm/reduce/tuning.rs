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
    pub segments: Segments,
    pub transposed: Transposed,
}

/// How operators fall into classes. Costs are in instructions, as the translator estimates them.
pub struct Operators {
    /// The cost of a thread's unrolled tree, which bounds the time to compile.
    pub unroll_budget: usize,
    /// A join that costs no more than exchanging its operands between lanes.
    pub cheap_join: usize,
    /// Up to this node size and cost, an operator is as light as a sum.
    pub light: (usize, usize),
    /// Above this cost, arithmetic and not memory bounds the speed.
    pub compute_bound: usize,
    /// The items that a thread's tree spans for such an operator.
    pub compute_bound_items: usize,
    /// The bytes of nodes that it spans for one that is not inlined.
    pub outlined_bytes: usize,
    /// For nodes of up to so many bytes, the blocks that must fit a multiprocessor. Larger ones get 1.
    pub resident_blocks: &'static [(usize, usize)],
    /// A cap on those for long rows, and the cap if the nodes are small but slow to join.
    pub long_row_blocks: (usize, usize),
    /// The most results of other warps that a lane takes at once, and the most bytes of those.
    pub partial_packs: (usize, usize),
}

pub struct Tiles {
    /// The first that fits applies.
    pub classes: &'static [TileClass],
    /// The most loads of one pack. The further apart neighbouring lanes read, the more often the cache is asked.
    pub pack_loads: usize,
    /// A tile's ragged end is unrolled to a pack's length, with a branch for each item.
    pub longest_pack: usize,
    /// The pack of an input without a dense array.
    pub computed_pack: usize,
    /// The most packs of a lane: of single items, of nodes that are small but slow to join, and of others.
    pub most_packs: [usize; 3],
    /// The sizes of items and nodes that are loaded through shared memory, and the packs of a lane then.
    pub staged: (RangeInclusive<usize>, usize),
}

/// The tile for one kind of node. Each pack costs an exchange of nodes between lanes, so dear nodes want long packs.
pub struct TileClass {
    pub node_bytes: RangeInclusive<usize>,
    pub only_cheap_joins: bool,
    /// The vectors of a pack.
    pub vectors: usize,
    pub least_pack: usize,
    /// Of a lane.
    pub items: RangeInclusive<usize>,
}

pub struct Rows {
    /// The most columns that are reduced as one row of items, and the most bytes that their nodes may take.
    pub interleaved: (usize, usize),
    /// A warp takes this many tiles in turn once the GPU is full.
    pub tiles_a_warp: usize,
    /// The most blocks whose results the last one joins, and the most bytes those may take.
    pub most_parts: (usize, usize),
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
    /// The bytes that a lane should have in flight, and the most rows that it takes for that.
    pub depth: (usize, usize),
}

pub struct Columns {
    /// The most columns of a thread, and the most bytes that their nodes may take.
    pub bundle: (usize, usize),
    /// Larger nodes are bundled only to fill a word of loads.
    pub bundled_node_bytes: usize,
    /// The most loads for a row of a bundle.
    pub bundle_loads: usize,
    /// With fewer columns than this, one.
    pub narrow: usize,
    /// The rows of a run.
    pub depth: RangeInclusive<usize>,
    /// From this many rows on, a thread that has one column takes runs twice as long.
    pub tall: usize,
    /// The share of the shared memory that a block leaves to the cache if its bundles take several loads.
    pub cache_keeps_one_in: usize,
    pub most_passes: usize,
    /// The runs that a block is high: usually, and at most if a small problem needs more blocks.
    pub down: (usize, usize),
    /// The blocks for each multiprocessor that a small problem is spread to.
    pub least_blocks: usize,
    /// The resident blocks where registers are scarce.
    pub scarce_blocks: usize,
}

pub struct Segments {
    /// The most items of a segment that a lane holds.
    pub lane_items: usize,
    /// The bytes that a lane has in flight where lengths vary.
    pub ragged_bytes: usize,
    /// Where no segment is long, a pack holds this many times the mean length.
    pub covering: usize,
    /// The batches of 32 short segments that a warp takes in turn, once the GPU is filled so many times.
    pub batches: (usize, usize),
    /// From this mean length of a task on, a block has so few warps.
    pub small_blocks: (usize, usize),
    /// Up to this size of nodes and of items, a kernel for both short and long segments gets `mixed_blocks`.
    pub mixed_bytes: (usize, usize),
    /// Its resident blocks: for a light operator with packs of up to so many bytes, and for others.
    pub mixed_blocks: ((usize, usize), usize),
}

pub struct Transposed {
    /// A warp that reads along shorter lines meets their neighbours soon enough.
    pub least_line: usize,
    /// Fewer are not worth two launches.
    pub least_items: usize,
    /// The nodes of chunks may take this share of the input's bytes.
    pub scratch_one_in: usize,
    /// The nodes a thread in shared memory. Fewer leave the block too little to read.
    pub passes: RangeInclusive<usize>,
    /// The items of a run.
    pub depth: usize,
    /// The same with more than so many lines that start anywhere in a run.
    pub staggered: (usize, usize),
    /// A block reads across all the lines if they are at most the first number, and else across the second.
    pub across: (usize, usize),
}

/// Timed on an H100 unless an H200 is named.
const HOPPER: Tuning = Tuning {
    thread_bytes: 128,
    operators: Operators {
        unroll_budget: 2048,
        cheap_join: 16,
        light: (8, 6),
        compute_bound: 56,
        compute_bound_items: 8,
        outlined_bytes: 2048,
        // Four blocks leave a thread 64 registers: enough to have all its loads in flight, unless the nodes are wide.
        resident_blocks: &[(28, 4), (64, 3), (128, 2)],
        // Even one spilled word costs more than a block less: 342 against 366 us for `(Min, Max, Sum)`.
        long_row_blocks: (3, 4),
        partial_packs: (8, 64),
    },
    tiles: Tiles {
        classes: &[
            TileClass { node_bytes: 1..=8, only_cheap_joins: true, vectors: 1, least_pack: 1, items: 1..=64 },
            TileClass { node_bytes: 1..=16, only_cheap_joins: false, vectors: 2, least_pack: 1, items: 1..=64 },
            // Exchanging these costs more than loading them, and a thread can still hold two.
            TileClass { node_bytes: 65..=128, only_cheap_joins: false, vectors: 4, least_pack: 2, items: 4..=16 },
            TileClass { node_bytes: 1..=usize::MAX, only_cheap_joins: false, vectors: 4, least_pack: 1, items: 1..=16 },
        ],
        pack_loads: 4,
        longest_pack: 16,
        computed_pack: 8,
        // With 8 a filtered sum spills: 345 against 399 us.
        most_packs: [16, 4, 8],
        // Sums of 108 bytes: 109 against 121 us.
        staged: (65..=128, 2),
    },
    rows: Rows { interleaved: (7, 64), tiles_a_warp: 8, most_parts: (4096, 512 << 10) },
    short_rows: ShortRows { least_groups: 2048, most_lanes: 16, one_lane_bytes: 32, packs: 4, depth: (96, 8) },
    columns: Columns {
        // A sum of f16: 353 against 369 us with 8 columns.
        bundle: (4, 32),
        // Wide nodes spill: 261 against 453 us for an argmin on an H200.
        bundled_node_bytes: 8,
        // Even where each column is a load of its own, 16 bytes a thread beat 4: 256 against 313 us on an H200.
        bundle_loads: 4,
        // There the lanes of a load fall on the same banks: 252 against 360 us for 9 columns on an H200.
        narrow: 32,
        // Fewer rows leave wide nodes mostly to shared memory: 583 against 923 us for 108 bytes.
        depth: 4..=16,
        // An argmin: 367 against 386 us. Over 256 rows, though, long runs took a quarter longer.
        tall: 4096,
        // With none left, a sum over 257 columns took 1.5 times the floor.
        cache_keeps_one_in: 2,
        most_passes: 8,
        down: (8, 32),
        least_blocks: 2,
        // Shifted packs take further words: 461 against 577 us for 1,001 columns of u8.
        scarce_blocks: 3,
    },
    segments: Segments {
        lane_items: 32,
        // More warps with smaller tiles. Lengths up to 20,000: 96 against 101 us for f32, and 118 against 154 for u8.
        ragged_bytes: 64,
        // A pack that holds most segments whole saves dealing them to lanes: 114 against 136 us for f32. Where some may
        // be long, the mean overstates the others, and once the mean is better: 130 against 144 us for Pareto lengths.
        covering: 2,
        batches: (4, 4),
        // A block holds its place until its last warp ends, but small blocks of small tasks start too slowly.
        small_blocks: (2048, 2),
        // Left alone, the code for long segments takes registers that the short ones need for more warps.
        mixed_bytes: (16, 8),
        mixed_blocks: ((32, 6), 5),
    },
    transposed: Transposed {
        least_line: 64,
        least_items: 1 << 19,
        scratch_one_in: 16,
        passes: 4..=16,
        depth: 16,
        // A load then spans as many rows as a run has: 453 against 507 us.
        staggered: (8, 8),
        across: (64, 32),
    },
};

pub const TABLES: Generations<Tuning> = &[(90, HOPPER)];
