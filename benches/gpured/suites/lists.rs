//! Lists of separately allocated vectors. Every call gets the same list, as it does for the recorded peers.

use gpured::ops::{Norm2, Sum};
use gpured::prelude::*;
use gpured::{each, stack};

use crate::check::{Group, sample_groups};
use crate::data::{Data, Item, noise};
use crate::error::Result;
use crate::operators::sum_of;
use crate::race::Race;
use crate::targets::scratch_limit;
use crate::trial::{Case, Trial};

const STACK: [usize; 2] = [10_000, 100_000];
const EACH: [usize; 2] = [1000, 1000];

pub fn cases(data: &Data) -> Vec<Case<'_>> {
    vec![
        Case::new("stack 10000x100000", stacked_sum),
        Case::new("each norm 1000x1000", |trial| norms(trial.data, EACH)?.recorded(&[("PyTorch", 0.5)]).run(trial)),
        Case::scratch(scratch_limit(data.side(STACK[0]) * data.side(STACK[1]) * 4)),
    ]
}

fn vectors(data: &Data, count: usize, len: usize) -> Result<Vec<Buffer<f32>>> {
    (0..count).map(|k| f32::generate(&data.device, k * len..(k + 1) * len)).collect()
}

fn stacked_sum(trial: &mut Trial<'_>) -> Result {
    let [count, len] = STACK.map(|side| trial.data.side(side));
    let vectors = vectors(trial.data, count, len)?;
    let mut out = Sum.reduce(stack(&vectors))?;
    sample_groups(&out, |start| Group { start, stride: len, len: count }, sum_of::<f32>)?;
    Race::new(|| Ok(Sum.reduce_into(stack(&vectors), &mut out)?)).floor(Some(1.1), (count + 1) * len * 4).run(trial)
}

/// The checked call for the norms of `count` vectors of `len` items each.
pub fn norms(data: &Data, [count, len]: [usize; 2]) -> Result<Race<'static>> {
    let [count, len] = [count, len].map(|side| data.side(side));
    let vectors = vectors(data, count, len)?;
    let mut out = Norm2.reduce(each(&vectors))?;
    let on_cpu = |group: Group| {
        let items: Vec<f32> = (0..group.len).map(|position| noise(group.index(position))).collect();
        Norm2.reduce(&items).unwrap_or(f32::NAN)
    };
    sample_groups(&out, |k| (k * len..(k + 1) * len).into(), on_cpu)?;
    Ok(Race::new(move || Ok(Norm2.reduce_into(each(&vectors), &mut out)?)))
}
