//! Groups of any lengths: short ones are dealt to lanes, and the others are cut into chunks that are listed as tasks.

use super::problem::Problem;
use super::tile::Tile;
use crate::algorithm::loads::{Lines, Loading};
use crate::algorithm::offsets::Tasks;
use crate::algorithm::{floor_power, general};
use crate::error::{Result, expect_at_most};
use crate::schedule::{Launch, Schedule};
use gpured_kernels::{LONGEST_SHORT_SEGMENT, SegmentsArguments, SegmentsPolicy, THREADS, WARPS};

/// A warp counts a chunk's items in 32 bits, and even the coarsest chunks cut the input into 2^10.
const MAX_ITEMS: usize = 1 << 41;

/// The fewest items of a pack of a short segment: with those, the longest fits the lanes of a warp.
const LEAST_DEPTH: usize = LONGEST_SHORT_SEGMENT / 32;

/// The launch as it is put together.
struct Draft {
    policy: SegmentsPolicy,
    arguments: SegmentsArguments,
    blocks: usize,
    threads: usize,
    resident_blocks: usize,
}

pub fn expect_within_reach(items: usize) -> Result<()> {
    expect_at_most("the number of items to cut into segments on a GPU", items, MAX_ITEMS)
}

/// With `first_position`, positions run on through the segments.
pub fn add<'a>(
    schedule: &mut Schedule<'a>,
    problem: &Problem<'a>,
    tasks: &Tasks,
    segments: usize,
    first_position: Option<u64>,
) -> Result<()> {
    let (space, workload, target) = (problem.space, problem.workload, problem.target);
    let (has_short, has_listed, outer) = (tasks.chunking.has_short(), tasks.most > 0, space.outer_from(0));
    let mut tile = Tile::new(problem, &space.inner[0], 1, if has_listed { tasks.listed_starts } else { 1 }, &outer);
    if target.is_general() {
        (tile.pack, tile.packs, tile.loading) = (1, workload.unroll_limit(1).min(general::DEPTH), Loading::Direct);
    }

    let tuning = &problem.tuning.segments;
    let mut draft = Draft {
        policy: SegmentsPolicy {
            offset_bytes: tasks.offset_bytes,
            has_short,
            has_listed,
            compute_bound: workload.is_compute_bound(),
            ..Default::default()
        },
        arguments: SegmentsArguments {
            offsets: tasks.offsets,
            tasks: tasks.list,
            task_count: tasks.count,
            segments,
            batches: (segments / (tuning.waves * target.resident_blocks() * THREADS)).clamp(1, tuning.most_batches),
            chunk_log2: tasks.chunking.chunk_log2,
            counts_through: first_position.is_some().into(),
            first_position: first_position.unwrap_or(0),
            ..Default::default()
        },
        blocks: 0,
        threads: THREADS,
        resident_blocks: workload.resident_blocks(1),
    };
    if has_listed {
        draft.add_listed(schedule, problem, tasks, &tile);
    }
    if has_short {
        draft.add_short(problem, tasks, &tile.lines);
    } else {
        draft.arguments.segments_done = schedule.tickets(1);
        schedule.set_signals();
    }
    let Draft { policy, arguments, blocks, threads, resident_blocks } = draft;
    let accesses = tile.lines.accesses(policy.pack, if has_short { Loading::Loose } else { tile.loading });
    schedule.push(Launch::new(policy, arguments, blocks, threads).reading(problem.reading(
        outer,
        accesses,
        resident_blocks,
    )))
}

impl Draft {
    fn add_listed(&mut self, schedule: &mut Schedule<'_>, problem: &Problem<'_>, tasks: &Tasks, tile: &Tile) {
        let (policy, items, chunk_log2) = (&mut self.policy, tasks.chunking.items, tasks.chunking.chunk_log2);
        (policy.pack, policy.packs, policy.partial_packs) = (tile.pack, tile.packs, problem.workload.partial_packs(1));
        let is_ragged =
            policy.has_short || !tasks.listed_starts.is_multiple_of(4) && self.arguments.counts_through == 0;
        if is_ragged && !problem.target.is_general() {
            policy.packs = tile.packs.min(floor_power(ragged_items(problem, &tile.lines) / tile.pack));
        }
        // Among short segments an estimate lies far too high, so the grid is capped, and warps take several if they must.
        let cap = if tasks.is_estimate && policy.has_short {
            2 * problem.target.resident_blocks() * WARPS
        } else {
            usize::MAX
        };
        let (count, tuning) = (tasks.most.min(cap), &problem.tuning.segments);
        let warps = if policy.has_short || items < tuning.long_task * count { WARPS } else { tuning.small_block_warps };
        (self.blocks, self.threads) = (count.div_ceil(warps), 32 * warps);
        if items > 1 << chunk_log2 {
            let windows = (items >> chunk_log2) + 1;
            self.arguments.partials = schedule.scratch(2 * windows * problem.workload.node_bytes);
            self.arguments.tickets = schedule.tickets(windows);
        }
    }

    fn add_short(&mut self, problem: &Problem<'_>, tasks: &Tasks, lines: &Lines) {
        let (workload, tuning, item_bytes) = (problem.workload, &problem.tuning.segments, lines.item_bytes().max(1));
        let (all_are_short, segments) = (!self.policy.has_listed, self.arguments.segments);
        let mean = tasks.chunking.items / segments.max(1);
        let covering = (if all_are_short { tuning.covering * mean } else { mean }).next_power_of_two();
        let fits =
            all_are_short && covering <= tuning.lane_items && covering * item_bytes <= problem.tuning.thread_bytes;
        let wanted = if fits { covering } else { covering.min(ragged_items(problem, lines)) };
        // Without padding a pack is loaded item by item, so it is as short as it can be.
        self.policy.depth = LEAST_DEPTH.max(if lines.are_padded() { wanted.min(workload.unroll_limit(2)) } else { 0 });

        if !all_are_short
            && workload.node_bytes <= tuning.mixed_node_bytes
            && item_bytes <= tuning.mixed_item_bytes
            && !workload.is_compute_bound()
        {
            let blocks = if workload.is_light() && self.policy.depth * item_bytes <= tuning.light_pack_bytes {
                tuning.light_mixed_blocks
            } else {
                tuning.mixed_blocks
            };
            self.resident_blocks = problem.target.blocks_per_multiprocessor().min(blocks);
        }
        self.blocks = self.blocks.max(segments.div_ceil(THREADS * self.arguments.batches));
    }
}

/// The items that a lane should hold where lengths vary.
fn ragged_items(problem: &Problem<'_>, lines: &Lines) -> usize {
    let tuning = &problem.tuning.segments;
    floor_power(tuning.ragged_bytes / lines.item_bytes().max(1)).clamp(LEAST_DEPTH, tuning.lane_items)
}
