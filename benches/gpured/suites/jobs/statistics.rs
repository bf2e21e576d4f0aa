//! Statistics that take more than one pass.

use std::array;

use gpured::ops::Sum;
use gpured::prelude::*;

use crate::check::{near, same};
use crate::data::noise;
use crate::error::Result;
use crate::race::Race;
use crate::suites::selection::median_of;
use crate::trial::Trial;

const MEDIAN_ITEMS: usize = 1 << 24;

const OBSERVATIONS: usize = 1 << 22;
const VARIABLES: usize = 8;

/// To the host.
pub fn median(trial: &mut Trial<'_>) -> Result {
    let (x, slots) = (trial.data.arena::<f32>()?, trial.data.slots(trial.data.count(MEDIAN_ITEMS), 4));
    same("the median", x.slice(slots.first()).median()?, median_of((0..slots.len as u64).map(noise).collect()))?;
    Race::new(|| Ok(x.slice(slots.next()).median().map(drop)?)).waits().floor_and_frameworks(slots.len * 4).run(trial)
}

type Observation = [f32; VARIABLES];
type Matrix = [Observation; VARIABLES];

#[device]
fn centred_outer_product(x: Observation, means: Observation) -> Matrix {
    array::from_fn(|row| array::from_fn(|column| (x[row] - means[row]) * (x[column] - means[column])))
}

/// The means first, and then the products of what is left, which avoids cancellation.
pub fn covariance(trial: &mut Trial<'_>) -> Result {
    let (data, count) = (trial.data, trial.data.count(OBSERVATIONS));
    let (arena, slots) = (data.arena::<f32>()?, data.slots(count * VARIABLES, 4));
    let mut means = data.device.upload(&[Observation::default()])?;
    let mut job = |items, matrix: &mut Buffer<Matrix>| {
        let (x, count) = (arena.slice(items).cast::<Observation>(), count as f32);
        Sum.then(lambda!(|totals: Observation| totals.map(|total| total / count))).reduce_into(x, &mut means)?;
        let means = means.table();
        let unbiased = Sum.then(lambda!(|totals: Matrix| totals.map(|row| row.map(|total| total / (count - 1.0)))));
        unbiased.reduce_into(x.map(lambda!(|observation| centred_outer_product(observation, means[0]))), matrix)
    };

    let mut matrix = data.device.upload(&[Matrix::default()])?;
    job(slots.first(), &mut matrix)?;
    let got = matrix.to_vec()?[0];
    let variable = |k: usize| (0..count).map(move |observation| f64::from(noise((observation * VARIABLES + k) as u64)));
    let mean = |k| variable(k).sum::<f64>() / count as f64;
    let expected = |row, column| {
        let products: f64 = variable(row).zip(variable(column)).map(|(x, y)| x * y).sum();
        (products - count as f64 * mean(row) * mean(column)) / (count - 1) as f64
    };
    let tolerance = 1e-6 * expected(0, 0);
    for (row, column) in [(0, 0), (2, 5), (6, 1), (7, 7)] {
        near("a covariance", got[row][column].into(), expected(row, column), tolerance)?;
    }
    Race::new(|| Ok(job(slots.next(), &mut matrix)?)).floor_and_frameworks(slots.len * 4).run(trial)
}
