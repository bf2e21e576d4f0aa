//! Scans under each grouping.

use crate::common::*;
use crate::probe::*;
use crate::reference::*;
use gpured::ops::Sum;
use gpured::{Groups, Offsets, prelude::*};

/// The places of each group of an array of that `shape`, when those of `axes` are scanned.
fn along(shape: [usize; 3], axes: &[usize]) -> Vec<Vec<usize>> {
    let mut groups = std::collections::BTreeMap::<_, Vec<usize>>::new();
    for at in 0..shape.iter().product() {
        let mut place = [at / shape[2] / shape[1], at / shape[2] % shape[1], at % shape[2]];
        axes.iter().for_each(|&axis| place[axis] = 0);
        groups.entry(place).or_default().push(at);
    }
    groups.into_values().collect()
}

fn check_axes(shape: [usize; 3], axes: &[usize], form: Form, is_transposed: bool) -> Outcome {
    let host = words(shape.iter().product());
    let strides = if is_transposed { [1, shape[0], shape[0] * shape[1]] } else { [shape[1] * shape[2], shape[2], 1] };
    let item = |at: usize| {
        host[at / shape[2] / shape[1] * strides[0] + at / shape[2] % shape[1] * strides[1] + at % shape[2] * strides[2]]
    };
    let want = expected_of(&(0..host.len()).map(item).collect::<Vec<_>>(), along(shape, axes), form);
    let x = Device::auto()?.upload(&host)?;
    let got = probed_scan!(x.strided(0, shape, strides.map(|stride| stride as isize)).axes(axes), form);
    assert_same(&got, &want, (shape, axes, form, is_transposed));
    Ok(())
}

#[test]
fn a_warp_crosses_from_one_long_line_to_the_next() -> Outcome {
    let host = words(30_000);
    let plan = view(&host).shape([5, 3, 2000]).axes([0, 2]).scan(Probe).explain_collect()?;
    assert!(plan.to_string().contains("HAS_LONG_LINES = true"), "{plan}");
    FORMS.into_iter().try_for_each(|form| check_axes([7, 2, 1031], &[0, 2], form, false))
}

#[test]
fn a_large_transposed_view_is_copied_first() -> Outcome {
    let host = words(1 << 19);
    let scan = view(&host).strided(0, [512, 1024], [1, 512]).axis(1).scan(Probe);
    assert_eq!(scan.explain_collect()?.launches(), 2);
    check_axes([1, 531, 1001], &[2], FORMS[0], true)?;
    check_axes([1, 123, 4301], &[1], FORMS[1], true)?;
    check_axes([67, 30, 289], &[1, 2], FORMS[3], true)
}

#[test]
fn rows_and_columns_of_each_kernel() -> Outcome {
    let rows = [[1, 999, 3], [1, 40, 127], [1, 9, 700], [1, 3, 3000], [1, 2, 9000]].map(|shape| (shape, 2));
    let columns =
        [[2, 3, 500], [3, 20, 37], [1, 100, 33], [1, 5000, 3], [1, 3000, 20], [1, 600, 260]].map(|shape| (shape, 1));
    let mut cases = rows.into_iter().chain(columns).zip(FORMS.into_iter().cycle());
    cases.try_for_each(|((shape, axis), form)| check_axes(shape, &[axis], form, false))
}

#[test]
fn tiles_outnumber_the_blocks_and_warps_walk_their_rows() -> Outcome {
    // More tiles than can run at once.
    let items = if Device::auto()?.is_gpu() && !is_emulated() { 5_000_000 } else { 300_000 };
    let columns = [1, 3, 17, 801].map(|width| ([1, items / width, width], 1));
    let rows = [70, 300, items / 1000 + 1].map(|width| ([1, items / width, width], 2));
    let cases = columns.into_iter().chain(rows).zip(FORMS.into_iter().cycle());
    // The reference takes many seconds for each.
    std::thread::scope(|scope| {
        for ((shape, axis), form) in cases {
            scope.spawn(move || check_axes(shape, &[axis], form, false).unwrap());
        }
    });
    Ok(())
}

#[test]
fn a_last_strip_of_one_column_waits_at_the_same_barriers_as_the_others() -> Outcome {
    check_axes([1, if Device::auto()?.is_gpu() && !is_emulated() { 4092 } else { 300 }, 769], &[1], FORMS[0], false)
}

#[test]
fn drawn_shapes_and_axes_give_the_reference_tree() -> Outcome {
    let mut random = Random(15);
    for _ in 0..if is_emulated() { 8 } else { 16 } {
        let (mut room, mut shape) = (scaled(200_000), [1; 3]);
        for axis in [random.below(3), random.below(3), random.below(3)] {
            let extent = 1 + random.below(room.min(1 << (random.0 % 17)));
            (shape[axis], room) = (shape[axis] * extent, room / extent);
        }
        let axes: Vec<_> = (0..3).filter(|_| random.below(2) == 0).collect();
        check_axes(shape, &axes, FORMS[random.below(4)], random.below(3) == 0)?;
    }
    Ok(())
}

#[test]
fn chunks_may_end_short() -> Outcome {
    let host = words(20_011);
    let x = Device::auto()?.upload(&host)?;
    for (length, form) in [1, 100, 1000, 9000, usize::MAX].into_iter().zip(FORMS.into_iter().cycle()) {
        let offsets: Vec<_> = (0..host.len()).step_by(length).chain([host.len()]).collect();
        assert_same(&probed_scan!(x.chunks(length), form), &expected_of(&host, between(&offsets), form), length);
    }
    Ok(())
}

#[test]
fn segments_of_any_lengths_need_not_cover_the_input() -> Outcome {
    let (device, mut random, host) =
        (Device::auto()?, Random(16), words(if is_emulated() { 90_000 } else { 1_000_000 }));
    let x = device.upload(&host)?;
    for (form, bits) in FORMS.into_iter().zip([18, 4, 11, 14]) {
        let mut offsets = vec![random.below(9000)];
        // So many empty ones that a block searches among them.
        offsets.resize(if bits == 4 { 40_000 } else { 1 }, offsets[0]);
        loop {
            let most = 1 << random.below(bits);
            let end = offsets[offsets.len() - 1] + random.below(most + 1);
            if end + 5000 > host.len() {
                break;
            }
            offsets.push(end);
        }
        let (want, on_device) = (expected_of(&host, between(&offsets), form), device.upload(&offsets)?);
        assert_same(&probed_scan!(x.segments(&on_device), form), &want, form);
        if bits == 11 {
            let checked = Offsets::new(&on_device)?;
            assert_same(&probed_scan!(x.segments(&checked), form), &want, form);
        }
    }
    assert_eq!(probed_scan!(x.slice(..3).segments(&[0usize; 0]), FORMS[0]), [EMPTY; 3]);
    Ok(())
}

#[test]
fn keys_of_every_kind_count_positions_in_the_input() -> Outcome {
    let (device, len) = (Device::auto()?, scaled(300_000));
    let (host, keys) = (words(len), skewed_keys(len, 110));
    let members = || (0..100).map(|group| (0..len).filter(|&at| keys[at] == group).collect());
    let want = |form| expected(len, members(), form, |at, _| Some(stamp(host[at], at as u64)));
    let (x, on_device) = (device.upload(&host)?, device.upload(&keys)?);
    let kept = on_device.filter(lambda!(|key| key < 100));
    assert_same(&probed_scan!(x.by_key(kept, 100), FORMS[3]), &want(FORMS[3]), "by_key");
    let sorted = Groups::new(kept, 100)?;
    assert_same(&probed_scan!(x.in_groups(&sorted), FORMS[0]), &want(FORMS[0]), "in_groups");
    let wide = kept.map(lambda!(|key| (key as u64 * 0x0101_0101_0101, key as u64 * 0x0707_0707_0707)));
    assert_same(&probed_scan!(x.group_by(wide), FORMS[0]), &want(FORMS[0]), "group_by");
    Ok(())
}

#[test]
fn an_axis_is_cut_by_keys_or_segments() -> Outcome {
    let (host, keys, offsets) = (words(1500 * 3), skewed_keys(1500, 4), [1, 4, 1400]);
    let x = Device::auto()?.upload(&host)?;
    let columns = |rows: Vec<usize>| (0..3).map(move |column| rows.iter().map(|row| row * 3 + column).collect());
    let by_key = (0..4).flat_map(|group| columns((0..1500).filter(|&row| keys[row] == group).collect()));
    let want = expected(host.len(), by_key, FORMS[0], |at, _| Some(stamp(host[at], at as u64 / 3)));
    assert_same(&probed_scan!(x.shape([1500, 3]).axis(0).by_key(&keys, 4), FORMS[0]), &want, "keys");
    let want = expected_of(&host, between(&offsets).into_iter().flat_map(columns), FORMS[2]);
    assert_same(&probed_scan!(x.shape([1500, 3]).axis(0).segments(&offsets), FORMS[2]), &want, "segments");
    Ok(())
}

#[test]
fn lists_are_scanned_as_if_laid_end_to_end_and_keep_their_groups() -> Outcome {
    let (device, host, offsets) = (Device::auto()?, words(6000), [0, 3, 3, 5000, 6000]);
    let vectors =
        offsets.windows(2).map(|ends| device.upload(&host[ends[0]..ends[1]])).collect::<Result<Vec<_>, _>>()?;
    let want = expected_of(&host, between(&offsets), FORMS[0]);
    assert_same(&probed_scan!(each(&vectors), FORMS[0]), &want, "each");
    let again: Vec<_> = offsets.windows(2).map(|ends| probed(&want[ends[0]..ends[1]])).collect();
    assert_eq!(Probe.reduce(each(&vectors).scan(Probe))?.to_vec()?, again);

    let rows = host.chunks(20).map(|row| device.upload(row)).collect::<Result<Vec<_>, _>>()?;
    let want = expected_of(&host, along([1, 300, 20], &[1]), FORMS[0]);
    assert_same(&probed_scan!(stack(&rows), FORMS[0]), &want, "stack");
    assert_eq!(
        Probe.reduce(stack(&rows).scan(Probe))?.to_vec()?,
        Probe.reduce(view(&want).shape([300, 20]).axis(0))?.to_vec()?
    );
    Ok(())
}

#[test]
fn an_operator_of_any_order_counts_each_item_once() -> Outcome {
    let host = words(300_000);
    let (x, kept) = (Device::auto()?.upload(&host)?, lambda!(|v: u32| v & 3 > 0));
    for (shape, axis) in [([1, 299_999], 1), ([41, 5001], 1), ([9001, 33], 0)] {
        let groups = || x.slice(..shape[0] * shape[1]).shape(shape).filter(kept).axis(axis);
        let got = [groups().scan(Sum).collect()?, groups().scan(Sum).from_end().exclusive().collect()?];
        let mut want = [vec![0u64; shape[0] * shape[1]], vec![0; shape[0] * shape[1]]];
        for group in along([1, shape[0], shape[1]], &[1 + axis]) {
            let item = |at: usize| u64::from(host[at]) * u64::from(host[at] & 3 > 0);
            let (mut before, all) = (0, group.iter().map(|&at| item(at)).sum::<u64>());
            for at in group {
                before += item(at);
                (want[0][at], want[1][at]) = (before, all - before);
            }
        }
        for (got, want) in got.iter().zip(&want) {
            assert_same(&got.to_vec()?, want, shape);
        }
    }
    Ok(())
}
