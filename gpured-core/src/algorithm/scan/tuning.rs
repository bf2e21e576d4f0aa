//! The numbers that the planner of scans goes by.

use crate::algorithm::target::Generations;
use std::ops::RangeInclusive;

pub struct Tuning {
    /// The instructions that a thread's unrolled items may take, which bounds the time to compile.
    pub unroll_budget: usize,
    /// Operators that take more instructions are called rather than inlined.
    pub outlined_from: usize,
    pub tiles: Tiles,
    pub walk: Walk,
    pub short: Short,
}

pub struct Tiles {
    /// Of the nodes or the items that a thread holds.
    pub thread_bytes: usize,
    pub warps: usize,
    /// Of the look-back, for nodes of which a lane can hold several.
    pub least_radix: usize,
    /// For segments that may fill little of such a tile, as their mean length is below `long_segment`.
    pub segment_warps: usize,
    pub long_segment: usize,
    /// In tiles of all sequences.
    pub prefetch_distance: usize,
    /// The blocks of `THREADS` that must fit a multiprocessor, unless the nodes have more than `light_bytes`.
    pub resident_blocks: usize,
    pub light_bytes: usize,
    /// The bytes of a row that a warp takes where there are many columns, and where there are few.
    pub wide_strip_bytes: usize,
    pub narrow_strip_bytes: usize,
    /// With fewer wide strips, tiles wait long for each other, and narrow ones let them look back in fewer steps.
    pub least_wide_strips: usize,
    /// Shorter columns of words are scanned where they lie, even if their outputs are rows.
    pub least_copied_period: usize,
}

pub struct Walk {
    pub thread_bytes: usize,
    pub warps: usize,
    pub resident_blocks: usize,
    /// More blocks for threads that hold no more than so many bytes.
    pub blocks_by_bytes: &'static [(usize, usize)],
    /// Beyond the least, a lane holds one item for so many of a mean group.
    pub items_a_row: usize,
    pub least_depth: usize,
    /// A warp takes groups of about so many items in all, but at most `most_batch` of them.
    pub batch_items: usize,
    pub most_batch: usize,
    /// The longest group that it takes lies in this range, and else is such that each warp could take `least_rounds`.
    pub longest: RangeInclusive<usize>,
    pub least_rounds: usize,
    pub least_mean_segment: usize,
    /// Rows that fill so much of a power of two go to tiles.
    pub full_percent: usize,
}

pub struct Short {
    pub thread_bytes: usize,
    pub resident_blocks: usize,
    /// The longest groups that it takes: rows, segments, and columns.
    pub longest_row: usize,
    pub longest_segment: usize,
    pub longest_column: usize,
}

/// The timings are for sums of 1 GiB of f32, on an H100 unless an H200 is named. A copy takes 713 and 530 us on those.
const HOPPER: Tuning = Tuning {
    unroll_budget: 512,
    outlined_from: 256,
    tiles: Tiles {
        // Flat, without prefetching: 1,043 us. With 64 bytes it takes 1,233, and with 4 warps 1,087.
        thread_bytes: 128,
        warps: 8,
        // 33 columns on an H200: 1,068 us, and 1,121 with 2.
        least_radix: 4,
        // Lengths below 3,000: 1,815 us, and 3,270 with 8 warps. Below 20,000: 1,265 and 1,149.
        segment_warps: 2,
        long_segment: 6000,
        // Flat: 921 us. With none it takes 1,049, with 66 948, with 264 930, and with 400 1,135.
        prefetch_distance: 132,
        resident_blocks: 4,
        light_bytes: 16,
        wide_strip_bytes: 128,
        // 33 columns: 1,302 us, and 1,881 with 32 bytes.
        narrow_strip_bytes: 64,
        // On an H200, wide and narrow strips take 872 and 791 us for 100 columns, and 907 and 1,046 for 257.
        least_wide_strips: 8,
        // On an H200, columns of 48 take 3.2 times the floor and 4.3 after a copy. Those of 380,181 take 5.4 without one.
        least_copied_period: 256,
    },
    walk: Walk {
        thread_bytes: 64,
        warps: 4,
        resident_blocks: 4,
        blocks_by_bytes: &[(16, 8), (32, 6)],
        // On an H200, 4, 8 and 16 items take 1,308, 1,504 and 2,622 us for lengths below 200, 891, 739 and 821 for those below
        // 1,200, and 1,181, 664 and 611 for rows of 8,193.
        items_a_row: 48,
        least_depth: 4,
        batch_items: 1024,
        most_batch: 8,
        longest: 512..=10_000,
        least_rounds: 4,
        least_mean_segment: 64,
        full_percent: 85,
    },
    // Rows of 33 take 1,117 us here and 1,742 in tiles, and rows of 64 take 1,101 and 814.
    short: Short { thread_bytes: 64, resident_blocks: 4, longest_row: 48, longest_segment: 512, longest_column: 4 },
};

pub const GENERATIONS: Generations<Tuning> = &[(90, HOPPER)];
