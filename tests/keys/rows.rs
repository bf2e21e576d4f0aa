//! Whole rows by key or by segment.

use crate::common::*;
use crate::draw::*;
use crate::probe::*;
use gpured::ops::Sum;
use gpured::{Groups, Offsets, prelude::*};

/// `group(places, item)` for each group of the middle axis of `[before, length, after]`, in row-major order.
fn expected(
    [before, after]: [usize; 2],
    members: &[Vec<usize>],
    item: impl Fn([usize; 3]) -> u32,
    group: impl Fn(&[usize], &dyn Fn(usize) -> u32) -> u32,
) -> Vec<u32> {
    let mut results = Vec::new();
    for (i, places) in (0..before).flat_map(|i| members.iter().map(move |places| (i, places))) {
        results.extend((0..after).map(|k| group(places, &|j| item([i, j, k]))));
    }
    results
}

fn by_key(places: &[usize], item: &dyn Fn(usize) -> u32) -> u32 {
    probed_at(places, |at| Some(item(at)))
}

fn by_segment(places: &[usize], item: &dyn Fn(usize) -> u32) -> u32 {
    probed_with_holes(places.iter().map(|&at| Some(item(at))))
}

#[test]
fn drawn_shapes_and_keys_give_the_reference_tree() -> Outcome {
    let (device, mut random) = (Device::auto()?, Random(7));
    let shapes = [[1, 3], [1, 128], [1, 6], [5, 1], [3, 8], [1, 1]];
    for ([before, after], spread) in shapes.into_iter().flat_map(|shape| SPREADS.map(|spread| (shape, spread))) {
        let (length, groups) = (1 + random.below(scaled(1_000_000) / (before * after)), [3, 1000][random.below(2)]);
        let (host, keys) = (words(before * length * after), spread.draw(length, groups));
        let want =
            expected([before, after], &members(&keys, groups), |[i, j, k]| host[(i * length + j) * after + k], by_key);
        let (x, keys, case) = (device.upload(&host)?, device.upload(&keys)?, (before, length, after, groups, spread));
        let rows = || x.shape([before, length, after]).axis(1);
        assert_same(&Probe.reduce(rows().by_key(&keys, groups))?.to_vec()?, &want, case);
        assert_same(&Probe.reduce(rows().in_groups(&Groups::new(&keys, groups)?))?.to_vec()?, &want, case);
    }
    Ok(())
}

#[test]
fn segments_of_an_axis_count_positions_from_their_start() -> Outcome {
    let (device, length) = (Device::auto()?, if is_emulated() { 9000 } else { 600_000 });
    // Around a chunk, a family of chunks, and a family of families.
    let lengths = [5, 0, 1, 63, 64, 65, 0, 128, 4096, 4097, 262_145, 3];
    let ends = (1..=lengths.len()).map(|count| lengths[..count].iter().sum());
    let offsets: Vec<usize> = ends.take_while(|&end| end <= length).collect();
    let members: Vec<Vec<usize>> = offsets.windows(2).map(|ends| (ends[0]..ends[1]).collect()).collect();
    let (host, on_device) = (words(length * 6), device.upload(&offsets)?);
    let x = device.upload(&host)?;
    for strides in [[3 * length, 3, 1], [length, 1, 2 * length], [0, 2, 1]] {
        let want = expected(
            [2, 3],
            &members,
            |at| host[(0..3).map(|axis| at[axis] * strides[axis]).sum::<usize>()],
            by_segment,
        );
        let rows = || x.strided(0, [2, length, 3], strides.map(|stride| stride as isize)).axis(1);
        assert_same(&Probe.reduce(rows().segments(&on_device))?.to_vec()?, &want, strides);
        assert_same(&Probe.reduce(rows().segments(&Offsets::new(&on_device)?))?.to_vec()?, &want, strides);
        assert_same(&Probe.reduce(rows().segments(&Offsets::new(&offsets)?))?.to_vec()?, &want, strides);
    }
    Ok(())
}

#[test]
fn the_vectors_of_a_stack_go_to_a_key_or_a_segment() -> Outcome {
    let (device, host) = (Device::auto()?, words(100 * 10));
    let vectors = host.chunks(10).map(|vector| device.upload(vector)).collect::<Result<Vec<_>, _>>()?;
    let (keys, item) = (Spread::Skewed.draw(100, 3), |[_, j, k]: [usize; 3]| host[j * 10 + k]);
    assert_same(
        &Probe.reduce(stack(&vectors).by_key(&keys, 3))?.to_vec()?,
        &expected([1, 10], &members(&keys, 3), item, by_key),
        "keys",
    );
    let pieces = [(2..90).collect(), (90..100).collect()];
    assert_same(
        &Probe.reduce(stack(&vectors).segments(&[2u32, 90, 100]))?.to_vec()?,
        &expected([1, 10], &pieces, item, by_segment),
        "segments",
    );
    Ok(())
}

#[test]
fn rows_may_have_holes_no_key_or_no_places() -> Outcome {
    let x = Device::auto()?.upload(&[1i32, -2, 4, 8, -16, 32])?;
    let (rows, keys) = (x.shape([3, 2]).axis(0), view(&[1i8, -1, 1]).filter(lambda!(|key| key >= 0)));
    assert_eq!(Sum.reduce(rows.by_key(keys, 2).filter(lambda!(|v| v > 0)))?.to_vec()?, [0, 0, 1, 32]);
    assert_eq!(Sum.reduce(x.slice(..0).shape([2, 0, 2]).axis(1).by_key(&[0u8; 0], 2))?.to_vec()?, [0; 8]);
    assert!(Sum.reduce(x.slice(..0).shape([3, 0]).axis(0).by_key(&[0u8; 3], 2))?.is_empty());
    Ok(())
}
