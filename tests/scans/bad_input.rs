//! What a scan refuses, and how it fails.

use crate::common::*;
use crate::probe::scaled;
use gpured::ops::{Max, Sum};
use gpured::{Buffer, Error, prelude::*};
use std::panic::{AssertUnwindSafe, catch_unwind};

fn read<T: Value>(buffer: gpured::Result<Buffer<T>>) -> gpured::Result<Vec<T>> {
    buffer?.to_vec()
}

#[test]
fn an_empty_prefix_needs_an_answer() -> Outcome {
    let x = Device::auto()?.upload(&[-1i32, 5, 3])?;
    assert!(matches!(read(x.scan(Max).exclusive().collect()), Err(Error::Empty { group: 0, .. })));
    assert!(matches!(
        read(x.filter(lambda!(|v| v != 3)).scan(Max).from_end().collect()),
        Err(Error::Empty { group: 2, .. })
    ));
    assert!(matches!(read(x.segments(&[0u32, 2]).scan(Max).collect()), Err(Error::Empty { group: 2, .. })));
    Ok(())
}

#[test]
fn an_item_without_an_answer_is_not_called_a_group() -> Outcome {
    let x = Device::auto()?.upload(&[-1i32, 5, 3])?;
    let errors = [
        read(x.segments(&[0u32, 2]).scan(Max).collect()).unwrap_err(),
        read(x.segments(&[0u32, 2]).with(Max).collect()).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| error.to_string().starts_with("item 2 is in no group")), "{errors:?}");
    Ok(())
}

#[test]
fn a_call_without_results_reports_the_failure_of_its_stage() -> Outcome {
    let x = Device::auto()?.upload(&[1i32, 2])?;
    let maxima = x.segments(&[0u32]).scan(Max);
    assert!(matches!(Sum.reduce(&maxima), Err(Error::Empty { .. })));
    assert!(matches!(maxima.top_k(1), Err(Error::Empty { .. })));
    Ok(())
}

#[test]
fn stages_accept_the_offsets_and_keys_that_a_reduction_does() -> Outcome {
    let x = Device::auto()?.upload(&[1i32, 2])?;
    assert!(read(Sum.reduce(x.segments(&[9u32])))?.is_empty());
    assert_eq!(read(x.segments(&[9u32]).scan(Sum).collect())?, [0, 0]);
    assert_eq!(read(x.segments(&[9u32]).with(Sum).collect())?, [(1, 0), (2, 0)]);

    let (segments, rows) = (x.slice(..0).segments(&[0u32, 5]), x.slice(..0).shape([2, 0]).axis(0).by_key(&[0u8, 7], 3));
    assert!(matches!(segments.clone().scan(Sum).collect(), Err(Error::Offset { index: 1, .. })));
    assert!(matches!(segments.with(Sum).collect(), Err(Error::Offset { index: 1, .. })));
    assert!(matches!(rows.clone().scan(Sum).collect(), Err(Error::Key { index: 1, .. })));
    assert!(matches!(rows.with(Sum).collect(), Err(Error::Key { index: 1, .. })));
    Ok(())
}

#[test]
fn faulty_groups_and_destinations_are_errors_and_nothing_is_written() -> Outcome {
    let (device, host, mut out) = (Device::auto()?, [1i32, 2, 3], [9i64; 3]);
    let (x, gapped, whole) = (device.upload(&host)?, Sum.partial(&host, 4)?, Sum.partial(&host, 0)?);
    assert!(matches!(x.scan(Sum).after(&gapped).collect_into(&mut out), Err(Error::Gap { start: 0, end: 4, .. })));
    assert!(matches!(x.scan(Sum).after(&whole).from_end().collect_into(&mut out), Err(Error::Unsupported { .. })));
    assert!(matches!(x.scan(Sum).collect_into(&mut out[..2]), Err(Error::LengthMismatch { .. })));
    assert!(matches!(x.axis(1).scan(Sum).collect_into(&mut out), Err(Error::Shape { .. })));
    assert!(matches!(x.runs(&[1u8]).scan(Sum).collect_into(&mut out), Err(Error::LengthMismatch { .. })));
    assert!(matches!(x.segments(&[0u32, 4]).scan(Sum).collect_into(&mut out), Err(Error::Offset { index: 1, .. })));
    assert!(matches!(x.by_key(&[0u8, 2, 0], 2).scan(Sum).collect_into(&mut out), Err(Error::Key { index: 1, .. })));
    let wide = x.map(lambda!(|v| v as i64));
    assert!(matches!(wide.compact_into(&mut out, &mut [0; 2]), Err(Error::LengthMismatch { .. })));
    assert!(matches!(wide.compact_into(&mut out[..2], &mut [0]), Err(Error::LengthMismatch { .. })));
    assert!(matches!(each([&x]).collect(), Err(Error::Unsupported { .. })));
    assert_eq!(out, [9; 3]);
    Ok(())
}

#[reduction(identity = 0)]
fn small_sum(a: u32, b: u32) -> u32 {
    assert!(a < 1000 && b < 1000, "too large");
    a + b
}

#[test]
fn a_panic_in_one_tile_ends_the_call_and_one_in_no_prefix_does_not_happen() -> Outcome {
    let (device, mut host) = (Device::auto()?, vec![0u32; scaled(1_000_000)]);
    *host.last_mut().expect("it has items") = 1000;
    let x = device.upload(&host)?;
    assert!(read(x.scan(SmallSum).exclusive().collect())?.iter().all(|&sum| sum == 0));
    match catch_unwind(AssertUnwindSafe(|| Max.reduce(x.scan(SmallSum).from_end()))) {
        Ok(outcome) => assert!(matches!(outcome, Err(Error::Panicked { .. })), "{outcome:?}"),
        Err(_) => assert!(!device.is_gpu()),
    }
    Ok(())
}
