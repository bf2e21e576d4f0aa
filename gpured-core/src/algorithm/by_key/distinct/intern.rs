//! Numbers keys of one word through a hash table, so that only the distinct ones are sorted.

use super::gpu::{Keys, packed_into};
use super::packing::Packing;
use crate::algorithm::by_key::plan::sort::{Kept, Moving, Sort};
use crate::algorithm::by_key::tuning::GENERATIONS;
use crate::error::Result;
use crate::job::IterationSpace;
use crate::memory::{Element, Numbers};
use crate::schedule::{Integers, Launch, Schedule, execute};
use gpured_kernels::{
    InternKeysArguments, InternKeysPolicy, Interned, ListSlotsArguments, ListSlotsPolicy, RankSlotsArguments,
    RankSlotsPolicy, SLOTS_PER_TALLY, THREADS,
};

/// 2^64 over the golden ratio, which spreads neighbouring keys evenly.
const SPREADING: u64 = 0x9E37_79B9_7F4A_7C15;

/// The instructions that looking a key up takes.
const PROBE_COST: usize = 48;

/// The rounds of loads of a block. With few, the blocks that follow a full table end at once.
const ROUNDS: usize = 4;

/// The slots that a thread lists or ranks.
const DEPTH: usize = 8;

/// The keys in a table's slots.
pub struct Table {
    slots_log2: usize,
    /// That of each key.
    slots: Numbers,
    /// The distinct keys in no order, and their slots.
    listed: [Numbers; 2],
    count: usize,
    /// Whether there were too many, so that it has only some of them, and no `slots`.
    pub is_full: bool,
}

impl Table {
    /// Up to so many of its keys, which have nothing in common, if they are words of 64 bits.
    pub fn sample(&self, most: usize) -> Result<Vec<u64>> {
        let Numbers::U64(keys) = &self.listed[0] else { return Ok(Vec::new()) };
        Ok(keys.array().part(0..self.count.min(most)).read()?.into_owned())
    }
}

impl Keys<'_, '_> {
    /// `None` for keys of several words. There are no general kernels for a table.
    pub fn intern(&self, packing: &Packing) -> Result<Option<Table>> {
        let [bits] = packing.word_bits[..] else { return Ok(None) };
        let enough = bits.min(self.space.length.ilog2() as usize + 2);
        let slots_log2 = self.target.tuning(GENERATIONS).table_bits.min(enough);
        (!self.target.is_general()).then(|| self.fill(packing, slots_log2)).transpose()
    }

    fn fill(&self, packing: &Packing, slots_log2: usize) -> Result<Table> {
        let (bindings, target, count) = (packed_into(self.bindings, 0, &packing.slots), self.target, self.space.length);
        let (source, word_bytes, mut schedule) = (self.source(&bindings), packing.word_bytes(), Schedule::default());
        // Keys that are small enough are their own slots. Others leave the table room, which keeps their probes short.
        let (are_own_slots, capacity) = (packing.word_bits[0] <= slots_log2, (5 << slots_log2) / 8);
        let multiplier = if are_own_slots { 1 << (64 - slots_log2) } else { SPREADING };
        let full_tally = if are_own_slots || count <= capacity { count } else { capacity / SLOTS_PER_TALLY };

        let (mut found, most) =
            (self.device.filled(size_of::<Interned>() / size_of::<u64>(), 0u64)?, count.min(1 << slots_log2));
        let sizes = [(size_of::<u32>(), count), (word_bytes, most), (size_of::<u32>(), most)];
        let [slots, listed_keys, listed_slots] =
            sizes.map(|(bytes, len)| schedule.output(Element::unsigned(bytes), len));
        let sweep = source.sweep(PROBE_COST, true, target);
        let arguments = InternKeysArguments {
            count,
            share: ROUNDS * THREADS * sweep.pack * sweep.packs,
            slots_log2,
            multiplier,
            table: schedule.cleared(size_of::<u64>() << slots_log2),
            full_tally,
            found: schedule.output(Element::of::<u64>(), found.len()),
            slots,
        };
        let policy = InternKeysPolicy { pack: sweep.pack, packs: sweep.packs };
        let launch = Launch::new(policy, arguments, count.div_ceil(arguments.share), THREADS);
        schedule.push_step(source.pipeline, launch.reading(source.reading_keys(sweep, target)))?;

        let (policy, gate, table) = (ListSlotsPolicy { word_bytes, depth: DEPTH }, schedule.gate(), arguments.table);
        let listing = ListSlotsArguments {
            gate,
            slots: 1 << slots_log2,
            table,
            found: arguments.found,
            listed_keys,
            listed_slots,
        };
        schedule.push(Launch::new(policy, listing, listing.slots.div_ceil(THREADS * DEPTH), THREADS))?;

        let [slots, keys, of_keys] = sizes.map(|(bytes, len)| Numbers::unwritten(self.device, bytes, len));
        let (mut slots, mut keys, mut of_keys) = (slots?, keys?, of_keys?);
        execute(
            self.gpu(),
            &mut schedule,
            &mut [slots.array_mut(), keys.array_mut(), of_keys.array_mut(), found.array_mut()],
        )?;
        let Interned { count, is_full, .. } = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&found.to_vec()?));
        Ok(Table { slots_log2, slots, listed: [keys, of_keys], count, is_full: is_full != 0 })
    }

    /// Each key's rank among the distinct ones, which have so many `bits`, and the words of those in order.
    pub fn rank(&self, table: Table, bits: usize) -> Result<(Numbers, Numbers)> {
        let Table { slots_log2, mut slots, listed, count, .. } = table;
        let (flat, key_bytes, mut schedule) = (IterationSpace::flat(count), listed[0].bytes(), Schedule::default());
        let [keys, listed_slots] = [0, 1].map(|which| listed[which].array().part(0..count));
        let sort = Sort::of_words(&mut schedule, keys, bits, &flat, self.target)?;
        let moving = Moving::stored(
            Integers { address: schedule.infallible_input(listed_slots), bytes: size_of::<u32>() },
            &flat,
        )?;
        let all_slots = schedule.output(Element::of::<u32>(), self.space.length);
        let kept = Kept { sorted_keys: Some(schedule.output(Element::unsigned(key_bytes), count)), ..Kept::default() };
        let sorted_slots = sort.add(&mut schedule, moving, kept)?.items.address;

        let (policy, gate, ranks) =
            (RankSlotsPolicy { depth: DEPTH }, schedule.gate(), schedule.scratch(size_of::<u32>() << slots_log2));
        for (len, slots, hole) in [(count, sorted_slots, 0), (self.space.length, all_slots, 1 << slots_log2)] {
            let arguments = RankSlotsArguments { gate, count: len, slots, ranks, hole, hole_rank: count };
            schedule.push(Launch::new(policy, arguments, len.div_ceil(THREADS * DEPTH).max(1), THREADS))?;
        }
        let mut words = Numbers::unwritten(self.device, key_bytes, count)?;
        execute(self.gpu(), &mut schedule, &mut [slots.array_mut(), words.array_mut()])?;
        Ok((slots, words))
    }
}
