//! One iteration of the solver in examples/conjugate_gradients.rs.

use gpured::ops::Sum;
use gpured::{Table, prelude::*};

use crate::check::{near, sampled_indices};
use crate::data::{Data, Item};
use crate::error::Result;
use crate::race::Race;
use crate::trial::Trial;

const UNKNOWNS: usize = 1 << 24;
const TOLERANCE: f64 = 1e-9;

/// The vectors that an iteration must read or write, between the two dot products that all else waits for: the direction
/// and its product; those two, with `x` and the residual in and out; the residual, and the direction in and out.
const VECTORS_MOVED: usize = 2 + 6 + 3;

struct State {
    x: Buffer<f64>,
    residual: Buffer<f64>,
    direction: Buffer<f64>,
    /// One item: the residual's dot product with itself.
    squares: Buffer<f64>,
}

impl State {
    fn drawn(data: &Data, len: usize) -> Result<Self> {
        let vector = |k: usize| f64::generate(&data.device, k * len..(k + 1) * len);
        let (residual, mut squares) = (vector(1)?, data.device.upload(&[0.0])?);
        dot(&residual, &residual, &mut squares)?;
        Ok(Self { x: vector(0)?, residual, direction: vector(2)?, squares })
    }
}

/// Row `row` of a tridiagonal matrix times `x`.
#[device]
fn heat_step(x: Table<'_, f64>, row: usize) -> f64 {
    let before = if row > 0 { x[row - 1] } else { 0.0 };
    let after = if row + 1 < x.len() { x[row + 1] } else { 0.0 };
    2.25 * x[row] - before - after
}

fn dot(x: &Buffer<f64>, y: &Buffer<f64>, scalar: &mut Buffer<f64>) -> Result {
    Ok(Sum.reduce_into(x.zip(y).map(lambda!(|(p, q)| p * q)), scalar)?)
}

/// Sets `out` to `x + sign * above / below * y`, where `above` and `below` are scalars on the device.
fn add_scaled(
    x: &Buffer<f64>,
    sign: f64,
    [above, below]: [&Buffer<f64>; 2],
    y: &Buffer<f64>,
    out: &mut Buffer<f64>,
) -> Result {
    let (above, below) = (above.table(), below.table());
    Ok(x.zip(y).map(lambda!(|(p, q)| p + sign * above[0] / below[0] * q)).collect_into(out)?)
}

/// Every call steps from the same state, since a solver that went on would soon divide by zero.
pub fn iteration(trial: &mut Trial<'_>) -> Result {
    let (data, len) = (trial.data, trial.data.count(UNKNOWNS));
    let (old, mut new) = (State::drawn(data, len)?, State::drawn(data, len)?);
    let (mut product, mut curvature) = (data.device.filled(len, 0.0)?, data.device.upload(&[0.0])?);
    let mut step = |new: &mut State| {
        let direction = old.direction.table();
        data.device
            .range(len as u64)
            .map(lambda!(|row| heat_step(direction, row as usize)))
            .collect_into(&mut product)?;
        dot(&old.direction, &product, &mut curvature)?;
        add_scaled(&old.x, 1.0, [&old.squares, &curvature], &old.direction, &mut new.x)?;
        add_scaled(&old.residual, -1.0, [&old.squares, &curvature], &product, &mut new.residual)?;
        dot(&new.residual, &new.residual, &mut new.squares)?;
        add_scaled(&new.residual, 1.0, [&new.squares, &old.squares], &old.direction, &mut new.direction)
    };
    step(&mut new)?;
    check(&old, &new)?;
    Race::new(|| step(&mut new)).floor_and_frameworks(VECTORS_MOVED * len * 8).run(trial)
}

fn check(old: &State, new: &State) -> Result {
    let (x, residual, direction) = (old.x.to_vec()?, old.residual.to_vec()?, old.direction.to_vec()?);
    let at = |row: usize| direction.get(row).copied().unwrap_or(0.0);
    let product = |row: usize| 2.25 * at(row) - at(row.wrapping_sub(1)) - at(row + 1);
    let sum = |term: &dyn Fn(usize) -> f64| (0..x.len()).map(term).sum::<f64>();

    let squares = sum(&|row| residual[row].powi(2));
    let step = squares / sum(&|row| direction[row] * product(row));
    let new_residual = |row: usize| residual[row] - step * product(row);
    let turn = sum(&|row| new_residual(row).powi(2)) / squares;

    let (new_x, new_direction) = (new.x.to_vec()?, new.direction.to_vec()?);
    sampled_indices(x.len()).try_for_each(|row| {
        near("an unknown", new_x[row], x[row] + step * direction[row], TOLERANCE)?;
        near("the direction", new_direction[row], new_residual(row) + turn * direction[row], TOLERANCE)
    })
}
