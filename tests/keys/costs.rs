//! What calls by key launch, allocate and hold.

use crate::common::*;
use crate::draw::*;
use gpured::ops::{Count, Sum};
use gpured::{Groups, prelude::*};

#[test]
fn warm_calls_into_a_destination_allocate_nothing_and_do_what_they_explain() -> Outcome {
    let device = Device::auto()?.with_new_stream()?;
    let (x, keys) = (device.upload(&noise(9000))?, device.upload(&Spread::Skewed.draw(9000, 600))?);
    let (groups, mut sums, mut counts) =
        (Groups::new(&keys, 600)?, device.filled(600, 0.0f32)?, device.filled(600, 0u64)?);
    let (rows, mut row_sums) = (|| x.broadcast([2, 9000]).axis(1), device.filled(1200, 0.0f32)?);
    let mut calls = || {
        Sum.reduce_into(x.by_key(&keys, 600), &mut sums)?;
        Sum.reduce_into(x.in_groups(&groups), &mut sums)?;
        Count.reduce_into(x.bins(600, -1.0..=1.0), &mut counts)?;
        Sum.reduce_into(rows().in_groups(&groups), &mut row_sums)
    };
    let explanations = [
        Sum.explain(x.by_key(&keys, 600))?,
        Sum.explain(x.in_groups(&groups))?,
        Count.explain(x.bins(600, -1.0..=1.0))?,
        Sum.explain(rows().in_groups(&groups))?,
    ];
    calls()?;
    let before = device.counters();
    in_launches(&device, explanations.iter().map(|explanation| explanation.launches() as u64).sum(), calls)?;
    assert_eq!(
        (device.counters().allocations, device.counters().compilations),
        (before.allocations, before.compilations)
    );
    Ok(())
}

#[test]
fn a_prepared_call_compiles_nothing() -> Outcome {
    let device = Device::auto()?.with_new_stream()?;
    let (x, keys) = (device.filled(10, 1.0f64)?, device.filled(10, 2u16)?);
    Sum.prepare(x.by_key(&keys, 2000))?;
    let compiled = device.counters().compilations;
    assert_eq!(Sum.reduce(x.by_key(&keys, 2000))?.to_vec()?[2], 10.0);
    assert_eq!(device.counters().compilations, compiled);
    Ok(())
}

#[test]
fn scratch_is_about_twice_the_pairs_at_most_and_little_for_bins() -> Outcome {
    // Items that are never read, so the system never provides their memory.
    let (floats, words) = (vec![0.0f32; 1 << 26], vec![0u32; 1 << 26]);
    let share = |scratch_bytes: usize| scratch_bytes as f64 / (8 << 26) as f64;
    for (groups, most) in [(16, 0.65), (1 << 16, 1.55), (1 << 20, 2.03)] {
        let explanation = Sum.explain(view(&floats).by_key(&words, groups))?;
        assert!(share(explanation.scratch_bytes()) <= most, "{explanation}");
        assert!(share(Sum.explain(view(&words).by_key(&words, groups))?.scratch_bytes()) < 0.05);
    }
    Ok(())
}
