//! What is refused, with which numbers, and what that leaves behind.

use crate::common::*;
use gpured::ops::{Count, Max, Sum};
use gpured::{Error, Groups, prelude::*};

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: gpured::Result<T>, start: &str) {
    let error = format!("{:?}", outcome.unwrap_err());
    assert!(error.starts_with(start), "{error}");
}

fn read<T: Value>(results: gpured::Result<Buffer<T>>) -> gpured::Result<Vec<T>> {
    results?.to_vec()
}

#[test]
fn a_bad_key_is_named_on_every_way_and_nothing_is_written() -> Outcome {
    let (device, mut host) = (Device::auto()?, vec![1i64; 20_000]);
    let (x, mut on_host) = (device.filled(20_000, 1.0f32)?, [7.0f32; 3]);
    for bad in [3, -1, (1 << 32) + 1, i64::MIN] {
        host[12_345] = bad;
        let (keys, refusal) = (device.upload(&host)?, format!("Key: key 12345 is {bad}, but must lie in 0..3"));
        assert_refused(read(Count.reduce(x.by_key(&keys, 3))), &refusal);
        assert_refused(read(Sum.reduce(x.broadcast([2, 20_000]).axis(1).by_key(&keys, 3))), &refusal);
        assert_refused(Groups::new(&keys, 3), &refusal);
        assert_refused(Sum.accumulate_into(x.by_key(&keys, 3), &mut on_host), &refusal);
        assert_eq!(on_host, [7.0; 3]);
    }
    let widest = device.upload(&[u128::MAX])?;
    assert_refused(Groups::new(&widest, 3), &format!("Key: key 0 is {}", u128::MAX));
    assert_refused(read(Sum.reduce(x.slice(..2).by_key(&[false, true], 1))), "Key: key 1 is 1, but must lie in 0..1");
    assert_refused(read(Sum.reduce(x.slice(..1).by_key(&[0i64], 0))), "Key: key 0 is 0, but must lie in 0..0");
    assert_eq!(read(Sum.reduce(x.slice(..2).by_key(&[1i64, 1], 3)))?, [0.0, 2.0, 0.0]);
    Ok(())
}

#[test]
fn lengths_and_devices_must_agree() -> Outcome {
    let device = Device::auto()?;
    let (x, groups) = (device.filled(6, 1i32)?, Groups::new(&device.filled(5, 0u8)?, 2)?);
    let refusal = "LengthMismatch: the list of keys has length 5, where";
    assert_refused(Sum.reduce(x.by_key(&[0u8; 5], 2)), &format!("{refusal} 6"));
    assert_refused(Sum.reduce(x.in_groups(&groups)), &format!("{refusal} 6"));
    assert_refused(Sum.reduce(x.group_by(&[0u8; 5])), &format!("{refusal} 6"));
    assert_refused(Sum.reduce(x.shape([2, 3]).axis(1).in_groups(&groups)), &format!("{refusal} 3"));
    assert_refused(
        Sum.reduce_into(x.by_key(&[0u8; 6], 2), &mut [0; 3]),
        "LengthMismatch: the destination has length 3",
    );
    assert_refused(
        read(Sum.reduce(x.shape([2, 3]).axis(1).segments(&[0u32, 4]))),
        "Offset: offset 1 is 4, but must lie in 0..=3",
    );
    if device.is_gpu() {
        for other in [Device::cpu(), device.with_new_stream()?] {
            let x = other.filled(5, 1i32)?;
            assert_refused(Sum.reduce(x.in_groups(&groups)), "DeviceMismatch");
            assert_refused(Sum.reduce(x.by_key(&device.filled(5, 0u8)?, 2)), "DeviceMismatch");
            assert_refused(Sum.reduce(x.group_by(&device.filled(5, 0u8)?)), "DeviceMismatch");
        }
    }
    Ok(())
}

#[test]
fn bins_need_a_count_and_a_finite_range() -> Outcome {
    let x = Device::auto()?.filled(3, 1.0f32)?;
    let refusals = [
        (0, 0.0, 1.0, "Shape: there must be at least 1 bin, not 0"),
        (4, 2.0, 2.0, "Shape: the range of the bins, 2.0..=2.0, is empty"),
        (4, 2.0, 1.0, "Shape: the range of the bins, 2.0..=1.0, is empty"),
        (4, 0.0, f32::INFINITY, "Shape: the range of the bins, 0.0..=inf, has no finite width in f32"),
        (4, f32::NAN, 1.0, "Shape: the range of the bins, NaN..=1.0, has no finite width"),
        (4, -3e38, 3e38, "Shape: the range of the bins, -3e38..=3e38, has no finite width"),
        (100, 1e6, 1e6 + 1.0, "Shape: 100 bins over 1000000.0..=1000001.0 are 0.01 wide"),
        (1 << 40, 0.0, 1.0, "TooLarge: the number of groups is 1099511627776"),
    ];
    for (count, low, high, refusal) in refusals {
        assert_refused(Count.reduce(x.bins(count, low..=high)), refusal);
    }
    Ok(())
}

#[test]
fn more_groups_than_memory_holds_are_refused() -> Outcome {
    let x = Device::auto()?.filled(1, 1.0f32)?;
    assert_refused(Sum.reduce(x.by_key(&[0u8], usize::MAX)), "TooLarge: the number of groups is 18446744073709551615");
    let wide = |columns: usize| x.broadcast([1, columns]).axis(0).by_key(&[0u8], 1 << 31);
    assert_refused(Sum.reduce(wide(1 << 20)), "OutOfMemory: cannot allocate 9007199254740992 bytes");
    assert_refused(Sum.reduce(wide(1 << 40)), "TooLarge: the number of results is 2361183241434822606848");
    assert_refused(Sum.reduce(x.group_by(&[[0u8; 257]])), "TooLarge: the size in bytes of a key is 257");
    Ok(())
}

#[test]
fn keys_follow_only_one_axis_and_no_streamed_data() -> Outcome {
    let (device, host) = (Device::auto()?, [0u8; 4]);
    let square = view(&host).shape([2, 2]);
    for grouped in [square.chunks(2), square.axes([0, 1]), square.axis(0).segments(&[0u32, 2])] {
        assert_refused(
            Sum.reduce(grouped.by_key(&[0u8; 2], 1)),
            "Unsupported: keys, segments and windows cut an input",
        );
    }
    assert_refused(Sum.reduce(square.axis(2).by_key(&[0u8; 2], 1)), "Shape: there is no axis 2");
    let (streamed, refusal) = (device.streamed(&host), "Unsupported: streamed data cannot be grouped by key");
    assert_refused(Sum.reduce(streamed.by_key(&host, 1)), refusal);
    assert_refused(Sum.reduce(view(&host).by_key(streamed, 1)), refusal);
    assert_refused(Sum.reduce(streamed.group_by(&host)), refusal);
    assert_refused(Groups::new(streamed, 1), refusal);
    Ok(())
}

#[test]
fn an_empty_group_needs_an_answer() -> Outcome {
    let x = Device::auto()?.filled(2, 1.0f64)?;
    assert_refused(read(Max.reduce(x.by_key(&[0u8, 2], 3))), "Empty: group 1 ");
    assert_refused(read(gpured::ops::Mean.reduce(x.by_key(&[0u8, 2], 3))), "Empty: group 1 ");
    Ok(())
}

#[test]
fn a_panic_or_a_failed_input_reaches_the_results_from_every_step() -> Outcome {
    let device = Device::auto()?;
    if !device.is_gpu() {
        return Ok(());
    }
    let (x, zero) = (device.filled(9000, 1.0f32)?, device.filled(9000, 0u32)?);
    let panicking = zero.map(lambda!(|v| 1 / v));
    let failed = [panicking.collect()?, panicking.collect()?, panicking.collect()?];
    let all_failed = failed[1].zip(&failed[2]).map(lambda!(|(p, q)| (p + q) as f32));
    let outcomes = [
        read(Sum.reduce(x.by_key(panicking, 600))).map(drop),
        read(Count.reduce(x.by_key(panicking, 600))).map(drop),
        read(Sum.reduce(panicking.map(lambda!(|v| v as f32)).by_key(&zero, 600))).map(drop),
        read(Sum.reduce(x.by_key(&failed[0], 600))).map(drop),
        read(Sum.reduce(all_failed.by_key(&failed[0], 600))).map(drop),
        Groups::new(&failed[0], 600).map(drop),
        Sum.reduce(x.group_by(panicking)).map(drop),
    ];
    for (index, outcome) in outcomes.into_iter().enumerate() {
        assert!(matches!(outcome, Err(Error::Panicked { .. })), "{index}: {outcome:?}");
    }
    assert_eq!(read(Sum.reduce(x.by_key(&zero, 600)))?[..2], [9000.0, 0.0]);
    Ok(())
}

#[test]
fn keys_have_the_shape_of_their_items_or_are_flat() -> Outcome {
    let (x, keys) = (Device::auto()?.upload(&[1i32, 2, 3, 4, 5, 6])?, view(&[0u8, 1, 0, 1, 1, 0]));
    let (x, refusal) = (x.shape([2, 3]), "Shape: keys of shape [3, 2] do not fit items of shape [2, 3]");
    assert_refused(Sum.reduce(x.by_key(keys.shape([3, 2]), 2)), refusal);
    assert_refused(Sum.reduce(x.group_by(keys.shape([3, 2]))), refusal);
    for keys in [keys, keys.shape([2, 3])] {
        assert_eq!(read(Sum.reduce(x.by_key(keys, 2)))?, [10, 11]);
    }
    Ok(())
}
