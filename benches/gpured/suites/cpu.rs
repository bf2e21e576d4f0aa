//! The CPU back end on 256 MiB of f32, beside rayon, ndarray and a plain loop.

use std::hint::black_box;

use gpured::ops::Sum;
use gpured::prelude::*;
use ndarray::{ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

use super::axis::Layout;
use crate::check::{same, sample_groups};
use crate::data::{Data, noise};
use crate::error::Result;
use crate::operators::sum_of;
use crate::race::Race;
use crate::trial::{Case, Trial};

const ITEMS: usize = 1 << 26;
const NDARRAY_CHUNK: usize = 1 << 16;

pub fn cases(data: &Data) -> Vec<Case<'_>> {
    let layouts = |width: usize| [0, 1].map(|axis| Layout { shape: vec![data.count(ITEMS) / width, width], axis });
    let mut cases = vec![Case::new("sum f32 256 MiB", flat), Case::new("scan f32 256 MiB", scan)];
    cases.extend([4, 8192].into_iter().flat_map(layouts).map(along));
    cases
}

fn host_items(len: usize) -> Vec<f32> {
    (0..len).into_par_iter().map(|index| noise(index as u64)).collect()
}

fn keep<T>(result: T) -> Result {
    black_box(result);
    Ok(())
}

fn flat(trial: &mut Trial<'_>) -> Result {
    let x = host_items(trial.data.count(ITEMS));
    same("the sum", Sum.reduce(&x)?, sum_of::<f32>((0..x.len()).into()))?;
    let over_ndarray = || x.par_chunks(NDARRAY_CHUNK).map(|chunk| ArrayView1::from(chunk).sum()).sum::<f32>();
    Race::new(|| keep(Sum.reduce(&x)?))
        .cpu_peer("rayon", Some(1.0 / 1.5), || keep(x.par_iter().sum::<f32>()))
        .cpu_peer("rayon over ndarray", Some(1.0 / 0.9), || keep(over_ndarray()))
        .run(trial)
}

fn scan(trial: &mut Trial<'_>) -> Result {
    let x = host_items(trial.data.count(ITEMS));
    let (mut sums, mut plain) = (x.clone(), x.clone());
    view(&x).scan(Sum).collect_into(&mut sums)?;
    same("the last sum", sums[x.len() - 1], sum_of::<f32>((0..x.len()).into()))?;
    let plain_loop = || {
        let mut sum = 0.0;
        for (out, item) in plain.iter_mut().zip(&x) {
            sum += item;
            *out = sum;
        }
        keep(&mut plain)
    };
    Race::new(|| Ok(view(&x).scan(Sum).collect_into(&mut sums)?))
        .cpu_peer("a plain loop", Some(1.0), plain_loop)
        .run(trial)
}

fn along(layout: Layout) -> Case<'static> {
    Case::new(format!("sum {}", layout.name()), move |trial| {
        let x = host_items(layout.items());
        let reduce = || Sum.reduce(view(&x).shape(&layout.shape[..]).axis(layout.axis));
        sample_groups(&reduce()?, |index| layout.group(index), sum_of::<f32>)?;
        let matrix = ArrayView2::from_shape((layout.shape[0], layout.shape[1]), &x)?;
        Race::new(|| keep(reduce()?))
            .cpu_peer("ndarray", Some(1.0), || keep(matrix.sum_axis(Axis(layout.axis))))
            .run(trial)
    })
}
