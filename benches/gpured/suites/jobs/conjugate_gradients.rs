//! One iteration of the solver in examples/conjugate_gradients.

#[path = "../../../../examples/conjugate_gradients/solver.rs"]
mod solver;

use crate::check::{near, sampled_indices};
use crate::data::Item;
use crate::error::Result;
use crate::race::Race;
use crate::trial::Trial;
use solver::Solver;

const UNKNOWNS: usize = 1 << 24;
const TOLERANCE: f64 = 1e-9;

/// The vectors that an iteration must read or write, between the two dot products that all else waits for: the direction
/// and its product; that product, and the residual in and out; the residual, with `x` and the direction in and out.
const VECTORS_MOVED: usize = 2 + 3 + 5;

pub fn iteration(trial: &mut Trial<'_>) -> Result {
    let len = trial.data.count(UNKNOWNS);
    let b = f64::generate(&trial.data.device, 0..len)?;
    let mut solver = Solver::new(&b)?;
    solver.iterate()?;
    check(&b.to_vec()?, &solver)?;
    let bytes = VECTORS_MOVED * len * size_of::<f64>();
    Race::new(|| Ok(solver.iterate()?)).floor_and_frameworks(bytes).floor(Some(1.1), bytes).run(trial)
}

/// The `solver` has taken its first step for the right-hand side `b`.
fn check(b: &[f64], solver: &Solver) -> Result {
    let at = |row: usize| b.get(row).copied().unwrap_or(0.0);
    let product = |row: usize| 2.25 * at(row) - at(row.wrapping_sub(1)) - at(row + 1);
    let sum = |term: &dyn Fn(usize) -> f64| (0..b.len()).map(term).sum::<f64>();

    let squares = sum(&|row| b[row].powi(2));
    let step = squares / sum(&|row| b[row] * product(row));
    let residual = |row: usize| b[row] - step * product(row);
    let turn = sum(&|row| residual(row).powi(2)) / squares;

    let (x, direction) = (solver.x.to_vec()?, solver.direction.to_vec()?);
    sampled_indices(b.len()).try_for_each(|row| {
        near("an unknown", x[row], step * b[row], TOLERANCE)?;
        near("the direction", direction[row], residual(row) + turn * b[row], TOLERANCE)
    })
}
