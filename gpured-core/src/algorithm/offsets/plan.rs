//! How a kernel comes by its offsets and tasks: from a launch before it, from `Offsets`, or from the host.

use super::tuning::GENERATIONS;
use crate::algorithm::Target;
use crate::error::{Result, expect_at_most};
use crate::job::{Boundaries, Subtrees};
use crate::memory::{Array, CheckedCopy, Element, MAX_ITEMS, OffsetArray, OffsetType, Offsets, OffsetsOnGpu};
use crate::schedule::{Integers, Launch, Schedule, past};
use gpured_kernels::{
    Address, CHUNK_BITS, LONGEST_SHORT_SEGMENT, THREADS, ValidateOffsetsArguments, ValidateOffsetsPolicy, Validation,
    ValidationTally, WARPS,
};
use std::mem::offset_of;

/// Which segments become tasks, and in chunks of what size.
#[derive(Clone, Copy)]
pub struct Chunking {
    /// The segments lie within this many items.
    pub items: usize,
    /// A chunk has 2^this items.
    pub chunk_log2: usize,
    /// The bits of a task that hold the number of its chunk.
    pub chunk_bits: usize,
    /// The length from which a segment has tasks.
    shortest_listed: usize,
}

impl Chunking {
    fn new(segments: usize, items: usize, target: Target) -> Self {
        let tuning = target.tuning(GENERATIONS);
        let chunk_log2 = log2_above(items).saturating_sub(tuning.most_chunks_log2).max(tuning.least_chunk_log2);
        let shortest_listed = if segments <= items / tuning.all_listed_from { 0 } else { LONGEST_SHORT_SEGMENT + 1 };
        Self { items, chunk_log2, chunk_bits: CHUNK_BITS, shortest_listed }
    }

    /// Into chunks of a power of two of items, however many those are.
    pub fn of_tiles(segments: usize, items: usize, tile: usize, shortest_listed: usize) -> Result<Self> {
        expect_at_most("the number of items to cut into segments on a GPU", items, tile << 31)?;
        let (chunk_log2, chunk_bits) = (tile.ilog2() as usize, log2_above(items.div_ceil(tile)));
        expect_at_most("the number of segments on a GPU", segments, usize::MAX >> chunk_bits)?;
        Ok(Self { items, chunk_log2, chunk_bits, shortest_listed })
    }

    /// Whether a segment may be too short to have a task.
    pub fn has_short(&self) -> bool {
        self.shortest_listed > 0
    }

    /// The tasks that validation lists for these `offsets`, and the starts of their segments or-ed together.
    pub(super) fn count_tasks(offsets: &[u64], target: Target) -> (usize, usize) {
        let chunking = Self::new(offsets.len() - 1, offsets[offsets.len() - 1] as usize, target);
        let segments = offsets.windows(2).map(|ends| (ends[0] as usize, (ends[1] - ends[0]) as usize));
        let listed = segments.filter(|&(_, length)| length >= chunking.shortest_listed);
        listed.fold((0, 0), |(tasks, starts), (start, length)| {
            (tasks + length.div_ceil(1 << chunking.chunk_log2).max(1), starts | start)
        })
    }

    /// The most tasks that so many segments can have.
    fn capacity(&self, segments: usize) -> usize {
        if self.shortest_listed > self.items {
            return 0;
        }
        // The tasks of a segment have at least so many items in the mean.
        let least_items = self.shortest_listed.min((1 << self.chunk_log2) / 2);
        (segments + (self.items >> self.chunk_log2)).min(self.items.checked_div(least_items).unwrap_or(usize::MAX))
    }
}

fn log2_above(items: usize) -> usize {
    items.next_power_of_two().ilog2() as usize
}

/// Valid offsets and their tasks on the GPU, and what the host knows of them before the launch.
pub struct Tasks {
    pub offsets: Address,
    pub offset_bytes: usize,
    pub list: Address,
    /// That of the number of tasks.
    pub count: Address,
    pub chunking: Chunking,
    /// An upper bound on their number.
    pub most: usize,
    /// Whether `most` comes from the sizes alone, and so may lie far above the number.
    pub is_estimate: bool,
    /// The first items of the segments that have tasks, or-ed together. Its lowest set bit tells their alignment.
    pub listed_starts: usize,
}

/// Adds to `schedule` what it takes to have the tasks for `segments` segments within `items` items.
pub fn tasks_for<'a>(
    schedule: &mut Schedule<'a>,
    boundaries: Boundaries<'a>,
    segments: usize,
    items: usize,
    target: Target,
) -> Result<Tasks> {
    let chunking = Chunking::new(segments, items, target);
    match boundaries {
        Boundaries::Unchecked(offsets) => Located::of(schedule, offsets).validate(schedule, chunking, target),
        Boundaries::Checked(Offsets { copy: CheckedCopy::Host(offsets), .. }) => {
            Located::of(schedule, OffsetArray::host(offsets)).validate(schedule, chunking, target)
        }
        Boundaries::Checked(Offsets { copy: CheckedCopy::Gpu(copy), .. }) => Ok(kept(schedule, copy, segments, target)),
        Boundaries::Vectors(offsets) => Ok(tasks_of_vectors(schedule, offsets, chunking)),
        Boundaries::Subtrees(Subtrees { offsets, first_position }) => {
            // The host lists these for each call, so they get no more tasks than fill the GPU.
            let tasks = (target.resident_blocks() * WARPS).max(1 << 10);
            let chunk_log2 = log2_above(items).saturating_sub(tasks.ilog2() as usize).max(chunking.chunk_log2);
            // A subtree starts at a position that is a multiple of its length, so its whole packs are as well aligned
            // as the first position is.
            Ok(listed_on_host(schedule, offsets, Chunking { chunk_log2, ..chunking }, first_position as usize))
        }
    }
}

/// The same for the vectors of `each`, which would lie at these `offsets`.
pub fn tasks_of_vectors(schedule: &mut Schedule<'_>, offsets: &[u64], chunking: Chunking) -> Tasks {
    listed_on_host(schedule, offsets, chunking, 0)
}

/// The same for the offsets that the schedule has at hand.
pub fn tasks_at(
    schedule: &mut Schedule<'_>,
    offsets: Integers,
    segments: usize,
    items: usize,
    target: Target,
) -> Result<Tasks> {
    Located::at(offsets, segments).validate(schedule, Chunking::new(segments, items, target), target)
}

/// Adds to `schedule` what it takes to have valid offsets into `items` items, without tasks.
pub fn valid<'a>(
    schedule: &mut Schedule<'a>,
    boundaries: Boundaries<'a>,
    items: usize,
    target: Target,
) -> Result<Integers> {
    let (address, bytes) = match boundaries {
        Boundaries::Unchecked(offsets) => {
            let unlisted = Chunking { items, chunk_log2: 0, chunk_bits: CHUNK_BITS, shortest_listed: usize::MAX };
            let tasks = Located::of(schedule, offsets).validate(schedule, unlisted, target)?;
            (tasks.offsets, tasks.offset_bytes)
        }
        Boundaries::Checked(Offsets { copy: CheckedCopy::Host(offsets), .. }) => {
            (schedule.input(Array::host(offsets)), size_of::<u64>())
        }
        Boundaries::Checked(Offsets { copy: CheckedCopy::Gpu(copy), .. }) => {
            (schedule.infallible_input(copy.offsets.array()), copy.integer.bytes)
        }
        Boundaries::Vectors(_) | Boundaries::Subtrees(_) => unreachable!("only offsets cut an axis"),
    };
    Ok(Integers { address, bytes })
}

/// Offsets in a schedule.
#[derive(Clone, Copy)]
pub struct Located {
    address: Address,
    count: usize,
    integer: OffsetType,
}

impl Located {
    fn of<'a>(schedule: &mut Schedule<'a>, OffsetArray { array, integer }: OffsetArray<'a>) -> Self {
        Self { address: schedule.input(array), count: array.len(), integer }
    }

    /// Those of so many `segments` that the schedule has at hand.
    pub fn at(Integers { address, bytes }: Integers, segments: usize) -> Self {
        Self { address, count: segments + 1, integer: OffsetType { bytes, is_signed: false } }
    }

    /// Those of `boundaries`, or a single 0 if they bound no segment.
    pub fn within<'a>(schedule: &mut Schedule<'a>, boundaries: Boundaries<'a>) -> Result<Self> {
        let offsets = boundaries.offsets()?;
        Ok(match offsets.array.len() {
            0 | 1 => Self { address: schedule.table([0]), count: 1, integer: OffsetType::U64 },
            _ => Self::of(schedule, offsets),
        })
    }

    /// For offsets that are known to be valid, or a kernel that is safe with any.
    pub fn integers(self) -> Integers {
        Integers { address: self.address, bytes: self.integer.bytes }
    }

    pub fn segments(&self) -> usize {
        self.count - 1
    }

    /// A launch validates them and lists the tasks, and its verdict gates the rest of the schedule.
    pub fn validate(self, schedule: &mut Schedule<'_>, chunking: Chunking, target: Target) -> Result<Tasks> {
        let most = chunking.capacity(self.count.saturating_sub(1));
        let found = schedule.scratch(most.saturating_mul(size_of::<u64>()).saturating_add(size_of::<Validation>()));
        add_validation(schedule, self, chunking, Some(chunking.items), found, target)?;
        schedule.gate_on(past(found, offset_of!(Validation, verdict)));
        Ok(Tasks { is_estimate: true, ..found_at(found, self.address, self.integer, chunking, most, 1) })
    }
}

fn kept<'a>(schedule: &mut Schedule<'a>, copy: &'a OffsetsOnGpu, segments: usize, target: Target) -> Tasks {
    let (offsets, found) =
        (schedule.infallible_input(copy.offsets.array()), schedule.infallible_input(copy.tasks.array()));
    let chunking = Chunking::new(segments, copy.last as usize, target);
    found_at(found, offsets, copy.integer, chunking, copy.task_count, copy.listed_starts)
}

/// The tasks that follow the `Validation` at `found`.
fn found_at(
    found: Address,
    offsets: Address,
    integer: OffsetType,
    chunking: Chunking,
    most: usize,
    listed_starts: usize,
) -> Tasks {
    let (list, count) = (past(found, size_of::<Validation>()), past(found, offset_of!(Validation, task_count)));
    Tasks { offsets, offset_bytes: integer.bytes, list, count, chunking, most, is_estimate: false, listed_starts }
}

/// Makes each of the segments that `offsets` cut a task, however short.
fn listed_on_host(schedule: &mut Schedule<'_>, offsets: &[u64], chunking: Chunking, listed_starts: usize) -> Tasks {
    let (chunking, segments) = (Chunking { shortest_listed: 0, ..chunking }, offsets.len() - 1);
    let most = chunking.capacity(segments);
    let count = schedule.table_of(2 + segments + most, |words| {
        let first = words.len();
        words.push(0);
        words.extend_from_slice(offsets);
        let first_task = |segment: usize| (segment << chunking.chunk_bits) as u64;
        let lengths = offsets.windows(2).map(|ends| ends[1] - ends[0]);
        if lengths.clone().fold(0, |bits, length| bits | length) <= 1 << chunking.chunk_log2 {
            words.extend((0..segments).map(first_task));
        } else {
            for (segment, length) in lengths.enumerate() {
                let chunks = length.div_ceil(1 << chunking.chunk_log2).max(1);
                words.extend((0..chunks).map(|chunk| first_task(segment) | chunk));
            }
        }
        words[first] = (words.len() - first - segments - 2) as u64;
    });
    let (offsets, list) = (past(count, size_of::<u64>()), past(count, (segments + 2) * size_of::<u64>()));
    Tasks { offsets, offset_bytes: size_of::<u64>(), list, count, chunking, most, is_estimate: false, listed_starts }
}

/// A schedule that only validates `offsets`, whose last is `last`, and the words of its one output: a `Validation`, and
/// then room for the tasks, which may not fill it.
pub fn standalone(offsets: OffsetArray<'_>, last: u64, target: Target) -> Result<(Schedule<'_>, usize)> {
    let (mut schedule, segments) = (Schedule::default(), offsets.array.len() - 1);
    let chunking = Chunking::new(segments, MAX_ITEMS.min(last as usize), target);
    let words = size_of::<Validation>() / size_of::<u64>() + chunking.capacity(segments);
    let found = schedule.output(Element::of::<u64>(), words);
    let offsets = Located::of(&mut schedule, offsets);
    add_validation(&mut schedule, offsets, chunking, None, found, target)?;
    Ok((schedule, words))
}

/// Adds a launch that refuses offsets above `limit`, and writes a `Validation` and the tasks to `found`. Without a limit
/// the offsets are for later calls, and it also measures the segments.
fn add_validation(
    schedule: &mut Schedule<'_>,
    Located { address, count, integer }: Located,
    chunking: Chunking,
    limit: Option<usize>,
    found: Address,
    target: Target,
) -> Result<()> {
    let depth = target.tuning(GENERATIONS).depth;
    // Few offsets are spread over many blocks, since each may have many chunks to list.
    let share = match count.div_ceil(target.multiprocessors()) {
        share if share < depth * THREADS => share.max(1),
        _ => count.div_ceil(target.resident_blocks()).next_multiple_of(depth * THREADS),
    };
    let arguments = ValidateOffsetsArguments {
        gate: schedule.gate(),
        offsets: address,
        count,
        share,
        items: limit.unwrap_or(MAX_ITEMS),
        chunk_log2: chunking.chunk_log2,
        chunk_bits: chunking.chunk_bits,
        shortest_listed: chunking.shortest_listed,
        tasks: past(found, size_of::<Validation>()),
        capacity: chunking.capacity(count.saturating_sub(1)),
        tally: schedule.zeroed(size_of::<ValidationTally>()),
        ticket: schedule.tickets(1),
        validation: found,
    };
    let policy = ValidateOffsetsPolicy {
        offset_bytes: integer.bytes,
        is_signed: integer.is_signed,
        measures: limit.is_none(),
        depth,
    };
    schedule.push(Launch::new(policy, arguments, count.div_ceil(share), THREADS))
}
