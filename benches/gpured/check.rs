//! What a result must be, worked out on the host for a sample of the groups.

use std::fmt::Debug;
use std::ops::Range;

use gpured::prelude::*;

use crate::data::scramble;
use crate::error::Result;

/// The arena indices of one group's items.
#[derive(Clone, Copy)]
pub struct Group {
    pub start: usize,
    pub stride: usize,
    pub len: usize,
}

impl From<Range<usize>> for Group {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start, stride: 1, len: range.len() }
    }
}

impl Group {
    pub fn index(self, position: usize) -> u64 {
        (self.start + position * self.stride) as u64
    }

    /// The one tree over `leaf(arena index)`, or `None` for an empty group.
    pub fn tree<A: Copy + Send>(self, leaf: impl Fn(u64) -> A + Sync, op: impl Fn(A, A) -> A + Sync) -> Option<A> {
        (self.len > 0).then(|| subtree(0..self.len, &|position| leaf(self.index(position)), &op))
    }
}

pub fn subtree<A: Copy + Send>(
    positions: Range<usize>,
    leaf: &(impl Fn(usize) -> A + Sync),
    op: &(impl Fn(A, A) -> A + Sync),
) -> A {
    const SERIAL_ITEMS: usize = 1 << 16;
    let Range { start, end } = positions;
    let middle = start + positions.len().next_power_of_two() / 2;
    let (left, right) = (|| subtree(start..middle, leaf, op), || subtree(middle..end, leaf, op));
    match positions.len() {
        1 => leaf(start),
        4 => op(op(leaf(start), leaf(start + 1)), op(leaf(start + 2), leaf(start + 3))),
        ..SERIAL_ITEMS => op(left(), right()),
        _ => {
            let (left, right) = rayon::join(left, right);
            op(left, right)
        }
    }
}

/// Compares bit for bit: `Debug` prints no two floats alike, NaNs aside.
pub fn same<T: Debug>(what: &str, got: T, expected: T) -> Result {
    let (got, expected) = (format!("{got:?}"), format!("{expected:?}"));
    if got == expected { Ok(()) } else { Err(format!("WRONG RESULT: {what} is {got}, not {expected}").into()) }
}

/// For results whose reference adds in another order or precision.
pub fn near(what: &str, got: f64, expected: f64, tolerance: f64) -> Result {
    if (got - expected).abs() <= tolerance {
        return Ok(());
    }
    Err(format!("WRONG RESULT: {what} is {got}, not within {tolerance:e} of {expected}").into())
}

/// The last index below `len`, the first, and a few others.
pub fn sampled_indices(len: usize) -> impl Iterator<Item = usize> {
    const SAMPLES: usize = 24;
    let others = (0..).map(move |k| scramble(k) as usize % len);
    [len - 1, 0].into_iter().chain(others).take(SAMPLES.min(len))
}

pub fn item_at<T: Value>(buffer: &Buffer<T>, index: usize) -> Result<T> {
    Ok(buffer.slice(index..index + 1).collect()?.to_vec()?[0])
}

/// Checks some items of a buffer that may be too large to download.
pub fn sample_items<T: Value + Debug>(buffer: &Buffer<T>, expected: impl Fn(usize) -> T) -> Result {
    sampled_indices(buffer.len())
        .try_for_each(|index| same(&format!("item {index}"), item_at(buffer, index)?, expected(index)))
}

/// A result that a peer's can be checked against, by one of its numbers.
pub trait Outcome: Value + Debug + Default {
    /// Whether the order of a reduction cannot change that number.
    const EXACT: bool;
    fn figure(self) -> f64;
}

macro_rules! outcomes {
    ($($out:ty, exact: $exact:literal, |$value:pat_param| $figure:expr;)*) => {
        $(impl Outcome for $out {
            const EXACT: bool = $exact;
            fn figure(self) -> f64 {
                let $value = self;
                $figure as f64
            }
        })*
    };
}

outcomes! {
    u32, exact: true, |value| value;
    u64, exact: true, |value| value;
    (u64, f32), exact: true, |(index, _)| index;
    (u64, f64), exact: true, |(index, _)| index;
    f32, exact: false, |value| value;
    f64, exact: false, |value| value;
    (f32, f32, f32), exact: false, |(.., last)| last;
    [f32; 2], exact: false, |[_, last]| last;
    [f32; 3], exact: false, |[.., last]| last;
    [f32; 27], exact: false, |[.., last]| last;
}

/// What a peer must give for one group.
pub struct Sample {
    pub group: usize,
    pub figure: f64,
    pub tolerance: f64,
}

impl Sample {
    pub fn new<Out: Outcome>(group: usize, items: usize, out: Out) -> Self {
        let figure = out.figure();
        let tolerance = if Out::EXACT { 0.0 } else { 1e-3 * figure.abs() + 0.05 * (items as f64).sqrt() };
        Self { group, figure, tolerance }
    }
}

/// Checks the last output, the first, and as many others as are quick to work out.
pub fn sample_groups<Out: Outcome>(
    out: &Buffer<Out>,
    group: impl Fn(usize) -> Group,
    expected: impl Fn(Group) -> Out,
) -> Result<Vec<Sample>> {
    const ENOUGH_ITEMS: usize = 1 << 24;
    let (mut samples, mut items) = (Vec::new(), 0);
    for index in sampled_indices(out.len()) {
        samples.push(sample_group(out, index, group(index), &expected)?);
        items += group(index).len;
        if items >= ENOUGH_ITEMS {
            break;
        }
    }
    Ok(samples)
}

pub fn sample_group<Out: Outcome>(
    out: &Buffer<Out>,
    index: usize,
    group: Group,
    expected: impl Fn(Group) -> Out,
) -> Result<Sample> {
    let got = item_at(out, index)?;
    same(&format!("output {index}"), got, expected(group))?;
    Ok(Sample::new(index, group.len, got))
}
