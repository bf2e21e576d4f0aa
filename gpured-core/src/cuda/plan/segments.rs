//! Groups of any lengths: short ones are dealt to lanes, and the others are cut into chunks that are listed as tasks.

use super::access::{Lines, Loading};
use super::tile::{THREAD_BYTES, Tile};
use super::{Plan, Problem, Properties, THREADS, Template, WARPS, floor_power};
use crate::job::{Cuts, Subtrees};
use crate::offsets::{CheckedCopy, OffsetType};
use smallvec::smallvec;

/// As in `layers/segment.cuh`.
const LONGEST_SHORT_SEGMENT: usize = 256;

/// The most items of a segment that a lane holds.
const LANE_ITEMS: usize = 32;

/// The batches of 32 short segments that a warp takes in turn, once the GPU is full.
const BATCHES_A_WARP: usize = 4;

/// A warp counts a chunk's items in 32 bits, and even the coarsest chunks cut the input into 2^10.
pub const MAX_ITEMS: usize = 1 << 41;

/// Long segments that lie within `items` items are cut into chunks of 2^this items. To bound the scratch, there are
/// never more than 2^14.
pub fn chunk_log2(items: usize) -> usize {
    (items.next_power_of_two().ilog2() as usize).saturating_sub(14).max(12)
}

/// The same for any cuts. The host lists the tasks of subtrees for each call, so there are fewer.
pub fn chunk_log2_of(cuts: Cuts<'_>, items: usize, properties: Properties) -> usize {
    let Cuts::Subtrees(_) = cuts else { return chunk_log2(items) };
    let tasks = (properties.resident_blocks() * WARPS).clamp(1 << 10, 1 << 14);
    (items.next_power_of_two().ilog2().saturating_sub(tasks.ilog2()) as usize).max(chunk_log2(items))
}

/// The shortest segment that becomes a task, among `segments` segments within `items` items. Where they are long on
/// average, all do, which saves the code for short ones.
pub fn shortest_listed(segments: usize, items: usize) -> usize {
    if segments <= items / (2 * LONGEST_SHORT_SEGMENT) { 0 } else { LONGEST_SHORT_SEGMENT + 1 }
}

/// The most tasks that `segments` segments within `items` items can have.
pub fn task_capacity(segments: usize, items: usize) -> usize {
    (segments + (items >> chunk_log2(items)))
        .min(items.checked_div(shortest_listed(segments, items)).unwrap_or(usize::MAX))
}

/// The offsets that each block of a survey takes. Few are spread over many blocks, since each may have many chunks.
pub fn survey_share(offsets: usize, properties: Properties) -> usize {
    /// As in `support/survey.cuh`.
    const ROUND: usize = 8 * THREADS;
    match offsets.div_ceil(properties.multiprocessors) {
        share @ ..ROUND => share,
        _ => offsets.div_ceil(properties.resident_blocks()).next_multiple_of(ROUND),
    }
}

/// What is known of the segments before the launch.
struct Outlook {
    segments: usize,
    wide_offsets: bool,
    has_short: bool,
    /// The items that the chunks are sized for.
    items: usize,
    /// An upper bound.
    tasks: usize,
    listed_starts: usize,
    /// Of the input's first item, if positions run on through the segments.
    first_position: Option<u64>,
}

impl Outlook {
    fn new(problem: &Problem<'_>, cuts: Cuts<'_>, segments: usize) -> Self {
        let (items, properties) = (problem.walk.length, problem.properties);
        // Among short segments the bound on tasks is loose, so warps take several if they must.
        let has_short = shortest_listed(segments, items) > 0;
        let most_tasks = if has_short { 2 * properties.resident_blocks() * WARPS } else { usize::MAX };
        let unknown = |integer| Self {
            segments,
            wide_offsets: matches!(integer, OffsetType::U64 | OffsetType::I64),
            has_short,
            items,
            tasks: task_capacity(segments, items).min(most_tasks),
            listed_starts: 1,
            first_position: None,
        };
        let all_listed = || Self {
            has_short: false,
            tasks: segments + (items >> chunk_log2_of(cuts, items, properties)),
            ..unknown(OffsetType::U64)
        };
        match cuts {
            Cuts::Unchecked(offsets) => unknown(offsets.integer),
            Cuts::Checked(offsets) => match &offsets.copy {
                CheckedCopy::Host(_) => unknown(OffsetType::U64),
                CheckedCopy::Gpu(surveyed) => Self {
                    has_short: shortest_listed(segments, surveyed.last as usize) > 0,
                    items: surveyed.last as usize,
                    tasks: surveyed.task_count,
                    listed_starts: surveyed.listed_starts,
                    ..unknown(surveyed.integer)
                },
            },
            // A whole pack starts at a position that is a multiple of its length.
            Cuts::Subtrees(Subtrees { first_position, .. }) => {
                Self { listed_starts: first_position as usize, first_position: Some(first_position), ..all_listed() }
            }
            Cuts::Vectors => Self { listed_starts: 0, ..all_listed() },
        }
    }
}

pub fn plan<'a>(problem: &Problem<'a>, cuts: Cuts<'_>, segments: usize) -> Plan<'a> {
    let (walk, outlook) = (problem.walk, Outlook::new(problem, cuts, segments));
    let (short, listed) = (outlook.has_short, outlook.tasks > 0);
    let mut plan = problem.blank(Template::Segments { short, listed }, walk.outer.clone());
    plan.variant.wide_offsets = outlook.wide_offsets;

    let tile = problem.tile(&walk.inner[0], 1, if listed { outlook.listed_starts } else { 1 }, &walk.outer);
    let chunk_log2 = chunk_log2_of(cuts, outlook.items, problem.properties);
    if listed {
        add_listed(problem, &outlook, &tile, chunk_log2, &mut plan);
    }
    let batches = (segments / (4 * problem.properties.resident_blocks() * THREADS)).clamp(1, BATCHES_A_WARP);
    if short {
        add_short(problem, &outlook, &tile.lines, batches, &mut plan);
    }
    plan.variant.leaves = tile.lines.accesses(plan.variant.pack, if short { Loading::Loose } else { tile.loading });
    let (counts_through, first_position) = (outlook.first_position.is_some(), outlook.first_position.unwrap_or(0));
    plan.work = smallvec![segments, batches, chunk_log2, counts_through.into(), first_position as usize, plan.tickets];
    plan.tickets += 1;
    plan
}

fn add_listed(problem: &Problem<'_>, outlook: &Outlook, tile: &Tile, chunk_log2: usize, plan: &mut Plan<'_>) {
    let variant = &mut plan.variant;
    (variant.pack, variant.packs) = (tile.pack, tile.packs);
    // Ragged ends favour more warps with smaller tiles. On an H100, for lengths up to 20,000: 96 against 101 us for f32,
    // and 118 against 154 for u8.
    let is_ragged = outlook.has_short || !outlook.listed_starts.is_multiple_of(4) && outlook.first_position.is_none();
    if is_ragged {
        variant.packs = tile.packs.min(floor_power(ragged_items(&tile.lines) / tile.pack));
    }
    variant.partial_packs = problem.workload.partial_packs(1);
    // A block holds its place until its last warp ends, but small blocks of small tasks start too slowly.
    let warps = if outlook.has_short || outlook.items < 2048 * outlook.tasks { WARPS } else { 2 };
    (plan.blocks, plan.threads) = (outlook.tasks.div_ceil(warps), 32 * warps);
    if outlook.items > 1 << chunk_log2 {
        plan.tickets = (outlook.items >> chunk_log2) + 1;
        plan.partial_nodes = 2 * plan.tickets;
    }
}

fn add_short(problem: &Problem<'_>, outlook: &Outlook, lines: &Lines, batches: usize, plan: &mut Plan<'_>) {
    let (workload, item_bytes) = (problem.workload, lines.item_bytes().max(1));
    // A pack that holds most segments whole saves dealing them to lanes: 114 against 136 us for f32 on an H100. But
    // where some may be long, the mean overstates the others: 144 against 130 us for Pareto lengths.
    let mean = outlook.items / outlook.segments.max(1);
    let covering = (if outlook.tasks == 0 { 2 * mean } else { mean }).next_power_of_two();
    let fits = outlook.tasks == 0 && covering <= LANE_ITEMS && covering * item_bytes <= THREAD_BYTES;
    let wanted = if fits { covering } else { covering.min(ragged_items(lines)) };
    let depth = if lines.are_padded() { wanted.min(workload.unroll_limit(2)) } else { 0 };
    let variant = &mut plan.variant;
    variant.depth = depth.max(LONGEST_SHORT_SEGMENT / 32);
    // Left alone, the code for listed segments takes registers that the short ones need for more warps.
    if outlook.tasks > 0 && workload.node_bytes <= 16 && item_bytes <= 8 && !workload.is_bulky() {
        let blocks = if workload.is_light() && variant.depth * item_bytes <= 32 { 6 } else { 5 };
        variant.resident_blocks = problem.properties.blocks_per_multiprocessor().min(blocks);
    }
    plan.blocks = plan.blocks.max(outlook.segments.div_ceil(THREADS * batches));
}

/// The items that a lane should hold where lengths vary.
fn ragged_items(lines: &Lines) -> usize {
    floor_power(THREAD_BYTES / 2 / lines.item_bytes().max(1)).clamp(8, LANE_ITEMS)
}
