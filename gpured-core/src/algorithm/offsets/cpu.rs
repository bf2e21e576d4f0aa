use crate::error::{Error, Result, reserve};
use crate::job::Boundaries;
use crate::memory::{CheckedCopy, OffsetArray, OffsetType, Offsets};
use std::borrow::Cow;

/// Copies `offsets` to the host, wherever they are, and checks them against an input of `items` items.
pub fn validate(OffsetArray { array, integer }: OffsetArray<'_>, items: usize) -> Result<Vec<u64>> {
    match integer {
        OffsetType { bytes: 4, is_signed: false } => checked(&array.read::<u32>()?, i128::from, items),
        OffsetType { bytes: 4, is_signed: true } => checked(&array.read::<u32>()?, |bits| (bits as i32).into(), items),
        OffsetType { is_signed: false, .. } => checked(&array.read::<u64>()?, i128::from, items),
        OffsetType { is_signed: true, .. } => checked(&array.read::<u64>()?, |bits| (bits as i64).into(), items),
    }
}

fn checked<O: Copy>(offsets: &[O], value_of: impl Fn(O) -> i128, max: usize) -> Result<Vec<u64>> {
    let (mut checked, mut min) = (reserve(offsets.len())?, 0);
    for (index, &offset) in offsets.iter().enumerate() {
        let value = value_of(offset);
        if value < min as i128 || value > max as i128 {
            return Err(Error::Offset { index, value, min, max });
        }
        min = value as usize;
        checked.push(min as u64);
    }
    Ok(checked)
}

/// Valid offsets into `items` items.
pub fn on_host<'a>(boundaries: Boundaries<'a>, items: usize) -> Result<Cow<'a, [u64]>> {
    Ok(match boundaries {
        // A lone offset bounds no segment.
        Boundaries::Unchecked(offsets) if offsets.array.len() < 2 => [0].as_slice().into(),
        Boundaries::Unchecked(offsets) => validate(offsets, items)?.into(),
        Boundaries::Checked(Offsets { copy: CheckedCopy::Host(offsets), .. }) => offsets.into(),
        Boundaries::Checked(_) => validate(boundaries.offsets()?, items)?.into(),
        Boundaries::Vectors(offsets) => offsets.into(),
        Boundaries::Subtrees(subtrees) => subtrees.offsets.into(),
    })
}
