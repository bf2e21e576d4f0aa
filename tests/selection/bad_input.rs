//! What selection refuses, and how it fails.

use crate::common::*;
use gpured::{Error, prelude::*};
use std::panic::{AssertUnwindSafe, catch_unwind};

#[test]
fn faulty_requests_are_errors_and_nothing_is_written() -> Outcome {
    let (device, mut to) = (Device::auto()?, ([9u64; 2], [9i32; 2], [9u64]));
    let x = device.upload(&[1i32, 2, 3])?;
    assert!(x.quantiles([0.5, f64::NAN]).is_err_and(|error| error.to_string().contains("quantile 1 is NaN")));
    assert!(matches!(x.slice(..0).chunks(2).quantiles([-0.1]), Err(Error::Shape { .. })));
    assert!(matches!(x.top_k(1 << 50), Err(Error::OutOfMemory { .. })));
    assert!(matches!(x.chunks(1).top_k(usize::MAX), Err(Error::TooLarge { .. })));
    assert!(matches!(device.streamed(&[1i32]).median(), Err(Error::Unsupported { .. })));
    assert!(matches!(x.top_k_into(1, (&mut to.0, &mut to.1, &mut to.2)), Err(Error::LengthMismatch { .. })));
    let (past, strays) = (x.segments(&[0u32, 4]), x.by_key(&[0u8, 1, 0], 1));
    assert!(matches!(past.top_k_into(2, (&mut to.0, &mut to.1, &mut to.2)), Err(Error::Offset { index: 1, .. })));
    assert!(matches!(strays.bottom_k_into(2, (&mut to.0, &mut to.1, &mut to.2)), Err(Error::Key { index: 1, .. })));
    assert_eq!(to, ([9; 2], [9; 2], [9]));
    Ok(())
}

#[test]
fn an_empty_group_has_no_median_and_no_best_items() -> Outcome {
    let x = Device::auto()?.filled(20_000, 1u32)?;
    for len in [0, 5, 1000, 20_000] {
        let none = x.slice(..len).filter(lambda!(|item| item > 1));
        assert!(matches!(none.median(), Err(Error::Empty { group: 0, .. })), "{len}");
        assert_eq!(none.top_k(2)?.counts.to_vec()?, [0]);
    }
    let medians = x.segments(&[0u32, 2, 2]).median().and_then(|medians| medians.to_vec());
    assert!(matches!(medians, Err(Error::Empty { group: 1, .. })));
    assert_eq!(medians.unwrap_err().to_string(), "group 1 has no items, and so no quantile");
    assert_eq!((x.median()?, x.quantiles([])?.len()), (1.0, 0));
    Ok(())
}

#[test]
fn a_panic_is_the_outcome() -> Outcome {
    let x = Device::auto()?.filled(20_000, 0u32)?;
    for len in [5, 20_000] {
        let divided = x.slice(..len).map(lambda!(|item| 1 / item));
        let calls: [&dyn Fn() -> Outcome; 2] =
            [&|| divided.median().map(drop), &|| divided.top_k(3)?.values.to_vec().map(drop)];
        for call in calls {
            match catch_unwind(AssertUnwindSafe(call)) {
                Ok(outcome) => assert!(matches!(outcome, Err(Error::Panicked { .. })), "{outcome:?}"),
                Err(_) => assert!(!x.device().is_gpu()),
            }
        }
    }
    Ok(())
}

#[test]
fn items_are_made_even_if_none_is_wanted() -> Outcome {
    let device = Device::auto()?;
    for len in [6, 512, 513] {
        let counts = || device.range(len).map(lambda!(|v| 6 / v)).top_k(0)?.counts.to_vec();
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(counts)) {
            Ok(outcome) => assert!(matches!(outcome, Err(Error::Panicked { .. })), "{len} items give {outcome:?}"),
            Err(_) => assert!(!device.is_gpu()),
        }
        assert_eq!(device.range(len).top_k(0)?.counts.to_vec()?, [0]);
    }
    Ok(())
}
