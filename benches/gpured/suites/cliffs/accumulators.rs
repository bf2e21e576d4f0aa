//! Accumulators that outgrow the registers, and other operators that cost more than their bytes.

use std::array;
use std::ops::Range;

use gpured::ops::{Sum, TopK};
use gpured::{Reduction, prelude::*};

use super::counts::{Counts, race_counts};
use crate::check::{Group, same};
use crate::data::{Item, MIB, noise};
use crate::error::Result;
use crate::operators::{array_sum_of, sum_of};
use crate::race::Race;
use crate::suites::top_k::{largest, top_k_of_rows};
use crate::trial::{Case, Trial};

const BYTES: usize = 256 * MIB;

/// Fewer, since the peers take long over them.
const COUNTED_BYTES: usize = 32 * MIB;

pub fn cases() -> Vec<Case<'static>> {
    vec![
        top::<2>(),
        top::<4>(),
        top::<8>(),
        top::<16>(),
        top::<32>(),
        byte_counts::<16>(),
        byte_counts::<32>(),
        byte_counts::<64>(),
        byte_counts::<65>(),
        byte_counts::<256>(),
        Case::new("top 8 beside a sum", top_beside_a_sum),
        array_sum::<64, _>("sum", Sum),
        array_sum::<65, _>("sum", Sum),
        array_sum::<128, _>("sum", Sum),
        array_sum::<1024, _>("sum", Sum),
        array_sum::<16, _>("own sum", OwnSum),
        array_sum::<32, _>("own sum", OwnSum),
        // The largest that fits the registers, and the first that does not.
        array_sum::<64, _>("own sum", OwnSum),
        array_sum::<65, _>("own sum", OwnSum),
        array_sum::<128, _>("own sum", OwnSum),
        array_sum::<256, _>("own sum", OwnSum),
        array_sum::<512, _>("own sum", OwnSum),
        array_sum::<1024, _>("own sum", OwnSum),
        Case::new("filtered sum [f64; 6]", filtered_sum),
        Case::new("captured array", captured_array),
    ]
}

fn top<const K: usize>() -> Case<'static> {
    Case::new(format!("top {K}"), |trial| top_k_of_rows::<K>(trial, 1, BYTES / 4))
}

fn byte_counts<const N: usize>() -> Case<'static> {
    Case::new(format!("byte counts in {N} bins"), |trial| {
        let (bytes, slots) = (trial.data.arena::<u8>()?, trial.data.slots(trial.data.count(COUNTED_BYTES), 1));
        let count = |items, out: &mut _| Counts::<N>.reduce_into(bytes.slice(items), out);
        race_counts::<N>(trial, &format!("histogram u8 in {N}"), slots, 1, &count, u8::at)
    })
}

/// Checks and times a call that reduces `BYTES` of an arena to one result.
fn race_flat<Out: Value + std::fmt::Debug>(
    trial: &mut Trial<'_>,
    item_bytes: usize,
    unwritten: Out,
    reduce: impl Fn(Range<usize>, &mut Buffer<Out>) -> gpured::Result<()>,
    expected: impl Fn(Group) -> Option<Out>,
) -> Result {
    let slots = trial.data.slots(trial.data.count(BYTES / item_bytes), item_bytes);
    let mut out = trial.data.device.upload(&[unwritten])?;
    reduce(slots.first(), &mut out)?;
    same("the sum", out.to_vec()?.pop(), expected(slots.first().into()))?;
    Race::new(|| Ok(reduce(slots.next(), &mut out)?)).floor_and_frameworks(slots.len * item_bytes).run(trial)
}

fn top_beside_a_sum(trial: &mut Trial<'_>) -> Result {
    let x = trial.data.arena::<f32>()?;
    let reduce = |items, out: &mut _| (Sum, TopK::<8>).reduce_into(x.slice(items), out);
    race_flat(trial, 4, (0.0, [None; 8]), reduce, |group| {
        let best = largest((0..group.len as u64).map(noise).collect(), 8);
        Some((sum_of::<f32>(group), array::from_fn(|rank| best.get(rank).copied())))
    })
}

/// Unlike `Sum`, it does not say that its places are apart.
#[reduction]
fn own_sum<const N: usize>(a: [f32; N], b: [f32; N]) -> [f32; N] {
    array::from_fn(|place| a[place] + b[place])
}

fn array_sum<const N: usize, Op: Reduction<[f32; N], Out = [f32; N]> + 'static>(name: &str, op: Op) -> Case<'static> {
    Case::new(format!("{name} [f32; {N}]"), move |trial| {
        let arena = trial.data.arena::<f32>()?;
        let arrays = |items: Range<usize>| arena.slice(items.start * N..items.end * N).cast::<[f32; N]>();
        let reduce = |items, out: &mut _| op.reduce_into(arrays(items), out);
        race_flat(trial, 4 * N, [0.0; N], reduce, |group| Some(array_sum_of(group)))
    })
}

fn filtered_sum(trial: &mut Trial<'_>) -> Result {
    let arena = trial.data.arena::<f64>()?;
    let rows = |items: Range<usize>| arena.slice(items.start * 6..items.end * 6).cast::<[f64; 6]>();
    let reduce = |items, out: &mut _| Sum.reduce_into(rows(items).filter(lambda!(|row| row[0] > 0.0)), out);
    // A row of zeros adds as little as one that is left out.
    let leaf =
        |row: u64| if f64::at(6 * row) > 0.0 { array::from_fn(|k| f64::at(6 * row + k as u64)) } else { [0.0; 6] };
    race_flat(trial, 48, [0.0; 6], reduce, |group| group.tree(leaf, |a, b| array::from_fn(|k| a[k] + b[k])))
}

fn captured_array(trial: &mut Trial<'_>) -> Result {
    let (codes, values) = (trial.data.arena::<u32>()?, array::from_fn::<f32, 256, _>(|code| noise(code as u64)));
    let decode = lambda!(|code: u32| values[(code % 256) as usize]);
    let reduce = |items, out: &mut _| Sum.reduce_into(codes.slice(items).map(decode), out);
    race_flat(trial, 4, 0.0, reduce, |group| group.tree(|index| noise(u64::from(u32::at(index) % 256)), |a, b| a + b))
}
