//! Conjugate gradients in place. Each dot product goes into a buffer of one item, which the next step reads as a table.

use gpured::ops::Sum;
use gpured::{Result, Table, Unfiltered, in_place, prelude::*};

/// Row `row` of the matrix times `x`. The matrix is an implicit step of heat flow along a rod.
#[device]
fn heat_step(x: Table<'_, f64>, row: usize) -> f64 {
    let before = if row > 0 { x[row - 1] } else { 0.0 };
    let after = if row + 1 < x.len() { x[row + 1] } else { 0.0 };
    2.25 * x[row] - before - after
}

pub fn times_matrix(x: &Buffer<f64>) -> impl Unfiltered<Item = f64> {
    let (rows, x) = (x.device().range(x.len() as u64), x.table());
    rows.map(lambda!(|row| heat_step(x, row as usize)))
}

/// A zero below the line means that the solution is exact, and counts as no step.
#[device]
fn ratio(above: f64, below: f64) -> f64 {
    if below == 0.0 { 0.0 } else { above / below }
}

pub struct Solver {
    pub x: Buffer<f64>,
    pub direction: Buffer<f64>,
    residual: Buffer<f64>,
    product: Buffer<f64>,
    /// One item each: the residual's dot product with itself, the length of the step, and the turn of the direction.
    pub squares: Buffer<f64>,
    step: Buffer<f64>,
    squares_and_turn: (Buffer<f64>, Buffer<f64>),
}

impl Solver {
    /// It starts from zero, for the right-hand side `b`.
    pub fn new(b: &Buffer<f64>) -> Result<Self> {
        let (vector, scalar) = (|| b.device().filled(b.len(), 0.0), || b.device().filled(1, 0.0));
        let mut squares = scalar()?;
        Sum.reduce_into(b.map(lambda!(|r| r * r)), &mut squares)?;
        let (direction, residual, squares_and_turn) = (b.collect()?, b.collect()?, (scalar()?, scalar()?));
        Ok(Self { x: vector()?, direction, residual, product: vector()?, squares, step: scalar()?, squares_and_turn })
    }

    /// Queues one iteration, in three passes. The host waits for none of them.
    pub fn iterate(&mut self) -> Result<()> {
        let Self { x, direction, residual, product, squares, step, squares_and_turn: (new_squares, turn) } = self;
        let old = squares.table();
        let terms = times_matrix(direction).storing(&mut *product).zip(&*direction).map(lambda!(|(q, p)| q * p));
        Sum.then(lambda!(|curvature: f64| ratio(old[0], curvature))).reduce_into(terms, &mut *step)?;

        let step = step.table();
        let stepped = in_place(&mut *residual).zip(&*product).map(lambda!(|(r, q)| r - step[0] * q));
        let with_turn = Sum.then(lambda!(|squares: f64| (squares, ratio(squares, old[0]))));
        with_turn.reduce_into(stepped.writing_back().map(lambda!(|r| r * r)), (&mut *new_squares, &mut *turn))?;
        std::mem::swap(squares, new_squares);

        let turn = turn.table();
        let moved = lambda!(|((x, p), r): ((f64, f64), f64)| (x + step[0] * p, r + turn[0] * p));
        in_place((x, direction)).zip(&*residual).map(moved).write_back()
    }
}
