//! Spares wide keys the passes over their low bits, as `by_key/mend.cuh` shows.

use super::gpu::Keys;
use super::intern::Table;
use crate::algorithm::by_key::plan::sort::{Kept, Moving, Sort};
use crate::algorithm::by_key::tuning::GENERATIONS;
use crate::algorithm::runs::{self, Buckets};
use crate::error::Result;
use crate::job::IterationSpace;
use crate::memory::{Array, Element, Numbers};
use crate::schedule::{Integers, Launch, Schedule, execute};
use gpured_kernels::{Address, FlagStraysArguments, FlagStraysPolicy, PutBackArguments, PutBackPolicy, THREADS};

impl Keys<'_, '_> {
    /// The low bits, of so many in all, that a sort had better leave to [`Self::mend`]. `table` has some of the keys.
    pub fn needless_bits(&self, table: &Table, bits: usize) -> Result<usize> {
        let (tuning, items) = (&self.target.tuning(GENERATIONS).mending, self.space.length);
        let low_bits = bits.saturating_sub((items.ilog2() as usize + tuning.spare_bits).next_multiple_of(8));
        if bits <= 32 || low_bits < tuning.least_bits {
            return Ok(0);
        }
        let mut buckets: Vec<_> = table.sample(tuning.sample)?.iter().map(|key| key >> low_bits).collect();
        buckets.sort_unstable();
        // Pairs in one bucket grow with the square of the keys. This allows a quarter of all keys to be in one, and chance.
        let shared = buckets.windows(2).filter(|pair| pair[0] == pair[1]).count();
        Ok(if shared <= 1 + buckets.len().pow(2) / items / 8 { low_bits } else { 0 })
    }

    /// Finishes the sort of `words` of so many `bits`, and of their places in `order`, which left out the `low_bits`.
    pub fn mend(&self, [order, words]: [&mut Numbers; 2], bits: usize, low_bits: usize) -> Result<()> {
        // Larger buckets than need be take no more than a few bits a key.
        let shift = low_bits.max(bits - self.space.length.ilog2() as usize - 1);
        let flags = self.flag_strays(words.array(), bits, shift)?;
        let (listed, places) =
            runs::pick(self.device, self.gpu(), words.array(), Buckets { flags: flags.array(), shift })?;
        let count = listed.array().len();
        if count == 0 {
            return Ok(());
        }

        let (flat, mut schedule) = (IterationSpace::flat(count), Schedule::default());
        let places = Integers { address: schedule.infallible_input(places.array()), bytes: places.bytes() };
        let sorted_keys = schedule.scratch(count * size_of::<u64>());
        let kept = Kept { sorted_keys: Some(sorted_keys), ..Kept::default() };
        let sort = Sort::of_words(&mut schedule, listed.array(), bits, &flat, self.target)?;
        let moved = sort.add(&mut schedule, Moving::stored(places, &flat)?, kept)?.items.address;

        let [items, keys] = [&order, &words].map(|all| schedule.output(all.array().element(), self.space.length));
        let policy = PutBackPolicy { index_bytes: places.bytes };
        for places in [Address::default(), places.address] {
            let arguments = PutBackArguments { count, places, sorted_keys, moved, keys, items };
            schedule.push(Launch::new(policy, arguments, count.div_ceil(THREADS), THREADS))?;
        }
        execute(self.gpu(), &mut schedule, &mut [order.array_mut(), words.array_mut()])
    }

    fn flag_strays(&self, words: Array<'_>, bits: usize, bucket_shift: usize) -> Result<Numbers> {
        let len = (1usize << (bits - bucket_shift)).div_ceil(32);
        let (mut flags, mut schedule) = (Numbers::U32(self.device.filled(len, 0)?), Schedule::default());
        let arguments = FlagStraysArguments {
            keys: schedule.infallible_input(words),
            count: words.len(),
            bucket_shift,
            flags: schedule.output(Element::of::<u32>(), len),
        };
        let policy = FlagStraysPolicy { depth: 8 };
        schedule.push(Launch::new(policy, arguments, words.len().div_ceil(THREADS * policy.depth), THREADS))?;
        execute(self.gpu(), &mut schedule, &mut [flags.array_mut()]).map(|()| flags)
    }
}
