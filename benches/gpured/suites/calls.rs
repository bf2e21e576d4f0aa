//! Each kind of call on so few items that its time is the host's.

use gpured::Offsets;
use gpured::ops::Sum;
use gpured::prelude::*;

use crate::check::{Group, same};
use crate::data::{Data, noise};
use crate::error::Result;
use crate::operators::sum_of;
use crate::race::Race;
use crate::trial::Case;

const SIDE: usize = 32;

/// One square matrix, in each form that a call may take.
struct Matrix {
    items: Buffer<f32>,
    rows: Vec<Buffer<f32>>,
    raw_offsets: Buffer<u32>,
    checked_offsets: Offsets,
}

impl Matrix {
    fn new(data: &Data) -> Result<Self> {
        let row = |row: usize| data.upload(SIDE, |column| noise((row * SIDE) as u64 + column));
        let raw_offsets = data.upload(SIDE + 1, |row| row as u32 * SIDE as u32)?;
        Ok(Self {
            items: data.upload(SIDE * SIDE, noise)?,
            rows: (0..SIDE).map(row).collect::<Result<_>>()?,
            checked_offsets: Offsets::new(&raw_offsets)?,
            raw_offsets,
        })
    }
}

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    let whole = || vec![Group::from(0..SIDE * SIDE)];
    let rows = || (0..SIDE).map(|row| Group::from(row * SIDE..(row + 1) * SIDE)).collect();
    let columns = || (0..SIDE).map(|start| Group { start, stride: SIDE, len: SIDE }).collect();
    let singles = || (0..SIDE * SIDE).map(|index| Group::from(index..index + 1)).collect();
    vec![
        case("flat", whole(), |x, out| Sum.reduce_into(&x.items, out)),
        case("rows", rows(), |x, out| Sum.reduce_into(x.items.shape([SIDE, SIDE]).axis(1), out)),
        case("rows to a new buffer", rows(), |x, out| {
            Sum.reduce(x.items.shape([SIDE, SIDE]).axis(1)).map(|sums| *out = sums)
        }),
        case("columns", columns(), |x, out| Sum.reduce_into(x.items.shape([SIDE, SIDE]).axis(0), out)),
        case("raw offsets", rows(), |x, out| Sum.reduce_into(x.items.segments(&x.raw_offsets), out)),
        case("checked offsets", rows(), |x, out| Sum.reduce_into(x.items.segments(&x.checked_offsets), out)),
        case("stack", columns(), |x, out| Sum.reduce_into(stack(&x.rows), out)),
        case("each", rows(), |x, out| Sum.reduce_into(each(&x.rows), out)),
        case("collect", singles(), |x, out| x.items.collect_into(out)),
    ]
}

/// `call` must write the sum of each of the `groups`.
fn case(name: &str, groups: Vec<Group>, call: fn(&Matrix, &mut Buffer<f32>) -> gpured::Result<()>) -> Case<'static> {
    Case::new(name, move |trial| {
        let (matrix, mut out) = (Matrix::new(trial.data)?, trial.data.device.filled(groups.len(), f32::NAN)?);
        call(&matrix, &mut out)?;
        same("the output", out.to_vec()?, groups.iter().copied().map(sum_of::<f32>).collect())?;
        Race::new(|| Ok(call(&matrix, &mut out)?)).run(trial)
    })
}
