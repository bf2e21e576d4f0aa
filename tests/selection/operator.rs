//! The operator `TopK`, whose rankings a GPU selects, beside others that go by the tree.

use crate::common::*;
use crate::probe::*;
use gpured::ops::{Count, Max, TopK};
use gpured::{Error, Reduction, prelude::*};
use half::{bf16, f16};
use std::array;
use std::cmp::Reverse;

type Best<const K: usize> = [Option<(u64, u32)>; K];

/// Of a group in which `None` is a hole.
fn best<const K: usize>(items: impl IntoIterator<Item = Option<u32>>) -> Best<K> {
    let mut sorted: Vec<_> = (0..).zip(items).filter_map(|(at, item)| Some((at, item?))).collect();
    sorted.sort_by_key(|&(_, item)| Reverse(item));
    array::from_fn(|rank| sorted.get(rank).copied())
}

fn whole(items: &[u32]) -> impl Iterator<Item = Option<u32>> {
    items.iter().copied().map(Some)
}

#[test]
fn it_takes_one_pass_and_allocates_nothing() -> Outcome {
    let (device, host) =
        (Device::auto()?.with_new_stream()?, words(50_000).iter().map(|word| word % 9000).collect::<Vec<_>>());
    let x = device.upload(&host)?;
    let explanation = TopK::<32>.explain(&x)?;
    assert_eq!((explanation.launches(), explanation.passes()), (2, 1), "{explanation}");
    assert_eq!(TopK::<32>.reduce(&x)?, best(whole(&host)));
    let before = device.counters().allocations;
    assert_eq!(in_launches(&device, 2, || TopK::<32>.reduce(x.slice(9..)))?, best(whole(&host[9..])));
    assert_eq!(device.counters().allocations, before);
    assert_eq!(TopK::<32>.reduce(x.slice(..5))?, best(whole(&host[..5])));
    Ok(())
}

#[test]
fn a_tuple_keeps_the_tree_of_its_other_operators() -> Outcome {
    let (device, host, mask) = (Device::auto()?, words(21_000), 0xFFF);
    let x = device.upload(&host)?;
    let masked = (Probe, TopK::<5>).of(lambda!(|item: u32| item & mask));
    let operator = (TopK::<9>, Count, masked.then(lambda!(|(knot, top): (u32, Best<5>)| (top, knot))));
    assert_eq!(operator.explain(x.chunks(10_000))?.passes(), 3);
    let expected = |chunk: &[u32]| {
        let masked: Vec<_> = chunk.iter().map(|item| item & mask).collect();
        (best(whole(chunk)), chunk.len() as u64, (best(whole(&masked)), probed(&masked)))
    };
    assert_eq!(operator.reduce(x.chunks(10_000))?.to_vec()?, host.chunks(10_000).map(expected).collect::<Vec<_>>());

    let (mut knots, mut tops) = (device.filled(3, 0u32)?, device.filled(3, [None; 4])?);
    (Probe, TopK::<4>).reduce_into(x.shape([7000, 3]).axis(0), (&mut knots, &mut tops))?;
    let columns = [0, 1, 2].map(|first| host[first..].iter().copied().step_by(3).collect::<Vec<_>>());
    assert_eq!(knots.to_vec()?, columns.each_ref().map(|column| probed(column)));
    assert_eq!(tops.to_vec()?, columns.each_ref().map(|column| best(whole(column))));
    Ok(())
}

#[test]
fn segments_lists_and_holes_leave_entries_empty() -> Outcome {
    let (host, ends) = (words(20_000), [0, 0, 3, 700, 700, 20_000]);
    let x = Device::auto()?.upload(&host)?;
    let kept =
        |at: &[usize]| host[at[0]..at[1]].iter().map(|&item| (item % 300 == 0).then_some(item)).collect::<Vec<_>>();
    let expected = ends.windows(2).map(kept).map(|items| (probed_with_holes(items.clone()), best(items)));
    let rare = x.filter(lambda!(|item| item % 300 == 0)).segments(&ends);
    assert_eq!((Probe, TopK::<8>).reduce(rare)?.to_vec()?, expected.collect::<Vec<_>>());
    let vectors = ends.windows(2).map(|at| best(whole(&host[at[0]..at[1]]))).collect::<Vec<_>>();
    assert_eq!(TopK::<8>.reduce(each(ends.windows(2).map(|at| x.slice(at[0]..at[1]))))?.to_vec()?, vectors);

    let refused = (Max, TopK::<8>).reduce(x.segments(&ends[1..])).and_then(|results| results.to_vec());
    assert!(matches!(refused, Err(Error::Empty { group: 2, .. })));
    let refused = (Probe, TopK::<8>).reduce(x.segments(&[0, 9000, 8000])).and_then(|results| results.to_vec());
    assert!(matches!(refused, Err(Error::Offset { .. })));
    Ok(())
}

/// Compares with the CPU, which goes by the tree. The `special` numbers lie among many of the first.
fn ranks_as_the_tree<T: Value + std::fmt::Debug>(special: [T; 6]) -> Outcome
where
    TopK<7>: Reduction<T, Out = [Option<(u64, T)>; 7]>,
{
    let mut host = vec![special[0]; 1000];
    special.into_iter().enumerate().for_each(|(index, number)| host[900 - 111 * index] = number);
    let on_device = TopK::<7>.reduce(&Device::auto()?.upload(&host)?)?;
    assert_eq!(format!("{on_device:?}"), format!("{:?}", TopK::<7>.reduce(&host)?));
    Ok(())
}

#[test]
fn zeros_tie_and_nans_lead_in_every_type() -> Outcome {
    let floats = [f32::NEG_INFINITY, 0.0, -0.0, -f32::NAN, f32::INFINITY, -1e-40];
    ranks_as_the_tree(floats)?;
    ranks_as_the_tree(floats.map(f64::from))?;
    ranks_as_the_tree(floats.map(f16::from_f32))?;
    ranks_as_the_tree(floats.map(bf16::from_f32))?;
    ranks_as_the_tree([i8::MIN, -1, 0, i8::MAX, 1, -127])?;
    ranks_as_the_tree([0, 1 << 64, u128::MAX, 1, 1 << 127, 1])?;
    ranks_as_the_tree([false, true, false, true, true, false])
}
