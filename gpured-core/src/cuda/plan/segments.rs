//! Groups of any lengths: one launch for the short ones, and one for the chunks of the others.

use super::{List, Plan, Plans, Problem, Properties, THREADS, Template, WARPS};
use crate::job::Cuts;
use crate::offsets::{CheckedCopy, OffsetType};
use smallvec::smallvec;

/// As in `layers/segment.cuh`.
const LONGEST_SHORT_SEGMENT: usize = 256;

/// The batches of 32 short segments that a warp takes in turn, once the GPU is full.
const BATCHES_A_WARP: usize = 4;

/// A warp counts a chunk's items in 32 bits, and even the coarsest chunks cut the input into 2^10.
pub const MAX_ITEMS: usize = 1 << 41;

/// Long segments that lie within `items` items are cut into chunks of 2^this items. One warp joins a segment's chunks,
/// so there are never more than 2^14.
pub fn chunk_log2(items: usize) -> usize {
    (items.next_power_of_two().ilog2() as usize).saturating_sub(14).max(12)
}

/// The same for subtrees, whose tasks the host lists for each call. So there are fewer.
pub fn subtree_chunk_log2(items: usize, properties: Properties) -> usize {
    let tasks = (properties.resident_blocks() * WARPS).clamp(1 << 10, 1 << 14);
    (items.next_power_of_two().ilog2().saturating_sub(tasks.ilog2()) as usize).max(chunk_log2(items))
}

/// The shortest segment that becomes a task, among `segments` segments within `items` items. Where they are long on
/// average, all do, which saves the launch for short ones.
pub fn shortest_listed(segments: usize, items: usize) -> usize {
    if segments <= items / (2 * LONGEST_SHORT_SEGMENT) { 0 } else { LONGEST_SHORT_SEGMENT + 1 }
}

/// The most tasks that `segments` segments within `items` items can have.
pub fn task_capacity(segments: usize, items: usize) -> usize {
    (segments + (items >> chunk_log2(items)))
        .min(items.checked_div(shortest_listed(segments, items)).unwrap_or(usize::MAX))
}

/// What is known of the segments before the launch.
struct Outlook {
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

pub fn plan<'a>(problem: &Problem<'a>, cuts: Cuts<'_>, segments: usize) -> Plans<'a> {
    let items = problem.walk.length;
    // Among short segments the bound on tasks is loose, so warps take several if they must.
    let has_short = shortest_listed(segments, items) > 0;
    let most_tasks = if has_short { 2 * problem.properties.resident_blocks() * WARPS } else { usize::MAX };
    let unknown = |integer| Outlook {
        wide_offsets: matches!(integer, OffsetType::U64 | OffsetType::I64),
        has_short,
        items,
        tasks: task_capacity(segments, items).min(most_tasks),
        listed_starts: 1,
        first_position: None,
    };
    let outlook = match cuts {
        Cuts::Unchecked(offsets) => unknown(offsets.integer),
        Cuts::Checked(offsets) => match &offsets.copy {
            CheckedCopy::Host(_) => unknown(OffsetType::U64),
            CheckedCopy::Gpu(surveyed) => Outlook {
                has_short: shortest_listed(segments, surveyed.last as usize) > 0,
                items: surveyed.last as usize,
                tasks: surveyed.task_count,
                listed_starts: surveyed.listed_starts,
                ..unknown(surveyed.integer)
            },
        },
        Cuts::Subtrees(subtrees) => Outlook {
            has_short: false,
            tasks: segments + (items >> subtree_chunk_log2(items, problem.properties)),
            // A whole pack starts at a position that is a multiple of its length.
            listed_starts: subtrees.first_position as usize,
            first_position: Some(subtrees.first_position),
            ..unknown(OffsetType::U64)
        },
        Cuts::Vectors => {
            Outlook { has_short: false, tasks: segments + (items >> chunk_log2(items)), ..unknown(OffsetType::U64) }
        }
    };
    let short = outlook.has_short.then(|| short(problem, segments));
    let long = (outlook.tasks > 0).then(|| long(problem, &outlook, segments));
    let mut plans: Plans<'a> = short.into_iter().chain(long).collect();
    plans.iter_mut().for_each(|plan| plan.variant.wide_offsets = outlook.wide_offsets);
    plans
}

fn short<'a>(problem: &Problem<'a>, segments: usize) -> Plan<'a> {
    let walk = problem.walk;
    let batches = (segments / (4 * problem.properties.resident_blocks() * THREADS)).clamp(1, BATCHES_A_WARP);
    let mut plan = problem.blank(Template::ShortSegments, walk.outer.clone());
    plan.variant.leaves = problem.lines(&walk.inner[0], 1, walk.inner[1..].iter()).accesses(1);
    (plan.work, plan.blocks) = (smallvec![segments, batches], segments.div_ceil(THREADS * batches));
    plan
}

fn long<'a>(problem: &Problem<'a>, outlook: &Outlook, segments: usize) -> Plan<'a> {
    let (walk, counts_through) = (problem.walk, outlook.first_position.is_some());
    let chunk_log2 =
        if counts_through { subtree_chunk_log2(outlook.items, problem.properties) } else { chunk_log2(outlook.items) };
    let starts = if problem.list == List::Each { 0 } else { outlook.listed_starts };
    let tile = problem.tile(&walk.inner[0], 1, starts, &walk.outer);
    let mut plan = problem.blank(Template::LongSegments, walk.outer.clone());
    let variant = &mut plan.variant;
    (variant.leaves, variant.pack, variant.packs) = (tile.lines.accesses(tile.pack), tile.pack, tile.packs);
    // Ragged ends favour more warps with smaller tiles: 96 against 101 us on an H100 for lengths up to 20,000.
    let is_ragged = outlook.has_short || starts % 4 != 0 && !counts_through;
    if is_ragged && tile.packs == 8 && problem.workload.node_bytes <= 4 {
        variant.packs = 4;
    }
    variant.partial_packs = problem.workload.partial_packs(1);
    plan.work = smallvec![chunk_log2, counts_through.into(), outlook.first_position.unwrap_or(0) as usize];
    // A block holds its place until its last warp ends, but small blocks of small tasks start too slowly.
    let warps = if outlook.has_short || outlook.items < 2048 * outlook.tasks { WARPS } else { 2 };
    (plan.blocks, plan.threads) = (outlook.tasks.div_ceil(warps), 32 * warps);
    if outlook.items > 1 << chunk_log2 {
        plan.tickets = (outlook.items >> chunk_log2) + 1;
        plan.partial_nodes = 2 * plan.tickets;
    }
    plan.work.extend([segments, plan.tickets]);
    plan.tickets += 1;
    plan
}
