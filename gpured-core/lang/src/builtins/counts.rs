//! Arithmetic on counts and indices.

use super::{cast, scalar};
use crate::writer::Bounds;
use crate::{DeviceType, Flow, Local, Use, Writer};

/// An operation on two counts or indices that cannot overflow, in the wider of their types.
pub(crate) fn compute(writer: &mut Writer<'_>, name: &'static str, left: &Local, right: &Local) -> Flow {
    let ty = if left.ty.size >= right.ty.size { left.ty } else { right.ty };
    let operands = vec![cast(writer, left, ty)?, cast(writer, right, ty)?];
    scalar::emit(writer, &Use::new(name, operands, Local::unit(), ty, 0))
}

/// How far `high` lies above `low`, or 0.
pub(crate) fn distance(writer: &mut Writer<'_>, low: &Local, high: &Local) -> Flow {
    let known = high.bounds().zip(low.bounds()).and_then(|(high, low)| high.corners(low, i128::checked_sub));
    let known = known.map(|known| Bounds { low: known.low.max(0), high: known.high.max(0) });
    let ty = if known.is_some_and(|known| known.high <= u64::MAX.into()) { usize::TYPE } else { u128::TYPE };
    let (name, low, high) = (writer.type_name(ty), writer.spell(low)?, writer.spell(high)?);
    let text = format!("{low} < {high} ? {name}({high}) - {name}({low}) : 0");
    Ok(writer.evaluate(ty, "count", &text, 2)?.knowing(known))
}

pub(super) fn number(value: usize) -> Local {
    Local::number(usize::TYPE, value as i128)
}

/// Adds one to a place that counts, and gives what it held.
pub(super) fn advance(writer: &mut Writer<'_>, counter: &Local) -> Flow {
    let before = writer.read(counter, "count")?;
    let after = compute(writer, "wrapping_add", &before, &number(1))?;
    writer.assign(counter, &after).map(|()| before)
}
