//! A stable sort by the digits of keys, lowest first. Each pass counts, scans the counts, and moves the items.

use super::sweep::Source;
use crate::algorithm::Target;
use crate::algorithm::by_key::program;
use crate::algorithm::by_key::tuning::{GENERATIONS, Partition};
use crate::algorithm::loads::VECTOR_BYTES;
use crate::error::{Result, expect_at_most};
use crate::job::{IterationSpace, Keys, Origin};
use crate::memory::Array;
use crate::schedule::{Integers, Intermediate, Launch, Pipeline, Schedule};
use gpured_kernels::{
    Address, CountDigitsArguments, CountDigitsPolicy, MarksToOffsetsArguments, MarksToOffsetsPolicy,
    PartitionArguments, PartitionPolicy, ScanDigitsArguments, ScanDigitsPolicy, THREADS, WARPS,
};
use std::ops::Range;

/// A block of the first launch counts its items in 32 bits, and there are at most 2^11 such blocks.
const MAX_ITEMS: usize = 1 << 41;

/// The counts that a thread of the second launch takes.
const SCAN_DEPTH: usize = 8;

/// The instructions that counting a key takes.
const COUNT_COST: usize = 8;

/// Of a digit, in the general kernels.
const GENERAL_BITS: usize = 8;

/// The size of the key of one of so many `groups`, holes included.
pub fn key_bytes(groups: usize) -> usize {
    key_bits(groups).div_ceil(8).next_power_of_two()
}

fn key_bits(groups: usize) -> usize {
    groups.max(2).next_power_of_two().ilog2() as usize
}

/// The size of a place among `items`, or of an offset into them.
pub fn index_bytes(items: usize) -> usize {
    if items >> 32 == 0 { 4 } else { 8 }
}

pub struct Sort<'a> {
    pub keys: Source<'a>,
    /// Where they lie as they are to be sorted, if they do.
    pub stored: Option<Array<'a>>,
    /// Key `i` is that of item `order[i]`, if it has a size.
    pub order: Integers,
    /// Keys must lie below it.
    pub groups: Option<usize>,
    /// The key that holes get, if there can be any.
    pub hole: Option<u64>,
    /// Those that it sorts by: at least one. Keys have none above them.
    pub bits: Range<usize>,
    /// Of a key as it is sorted.
    pub key_bytes: usize,
    /// That of an array with one item for each key.
    pub flat: &'a IterationSpace,
    pub target: Target,
}

/// What moves with each key.
pub struct Moving<'a> {
    pub source: Source<'a>,
    pub bytes: usize,
    /// Whether the pipeline runs none of the user's functions.
    pub is_copy: bool,
    /// Whether they only stand for the items.
    pub are_places: bool,
}

impl<'a> Moving<'a> {
    /// Each item's place.
    pub fn places(flat: &'a IterationSpace) -> Result<Self> {
        let bytes = index_bytes(flat.length);
        Ok(Self {
            source: Source::over(program::numbering(bytes)?, Intermediate::COUNTER, flat),
            bytes,
            is_copy: true,
            are_places: true,
        })
    }

    pub fn stored(Integers { address, bytes }: Integers, flat: &'a IterationSpace) -> Result<Self> {
        let source = Source::over(program::copying(bytes)?, Intermediate { address, item_bytes: bytes }, flat);
        Ok(Self { source, bytes, is_copy: true, are_places: true })
    }
}

/// What a sort leaves beside the items, and where. What has no address goes to scratch memory.
#[derive(Clone, Copy, Default)]
pub struct Kept {
    pub unsorted_keys: Option<Address>,
    pub sorted_keys: Option<Address>,
    pub items: Option<Address>,
    /// For a sort by groups; `None` if they are not needed.
    pub offsets: Option<Place>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Anywhere,
    At(Address),
}

/// Two arrays in scratch memory that take turns, each claimed once it is needed.
#[derive(Default)]
pub struct Spares([Option<Address>; 2]);

impl Spares {
    fn other_than(&mut self, schedule: &mut Schedule<'_>, busy: Address, bytes: usize) -> Address {
        let free = usize::from(self.0[0] == Some(busy));
        *self.0[free].get_or_insert_with(|| schedule.scratch(bytes.saturating_add(VECTOR_BYTES)))
    }
}

/// The scratch memory for keys and for items, which sorts of one size may share.
pub type Room = [Spares; 2];

#[derive(Clone, Copy)]
pub struct Sorted {
    pub items: Integers,
    /// If they were asked for.
    pub offsets: Integers,
}

/// How the items are cut up in every pass.
#[derive(Clone, Copy)]
struct Tiling {
    /// Of a digit.
    bits: usize,
    tile: usize,
    tiles: usize,
    /// The tiles that a block counts.
    span: usize,
    tile_counts: Address,
    span_counts: Address,
}

impl<'a> Sort<'a> {
    /// Puts `keys` into their groups, and holes last.
    pub fn by_groups(keys: &'a Keys<'_>, flat: &'a IterationSpace, target: Target) -> Result<Self> {
        let (program, facts) = program::of_keys(keys)?;
        let (operand, with_holes) = (&keys.bindings.operands[0], keys.groups + usize::from(facts.filters));
        let (bits, key_bytes) =
            (key_bits(with_holes), if target.is_general() { size_of::<u32>() } else { key_bytes(with_holes) });
        let stored = match (operand.origin, operand.layout.contiguous("")) {
            _ if target.is_general() => None,
            (Origin::Array(array), Ok(range)) if facts.is_copy && facts.bytes == key_bytes => Some(array.part(range)),
            _ => None,
        };
        Ok(Self {
            keys: Source::of(Pipeline::for_step(program, keys.bindings.view()), &keys.space, facts.cost),
            stored,
            order: Integers::default(),
            groups: Some(keys.groups),
            hole: facts.filters.then_some(keys.groups as u64),
            bits: 0..bits,
            key_bytes,
            flat,
            target,
        })
    }

    /// Sorts `words` of so many `bits`, which fill `flat` and cannot have failed.
    pub fn of_words(
        schedule: &mut Schedule<'a>,
        words: Array<'a>,
        bits: usize,
        flat: &'a IterationSpace,
        target: Target,
    ) -> Result<Self> {
        let (key_bytes, order) = (words.element().size, Integers::default());
        let keys = Source::of_keys(Integers { address: schedule.infallible_input(words), bytes: key_bytes }, flat)?;
        Ok(Self { keys, stored: Some(words), order, groups: None, hole: None, bits: 0..bits, key_bytes, flat, target })
    }

    /// The number of passes, and the bits of a digit.
    fn digits(&self) -> (usize, usize) {
        if self.target.is_general() {
            // The first pass, the last and those between each have kernels of their own, and a lone one would too.
            return (
                self.bits.len().div_ceil(GENERAL_BITS).max(if self.target.lists_all() { 3 } else { 2 }),
                GENERAL_BITS,
            );
        }
        let passes = self.bits.len().div_ceil(self.target.tuning(GENERATIONS).partition.most_bits);
        (passes, self.bits.len().div_ceil(passes))
    }

    pub fn add(self, schedule: &mut Schedule<'a>, items: Moving<'a>, kept: Kept) -> Result<Sorted> {
        self.add_within(schedule, items, kept, &mut Room::default())
    }

    pub fn add_within(
        mut self,
        schedule: &mut Schedule<'a>,
        mut items: Moving<'a>,
        kept: Kept,
        room: &mut Room,
    ) -> Result<Sorted> {
        let (length, (passes, _), groups) = (self.flat.length, self.digits(), self.groups.unwrap_or(0));
        expect_at_most("the number of keys on a GPU", length, MAX_ITEMS)?;
        // After a single pass, the starts of its digits are the offsets.
        let marked = kept.offsets.filter(|&place| passes > 1 || place != Place::Anywhere || length == 0);
        let marks = schedule.cleared(if marked.is_some() { (groups + 1) * index_bytes(length) } else { 0 });
        let (moved, starts) = match length {
            0 => Default::default(),
            _ => self.add_passes(schedule, &mut items, kept, marks, room)?,
        };
        let offsets = match marked {
            Some(place) => add_offsets(schedule, marks, groups, length, place)?,
            None => Integers { address: starts, bytes: size_of::<u64>() },
        };
        Ok(Sorted { items: Integers { address: moved, bytes: items.bytes }, offsets })
    }

    /// It gives where the items end up, and where each of the last pass's digits starts. `marks` may be null.
    fn add_passes(
        &mut self,
        schedule: &mut Schedule<'a>,
        items: &mut Moving<'a>,
        kept: Kept,
        marks: Address,
        [spare_keys, spare_items]: &mut Room,
    ) -> Result<(Address, Address)> {
        let (count, key_bytes, tuning) = (self.flat.length, self.key_bytes, &self.target.tuning(GENERATIONS).partition);
        let ((passes, _), (mut policy, resident_blocks)) = (self.digits(), self.partition_policy(items, tuning));
        let tiling @ Tiling { span, tile_counts, span_counts, .. } =
            self.tiling(schedule, policy.bits, policy.block * policy.depth);
        let starts = schedule.scratch(((1 << policy.bits) + 1) * size_of::<u64>());
        // Prefetching saves 5% of a single pass, and costs up to 7% of several.
        let (ahead, hole) = (if passes == 1 { self.target.multiprocessors() } else { 0 }, self.hole.unwrap_or(0));

        let stored = self.stored.filter(|_| kept.unsorted_keys.is_none());
        let mut keys = match (stored, kept.unsorted_keys) {
            (Some(array), _) => schedule.infallible_input(array),
            (None, Some(address)) => address,
            (None, None) => spare_keys.other_than(schedule, Address::default(), count * key_bytes),
        };
        // A sort through an order moves that order, which so stands where the last pass left its items.
        let mut moved_items = self.order.address;
        for pass in 0..passes {
            let (shift, is_last) = (self.bits.start + pass * policy.bits, pass + 1 == passes);
            self.add_count(schedule, &tiling, shift, (pass == 0 && stored.is_none()).then_some(keys))?;
            add_scan(schedule, &tiling, starts)?;

            let moved_keys = if is_last {
                kept.sorted_keys.unwrap_or_default()
            } else {
                spare_keys.other_than(schedule, keys, count * key_bytes)
            };
            let last_items = kept.items.filter(|_| is_last);
            moved_items =
                last_items.unwrap_or_else(|| spare_items.other_than(schedule, moved_items, count * items.bytes));
            policy.moves_keys = moved_keys != Address::default();
            policy.marks_keys = is_last && marks != Address::default();
            policy.skips_holes = self.hole.is_some() && !items.is_copy;
            let arguments = PartitionArguments {
                count,
                span,
                shift,
                ahead,
                hole,
                keys,
                tile_counts,
                span_counts,
                starts,
                moved_keys,
                moved_items,
                marks,
            };
            let launch = Launch::new(policy, arguments, tiling.tiles, policy.block).with_shared(policy.shared_bytes);
            schedule.push_step(
                items.source.pipeline,
                launch.reading(items.source.reading(1, !items.are_places, resident_blocks)),
            )?;

            if !is_last {
                let moved = Moving::stored(Integers { address: moved_items, bytes: items.bytes }, self.flat)?;
                *items = Moving { are_places: items.are_places, ..moved };
                (keys, self.keys) =
                    (moved_keys, Source::of_keys(Integers { address: moved_keys, bytes: key_bytes }, self.flat)?);
                (self.order, self.groups) = (Integers::default(), None);
            }
        }
        Ok((moved_items, starts))
    }

    /// Adds a launch that only writes the keys to `stored`. There is at least one.
    pub fn add_copy(&self, schedule: &mut Schedule<'a>, stored: Address) -> Result<()> {
        let tiling = self.tiling(schedule, 0, THREADS * self.target.tuning(GENERATIONS).sweeps.most_items);
        self.add_count(schedule, &tiling, 0, Some(stored))
    }

    /// With the blocks that must fit a multiprocessor.
    fn partition_policy(&self, items: &Moving<'_>, tuning: &Partition) -> (PartitionPolicy, usize) {
        let (key_bytes, index_bytes, (passes, bits)) = (self.key_bytes, index_bytes(self.flat.length), self.digits());
        let (block, resident_blocks) =
            match passes >= tuning.many_passes && bits >= tuning.wide_bits && !self.target.is_general() {
                true => (tuning.threads * tuning.resident_blocks, 1),
                false => (tuning.threads, tuning.resident_blocks),
            };
        let held_bytes = key_bytes.max(4) + items.bytes.max(items.source.item_bytes());
        let usual = tuning.depths.iter().find(|(bytes, _)| held_bytes <= *bytes).expect("the last fits all").1;
        // As `Partition::Shared` lays it out, with room to align each array.
        let shared_bytes = |depth: usize| {
            block * depth * (key_bytes + items.bytes) + ((index_bytes + block / 16) << bits) + VECTOR_BYTES
        };
        let fitting = |blocks| {
            (2..=usual).rev().step_by(2).find(|&depth| shared_bytes(depth) <= self.target.dynamic_shared_bytes(blocks))
        };
        let blocks = (self.target.blocks_per_multiprocessor() * THREADS / block).clamp(1, resident_blocks);
        let depth = fitting(blocks).or(fitting(1)).unwrap_or(2);
        let shared_bytes = shared_bytes(depth);
        (PartitionPolicy { key_bytes, index_bytes, bits, block, depth, shared_bytes, ..Default::default() }, blocks)
    }

    fn tiling(&self, schedule: &mut Schedule<'_>, bits: usize, tile: usize) -> Tiling {
        let tiles = self.flat.length.div_ceil(tile);
        let filling = self.target.multiprocessors() * self.target.tuning(GENERATIONS).sweeps.resident_blocks;
        let spans = filling.max(self.flat.length >> 30).min(THREADS * SCAN_DEPTH);
        let span = tiles.div_ceil(spans);
        let tile_counts = schedule.scratch((tiles << bits) * size_of::<u32>());
        let span_counts = schedule.scratch((tiles.div_ceil(span) << bits) * size_of::<u64>());
        Tiling { bits, tile, tiles, span, tile_counts, span_counts }
    }

    /// It also writes the keys to `stored`, if there is such a place.
    fn add_count(
        &self,
        schedule: &mut Schedule<'a>,
        tiling: &Tiling,
        shift: usize,
        stored: Option<Address>,
    ) -> Result<()> {
        let sweep = self.keys.sweep(COUNT_COST, self.order.bytes == 0, self.target);
        let policy = CountDigitsPolicy {
            key_bytes: self.key_bytes,
            bits: tiling.bits,
            pack: sweep.pack,
            packs: sweep.packs,
            order_bytes: self.order.bytes,
            checks: self.groups.is_some(),
            stores: stored.is_some(),
        };
        let Tiling { tile, span, tile_counts, span_counts, .. } = *tiling;
        let arguments = CountDigitsArguments {
            count: self.flat.length,
            tile,
            span,
            shift,
            groups: self.groups.unwrap_or(0),
            hole: self.hole.unwrap_or(0),
            order: self.order.address,
            stored: stored.unwrap_or_default(),
            tile_counts,
            span_counts,
        };
        let launch = Launch::new(policy, arguments, tiling.tiles.div_ceil(span), THREADS);
        schedule.push_step(self.keys.pipeline, launch.reading(self.keys.reading_keys(sweep, self.target)))
    }
}

fn add_scan(schedule: &mut Schedule<'_>, tiling: &Tiling, starts: Address) -> Result<()> {
    let (gate, spans, ticket) = (schedule.gate(), tiling.tiles.div_ceil(tiling.span), schedule.tickets(1));
    let arguments = ScanDigitsArguments { gate, spans, span_counts: tiling.span_counts, starts, ticket };
    schedule.push(Launch::new(ScanDigitsPolicy { depth: SCAN_DEPTH }, arguments, 1 << tiling.bits, THREADS))
}

/// Adds the launches that turn the `marks` of so many `groups` of `items` into offsets.
fn add_offsets(
    schedule: &mut Schedule<'_>,
    marks: Address,
    groups: usize,
    items: usize,
    place: Place,
) -> Result<Integers> {
    /// Few enough for a warp to look through those after it quickly.
    const MOST_WARPS: usize = 2048;
    let (policy, count) = (MarksToOffsetsPolicy { index_bytes: index_bytes(items), depth: 8 }, groups + 1);
    let span = count.div_ceil(MOST_WARPS).next_multiple_of(32 * policy.depth);
    let (warps, address) = (count.div_ceil(span), if let Place::At(address) = place { address } else { marks });
    let (gate, firsts) = (schedule.gate(), schedule.scratch(warps * policy.index_bytes));
    for offsets in [Address::default(), address] {
        let arguments = MarksToOffsetsArguments { gate, marks, count, span, items, firsts, offsets };
        schedule.push(Launch::new(policy, arguments, warps.div_ceil(WARPS), THREADS))?;
    }
    Ok(Integers { address, bytes: policy.index_bytes })
}
