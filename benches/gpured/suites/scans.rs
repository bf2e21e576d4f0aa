//! Scans, compaction and windows. benches/peers/scans.py has the cases along an axis.

use std::ops::Range;

use gpured::ops::{Max, Sum};
use gpured::{Reduction, prelude::*};

use crate::check::{Group, Outcome, Sample, same, sample_group, sample_groups};
use crate::data::{Data, GIB, Item, MIB, noise, scramble};
use crate::error::Result;
use crate::race::{CubWork, Race};
use crate::trial::{Case, Trial};

const ITEMS: usize = GIB / 4;
const WIDTHS: [usize; 14] = [2, 3, 17, 32, 33, 100, 257, 513, 1025, 8193, 16_384, 131_072, 9_000_001, 1 << 27];

#[reduction(identity = 0)]
fn wrapping_sum(a: u32, b: u32) -> u32 {
    a.wrapping_add(b)
}

/// Composes the maps `y -> scale * y + shift`, as a linear recurrence does.
#[reduction]
fn compose(first: [f32; 2], then: [f32; 2]) -> [f32; 2] {
    [first[0] * then[0], first[1] * then[0] + then[1]]
}

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    let mut cases = Vec::new();
    for mebibytes in [1, 16, 256, 1024] {
        let (name, bytes) = (|item: &str| format!("sum {item} {mebibytes} MiB"), mebibytes * MIB);
        cases.push(Case::new(name("f32"), move |trial| flat::<f32, _>(trial, "scan f32", bytes, Sum, |a, b| a + b)));
        cases.push(Case::new(name("f64"), move |trial| flat::<f64, _>(trial, "scan f64", bytes, Sum, |a, b| a + b)));
        cases.push(Case::new(name("u32"), move |trial| {
            flat::<u32, _>(trial, "scan u32", bytes, WrappingSum, wrapping_sum)
        }));
        cases.push(Case::new(format!("recurrence {mebibytes} MiB"), move |trial| {
            flat::<[f32; 2], _>(trial, "recurrence", bytes, Compose, compose)
        }));
    }
    for (width, axis) in WIDTHS.into_iter().flat_map(|width| [(width, 0), (width, 1)]) {
        cases
            .push(Case::new(format!("{}x{width} along {axis}", ITEMS / width), move |trial| along(trial, width, axis)));
    }
    for bound in [8, 200, 1200, 20_000] {
        cases.push(Case::new(format!("segments below {bound}"), move |trial| segments(trial, bound)));
    }
    for width in [3, 64, 1023, 1024, 65_535] {
        cases.push(Case::new(format!("max of windows of {width}"), move |trial| windows(trial, width)));
    }
    cases.push(Case::new("compact half of 1 GiB", compact));
    cases
}

fn flat<T: Item + Outcome, Op: Reduction<T, Out = T> + Copy>(
    trial: &mut Trial<'_>,
    routine: &str,
    bytes: usize,
    op: Op,
    add: fn(T, T) -> T,
) -> Result {
    let (x, slots) =
        (trial.data.arena::<T>()?, trial.data.slots(trial.data.count(bytes / size_of::<T>()), size_of::<T>()));
    let mut out = x.slice(slots.first()).scan(op).collect()?;
    let samples = vec![sample_group(&out, slots.len - 1, slots.first().into(), |items| {
        items.tree(T::at, add).unwrap_or_default()
    })?];
    Race::new(|| Ok(x.slice(slots.next()).scan(op).collect_into(&mut out)?))
        .floor(None, 2 * size_of::<T>() * slots.len)
        .cub(Some(1.03), CubWork { routine, slots, groups: 1, offsets_or_keys: None, samples })
        .run(trial)
}

/// Races `scan` of so many items against a copy of them. `prefix` gives the items of the sum at each place.
fn beside_a_copy(
    trial: &mut Trial<'_>,
    (len, target): (usize, f64),
    scan: impl Fn(Range<usize>, &mut Buffer<f32>) -> gpured::Result<()>,
    prefix: impl Fn(usize) -> Group,
) -> Result {
    let (x, slots) = (trial.data.arena::<f32>()?, trial.data.slots(len, 4));
    let (mut out, mut copy) = (x.device().filled(len, 0.0)?, x.device().filled(len, 0.0)?);
    scan(slots.first(), &mut out)?;
    sample_groups(&out, prefix, |items| items.tree(noise, |a, b| a + b).unwrap_or_default())?;
    Race::new(|| Ok(scan(slots.next(), &mut out)?))
        .floor(None, 8 * len)
        .reference("a copy", Some(target), || Ok(x.slice(slots.next()).collect_into(&mut copy)?))
        .recorded(&[("PyTorch", 1.0), ("CuPy", 1.0), ("JAX", 1.0)])
        .run(trial)
}

fn along(trial: &mut Trial<'_>, width: usize, axis: usize) -> Result {
    let (x, items) = (trial.data.arena::<f32>()?, trial.data.count(ITEMS));
    let shape @ [rows, width] = [(items / width).max(1), width.min(items)];
    let prefix = |at: usize| match axis {
        0 => Group { start: at % width, stride: width, len: at / width + 1 },
        _ => (at - at % width..at + 1).into(),
    };
    beside_a_copy(
        trial,
        (rows * width, 1.35),
        |items, out| x.slice(items).shape(shape).axis(axis).scan(Sum).collect_into(out),
        prefix,
    )
}

fn segments(trial: &mut Trial<'_>, bound: u64) -> Result {
    let (x, len, mut offsets) = (trial.data.arena::<f32>()?, trial.data.count(ITEMS), vec![0]);
    while let Some(&end) = offsets.last().filter(|&&end| end < len as u32) {
        offsets.push((end + (scramble(offsets.len() as u64) % bound) as u32).min(len as u32));
    }
    let on_device = x.device().upload(&offsets)?;
    let prefix =
        |at: usize| (offsets[offsets.partition_point(|&start| start as usize <= at) - 1] as usize..at + 1).into();
    beside_a_copy(
        trial,
        (len, 1.6),
        |items, out| x.slice(items).segments(&on_device).scan(Sum).collect_into(out),
        prefix,
    )
}

fn windows(trial: &mut Trial<'_>, width: usize) -> Result {
    let (x, slots) = (trial.data.arena::<f32>()?, trial.data.slots(trial.data.count(ITEMS / 4), 4));
    let width = width.min(slots.len);
    let mut out = Max.reduce(x.slice(slots.first()).windows(width))?;
    sample_groups(&out, |at| (at..at + width).into(), |items| items.tree(noise, f32::max).unwrap_or_default())?;
    Race::new(|| Ok(Max.reduce_into(x.slice(slots.next()).windows(width), &mut out)?))
        .floor((width <= 1024).then_some(3.0), 8 * slots.len)
        .run(trial)
}

fn compact(trial: &mut Trial<'_>) -> Result {
    let (x, slots) = (trial.data.arena::<f32>()?, trial.data.slots(trial.data.count(ITEMS), 4));
    let (mut out, mut count) = (x.device().filled(slots.len, 0.0f32)?, x.device().filled(1, 0u64)?);
    let positive = |items| x.slice(items).filter(lambda!(|v| v > 0.0));
    positive(slots.first()).compact_into(&mut out, &mut count)?;
    let kept = count.to_vec()?[0] as usize;
    let last = (0..slots.len as u64).rev().map(noise).find(|&item| item > 0.0).unwrap_or_default();
    same("the last item", out.slice(kept - 1..kept).collect()?.to_vec()?[0], last)?;
    let samples = vec![Sample::new(kept - 1, 0, last)];
    Race::new(|| Ok(positive(slots.next()).compact_into(&mut out, &mut count)?))
        .floor(None, 4 * (slots.len + kept))
        .cub(Some(1.0), CubWork { routine: "select positive", slots, groups: 1, offsets_or_keys: None, samples })
        .run(trial)
}
