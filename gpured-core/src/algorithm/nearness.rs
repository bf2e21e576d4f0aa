//! Which dimensions of a view lie near each other in memory, whatever their order in the view.

use crate::job::{Dimension, DimensionOrder, Operand};

/// The bytes between neighbouring places, in the array where those lie furthest apart. It is 0 if all arrays repeat.
pub fn pitch(dimension: &Dimension, operands: &[Operand<'_>]) -> usize {
    let sizes = operands.iter().map(|operand| operand.origin.element().map_or(0, |element| element.size));
    sizes.zip(&dimension.strides).map(|(size, stride)| size * stride.unsigned_abs()).max().unwrap_or(0)
}

/// The key that sorts dimensions into the order of memory. Those that repeat their items come last.
pub fn memory_order(dimension: &Dimension, operands: &[Operand<'_>]) -> usize {
    pitch(dimension, operands).wrapping_sub(1)
}

/// Those of `dimensions` along which a reader must go to use all of a piece of so many `bytes`, nearest first. There are
/// none if the first repeats its items so often that the memory hardly matters.
pub fn sharing_a_piece<'d>(
    dimensions: impl Iterator<Item = &'d Dimension>,
    operands: &[Operand<'_>],
    bytes: usize,
) -> DimensionOrder<'d> {
    let mut near: DimensionOrder<'d> = dimensions.filter(|dimension| dimension.extent > 1).collect();
    if near.first().is_some_and(|first| pitch(first, operands) == 0 && first.extent >= bytes) {
        near.clear();
    }
    near.retain(|dimension| (1..bytes).contains(&pitch(dimension, operands)));
    near.sort_by_key(|dimension| pitch(dimension, operands));
    let fills = |dimension: &&Dimension| pitch(dimension, operands).saturating_mul(dimension.extent) >= bytes;
    near.truncate(near.iter().position(fills).map_or(near.len(), |last| last + 1));
    near
}

/// Whether `dimension` itself is among `others`, which may have equal ones.
pub fn is_among<'d>(dimension: &Dimension, others: impl IntoIterator<Item = &'d Dimension>) -> bool {
    others.into_iter().any(|other| std::ptr::eq(dimension, other))
}

/// The first of the `inner` dimensions that is among the `near` ones, and whose places lie at least `line` items apart
/// in the view's order.
pub fn first_beyond(inner: &[Dimension], near: &[&Dimension], line: usize) -> Option<usize> {
    (0..inner.len()).find(|&index| places(&inner[..index]) >= line && is_among(&inner[index], near.iter().copied()))
}

pub fn places<'d>(dimensions: impl IntoIterator<Item = &'d Dimension>) -> usize {
    dimensions.into_iter().map(|dimension| dimension.extent).product()
}

/// How many of the first `dimensions` all operands step through as through one.
pub fn continuing(dimensions: &[&Dimension]) -> usize {
    let continues = |pair: &&[&Dimension]| {
        let mut strides = pair[0].strides.iter().zip(&pair[1].strides);
        strides.all(|(fast, &slow)| fast.checked_mul(pair[0].extent as isize) == Some(slow))
    };
    1 + dimensions.windows(2).take_while(continues).count()
}
