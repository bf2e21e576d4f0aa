//! The launch for long groups.

use super::{Problem, is_adjacent, mailbox};
use crate::algorithm::floor_power;
use crate::algorithm::offsets::{self, Chunking, Located, Tasks};
use crate::error::{Result, expect_at_most};
use crate::job::Earlier;
use crate::schedule::{Integers, Launch, Schedule};
use gpured_kernels::{Address, ScanTilesArguments, ScanTilesPolicy, THREADS, WARPS};

/// Of the shared memory that every GPU has: for the nodes of a tile's warps, and for those of the tiles before it.
const WARP_NODE_BYTES: usize = 32 << 10;
const LEFT_BYTES: usize = 8 << 10;

/// The unrolled copies of the operator for each item.
const COPIES: usize = 20;

/// A policy, and the outer dimension along which a warp takes its columns.
struct Tiling {
    policy: ScanTilesPolicy,
    nearest: usize,
    strips: usize,
}

impl Tiling {
    /// For groups of at most `longest` items, in tiles of at most `most_warps`.
    fn new(problem: &Problem<'_, '_>, longest: usize, most_warps: usize, order: Integers) -> Self {
        let (space, prefixes, node_bytes) = (&problem.sequences.space, problem.prefixes, problem.node_bytes().max(1));
        let is_general = problem.target.is_general();
        let (longest, most_warps) = if is_general { (usize::MAX / 2, WARPS) } else { (longest, most_warps) };
        let nearest = space.nearest_outer(&problem.job.bindings.operands).filter(|_| !is_general);
        let columns = nearest.map_or(1, |_| columns(problem, longest));
        let (lanes, depth) = (32 / columns, problem.depth(problem.tuning.tiles.thread_bytes, COPIES, order));
        let depth = depth.min(longest.div_ceil(lanes).next_power_of_two());
        let fitting = floor_power(WARP_NODE_BYTES / (node_bytes * columns));
        let tile_warps = most_warps.min(fitting).min(longest.div_ceil(lanes * depth).next_power_of_two());
        let (continues, looks_back) = (prefixes.earlier.is_some(), longest > lanes * depth * tile_warps);
        let bits = if continues { 64 } else { 32 };
        let shares_lefts = looks_back && tile_warps > 1 && bits * columns * node_bytes <= LEFT_BYTES;
        let least_radix = if shares_lefts && node_bytes <= 8 { problem.tuning.tiles.least_radix } else { 2 };
        let has_several_lines = space.inner.len() > 1 && problem.job.bindings.list().is_none() && !is_general;
        let policy = ScanTilesPolicy {
            lanes,
            depth,
            tile_warps,
            radix: if looks_back { lanes.max(least_radix) } else { 0 },
            shares_lefts,
            offset_bytes: 0,
            order_bytes: order.bytes,
            has_long_lines: has_several_lines
                && space.inner[0].extent > lanes * depth
                && order.bytes == 0
                && !continues,
            is_adjacent: is_adjacent(space) && !is_general,
            any_order: problem.facts.costs.any_order,
            is_exclusive: prefixes.is_exclusive,
            from_end: prefixes.from_end,
            continues,
        };
        Self { policy, nearest: nearest.unwrap_or(0), strips: space.groups.div_ceil(columns) }
    }

    fn tile(&self) -> usize {
        self.policy.lanes * self.policy.depth * self.policy.tile_warps
    }

    /// The blocks that fill the GPU.
    fn filling(&self, problem: &Problem<'_, '_>) -> usize {
        problem.target.multiprocessors() * problem.tuning.tiles.resident_blocks * WARPS / self.policy.tile_warps
    }

    /// It fills in the `arguments` that all kinds of groups share. There are so many `slots` for tiles.
    fn push<'a>(
        self,
        schedule: &mut Schedule<'a>,
        problem: &Problem<'a, '_>,
        mut arguments: ScanTilesArguments,
        slots: usize,
        (blocks, threads): (usize, usize),
    ) -> Result<()> {
        let space = &problem.sequences.space;
        (arguments.places, arguments.strips, arguments.length) = (space.groups, self.strips, space.length);
        if self.policy.radix > 0 {
            // A block finds its sequence from a number of 32 bits.
            expect_at_most("the number of a scan's tiles", arguments.sequences * arguments.tiles, u32::MAX as usize)?;
            (arguments.mailbox, arguments.tidied_words) =
                mailbox(schedule, slots, self.policy.lanes, problem.node_bytes());
        }
        let resident_blocks = problem.resident_blocks(problem.tuning.tiles.resident_blocks);
        let reading = problem.reading(space, self.nearest, problem.sequences.items(), resident_blocks);
        schedule.push(Launch::new(self.policy, arguments, blocks, threads).reading(reading))
    }
}

/// The groups of at most `longest` items that a warp takes side by side.
fn columns(problem: &Problem<'_, '_>, longest: usize) -> usize {
    let (space, tuning) = (&problem.sequences.space, &problem.tuning.tiles);
    let item_bytes = problem.storage(space).iter().map(|operand| operand.size).filter(|&size| size > 0).min();
    let [wide, narrow] = [tuning.wide_strip_bytes, tuning.narrow_strip_bytes]
        .map(|bytes| floor_power(bytes / item_bytes.unwrap_or(4)).min(32));
    let has_one_tile = longest
        <= 32 / wide * tuning.warps * problem.depth(problem.tuning.tiles.thread_bytes, COPIES, Integers::default());
    let columns = if has_one_tile || space.groups >= wide * tuning.least_wide_strips { wide } else { narrow };
    columns
        .min(space.groups.next_power_of_two())
        .min(floor_power(WARP_NODE_BYTES / WARPS / problem.node_bytes().max(1)))
}

pub fn add_periods<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a, '_>) -> Result<()> {
    let (length, period, earlier) =
        (problem.sequences.space.length, problem.sequences.period, problem.prefixes.earlier);
    let longest = if earlier.is_some() { usize::MAX / 2 } else { period };
    let tiling = Tiling::new(problem, longest, problem.tuning.tiles.warps, Integers::default());
    let (tile, sequences) = (tiling.tile(), tiling.strips * length.div_ceil(period));
    let first_position = earlier.map_or(0, |earlier| earlier.items);
    let tiles = (first_position as usize + period).div_ceil(tile) - first_position.saturating_sub(1) as usize / tile;
    let earlier = earlier.map_or(Address::default(), |earlier| schedule.table(earlier_nodes(problem, earlier)));
    let ahead = problem.tuning.tiles.prefetch_distance / sequences;
    let grid = match tiling.policy {
        ScanTilesPolicy { radix: 1.., tile_warps, .. } => (sequences * tiles, 32 * tile_warps),
        ScanTilesPolicy { tile_warps: 1, .. } => (sequences.div_ceil(WARPS), THREADS),
        ScanTilesPolicy { lanes, depth, .. } => (sequences, 32 * period.div_ceil(lanes * depth)),
    };
    let arguments =
        ScanTilesArguments { period, sequences, tiles, ahead, first_position, earlier, ..Default::default() };
    tiling.push(schedule, problem, arguments, sequences * tiles, grid)
}

/// A `Node` of `layers/thread.cuh` for each bit of a position, whose state follows its accumulator.
fn earlier_nodes(problem: &Problem<'_, '_>, Earlier { present, roots, .. }: Earlier<'_>) -> Vec<u64> {
    let (node_bytes, state_at) = (problem.node_bytes(), roots.element().size.next_multiple_of(4));
    let mut words = vec![0u64; u64::BITS as usize * node_bytes / size_of::<u64>()];
    for (bit, node) in bytemuck::cast_slice_mut::<_, u8>(&mut words).chunks_mut(node_bytes).enumerate() {
        match present >> bit {
            from_here if from_here & 1 == 1 => roots.encode_item(from_here.count_ones() as usize - 1, node),
            _ => node[state_at..state_at + size_of::<u32>()].fill(u8::MAX),
        }
    }
    words
}

/// For so many `segments`, of which another launch takes those up to `longest_short`.
fn segment_warps(problem: &Problem<'_, '_>, segments: usize, longest_short: usize) -> usize {
    let (tuning, mean) = (&problem.tuning.tiles, problem.sequences.space.length / segments.max(1));
    if mean.max(longest_short) < tuning.long_segment { tuning.segment_warps } else { tuning.warps }
}

/// It validates `offsets`, which it gives back, and takes the segments of more than `longest_short` items.
pub fn add_segments<'a>(
    schedule: &mut Schedule<'a>,
    problem: &Problem<'a, '_>,
    offsets: Located,
    order: Integers,
    longest_short: usize,
) -> Result<Integers> {
    let warps = segment_warps(problem, offsets.segments(), longest_short);
    let tiling = Tiling::new(problem, usize::MAX / 2, warps, order);
    let chunking =
        Chunking::of_tiles(offsets.segments(), problem.sequences.space.length, tiling.tile(), longest_short + 1)?;
    let tasks = offsets.validate(schedule, chunking, problem.target)?;
    add_tasks(schedule, problem, tiling, &tasks, order)?;
    Ok(Integers { address: tasks.offsets, bytes: tasks.offset_bytes })
}

/// For the vectors of `each`.
pub fn add_vectors<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a, '_>, offsets: &[u64]) -> Result<()> {
    let count = offsets.len() - 1;
    let tiling = Tiling::new(problem, usize::MAX / 2, segment_warps(problem, count, 0), Integers::default());
    let chunking = Chunking::of_tiles(count, problem.sequences.space.length, tiling.tile(), 0)?;
    let tasks = offsets::tasks_of_vectors(schedule, offsets, chunking);
    add_tasks(schedule, problem, tiling, &tasks, Integers::default())
}

fn add_tasks<'a>(
    schedule: &mut Schedule<'a>,
    problem: &Problem<'a, '_>,
    mut tiling: Tiling,
    tasks: &Tasks,
    order: Integers,
) -> Result<()> {
    tiling.policy.offset_bytes = tasks.offset_bytes;
    let arguments = ScanTilesArguments {
        tiles: tasks.most,
        offsets: tasks.offsets,
        order: order.address,
        tasks: tasks.list,
        task_count: tasks.count,
        chunk_bits: tasks.chunking.chunk_bits,
        ..Default::default()
    };
    // Only the device knows the number of tasks, so the blocks go on until there are none.
    let (slots, warps) = (tasks.most.saturating_mul(tiling.strips), tiling.policy.tile_warps);
    let filling = tiling.filling(problem);
    tiling.push(schedule, problem, arguments, slots, (slots.clamp(1, filling), 32 * warps))
}
