//! Sums of segments, with offsets that each call checks and with offsets checked once.

use std::ops::Range;

use gpured::Offsets;
use gpured::ops::Sum;
use gpured::prelude::*;

use crate::check::{Group, Outcome, Sample, sample_group, sample_groups};
use crate::data::{Data, scramble};
use crate::error::Result;
use crate::operators::sum_of;
use crate::race::{CubWork, Race};
use crate::targets::PEER_TARGET;
use crate::targets::scratch_limit;
use crate::trial::Case;

const ITEMS: usize = 1 << 26;
const FLOOR_TARGET: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub enum Lengths {
    All(usize),
    /// Uniform below this bound.
    Below(usize),
    /// Most are tiny, and a few are huge.
    Pareto,
    /// This many empty segments, with one in their midst that has every item.
    Empty(usize),
}

use Lengths::{All, Below, Empty, Pareto};

const LENGTHS: [Lengths; 13] = [
    All(4),
    All(16),
    All(37),
    All(256),
    All(1001),
    All(4096),
    All(100_003),
    All(1 << 22),
    Pareto,
    Below(20),
    Below(200),
    Below(20_000),
    Empty(10_000_000),
];

pub fn cases(data: &Data) -> Vec<Case<'_>> {
    let mut cases: Vec<_> = LENGTHS.iter().flat_map(|&lengths| [case(lengths, false), case(lengths, true)]).collect();
    cases.push(Case::scratch(scratch_limit(data.count(ITEMS) * 4)));
    cases
}

impl Lengths {
    /// Offsets that cover this many items.
    pub fn offsets(self, data: &Data, items: usize) -> Vec<u32> {
        let (mut offsets, mut end) = (vec![0], 0);
        while end < items {
            let random = (scramble(offsets.len() as u64) >> 32) as usize;
            let length = match self {
                All(length) => length,
                Below(bound) => random % bound,
                Pareto => (1 << 32) / (random + 1),
                Empty(count) => usize::from(offsets.len() > data.count(count) / 2) * items,
            };
            end = items.min(end + length);
            offsets.push(end as u32);
        }
        if let Empty(count) = self {
            offsets.resize(data.count(count) + 2, end as u32);
        }
        offsets
    }
}

/// Checks a sample of the sums of these segments of the first slot, the longest among them.
pub fn sample_segments<Out: Outcome>(
    out: &Buffer<Out>,
    offsets: &[u32],
    expected: fn(Group) -> Out,
) -> Result<Vec<Sample>> {
    let segment = |index: usize| Group::from(offsets[index] as usize..offsets[index + 1] as usize);
    let longest = (0..out.len()).max_by_key(|&index| segment(index).len).unwrap_or(0);
    let mut samples = sample_groups(out, segment, expected)?;
    samples.push(sample_group(out, longest, segment(longest), expected)?);
    Ok(samples)
}

fn case(lengths: Lengths, checked_once: bool) -> Case<'static> {
    let name = format!("{lengths:?} {}", if checked_once { "checked once" } else { "raw offsets" });
    Case::new(name.to_lowercase(), move |trial| {
        let data = trial.data;
        let (x, slots) = (data.arena::<f32>()?, data.slots(data.count(ITEMS), 4));
        let on_host = lengths.offsets(data, slots.len);
        let (raw, groups) = (data.device.upload(&on_host)?, on_host.len() - 1);
        let checked = checked_once.then(|| Offsets::new(&raw)).transpose()?;
        let reduce = |items: Range<usize>, out: &mut Buffer<f32>| match &checked {
            Some(checked) => Sum.reduce_into(x.slice(items).segments(checked), out),
            None => Sum.reduce_into(x.slice(items).segments(&raw), out),
        };
        let mut out = data.device.filled(groups, f32::NAN)?;
        reduce(slots.first(), &mut out)?;
        let samples = sample_segments(&out, &on_host, sum_of::<f32>)?;
        Race::new(|| Ok(reduce(slots.next(), &mut out)?))
            .floor(Some(FLOOR_TARGET), (slots.len + 2 * groups) * 4)
            .cub(
                Some(PEER_TARGET),
                CubWork { routine: "sum of segments", slots, groups, offsets_or_keys: Some(&on_host), samples },
            )
            .run(trial)
    })
}
