//! Solves a linear system by conjugate gradients, with dot products that stay on the device.
//!
//! The host only queues work, and waits once in ten iterations to see how far the residual has fallen.

mod solver;

use gpured::ops::Norm2;
use gpured::{Result, prelude::*};
use solver::{Solver, times_matrix};

const MOST_ITERATIONS: usize = 500;
const ITERATIONS_PER_LOOK: usize = 10;
const TOLERANCE: f64 = 1e-10;

/// The solution for the right-hand side `b`, and the number of iterations.
fn solve(b: &Buffer<f64>) -> Result<(Buffer<f64>, usize)> {
    let (mut solver, goal) = (Solver::new(b)?, TOLERANCE * Norm2.reduce(b)?);
    for iteration in 1..=MOST_ITERATIONS {
        solver.iterate()?;
        if iteration % ITERATIONS_PER_LOOK == 0 && solver.squares.to_vec()?[0].sqrt() <= goal {
            return Ok((solver.x, iteration));
        }
    }
    Ok((solver.x, MOST_ITERATIONS))
}

fn run(unknowns: usize) -> Result<()> {
    let device = Device::auto()?;
    let exact: Vec<f64> = (0..unknowns).map(|i| (i as f64).powf(1.5).sin()).collect();
    let b = times_matrix(&device.upload(&exact)?).collect()?;

    let (x, iterations) = solve(&b)?;

    let error = Norm2.reduce(x.zip(&exact).map(lambda!(|(p, q)| p - q)))? / Norm2.reduce(&exact)?;
    println!("{unknowns} unknowns on {device}: relative error {error:.1e} after {iterations} iterations");
    assert!(error < 1e-8, "the solver did not converge");
    Ok(())
}

fn main() -> Result<()> {
    run(500_000)
}

#[test]
fn converges() -> Result<()> {
    run(20)
}
