//! Solves a linear system by conjugate gradients, with dot products that stay on the device.
//!
//! Each dot product goes into a buffer of one item, which the next step reads as a table. The host only queues work,
//! and waits once in ten iterations to see how far the residual has fallen.

use gpured::ops::{Norm2, Sum};
use gpured::{Result, Table, prelude::*};
use std::mem::swap;

const MOST_ITERATIONS: usize = 500;
const ITERATIONS_PER_LOOK: usize = 10;
const TOLERANCE: f64 = 1e-10;

/// Row `row` of the matrix times `x`. The matrix is an implicit step of heat flow along a rod.
#[device]
fn heat_step(x: Table<'_, f64>, row: usize) -> f64 {
    let before = if row > 0 { x[row - 1] } else { 0.0 };
    let after = if row + 1 < x.len() { x[row + 1] } else { 0.0 };
    2.25 * x[row] - before - after
}

fn multiply(x: &Buffer<f64>, product: &mut Buffer<f64>) -> Result<()> {
    let (rows, x) = (x.device().range(x.len() as u64), x.table());
    rows.map(lambda!(|row| heat_step(x, row as usize))).collect_into(product)
}

fn dot(x: &Buffer<f64>, y: &Buffer<f64>, scalar: &mut Buffer<f64>) -> Result<()> {
    Sum.reduce_into(x.zip(y).map(lambda!(|(p, q)| p * q)), scalar)
}

/// `sign * above / below`, where `above` and `below` are scalars on the device.
struct Ratio<'a> {
    sign: f64,
    above: &'a Buffer<f64>,
    below: &'a Buffer<f64>,
}

/// Sets `out` to `x + ratio * y`. A zero below the line means that the solution is exact, and counts as no step.
fn add_scaled(x: &Buffer<f64>, ratio: Ratio<'_>, y: &Buffer<f64>, out: &mut Buffer<f64>) -> Result<()> {
    let (sign, above, below) = (ratio.sign, ratio.above.table(), ratio.below.table());
    x.zip(y)
        .map(lambda!(|(p, q)| if below[0] == 0.0 { p } else { p + sign * above[0] / below[0] * q }))
        .collect_into(out)
}

/// The solution for the right-hand side `b`, and the number of iterations.
fn solve(device: &Device, b: &[f64]) -> Result<(Buffer<f64>, usize)> {
    let (vector, scalar) = (|| device.filled(b.len(), 0.0), || device.filled(1, 0.0));
    let (mut residual, mut direction) = (device.upload(b)?, device.upload(b)?);
    // An output cannot be an input of the same call, so updates go to `spare` and are swapped in.
    let (mut x, mut product, mut spare) = (vector()?, vector()?, vector()?);
    let (mut squares, mut old_squares, mut curvature) = (scalar()?, scalar()?, scalar()?);

    let goal = TOLERANCE * Norm2.reduce(&residual)?;
    dot(&residual, &residual, &mut squares)?;
    for iteration in 1..=MOST_ITERATIONS {
        multiply(&direction, &mut product)?;
        dot(&direction, &product, &mut curvature)?;

        add_scaled(&x, Ratio { sign: 1.0, above: &squares, below: &curvature }, &direction, &mut spare)?;
        swap(&mut x, &mut spare);
        add_scaled(&residual, Ratio { sign: -1.0, above: &squares, below: &curvature }, &product, &mut spare)?;
        swap(&mut residual, &mut spare);

        swap(&mut squares, &mut old_squares);
        dot(&residual, &residual, &mut squares)?;
        add_scaled(&residual, Ratio { sign: 1.0, above: &squares, below: &old_squares }, &direction, &mut spare)?;
        swap(&mut direction, &mut spare);

        if iteration % ITERATIONS_PER_LOOK == 0 && squares.to_vec()?[0].sqrt() <= goal {
            return Ok((x, iteration));
        }
    }
    Ok((x, MOST_ITERATIONS))
}

fn run(unknowns: usize) -> Result<()> {
    let device = Device::auto()?;
    let exact: Vec<f64> = (0..unknowns).map(|i| (i as f64).powf(1.5).sin()).collect();
    let mut b = device.filled(unknowns, 0.0)?;
    multiply(&device.upload(&exact)?, &mut b)?;

    let (x, iterations) = solve(&device, &b.to_vec()?)?;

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
