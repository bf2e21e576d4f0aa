//! `with` under each grouping whose groups are no rows.

use crate::common::*;
use crate::model::*;
use crate::probe::*;
use gpured::ops::{ArgMax, Max, Mean, Sum};
use gpured::{Groups, prelude::*};

/// The places in an array of this `shape` that differ only along axis 1, and there have each of the `keys`.
fn along_the_middle([before, length, after]: [usize; 3], keys: &[u32], groups: u32) -> Vec<Vec<usize>> {
    let lines = (0..before).flat_map(|first| (0..after).map(move |last| first * length * after + last));
    let of_key = |start: usize, key| (0..length).filter(|&at| keys[at] == key).map(|at| start + at * after).collect();
    lines.flat_map(|start| (0..groups).map(move |key| of_key(start, key))).collect()
}

fn keyed(host: &[u32], keys: &[u32], groups: u32) -> Model {
    Model { is_keyed: true, ..Model::new(host, along_the_middle([1, host.len(), 1], keys, groups)) }
}

#[test]
fn axes_and_cut_axes() -> Outcome {
    let (device, shape, host) = (Device::auto()?, [3, 50, 7], words(1050));
    let x = device.upload(&host)?;
    let model = Model::new(&host, along_the_middle(shape, &[0; 50], 1));
    assert_same(&chain!(x.shape(shape).axis(1), (); with).collect()?.to_vec()?, &model.with(&[]).collect(), "axis");

    let segment_of: Vec<u32> = (0..50).map(|at| [9, 0, 2, 2, 9][at / 10]).collect();
    let got = chain!(x.shape(shape).axis(1).segments(&[10u32, 20, 20, 40]), (); with).collect()?.to_vec()?;
    assert_same(&got, &Model::new(&host, along_the_middle(shape, &segment_of, 3)).with(&[]).collect(), "segments");

    let keys = skewed_keys(50, 6);
    let got = x.shape(shape).axis(1).by_key(&keys, 6).with(Max).map(lambda!(|(_, top)| top)).collect()?.to_vec()?;
    for group in along_the_middle(shape, &keys, 6) {
        assert!(group.iter().all(|&place| Some(got[place]) == group.iter().map(|&place| host[place]).max()));
    }
    Ok(())
}

#[test]
fn offsets_on_the_device_need_not_cover_the_items() -> Outcome {
    let (device, host, ends) = (Device::auto()?, words(9000), [5, 5, 6, 4000, 4000, 8990]);
    let (x, offsets) = (device.upload(&host)?, device.upload(&ends)?);
    let model = Model::new(&host, between(&ends)).filter(&[]).with(&[]);
    assert_same(&chain!(x.segments(&offsets), (); filter with).collect()?.to_vec()?, &model.collect(), "some");
    let model = Model::new(&host, []).with(&[]);
    assert_same(&chain!(x.segments(&[99_999u32]), (); with).collect()?.to_vec()?, &model.collect(), "none");
    Ok(())
}

#[test]
fn keys_of_every_kind() -> Outcome {
    let (device, host, keys) = (Device::auto()?, words(5000), skewed_keys(5000, 300));
    let (x, on_device) = (device.upload(&host)?, device.upload(&keys)?);
    let want = keyed(&host, &keys, 300).with(&[]).collect();
    assert_same(&chain!(x.by_key(&on_device, 300), (); with).collect()?.to_vec()?, &want, "by_key");
    for groups in [Groups::new(&keys, 300)?, Groups::new(&on_device, 300)?] {
        assert_same(&chain!(x.in_groups(&groups), (); with).collect()?.to_vec()?, &want, "in_groups");
    }
    assert_same(&chain!(x.group_by(&on_device), (); with).collect()?.to_vec()?, &want, "group_by");

    let some = |bound| on_device.filter(lambda!(|key| key < bound));
    let want = keyed(&host, &keys, 100).with(&[]).collect();
    assert_same(&chain!(x.by_key(some(100), 100), (); with).collect()?.to_vec()?, &want, "holes");
    let scattered = some(100).map(lambda!(|key| (key as i128).wrapping_mul(0x1234_5678_9ABC_DEF1_2345_6789)));
    assert_same(&chain!(x.group_by(scattered), (); with).collect()?.to_vec()?, &want, "wide keys");
    Ok(())
}

#[test]
fn runs_and_bins() -> Outcome {
    let x = Device::auto()?.upload(&[1.0f32, 3.0, -8.0, 6.0, 7.0])?;
    let result = lambda!(|(_, result): (f32, f32)| result);
    let by_run = x.runs(&[4u8, 4, 1, 4, 4]).with(Sum).map(result);
    assert_eq!(by_run.collect()?.to_vec()?, [4.0, 4.0, -8.0, 13.0, 13.0]);
    assert_eq!(x.bins(2, 0.0..=8.0).with(Sum).map(result).collect()?.to_vec()?, [4.0, 4.0, 0.0, 13.0, 13.0]);
    // A hole in no group asks for no answer.
    let positive = x.filter(lambda!(|v| v > 0.0)).bins(2, 0.0..=8.0);
    assert_eq!(positive.with(Mean).map(result).collect()?.to_vec()?, [2.0, 2.0, 6.5, 6.5]);
    Ok(())
}

#[test]
fn lists() -> Outcome {
    let (device, host, ends) = (Device::auto()?, words(900), [0, 300, 300, 301, 900]);
    let x = device.upload(&host)?;
    let vectors = each(ends.windows(2).map(|ends| x.slice(ends[0]..ends[1])));
    let model = Model::new(&host, between(&ends)).filter(&[]).with(&[]).with(&[]);
    assert_same(&Probe.reduce(chain!(vectors, (); filter with with))?.to_vec()?, &model.reduce(), "each");

    let (rows, mut got) = (stack((0..3).map(|row| x.slice(row * 300..(row + 1) * 300))), vec![0; 900]);
    chain!(rows, &host; with zip).collect_into(&mut got)?;
    let model = Model::new(&host, along_the_middle([1, 3, 300], &[0; 3], 1));
    assert_same(&got, &model.with(&[]).zip(&host).collect(), "stack");
    Ok(())
}

#[test]
fn streamed_data_and_partial_results() -> Outcome {
    let (device, host) = (Device::auto()?, words(1000));
    let (whole, x) = (Model::new(&host, between(&[0, 1000])).with(&[]), device.streamed(&host));
    assert_same(&chain!(x, (); with).collect()?.to_vec()?, &whole.collect(), "whole");
    let model = Model::new(&host, between(&[0, 400, 800, 1000])).filter(&[]).with(&[]);
    assert_same(&Probe.reduce(chain!(x.chunks(400), (); filter with))?.to_vec()?, &model.reduce(), "chunks");
    assert_eq!(Probe.partial(chain!(device.upload(&host)?, (); with), 0)?.finish()?, whole.reduce()[0]);
    Ok(())
}

#[test]
fn results_are_any_value_and_inputs_may_be_empty() -> Outcome {
    let (x, mut parts) = (Device::auto()?.upload(&[2u8, 9, 4, 1])?, ([0u8; 4], [(0u64, 0u8); 4]));
    x.chunks(2).with(ArgMax).collect_into((&mut parts.0, &mut parts.1))?;
    assert_eq!(parts, ([2, 9, 4, 1], [(1, 9), (1, 9), (0, 4), (0, 4)]));
    let mut totals = [100u64, 200];
    Sum.accumulate_into(x.chunks(2).with(Max).map(lambda!(|(v, top)| top - v)), &mut totals)?;
    assert_eq!(totals, [107, 203]);

    let nothing = x.slice(..0).shape([3, 0]);
    assert!(nothing.axis(1).with(Max).collect()?.is_empty());
    assert_eq!(Sum.reduce(nothing.axis(1).with(Max).map(lambda!(|(_, top)| top)))?.to_vec()?, [0; 3]);
    Ok(())
}
