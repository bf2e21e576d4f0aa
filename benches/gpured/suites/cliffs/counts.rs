//! Histograms whose accumulator holds every bin.

use std::array;
use std::ops::Range;

use gpured::prelude::*;

use crate::check::{Sample, same};
use crate::data::Slots;
use crate::error::Result;
use crate::race::{CubWork, Race};
use crate::targets::PEER_TARGET;
use crate::trial::Trial;

/// Counts bytes in `N` even bins.
#[reduction(
    any_order,
    identity = [0; N],
    fold = |counts: &mut [u32; N], byte: u8| {
        let count = &mut counts[byte as usize * N / 256];
        *count = count.wrapping_add(1);
    },
)]
pub fn counts<const N: usize>(a: [u32; N], b: [u32; N]) -> [u32; N] {
    array::from_fn(|bin| a[bin].wrapping_add(b[bin]))
}

/// Counts these items of an arena.
type Count<'a, const N: usize> = dyn Fn(Range<usize>, &mut Buffer<[u32; N]>) -> gpured::Result<()> + 'a;

/// `byte_at` gives the byte that the arena's item at an index is counted as.
pub fn race_counts<const N: usize>(
    trial: &mut Trial<'_>,
    cub_routine: &str,
    slots: Slots,
    item_bytes: usize,
    count: &Count<'_, N>,
    byte_at: fn(u64) -> u8,
) -> Result {
    let (mut out, mut expected) = (trial.data.device.upload(&[[0; N]])?, [0u32; N]);
    count(slots.first(), &mut out)?;
    (0..slots.len as u64).for_each(|index| expected[usize::from(byte_at(index)) * N / 256] += 1);
    same("the histogram", out.to_vec()?[0], expected)?;
    let samples = (0..N).map(|bin| Sample::new(bin, slots.len, expected[bin])).collect();
    Race::new(|| Ok(count(slots.next(), &mut out)?))
        .floor_and_frameworks(slots.len * item_bytes)
        .cub(Some(PEER_TARGET), CubWork { routine: cub_routine, slots, groups: 1, offsets_or_keys: None, samples })
        .run(trial)
}
