use crate::common::*;
use gpured::ops::{Min, Sum};
use gpured::{Error, Offsets, each, prelude::*, stack};

/// The call fails, and its message has all of `words`.
#[track_caller]
fn refused<T>(call: Result<T, Error>, words: &[&str]) -> Error {
    let Err(error) = call else { panic!("a call that should name {words:?} succeeded") };
    assert!(words.iter().all(|word| error.to_string().contains(word)), "`{error}` should name {words:?}");
    error
}

#[test]
fn views_that_do_not_fit_are_refused_with_their_numbers() -> Outcome {
    let x = Device::auto()?.filled(12, 1i32)?;
    assert!(matches!(refused(Sum.reduce(x.slice(5..13)), &["5..13", "12"]), Error::OutOfRange { .. }));
    let (high, low) = (7, 3);
    refused(Sum.reduce(x.slice(high..low)), &["7..3"]);
    refused(Sum.reduce(x.slice(..=usize::MAX)), &["18446744073709551616"]);
    assert!(matches!(refused(Sum.reduce(x.shape([5, 3])), &["[5, 3]", "15", "12"]), Error::Shape { .. }));
    refused(Sum.reduce(x.shape([1 << 63, 2, 0])), &["9223372036854775808"]);
    refused(Sum.reduce(x.shape([1; 9])), &["8", "9"]);
    refused(Sum.reduce(x.strided(0, [3, 4], [5, 1])), &["0..14", "12"]);
    refused(Sum.reduce(x.strided(1, [3], [-1])), &["-1..2"]);
    refused(Sum.reduce(x.strided(0, [3, 2], [isize::MAX, isize::MIN])), &["12"]);
    refused(Sum.reduce(x.slice(2..6).strided(0, [5], [1])), &["0..5", "0..4"]);
    refused(Sum.reduce(x.strided(0, [3, 4], [1])), &["2 strides", "1"]);
    refused(Sum.reduce(x.strided(0, [4, 3], [1, 4]).shape([12])), &["[4, 3]", "[1, 4]"]);
    refused(Sum.reduce(x.broadcast([2, 6])), &["[12]", "[2, 6]"]);
    refused(Sum.reduce(x.cast::<[i32; 5]>()), &["12", "20"]);
    refused(Sum.reduce(x.cast::<u8>().slice(1..5).cast::<u32>()), &["4 bytes", "1 past"]);
    refused(Sum.reduce(x.device().range(u64::MAX)), &["18446744073709551615"]);
    Ok(())
}

#[test]
fn strides_that_are_never_taken_may_be_anything() -> Outcome {
    let x = Device::auto()?.upload(&[1i32, 2, 3])?;
    assert_eq!(Sum.reduce(x.strided(0, [1, 3], [isize::MIN, 1]).slice(0..1).axis(0))?.to_vec()?, [1, 2, 3]);
    assert_eq!(Sum.reduce(x.strided(3, [0, 5], [isize::MAX, isize::MAX]).axis(0))?.to_vec()?, [0; 5]);
    Ok(())
}

#[test]
fn groupings_that_do_not_fit_are_refused_with_their_numbers() -> Outcome {
    let x = Device::auto()?.filled(12, 1i32)?;
    refused(Sum.reduce(x.shape([3, 4]).axis(2)), &["axis 2", "[3, 4]"]);
    refused(Sum.reduce(x.shape([3, 4]).axes([1, 0, 1])), &["axis 1", "twice"]);
    refused(Sum.reduce(x.chunks(0)), &["0"]);
    refused(Sum.reduce(x.runs(&[1u8, 2])), &["2", "12"]);
    refused(Sum.reduce(stack([x.slice(..), x.slice(..), x.slice(1..)])), &["vector 2", "11", "12"]);
    refused(Sum.reduce(each([x.strided(0, [6], [2])])), &["each", "[2]"]);
    refused(x.shape([3, 4]).zip(x.shape([4, 3])).collect(), &["[3, 4]", "[4, 3]"]);
    Ok(())
}

#[test]
fn bad_offsets_are_named_and_change_nothing() -> Outcome {
    let device = Device::auto()?;
    let x = device.filled(5000, 1i32)?;
    let cases: [([i64; 4], usize, i128); 5] = [
        ([0, 4000, 3999, 5000], 2, 3999),
        ([-1, 2, 3, 4], 0, -1),
        ([0, 2, i64::MIN, 4], 2, i64::MIN.into()),
        ([0, 2, 3, 5001], 3, 5001),
        ([0, i64::MAX, i64::MAX, i64::MAX], 1, i64::MAX.into()),
    ];
    for (offsets, bad_index, bad_value) in cases {
        let (offsets, mut out) = (device.upload(&offsets)?, [7i64; 3]);
        let error = refused(Sum.reduce_into(x.segments(&offsets), &mut out), &[&bad_value.to_string(), "5000"]);
        assert!(
            matches!(error, Error::Offset { index, value, .. } if (index, value) == (bad_index, bad_value)),
            "{error}"
        );
        let checked = Offsets::new(&offsets).and_then(|checked| Sum.accumulate_into(x.segments(&checked), &mut out));
        assert!(matches!(refused(checked, &[&bad_value.to_string()]), Error::Offset { .. }));
        assert_eq!(out, [7; 3]);
    }
    let zigzag: Vec<u32> = (0..20_000).map(|index| index % 2 * 5000).collect();
    refused(Sum.reduce(x.segments(&device.upload(&zigzag)?)).and_then(|sums| sums.to_vec()), &["offset 2 is 0"]);
    assert_eq!(Sum.reduce(x.segments(&[1u32, 4999]))?.to_vec()?, [4998]);
    Ok(())
}

#[test]
fn a_refused_call_leaves_its_output_alone() -> Outcome {
    let device = Device::auto()?;
    let (x, mut out) = (device.filled(12, 1i32)?, device.filled(2, 7i32)?);
    assert!(matches!(refused(Min.reduce_into(x.chunks(4), &mut out), &["2", "3"]), Error::LengthMismatch { .. }));
    assert!(matches!(refused(Min.reduce_into(x.slice(..0), out.slice_mut(..1)), &[".or("]), Error::Empty { .. }));
    refused(Min.reduce_into(&x, out.slice_mut(2..3)), &["2..3"]);
    refused(out.copy_from(&[1]), &["1", "2"]);
    assert_eq!(out.to_vec()?, [7, 7]);
    Ok(())
}

#[test]
fn buffers_of_two_devices_do_not_mix() -> Outcome {
    let device = Device::auto()?;
    let x = device.upload(&[0usize])?;
    for other in [Device::cpu(), device.with_new_stream()?] {
        let mut y = other.upload(&[0usize])?;
        let table = y.table();
        let calls =
            [x.zip(&y).collect().map(drop), x.map(lambda!(|i| table[i])).collect().map(drop), x.collect_into(&mut y)];
        for call in calls {
            if device.is_gpu() {
                let error = refused(call, &[&device.to_string(), &other.to_string()]);
                assert!(matches!(error, Error::DeviceMismatch { .. }));
            } else {
                call?;
            }
        }
    }
    Ok(())
}

#[test]
fn a_missing_gpu_and_missing_memory_are_errors() -> Outcome {
    assert!(matches!(refused(Device::cuda(4000), &["4000"]), Error::Unavailable { .. }));
    let device = Device::auto()?;
    for (len, bytes) in [(1 << 46, "562949953421312"), (usize::MAX, "147573952589676412920")] {
        let error = refused(device.filled(len, 0u64), &[bytes]);
        assert!(matches!(error, Error::OutOfMemory { total, .. } if total.is_some() == device.is_gpu()));
    }
    refused(Sum.reduce(device.range(1 << 50).chunks(1)), &["9007199254740992"]);
    assert_eq!(Sum.reduce(&device.filled(3, 2i32)?)?, 6);
    Ok(())
}
