//! Checks, on the host, that an operator keeps the laws on which a reduction relies.
//!
//! An operator that is not associative still gives the same bits on every device, but they are not those of a
//! left-to-right fold. Put a check in a unit test, with samples of both signs, of all sizes, and at the edges.
//!
//! ```
//! use gpured::{laws, prelude::*};
//!
//! #[reduction]
//! fn difference(a: i32, b: i32) -> i32 {
//!     a - b
//! }
//!
//! let broken = laws::check(Difference, &[1]).unwrap_err();
//! assert_eq!(
//!     broken.to_string(),
//!     "the operator is not associative: the items [1, 1, 1] give -1 joined from the left, but 1 from the right"
//! );
//! ```

use crate::__private::have_same_bits;
use crate::Reduction;
use std::fmt::{self, Debug};

/// The most sequences of one length that a check tries.
const MOST_SEQUENCES: u128 = 1 << 18;

/// A prime above any number of samples, so that stepping by it meets no sequence twice.
const STEP: u128 = (1 << 61) - 1;

/// Why a check failed. Its text names the law, the items and both results.
#[derive(Clone, PartialEq, Eq)]
pub struct Violation(String);

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

// `unwrap` and a test's `?` show this form.
impl Debug for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Violation {}

/// Checks that `op` is associative, and that its identity, if it has one, changes nothing on either side. If it claims
/// `any_order`, this and the other checks also want the same bits from every order and grouping.
///
/// It compares the operator's outputs for sequences of three and of four `samples`: all of them for up to 22 samples,
/// and a fixed spread beyond. Outputs agree if they are equal or print alike, so NaN agrees with NaN.
///
/// ```
/// # use gpured::{laws, ops::{ArgMax, Sum}};
/// assert!(laws::check(ArgMax, &[1.0f32, f32::NAN, -2.0]).is_ok());
/// assert!(laws::check(Sum, &[0.1f64, 0.2, 0.3]).is_err()); // rounding: see `check_within`
/// ```
///
/// # Errors
/// The first counterexample. Having no samples is an error too.
///
/// # Panics
/// If the operator does.
pub fn check<T: Copy + Debug, Op: Reduction<T>>(op: Op, samples: &[T]) -> Result<(), Violation>
where
    Op::Out: PartialEq + Debug,
{
    check_by(op, samples, |a, b| a == b || format!("{a:?}") == format!("{b:?}"))
}

/// As [`check`], for a float output that may differ by rounding.
///
/// Finite outputs agree if they differ by at most `tolerance` times the larger of their magnitudes and 1.
///
/// ```
/// # use gpured::{laws, ops::Sum};
/// assert!(laws::check_within(Sum, &[0.1f64, 0.2, 0.3], 1e-15).is_ok());
/// ```
///
/// # Errors
/// As for [`check`].
pub fn check_within<T: Copy + Debug, Op: Reduction<T>>(op: Op, samples: &[T], tolerance: f64) -> Result<(), Violation>
where
    Op::Out: Into<f64> + Debug,
{
    check_by(op, samples, |a, b| {
        let (a, b): (f64, f64) = (a.into(), b.into());
        if a.is_finite() && b.is_finite() {
            (a - b).abs() <= tolerance * a.abs().max(b.abs()).max(1.0)
        } else {
            a == b || (a.is_nan() && b.is_nan())
        }
    })
}

/// As [`check`], with your own test of whether two outputs `agree`: a tolerance for each field of a struct, say.
///
/// ```
/// # use gpured::{laws, ops::{Max, Sum}};
/// let agree = |a: (f64, f64), b: (f64, f64)| (a.0 - b.0).abs() < 1e-15 && a.1 == b.1;
/// assert!(laws::check_by((Sum, Max), &[0.1f64, 0.2, 0.3], agree).is_ok());
/// ```
///
/// # Errors
/// As for [`check`].
pub fn check_by<T: Copy + Debug, Op: Reduction<T>>(
    op: Op,
    samples: &[T],
    agree: impl Fn(Op::Out, Op::Out) -> bool,
) -> Result<(), Violation>
where
    Op::Out: Debug,
{
    if samples.is_empty() {
        return Err(Violation("there are no samples to check the operator with".into()));
    }
    sequences(samples).try_for_each(|items| check_associativity::<_, _, 3>(&op, items, &agree))?;
    // A fourth item brings out a fault in a part of the accumulator that the output does not show.
    sequences(samples).try_for_each(|items| check_associativity::<_, _, 4>(&op, items, &agree))?;
    samples.iter().try_for_each(|&item| check_identity(&op, item, &agree))?;
    sequences(samples).take_while(|_| Op::ANY_ORDER).try_for_each(|items| check_any_order(&op, items))
}

/// Each sequence of `N` samples, or as many as the limit allows.
fn sequences<T: Copy, const N: usize>(samples: &[T]) -> impl Iterator<Item = [T; N]> {
    let base = samples.len() as u128;
    (0..base.saturating_pow(N as u32).min(MOST_SEQUENCES)).map(move |number| {
        let mut digits = number * STEP;
        std::array::from_fn(|_| {
            let sample = samples[(digits % base) as usize];
            digits /= base;
            sample
        })
    })
}

fn check_associativity<T: Copy + Debug, Op: Reduction<T, Out: Debug>, const N: usize>(
    op: &Op,
    items: [T; N],
    agree: impl Fn(Op::Out, Op::Out) -> bool,
) -> Result<(), Violation> {
    let lifted = |at: usize| op.lift(items[at], at as u64);
    let left = op.finish((1..N).fold(lifted(0), |earlier, at| op.combine(earlier, lifted(at))));
    let right = op.finish((0..N - 1).rfold(lifted(N - 1), |later, at| op.combine(lifted(at), later)));
    if agree(left, right) {
        return Ok(());
    }
    Err(Violation(format!(
        "the operator is not associative: the items {items:?} give {left:?} joined from the left, \
         but {right:?} from the right"
    )))
}

/// A swap below the root brings out a part of the accumulator that the output does not show.
fn check_any_order<T: Copy + Debug, Op: Reduction<T, Out: Debug>>(op: &Op, items: [T; 3]) -> Result<(), Violation> {
    let ([a, b, c], join) = ([0, 1, 2].map(|at| op.lift(items[at], at as u64)), |a, b| op.combine(a, b));
    let (pair, triple) = (("a b", join(a, b)), ("(a b) c", join(join(a, b), c)));
    let mut folded = pair.1;
    op.fold(&mut folded, items[2], 2);
    let others = [
        (pair, ("b a", join(b, a))),
        (triple, ("a (b c)", join(a, join(b, c)))),
        (triple, ("(b a) c", join(join(b, a), c))),
        (triple, ("a (c b)", join(a, join(c, b)))),
        (triple, ("a b, with c folded in", folded)),
    ];
    for ((one, left), (other, right)) in others {
        let (left, right) = (op.finish(left), op.finish(right));
        if !have_same_bits(&left, &right) {
            return Err(Violation(format!(
                "the operator is not `any_order`: the items [a, b, c] = {items:?} give {left:?} joined as {one}, \
                 but {right:?} as {other}"
            )));
        }
    }
    Ok(())
}

fn check_identity<T: Copy + Debug, Op: Reduction<T, Out: Debug>>(
    op: &Op,
    item: T,
    agree: impl Fn(Op::Out, Op::Out) -> bool,
) -> Result<(), Violation> {
    let Some(identity) = op.identity() else { return Ok(()) };
    let lifted = op.lift(item, 0);
    for (side, joined) in [("left", op.combine(identity, lifted)), ("right", op.combine(lifted, identity))] {
        let (alone, joined) = (op.finish(lifted), op.finish(joined));
        if !agree(alone, joined) {
            return Err(Violation(format!(
                "the identity is not neutral: the item {item:?} gives {alone:?} alone, \
                 but {joined:?} with the identity on its {side}"
            )));
        }
    }
    Ok(())
}
