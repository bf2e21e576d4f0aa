//! `zip` of a tuple, tables of views, and statistics of arrays.

use crate::common::*;
use gpured::ops::{Mean, Std, Sum, Variance};
use gpured::{Error, prelude::*, zip};

#[test]
fn a_tuple_of_inputs_has_flat_items_and_one_shape() -> Outcome {
    let device = Device::auto()?;
    let (x, gains) = (device.upload(&[1i32, 2, 3, 4])?, device.upload(&[10i32, 100])?);
    let all = zip((x.enumerate(), gains.broadcast([2, 2]), &[true, false, true, true], x.scan(Sum)));
    let terms =
        all.map(lambda!(|((at, v), gain, counts, sum)| if counts { (v * gain) as i64 + sum } else { at as i64 }));
    assert_eq!(Sum.reduce(terms.axis(0))?.to_vec()?, [47, 411]);
    assert_eq!(zip((&x,)).collect()?.to_vec()?, [(1,), (2,), (3,), (4,)]);
    Ok(())
}

#[test]
fn a_view_is_a_table_wherever_its_items_are() -> Outcome {
    let (device, host, large) = (Device::auto()?, [(1u8, 10u32), (2, 20), (3, 30)], [1u32; 400]);
    let (stored, places) = (device.upload(&[7u32, 8, 9, 10])?, device.upload(&[1usize, 0, 1])?);
    let (front, whole, tail) = (stored.slice(..2).table()?, stored.table(), view(&host).slice(1..).table()?);
    let sums = places.map(lambda!(|at| front[at] + whole[at + 2] + tail[at].1 + front.len() as u32));
    assert_eq!(sums.collect()?.to_vec()?, [50, 38, 50]);
    // These captures are too large for a kernel's parameters, and those of keys belong to an earlier launch.
    assert_eq!(Sum.reduce(places.map(lambda!(|at| tail[at].1 * large[at])))?, 80);
    let keys = places.map(lambda!(|at| tail[at].0 as u32 * large[at]));
    assert_eq!(Sum.reduce(places.map(lambda!(|at| at as f32)).by_key(keys, 4))?.to_vec()?, [0.0, 0.0, 0.0, 2.0]);

    assert!(stored.strided(0, [2], [2]).table().is_err() && stored.slice(..5).table().is_err());
    assert!(matches!(device.streamed(&host).table(), Err(Error::Unsupported { .. })));
    Ok(())
}

#[test]
fn statistics_of_arrays_have_the_bits_of_their_columns() -> Outcome {
    let x = Device::auto()?.upload(&noise(3 * 1001))?;
    let (points, columns) = (x.cast::<[f32; 3]>(), x.shape([1001, 3]).axis(0));
    let (mean, variance, deviation) = (Mean, Variance::sample(), Std::population()).reduce(points)?;
    assert_eq!(bits(&mean), bits(&Mean.reduce(&columns)?.to_vec()?));
    assert_eq!(bits(&variance), bits(&Variance::sample().reduce(&columns)?.to_vec()?));
    assert_eq!(bits(&deviation), bits(&Std::population().reduce(&columns)?.to_vec()?));
    assert_eq!(Mean.reduce(&[[[1u8, 2]], [[2, 2]]])?, [[1.5, 2.0]]);
    Ok(())
}
