//! Calls that write as many items as they read, or more.

use gpured::prelude::*;

use crate::check::sample_items;
use crate::data::{GIB, Item, MIB, noise};
use crate::error::Result;
use crate::race::Race;
use crate::trial::{Case, Trial};

const BYTES: usize = 256 * MIB;
const TRANSPOSED_SIDE: usize = 8192;

pub fn cases() -> Vec<Case<'static>> {
    vec![
        Case::new("collect transposed", transposed),
        Case::new("a matrix plus its transpose", plus_transpose),
        Case::new("collect bytes", bytes),
        Case::new("filled", filled),
        Case::new("collect to a new 4 GiB", |trial| to_new_buffer(trial, 4 * GIB)),
        Case::new("collect to a new 8 GiB", |trial| to_new_buffer(trial, 8 * GIB)),
    ]
}

fn transposed(trial: &mut Trial<'_>) -> Result {
    let side = trial.data.side(TRANSPOSED_SIDE);
    let (arena, slots) = (trial.data.arena::<f32>()?, trial.data.slots(side * side, 4));
    let transposed = |items| arena.slice(items).strided(0, [side, side], [1, side as isize]);
    let mut out = transposed(slots.first()).collect()?;
    sample_items(&out, |index| noise((index % side * side + index / side) as u64))?;
    Race::new(|| Ok(transposed(slots.next()).collect_into(&mut out)?))
        .floor_and_frameworks(2 * slots.len * 4)
        .run(trial)
}

fn plus_transpose(trial: &mut Trial<'_>) -> Result {
    let side = trial.data.side(TRANSPOSED_SIDE);
    let (arena, slots) = (trial.data.arena::<f32>()?, trial.data.slots(side * side, 4));
    let sums = |items| {
        let flat = arena.slice(items);
        flat.shape([side, side])
            .zip(flat.strided(0, [side, side], [1, side as isize]))
            .map(lambda!(|(a, b): (f32, f32)| a + b))
    };
    let mut out = sums(slots.first()).collect()?;
    sample_items(&out, |index| noise(index as u64) + noise((index % side * side + index / side) as u64))?;
    Race::new(|| Ok(sums(slots.next()).collect_into(&mut out)?)).floor_and_frameworks(3 * slots.len * 4).run(trial)
}

fn bytes(trial: &mut Trial<'_>) -> Result {
    let (arena, slots) = (trial.data.arena::<u8>()?, trial.data.slots(trial.data.count(BYTES), 1));
    let mut out = arena.slice(slots.first()).collect()?;
    sample_items(&out, |index| u8::at(index as u64))?;
    Race::new(|| Ok(arena.slice(slots.next()).collect_into(&mut out)?)).floor_and_frameworks(2 * slots.len).run(trial)
}

fn filled(trial: &mut Trial<'_>) -> Result {
    let (device, len) = (&trial.data.device, trial.data.count(BYTES / 4));
    let fill = || device.filled(len, 1.1f32);
    sample_items(&fill()?, |_| 1.1)?;
    Race::new(|| Ok(fill().map(drop)?)).floor_and_frameworks(len * 4).run(trial)
}

/// Each call allocates its buffer and drops it.
fn to_new_buffer(trial: &mut Trial<'_>, bytes: usize) -> Result {
    let (device, len) = (&trial.data.device, trial.data.count(bytes / 8));
    let collect = || device.range(len as u64).collect();
    sample_items(&collect()?, |index| index as u64)?;
    Race::new(|| Ok(collect().map(drop)?)).floor_and_frameworks(len * 8).run(trial)
}
