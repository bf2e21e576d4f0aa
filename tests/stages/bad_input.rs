//! What stages refuse, and how they fail.

use crate::common::*;
use crate::probe::scaled;
use gpured::ops::{Max, Sum};
use gpured::{Error, in_place, prelude::*, zip};
use std::panic::{AssertUnwindSafe, catch_unwind};

fn read<T: Value>(buffer: gpured::Result<Buffer<T>>) -> gpured::Result<Vec<T>> {
    buffer?.to_vec()
}

/// On a GPU the outcome names the `message`, and the CPU panics.
#[track_caller]
fn assert_panics<T: std::fmt::Debug>(device: &Device, message: &str, call: impl FnOnce() -> gpured::Result<T>) {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Err(error @ Error::Panicked { .. })) => assert!(error.to_string().contains(message), "{error}"),
        Ok(outcome) => panic!("{outcome:?}"),
        Err(_) => assert!(!device.is_gpu()),
    }
}

#[test]
fn faulty_groups_and_destinations_are_errors_and_nothing_is_written() -> Outcome {
    let (x, mut out) = (Device::auto()?.upload(&[1i32, 2, 3])?, [(9i32, 9i32); 3]);
    assert!(matches!(x.with(Max).collect_into(&mut out[..2]), Err(Error::LengthMismatch { .. })));
    assert!(matches!(x.axis(1).with(Max).collect_into(&mut out), Err(Error::Shape { .. })));
    assert!(matches!(x.chunks(0).with(Max).collect_into(&mut out), Err(Error::Shape { .. })));
    assert!(matches!(x.runs(&[1u8]).with(Max).collect_into(&mut out), Err(Error::LengthMismatch { .. })));
    assert!(matches!(x.segments(&[0u32, 4]).with(Max).collect_into(&mut out), Err(Error::Offset { index: 1, .. })));
    let falling = x.device().upload(&[0i32, 3, -1, 3])?;
    assert!(matches!(x.segments(&falling).with(Max).collect_into(&mut out), Err(Error::Offset { index: 2, .. })));
    assert!(matches!(x.by_key(&[0i8, -1, 0], 2).with(Max).collect_into(&mut out), Err(Error::Key { index: 1, .. })));
    assert!(matches!(x.segments(&[0u32, 2]).with(Max).collect_into(&mut out), Err(Error::Empty { group: 2, .. })));
    assert!(matches!(stack([x.slice(..1), x.slice(1..)]).with(Max).collect(), Err(Error::LengthMismatch { .. })));
    assert_eq!(out, [(9, 9); 3]);

    let (mut short, mut long) = ([0i32; 2], [0i32; 3]);
    assert!(matches!(Sum.reduce(x.storing(&mut short)), Err(Error::LengthMismatch { .. })));
    assert!(matches!(in_place((&mut short, &mut long)).write_back(), Err(Error::LengthMismatch { .. })));
    assert!(matches!(in_place(&mut long).shape([2, 2]).write_back(), Err(Error::Shape { .. })));
    assert!(zip((&x, &x, &short)).collect().is_err_and(|error| error.to_string().contains("the third input")));
    assert_eq!((short, long), ([0; 2], [0; 3]));
    Ok(())
}

#[test]
fn only_a_group_that_is_asked_needs_an_answer() -> Outcome {
    let x = Device::auto()?.upload(&[-1i32, -2, 3, 4])?;
    let tops = x.chunks(2).filter(lambda!(|v| v > 0)).with(Max).map(lambda!(|(_, top)| top));
    assert_eq!(Sum.reduce(&tops)?.to_vec()?, [0, 8]);
    assert!(matches!(read(Max.reduce(&tops)), Err(Error::Empty { group: 0, .. })));
    assert!(matches!(read(tops.scan(Max).collect()), Err(Error::Empty { group: 0 | 1, .. })));
    Ok(())
}

#[test]
fn an_empty_group_leaves_the_stored_items_sound() -> Outcome {
    let mut x = Device::auto()?.upload(&[1i32, 2])?;
    let raised = in_place(&mut x).map(lambda!(|v| v + 1)).writing_back();
    assert!(matches!(Max.reduce(raised.filter(lambda!(|v| v > 9))), Err(Error::Empty { .. })));
    assert_eq!(x.to_vec()?, [2, 3]);
    Ok(())
}

#[reduction(identity = 0)]
fn small_sum(a: u32, b: u32) -> u32 {
    assert!(a < 1000 && b < 1000, "too large");
    a + b
}

#[test]
fn a_panic_in_any_stage_is_the_outcome_and_no_later_stage_sees_its_leftovers() -> Outcome {
    let device = Device::auto()?;
    for width in [7, 3000, 20_000] {
        let mut host = vec![0u32; 2 * width];
        (host[0], host[width], host[2 * width - 1]) = (1, 1, 1000);
        let x = device.upload(&host)?;
        let divided = x.chunks(width).with(SmallSum).map(lambda!(|(v, total)| v / total));
        assert_panics(&device, "too large", || read(Max.reduce(&divided)));
        assert_panics(&device, "too large", || read(divided.scan(Sum).collect()));
        let checked = x.chunks(width).with(Max).map(lambda!(|(v, top)| top / (1000 - v)));
        assert_panics(&device, "zero", || read(checked.with(Sum).collect()));
        // Lanes that have no item divide nothing.
        let ones = x.slice(1..width).map(lambda!(|v| v + 1)).with(Max).map(lambda!(|(v, top)| top / v));
        assert_eq!(Sum.reduce(ones)?, width as u64 - 1);
    }
    Ok(())
}

#[test]
fn a_failed_update_sticks_or_leaves_old_and_new_items() -> Outcome {
    let (device, mut host) = (Device::auto()?, vec![2u32; scaled(1_000_000)]);
    host[5000] = 0;
    let mut x = device.upload(&host)?;
    assert_panics(&device, "zero", || Sum.reduce(in_place(&mut x).map(lambda!(|v| 6 / v)).writing_back()));
    if !device.is_gpu() {
        assert!(x.to_vec()?.iter().zip(&host).all(|(&now, &old)| now == old || now == 3));
        return Ok(());
    }
    // Under `GPURED_CHECK` too, no update clears the failure.
    in_place(&mut x).map(lambda!(|v| 7 / (v + 1))).write_back()?;
    in_place(&mut x).map(lambda!(|_| 1)).write_back()?;
    assert_panics(&device, "zero", || x.to_vec());
    x.copy_from(&host)?;
    in_place(&mut x).map(lambda!(|v| 7 / (v + 1))).write_back()?;
    assert_eq!(x.to_vec()?[4999..5001], [2, 7]);
    Ok(())
}

#[test]
fn a_pipeline_that_failed_to_store_does_not_try_again() -> Outcome {
    let mut x = [1u32, 0];
    let divided = in_place(&mut x).map(lambda!(|v| 6 / v)).writing_back();
    assert_panics(&Device::cpu(), "zero", || Sum.reduce(&divided));
    assert!(matches!(Sum.reduce(&divided), Err(Error::Unsupported { .. })));
    Ok(())
}
