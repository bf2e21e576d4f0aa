//! Counts and positions past 32 bits.

use crate::common::*;
use crate::probe::*;
use gpured::ops::{ArgMin, Max, Sum, TopK};
use gpured::{Error, Explanation, prelude::*};

/// 2^32, or a stand-in that the emulator can get through.
fn boundary() -> usize {
    if is_emulated() { 1 << 20 } else { 1 << 32 }
}

#[test]
fn huge_byte_counts_and_positions_are_exact() -> Outcome {
    let boundary = boundary();
    let mut bytes = Device::auto()?.filled(boundary + 9, 1u8)?;
    for count in [boundary / 2 - 1, boundary / 2, boundary + 1] {
        assert_eq!(Sum.reduce(bytes.slice(..count))?, count as u64);
    }
    view(&[0u8]).collect_into(bytes.slice_mut(boundary + 5..boundary + 6))?;
    assert_eq!(ArgMin.reduce(&bytes)?, (boundary as u64 + 5, 0));
    assert_eq!(Sum.reduce(bytes.segments(&[boundary - 300, boundary + 1, boundary + 9]))?.to_vec()?, [301, 7]);
    assert_eq!(Sum.reduce(bytes.strided(5, [2, 3], [boundary as isize, 1]).axis(0))?.to_vec()?, [1, 2, 2]);
    Ok(())
}

#[test]
fn huge_views_of_several_dimensions_are_indexed_exactly() -> Outcome {
    let (device, rows) = (Device::auto()?, boundary());
    let numbers = device.range(4 * rows as u64).strided(0, [rows, 3], [4, 1]);
    let last_rows = [3 * rows - 3000, 3 * rows - 4, 3 * rows - 1];
    assert_eq!(Max.reduce(numbers.segments(&last_rows))?.to_vec()?, [4 * rows as u64 - 7, 4 * rows as u64 - 3]);
    Ok(())
}

#[test]
fn an_input_too_long_for_a_gpus_segments_is_refused() -> Outcome {
    let device = Device::auto()?;
    assert_eq!(Sum.reduce(device.range(1 << 41).segments(&[1u64, 5]))?.to_vec()?, [10]);
    match Sum.reduce(device.range(1 << 50).segments(&[1u64, 5])) {
        Ok(sums) => assert!(!device.is_gpu() && sums.to_vec()? == [10]),
        Err(refusal) => assert!(refusal.to_string().contains("2199023255552"), "{refusal}"),
    }
    Ok(())
}

/// A plan, or an error that gives the numbers.
#[track_caller]
fn assert_planned_or_too_large(outcome: gpured::Result<Explanation>, shape: [usize; 3]) {
    assert!(matches!(outcome, Ok(_) | Err(Error::TooLarge { .. })), "{shape:?}: {:?}", outcome.map(drop));
}

#[test]
fn the_largest_views_are_planned_or_refused() -> Outcome {
    let (device, mut random) = (Device::auto()?, Random(63));
    let (x, key) = (device.upload(&words(64))?, device.upload(&[0u32])?);
    for _ in 0..400 {
        let (bits, mut shape) = (63 - random.below(2) * random.below(32), [1; 3]);
        let ends = [random.below(bits + 1), random.below(bits + 1)];
        let [low, high] = [ends[0].min(ends[1]), ends[0].max(ends[1])];
        for (extent, bits) in shape.iter_mut().zip([low, high - low, bits - high]) {
            *extent = ((1usize << bits) - random.below(4).min((1 << bits) - 1)).min(isize::MAX as usize);
        }
        let Some(items) = Some(shape.iter().product::<usize>()).filter(|&items| items <= isize::MAX as usize) else {
            continue;
        };
        let view = x.strided(0, shape, shape.map(|extent| isize::from(extent <= 16)));
        let (axis, length) = (random.below(3), (items >> random.below(64)).max(1));
        let (width, keys) = ((shape[axis] >> random.below(8)).max(1), key.broadcast([items]));
        let (ends, dense) = ([0, length / 2, length], device.range(items as u64).shape(shape));
        let plans = [
            Sum.explain(view),
            Probe.explain(view.axis(axis)),
            Sum.explain(dense.axis(axis)),
            Sum.explain(view.chunks(length)),
            Sum.explain(view.segments(&ends)),
            Sum.explain(view.windows(length)),
            Max.explain(view.axis(axis).windows(width)),
            Probe.explain(view.by_key(keys, 1 << random.below(32))),
            Sum.explain(view.by_key(keys, 1 << random.below(32))),
            Sum.explain(view.axis(axis).by_key(key.broadcast([shape[axis]]), 1 << random.below(32))),
            TopK::<3>.explain(view.axis(axis)),
            view.explain_collect(),
            view.filter(lambda!(|word| word > 9)).explain_collect(),
            view.scan(Sum).explain_collect(),
            view.axis(axis).scan(Max).explain_collect(),
            dense.axis(axis).scan(Sum).explain_collect(),
            view.chunks(length).scan(Sum).explain_collect(),
            view.segments(&ends).scan(Sum).explain_collect(),
            view.by_key(keys, 5).scan(Sum).explain_collect(),
            view.axis(axis).with(Sum).explain_collect(),
            view.chunks(length).with(Sum).explain_collect(),
            Sum.explain(dense.axis(2).scan(Sum)),
        ];
        plans.into_iter().for_each(|plan| assert_planned_or_too_large(plan, shape));
    }
    Ok(())
}

#[test]
fn what_no_memory_could_hold_is_refused() {
    let endless = view(&[1u8]).broadcast([1 << 62]);
    assert!(matches!(endless.filter(lambda!(|v| v > 0)).collect(), Err(Error::OutOfMemory { .. })));
    assert!(matches!(Sum.reduce(endless.windows(1 << 61)), Err(Error::TooLarge { .. })));
}
