//! Numbers keys of one word through a hash table, so that only the distinct ones are sorted.

use super::gpu::{Keys, packed_into};
use super::packing::Packing;
use crate::algorithm::by_key::plan::sort::{Kept, Moving, Sort};
use crate::algorithm::by_key::plan::sweep::Source;
use crate::algorithm::by_key::tuning::GENERATIONS;
use crate::error::Result;
use crate::job::IterationSpace;
use crate::memory::{Element, Numbers};
use crate::schedule::{Integers, Launch, Schedule, execute};
use gpured_kernels::{InternKeysArguments, InternKeysPolicy, Interned, RankSlotsArguments, RankSlotsPolicy, THREADS};

/// 2^64 over the golden ratio, which spreads neighbouring keys evenly.
const SPREADING: u64 = 0x9E37_79B9_7F4A_7C15;

/// The instructions that looking a key up takes.
const PROBE_COST: usize = 48;

/// The rounds of loads of a block. With few, the blocks that follow a full table end at once.
const ROUNDS: usize = 4;

/// The keys in a table's slots.
struct Table {
    slots_log2: usize,
    /// That of each key.
    slots: Numbers,
    /// The distinct keys in no order, and their slots.
    listed: [Numbers; 2],
    count: usize,
}

impl Keys<'_, '_> {
    /// Each key's rank among the distinct ones, and the words of those in order; `None` if they are too many or too wide.
    /// There are no general kernels for that.
    pub fn intern(&self, packing: &Packing) -> Result<Option<(Numbers, Numbers)>> {
        let [bits] = packing.word_bits[..] else { return Ok(None) };
        if self.target.is_general() {
            return Ok(None);
        }
        let enough = bits.min(self.space.length.ilog2() as usize + 2);
        let table = self.fill(packing, self.target.tuning(GENERATIONS).table_bits.min(enough))?;
        table.map(|table| self.rank(table, bits)).transpose()
    }

    fn fill(&self, packing: &Packing, slots_log2: usize) -> Result<Option<Table>> {
        let (bindings, target, count) = (packed_into(self.bindings, 0, &packing.slots), self.target, self.space.length);
        let (source, word_bytes, mut schedule) = (self.source(&bindings), packing.word_bytes(), Schedule::default());
        // Keys that are small enough are their own slots. Others leave the table room, which keeps their probes short.
        let (multiplier, capacity) = match packing.word_bits[0] <= slots_log2 {
            true => (1 << (64 - slots_log2), count.min(1 << slots_log2)),
            false => (SPREADING, count.min((5 << slots_log2) / 8)),
        };
        let mut found = self.device.filled(size_of::<Interned>() / size_of::<u64>(), 0u64)?;
        let sizes = [(size_of::<u32>(), count), (word_bytes, capacity), (size_of::<u32>(), capacity)];
        let [slots, listed_keys, listed_slots] =
            sizes.map(|(bytes, len)| schedule.output(Element::unsigned(bytes), len));
        let sweep = source.sweep(PROBE_COST, true, target);
        let arguments = InternKeysArguments {
            count,
            share: ROUNDS * THREADS * sweep.pack * sweep.packs,
            slots_log2,
            multiplier,
            table: schedule.cleared(size_of::<u64>() << slots_log2),
            capacity,
            found: schedule.output(Element::of::<u64>(), found.len()),
            listed_keys,
            listed_slots,
            slots,
        };
        let policy = InternKeysPolicy { word_bytes, pack: sweep.pack, packs: sweep.packs };
        let launch = Launch::new(policy, arguments, count.div_ceil(arguments.share), THREADS);
        schedule.push_step(source.pipeline, launch.reading(source.reading_keys(sweep, target)))?;

        let [slots, keys, of_keys] = sizes.map(|(bytes, len)| Numbers::unwritten(self.device, bytes, len));
        let (mut slots, mut keys, mut of_keys) = (slots?, keys?, of_keys?);
        execute(
            self.gpu(),
            &mut schedule,
            &mut [slots.array_mut(), keys.array_mut(), of_keys.array_mut(), found.array_mut()],
        )?;
        let Interned { count, is_full } = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&found.to_vec()?));
        Ok((is_full == 0).then_some(Table { slots_log2, slots, listed: [keys, of_keys], count }))
    }

    /// Sorts the listed keys, which have so many `bits`, and replaces each slot with the rank of its key.
    fn rank(&self, Table { slots_log2, mut slots, listed, count }: Table, bits: usize) -> Result<(Numbers, Numbers)> {
        let (flat, target, key_bytes) = (IterationSpace::flat(count), self.target, listed[0].bytes());
        let mut schedule = Schedule::default();
        let [keys, listed_slots] = [0, 1].map(|which| listed[which].array().part(0..count));
        let source = Source::of_keys(Integers { address: schedule.infallible_input(keys), bytes: key_bytes }, &flat)?;
        let moving = Moving::stored(
            Integers { address: schedule.infallible_input(listed_slots), bytes: size_of::<u32>() },
            &flat,
        )?;
        let all_slots = schedule.output(Element::of::<u32>(), self.space.length);
        let kept = Kept { sorted_keys: Some(schedule.output(Element::unsigned(key_bytes), count)), ..Kept::default() };
        let order = Integers::default();
        let sort = Sort {
            keys: source,
            stored: Some(keys),
            order,
            groups: None,
            hole: None,
            bits,
            key_bytes,
            flat: &flat,
            target,
        };
        let sorted_slots = sort.add(&mut schedule, moving, kept)?.items.address;

        let (policy, gate, ranks) =
            (RankSlotsPolicy { depth: 8 }, schedule.gate(), schedule.scratch(size_of::<u32>() << slots_log2));
        for (len, slots, hole) in [(count, sorted_slots, 0), (self.space.length, all_slots, 1 << slots_log2)] {
            let arguments = RankSlotsArguments { gate, count: len, slots, ranks, hole, hole_rank: count };
            schedule.push(Launch::new(policy, arguments, len.div_ceil(THREADS * policy.depth).max(1), THREADS))?;
        }
        let mut words = Numbers::unwritten(self.device, key_bytes, count)?;
        execute(self.gpu(), &mut schedule, &mut [slots.array_mut(), words.array_mut()])?;
        Ok((slots, words))
    }
}
