//! Accumulators that go through shared memory, and captured arrays that are looked up.

use crate::common::*;
use crate::probe::*;
use gpured::prelude::*;
use std::array;

/// Each place also depends on its neighbour, so no kernel can take the places apart.
#[reduction]
fn knots<const N: usize>(left: [u32; N], right: [u32; N]) -> [u32; N] {
    array::from_fn(|at| knot(left[at], right[(at + 1) % N]))
}

#[device]
fn spread(item: u32, at: u64) -> [u32; 70] {
    array::from_fn(|place| stamp(item, at + place as u64))
}

#[reduction(identity = [EMPTY; 70], lift = |item: u32, at: u64| spread(item, at))]
fn spread_knots(left: [u32; 70], right: [u32; 70]) -> [u32; 70] {
    knots(left, right)
}

fn rows<const N: usize>(count: usize) -> Vec<[u32; N]> {
    words(count * N).as_chunks().0.to_vec()
}

fn flat<const N: usize>(lengths: &[usize]) -> Outcome {
    let host = rows::<N>(lengths[lengths.len() - 1]);
    let x = Device::auto()?.upload(&host)?;
    assert!(Knots.explain(&x)?.to_string().contains("gpured_knots_large"));
    for &len in lengths {
        assert_eq!(Knots.reduce(x.slice(..len))?, tree(&host[..len], knots), "{len} of {N}");
    }
    Ok(())
}

#[test]
fn any_length_has_the_bits_of_the_tree() -> Outcome {
    // The last of each has blocks take several tiles.
    flat::<65>(&[1, 2, 3, 255, 256, 257, 4097, if is_emulated() { 66_003 } else { 1_100_003 }])?;
    flat::<1024>(&[1, 31, 33, if is_emulated() { 2_150 } else { 35_000 }])
}

#[test]
fn groups_keep_their_places_and_may_be_accumulated() -> Outcome {
    let (host, device) = (rows::<65>(700), Device::auto()?);
    let x = device.upload(&host)?;
    for len in [1, 5, 64, 300] {
        assert_same(
            &Knots.reduce(x.chunks(len))?.to_vec()?,
            &host.chunks(len).map(|rows| tree(rows, knots)).collect::<Vec<_>>(),
            len,
        );
    }
    let columns: Vec<_> =
        (0..7).map(|first| tree(&host[first..].iter().copied().step_by(7).collect::<Vec<_>>(), knots)).collect();
    let mut totals = Knots.reduce(x.shape([100, 7]).axis(0))?;
    assert_eq!(totals.to_vec()?, columns);
    Knots.accumulate_into(x.shape([100, 7]).axis(0), &mut totals)?;
    assert_eq!(totals.to_vec()?, columns.iter().map(|&column| knots(column, column)).collect::<Vec<_>>());
    let stacked = Knots.reduce(stack([x.slice(..9), x.slice(100..109), x.slice(50..59)]))?.to_vec()?;
    assert_eq!(stacked, (0..9).map(|at| tree(&[host[at], host[100 + at], host[50 + at]], knots)).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn lifted_items_have_positions_and_holes() -> Outcome {
    let host: Vec<_> = words(9000).into_iter().enumerate().map(|(at, word)| if at < 4200 { 3 } else { word }).collect();
    let kept = |chunk: &[u32]| {
        let leaves: Vec<_> =
            chunk.iter().zip(0..).map(|(&item, at)| (item % 3 != 0).then(|| spread(item, at))).collect();
        tree_with_holes(&leaves, knots).unwrap_or([EMPTY; 70])
    };
    let x = Device::auto()?.upload(&host)?;
    for len in [7, 4100, 9000] {
        let got = SpreadKnots.reduce(x.filter(lambda!(|item| item % 3 != 0)).chunks(len))?.to_vec()?;
        assert_same(&got, &host.chunks(len).map(kept).collect::<Vec<_>>(), len);
    }
    Ok(())
}

#[test]
fn a_captured_array_is_looked_up_with_its_values_of_the_call() -> Outcome {
    let host = words(5000);
    let x = Device::auto()?.upload(&host)?;
    for seed in [1, 2] {
        let table: [u32; 16] = array::from_fn(|at| knot(at as u32, seed));
        let looked_up: Vec<_> = host.iter().map(|&item| table[item as usize % 16]).collect();
        let items = x.map(lambda!(|item: u32| table[item as usize % 16]));
        assert_eq!(Probe.reduce(items)?, probed(&looked_up));
        assert!(Probe.cuda_sources(items)?[0].contains("ENV_IN_MEMORY = true"));
        let in_order = x.map(lambda!(|item: u32| table.iter().fold(item, |so_far, &entry| knot(so_far, entry))));
        assert!(Probe.cuda_sources(in_order)?[0].contains("ENV_IN_MEMORY = false"));
    }
    Ok(())
}
