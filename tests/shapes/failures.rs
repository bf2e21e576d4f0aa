//! Failures that only show while a call runs.

use crate::common::*;
use gpured::ops::{Min, Sum};
use gpured::{Error, each, prelude::*};
use std::panic::{AssertUnwindSafe, catch_unwind};

const DIVISION_LINE: u32 = line!() + 3;
#[reduction]
fn quotient(left: u32, right: u32) -> u32 {
    left / right
}

/// The call panics on the CPU, and reports `wanted_line` of this file on a GPU.
#[track_caller]
fn panics_at<T>(device: &Device, wanted_line: u32, call: impl FnOnce() -> Result<T, Error>) {
    match catch_unwind(AssertUnwindSafe(|| call().map(drop))) {
        Err(_) => assert!(!device.is_gpu()),
        Ok(Err(Error::Panicked { file, line, .. })) => assert_eq!((file, line), (file!(), wanted_line)),
        Ok(other) => panic!("expected a panic, got {other:?}"),
    }
}

#[test]
fn a_panic_in_any_grouping_is_reported_and_the_device_lives_on() -> Outcome {
    let device = Device::auto()?;
    let mut host = vec![1u32; 90_000];
    host[45_301] = 0;
    let x = device.upload(&host)?;
    panics_at(&device, DIVISION_LINE, || Quotient.reduce(&x));
    panics_at(&device, DIVISION_LINE, || Quotient.reduce(x.chunks(10))?.to_vec());
    panics_at(&device, DIVISION_LINE, || Quotient.reduce(x.shape([300, 300]).axis(0))?.to_vec());
    panics_at(&device, DIVISION_LINE, || Quotient.reduce(x.segments(&[45_300u32, 45_303]))?.to_vec());
    panics_at(&device, DIVISION_LINE, || Quotient.reduce(each([&x]))?.to_vec());
    assert_eq!(Quotient.reduce(x.slice(..45_301))?, 1);
    Ok(())
}

#[test]
fn an_index_outside_a_table_is_a_panic() -> Outcome {
    let device = Device::auto()?;
    let values = device.upload(&[1.0f32, 2.0])?;
    let table = values.table();
    panics_at(&device, line!(), || Sum.reduce(view(&[0usize, 2]).map(lambda!(|i| table[i]))));
    Ok(())
}

#[test]
fn a_filter_that_keeps_nothing_leaves_an_empty_group() -> Outcome {
    let x = Device::auto()?.upload(&[1i32, 2, -3, -4])?;
    let positive = lambda!(|v: i32| v > 0);
    assert!(matches!(Min.reduce(x.slice(2..).filter(positive)), Err(Error::Empty { group: 0, .. })));
    let rows = Min.reduce(x.filter(positive).chunks(2)).and_then(|rows| rows.to_vec());
    assert!(matches!(rows, Err(Error::Empty { group: 1, .. })));
    let last_chunk = Min.reduce(x.slice(..3).filter(positive).chunks(2)).and_then(|chunks| chunks.to_vec());
    assert!(matches!(last_chunk, Err(Error::Empty { group: 1, .. })));
    assert_eq!(Min.or(0i32).reduce(x.filter(positive).chunks(2))?.to_vec()?, [1, 0]);
    Ok(())
}

#[test]
fn a_failure_sticks_to_all_that_follows_until_overwritten() -> Outcome {
    let device = Device::auto()?;
    let x = device.upload(&[4i32, 5, 6])?;
    let mut outs = (0..4).map(|_| device.filled(2, 0i32)).collect::<Result<Vec<_>, _>>()?;
    for out in &mut outs[..3] {
        Min.reduce_into(x.segments(&[0u32, 1, 3]), out)?;
    }
    let is_empty = |error| matches!(error, Some(Error::Empty { group: 1, .. }));
    let queued = Min.reduce_into(x.segments(&[0u32, 3, 3]), &mut outs[3]);
    if !device.is_gpu() {
        assert!(is_empty(queued.err()), "the CPU reports a failure at once");
        return Ok(());
    }
    queued?;
    let (failed, table) = (&outs[3], outs[3].table());
    assert!(is_empty(failed.to_vec().err()) && is_empty(failed.to_vec().err()));
    assert!(is_empty(Min.reduce(&failed.collect()?).err()));
    assert!(is_empty(Min.reduce(view(&[0usize]).map(lambda!(|i| table[i]))).err()));
    assert!(is_empty(Min.reduce(each(&outs))?.to_vec().err()));
    assert!(is_empty(Min.reduce(x.slice(..2).runs(failed)).err()));
    assert_eq!(Min.reduce(each(&outs[..3]))?.to_vec()?, [4; 3]);

    let failed = &mut outs[3];
    Min.accumulate_into(x.chunks(2), &mut *failed)?;
    Min.reduce_into(&x, failed.slice_mut(..1))?;
    assert!(is_empty(failed.to_vec().err()));
    Min.reduce_into(x.chunks(2), &mut *failed)?;
    assert_eq!(failed.to_vec()?, [4, 6]);
    Min.reduce_into(x.segments(&[0u32, 3, 3]), &mut *failed)?;
    failed.copy_from(&[1, 2])?;
    assert_eq!(failed.to_vec()?, [1, 2]);
    Ok(())
}

#[test]
fn the_failure_of_any_one_among_few_or_many_inputs_is_passed_on() -> Outcome {
    let device = Device::auto()?;
    let (x, mut minima) = (device.upload(&[4i32, 5, 6])?, Vec::new());
    for count in 1..=11 {
        minima.push(Min.reduce(x.segments(&[0u32, 3]))?);
        assert_eq!(Min.reduce(each(&minima))?.to_vec()?, vec![4; count]);
        for place in 0..count {
            let outcome = Min.reduce(x.segments(&[3u32, 3])).and_then(|failed| {
                let list = minima.iter().enumerate().map(|(at, sound)| if at == place { &failed } else { sound });
                Min.reduce(each(list))?.to_vec()
            });
            assert!(matches!(outcome, Err(Error::Empty { group: 0, .. })), "{place} of {count}: {outcome:?}");
        }
    }
    Ok(())
}

#[test]
fn a_part_that_cannot_accumulate_fails_the_other_parts() -> Outcome {
    let device = Device::auto()?;
    let (x, mut least, mut sum) = (device.upload(&[4i32, 5])?, device.filled(1, 9i32)?, device.filled(1, 1i64)?);
    let reported_at_once = Min.reduce_into(x.segments(&[1u32, 0]), &mut least).is_err();
    (Min, Sum).accumulate_into(&x, (&mut least, &mut sum))?;
    if reported_at_once {
        assert_eq!(sum.to_vec()?, [10]);
    } else {
        assert!(matches!(sum.to_vec(), Err(Error::Offset { index: 1, value: 0, min: 1, max: 2, .. })));
    }
    Ok(())
}
