//! Pipelines that are one pass over memory.

use std::ops::Range;

use gpured::Chain;
use gpured::ops::{Max, Min, Sum};
use gpured::prelude::*;

use super::flat::Flat;
use crate::check::{Group, same};
use crate::data::{Data, GIB, arena_bytes, noise, scramble};
use crate::error::Result;
use crate::race::Race;
use crate::trial::{Case, Trial};

const FLOOR_TARGET: f64 = 1.1;
const STEP_ITEMS: usize = 4096;

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    let dot = Flat { name: "dot product", item_bytes: 8, expected: dot_of, reduce: dot };
    let extremes = Flat {
        name: "min max and sum",
        item_bytes: 4,
        expected: extremes_of,
        reduce: |data, items, out| Ok((Min, Max, Sum).reduce_into(data.arena::<f32>()?.slice(items), out)?),
    };
    vec![
        dot.beside_floor(GIB, FLOOR_TARGET),
        extremes.beside_floor(GIB, FLOOR_TARGET),
        Case::new("sum skipping NaN 1024 MiB", skip_nan),
        Case::new("ten steps to host", mapped_steps),
        Case::new("chain of ten to host", chained_steps),
    ]
}

/// The pairs at `items`, kept as one vector followed by the other.
fn dot(data: &Data, items: Range<usize>, out: &mut Buffer<f32>) -> Result {
    let (arena, start, len) = (data.arena::<f32>()?, 2 * items.start, items.len());
    let (x, y) = (arena.slice(start..start + len), arena.slice(start + len..start + 2 * len));
    Ok(Sum.reduce_into(x.zip(y).map(lambda!(|(p, q)| p * q)), out)?)
}

fn dot_of(pairs: Group) -> f32 {
    let x = Group { start: 2 * pairs.start, ..pairs };
    x.tree(|index| noise(index) * noise(index + x.len as u64), |a, b| a + b).unwrap_or(0.0)
}

fn extremes_of(group: Group) -> (f32, f32, f32) {
    let leaf = |index| (noise(index), noise(index), noise(index));
    group.tree(leaf, |a, b| (a.0.min(b.0), a.1.max(b.1), a.2 + b.2)).unwrap_or_default()
}

/// One item in ten is missing.
#[device]
fn patchy(index: u64) -> f32 {
    if scramble(index) % 1000 < 100 { f32::NAN } else { noise(index) }
}

fn skip_nan(trial: &mut Trial<'_>) -> Result {
    let data = trial.data;
    let x = data.device.range(arena_bytes(data.quick) as u64 / 4).map(lambda!(|index| patchy(index))).collect()?;
    let (slots, mut out) = (data.slots(data.count(GIB / 4), 4), data.device.upload(&[0.0f32])?);
    let reduce = |items, out: &mut Buffer<f32>| Sum.reduce_into(x.slice(items).filter(lambda!(|v| !v.is_nan())), out);
    reduce(slots.first(), &mut out)?;
    let add_known = |a: f32, b: f32| if a.is_nan() { b } else { if b.is_nan() { a } else { a + b } };
    same("the sum", out.to_vec()?.pop(), Group::from(slots.first()).tree(patchy, add_known))?;
    Race::new(|| Ok(reduce(slots.next(), &mut out)?)).floor(Some(FLOOR_TARGET), slots.len * 4).run(trial)
}

fn mapped_steps(trial: &mut Trial<'_>) -> Result {
    ten_steps(trial, |x| {
        let x = x.map(lambda!(|v| v.abs())).map(lambda!(|v| v * 0.75));
        let x = x.map(lambda!(|v| v.abs())).map(lambda!(|v| v * 0.75));
        let x = x.map(lambda!(|v| v.abs())).map(lambda!(|v| v * 0.75));
        let x = x.map(lambda!(|v| v.abs())).map(lambda!(|v| v * 0.75));
        let x = x.map(lambda!(|v| v.abs())).map(lambda!(|v| v * 0.75));
        Ok(Sum.reduce(x)?)
    })
}

fn chained_steps(trial: &mut Trial<'_>) -> Result {
    let mut chain = Chain::<f32>::new();
    for _ in 0..5 {
        chain.push(lambda!(|v| v.abs()));
        chain.push(lambda!(|v| v * 0.75));
    }
    ten_steps(trial, |x| Ok(Sum.reduce(x.map(&chain))?))
}

/// The call is all that costs here, so one input serves every call, as it does for the recorded peers.
fn ten_steps(trial: &mut Trial<'_>, reduce: impl Fn(&Buffer<f32>) -> Result<f32>) -> Result {
    let x = trial.data.device.upload(&(0..STEP_ITEMS as u64).map(noise).collect::<Vec<_>>())?;
    let stepped = |index| (0..5).fold(noise(index), |v, _| v.abs() * 0.75);
    same("the sum", Some(reduce(&x)?), Group::from(0..STEP_ITEMS).tree(stepped, |a, b| a + b))?;
    Race::new(|| reduce(&x).map(drop))
        .waits()
        .reference("plain sum", Some(1.15), || Ok(Sum.reduce(&x).map(drop)?))
        .recorded(&[("PyTorch", 0.2)])
        .run(trial)
}
