//! Selection under each grouping, and after other adaptors.

use crate::common::*;
use crate::probe::*;
use crate::reference::*;
use gpured::ops::Max;
use gpured::{Groups, Offsets, prelude::*};

#[test]
fn axes_chunks_and_windows() -> Outcome {
    let host = words(3 * 700 * 4);
    let x = Device::auto()?.upload(&host)?;
    let columns = (0..12).map(|line| members(&host, (0..700).map(|at| line / 4 * 2800 + at * 4 + line % 4)));
    assert_both!(x.shape([3, 700, 4]).axis(1), &columns.collect::<Vec<_>>(), 9, "axis");
    let outer = (0..700).map(|middle| members(&host, (0..12).map(|at| at / 4 * 2800 + middle * 4 + at % 4)));
    assert_both!(x.shape([3, 700, 4]).axes([0, 2]), &outer.collect::<Vec<_>>(), 5, "axes");
    let chunks = (0..8400).step_by(1001).map(|first| members(&host, first..8400.min(first + 1001)));
    assert_both!(x.chunks(1001), &chunks.collect::<Vec<_>>(), 400, "chunks");
    let windows = (0..=95).map(|first| members(&host, first..first + 5));
    assert_both!(x.slice(..100).windows(5), &windows.collect::<Vec<_>>(), 2, "windows");
    Ok(())
}

#[test]
fn segments_and_lists_of_any_lengths() -> Outcome {
    let (device, host, ends) = (Device::auto()?, words(60_000), [3, 4, 500, 1100, 20_000, 20_001, 45_000, 59_000]);
    let (x, groups): (_, Vec<_>) =
        (device.upload(&host)?, between(&ends).into_iter().map(|at| members(&host, at)).collect());
    let offsets = Offsets::new(&device.upload(&ends)?)?;
    assert_both!(x.segments(&offsets), &groups, 30, "segments");
    assert_both!(each(ends.windows(2).map(|ends| x.slice(ends[0]..ends[1]))), &groups, 30, "each");
    let columns: Vec<_> = (0..50).map(|column| members(&host, (column..350).step_by(50))).collect();
    assert_both!(stack((0..7).map(|row| x.slice(row * 50..(row + 1) * 50))), &columns, 3, "stack");

    let cut =
        [0..3, 3..20_000].map(|rows| [0, 1, 2].map(|column| members(&host, rows.clone().map(|row| 3 * row + column))));
    assert_both!(x.shape([20_000, 3]).axis(0).segments(&[0u32, 3, 20_000]), cut.as_flattened(), 4, "cut");
    assert_best(each([x.slice(..0), x.slice(..1)]).top_k(2)?, &[vec![], members(&host, [0])], 2, "empty")
}

#[test]
fn keys_give_places_in_the_input() -> Outcome {
    let (device, host, keys) = (Device::auto()?, words(30_000), skewed_keys(30_000, 40));
    let (x, on_device) = (device.upload(&host)?, device.upload(&keys)?);
    let of_key = |key| (0..30_000).filter(|&at| keys[at] == key).map(|at| (at as u64, host[at])).collect();
    let groups: Vec<Members> = (0..40).map(of_key).collect();
    assert_both!(x.by_key(&on_device, 40), &groups, 2500, "by_key");
    let sorted = Groups::new(&on_device, 40)?;
    assert_both!(x.in_groups(&sorted), &groups, 7, "in_groups");
    let (distinct, best) = x.group_by(&on_device).top_k(7)?;
    assert_eq!(distinct.to_vec()?, (0..40).collect::<Vec<_>>());
    assert_best(best, &groups, 7, "group_by")?;

    let (of_runs, medians) = view(&[1u8, 2, 9]).runs(&device.upload(&[5i8, 5, 0])?).median()?;
    assert_eq!((of_runs.to_vec()?, medians.to_vec()?), (vec![5, 0], vec![1.5, 9.0]));
    Ok(())
}

#[test]
fn holes_keep_the_places_of_the_others_and_stages_come_first() -> Outcome {
    let host = words(20_000);
    let x = Device::auto()?.upload(&host)?;
    for len in [300, 20_000] {
        let mut kept = members(&host, 0..len);
        kept.retain(|(_, item)| item % 3 == 1);
        assert_both!(x.slice(..len).filter(lambda!(|item| item % 3 == 1)), std::slice::from_ref(&kept), 200, len);
    }
    let gaps = x.with(Max).map(lambda!(|(item, top)| top - item));
    assert_eq!(gaps.bottom_k(9)?.places.to_vec()?, x.top_k(9)?.places.to_vec()?);
    Ok(())
}
