//! Reductions over groups that overlap.

use crate::common::*;
use crate::probe::*;
use gpured::ops::{Max, Sum};
use gpured::{Error, prelude::*};

/// As `Probe`, without positions, so that windows share its subtrees.
#[reduction(identity = EMPTY)]
fn shared_knot(left: u32, right: u32) -> u32 {
    knot(left, right)
}

fn trees(leaves: &[Option<u32>], width: usize) -> Vec<u32> {
    leaves.windows(width).map(|window| tree_with_holes(window, knot).unwrap_or(EMPTY)).collect()
}

#[test]
fn narrow_and_wide_windows_are_their_trees() -> Outcome {
    let host = words(10_000);
    let (x, leaves) = (Device::auto()?.upload(&host)?, host.iter().copied().map(Some).collect::<Vec<_>>());
    let cases = [
        (1, 9),
        (2, 99),
        (7, 10_000),
        (64, 10_000),
        (1000, 5000),
        (2048, 4200),
        (4096, 4200),
        (9215, 9315),
        (77, 77),
        (78, 77),
    ];
    for (width, len) in cases {
        assert_same(&SharedKnot.reduce(x.slice(..len).windows(width))?.to_vec()?, &trees(&leaves[..len], width), width);
    }
    assert_same(
        &Probe.reduce(x.slice(..999).windows(70))?.to_vec()?,
        &host[..999].windows(70).map(probed).collect::<Vec<_>>(),
        "positions",
    );
    Ok(())
}

/// The trees of all the windows of `width` items, in time that does not grow with their product.
fn trees_by_levels(items: &[u32], width: usize) -> Vec<u32> {
    if width == 1 {
        return items.to_vec();
    }
    let left_width = width.next_power_of_two() / 2;
    let lefts = trees_by_levels(items, left_width);
    let rights = if 2 * left_width == width { &lefts } else { &trees_by_levels(items, width - left_width) };
    lefts.iter().zip(&rights[left_width..]).map(|(&left, &right)| knot(left, right)).collect()
}

/// Its accumulator leaves a block room for few nodes, so that short windows take several launches.
#[reduction(lift = |item: u32| [item; 12], finish = |all: [u32; 12]| -> u32 { all[11] })]
fn bulky_knot(left: [u32; 12], right: [u32; 12]) -> [u32; 12] {
    [knot(left[11], right[0]); 12]
}

#[test]
fn windows_of_several_launches_are_their_trees() -> Outcome {
    let host = words(300_100);
    let x = Device::auto()?.upload(&host)?;
    let sample: Vec<_> = host[..90].windows(45).map(|window| tree(window, knot)).collect();
    assert_eq!(trees_by_levels(&host[..90], 45), sample);
    for (width, len) in [(65_535, 300_000), (5 << 10, 50_001), (300_001, 300_100)] {
        let got = SharedKnot.reduce(x.slice(..len).windows(width))?.to_vec()?;
        assert_same(&got, &trees_by_levels(&host[..len], width), width);
    }
    // Each launch in turn adds nothing to the tails, and the last has one tile or several.
    let widths = [129, 3 << 6, (1 << 14) + 5, (1 << 14) + (5 << 6), 1 << 14, (1 << 14) - 1];
    for (width, len) in widths.into_iter().zip([131, 9001, 20_000, 17_000, 20_001, 40_000]) {
        let want: Vec<_> = host[..2 * len].chunks(len).flat_map(|line| trees_by_levels(line, width)).collect();
        let got = BulkyKnot.reduce(x.slice(..2 * len).shape([2, len]).axis(1).windows(width))?.to_vec()?;
        assert_same(&got, &want, width);
    }
    Ok(())
}

#[test]
fn windows_go_through_holes_and_scattered_views() -> Outcome {
    let host = words(3000);
    let leaves: Vec<_> = (0..3000).map(|at| Some(host[at % 100 * 30 + at / 100]).filter(|v| v % 9 == 0)).collect();
    let x = Device::auto()?.upload(&host)?;
    for width in [2, 5, 100, 2900] {
        let items = x.strided(0, [30, 100], [1, 30]).filter(lambda!(|v| v % 9 == 0));
        assert_same(&SharedKnot.reduce(items.windows(width))?.to_vec()?, &trees(&leaves, width), width);
    }
    Ok(())
}

#[test]
fn windows_along_an_axis_stand_in_its_place() -> Outcome {
    for (shape @ [before, along, after], width) in
        [([3, 200, 1], 70), ([2, 300, 37], 2), ([2, 300, 37], 99), ([1, 2200, 3], 2100), ([2, 5, 3], 5)]
    {
        let (host, count) = (words(before * along * after), along + 1 - width);
        let tree_at = |at: usize| {
            let first = (at / after / count * along + at / after % count) * after + at % after;
            tree(&(0..width).map(|item| host[first + item * after]).collect::<Vec<_>>(), knot)
        };
        let got = SharedKnot.reduce(Device::auto()?.upload(&host)?.shape(shape).axis(1).windows(width))?.to_vec()?;
        assert_same(&got, &(0..before * count * after).map(tree_at).collect::<Vec<_>>(), (shape, width));
    }
    Ok(())
}

#[test]
fn windows_accumulate_and_refuse_what_has_no_meaning() -> Outcome {
    let (x, mut totals) = (Device::auto()?.upload(&[1i32, 2, 3, 4, 5])?, [10i64, 20, 30]);
    Sum.accumulate_into(x.windows(3), &mut totals)?;
    assert_eq!(totals, [16, 29, 42]);
    assert!(matches!(Max.reduce(x.windows(0)), Err(Error::Shape { .. })));
    assert!(matches!(Max.reduce(x.chunks(2).windows(1)), Err(Error::Unsupported { .. })));
    assert!(matches!(Max.reduce(stack([&x, &x]).windows(1)), Err(Error::Unsupported { .. })));
    assert!(matches!(Max.reduce(x.device().streamed(&[1i32]).windows(1)), Err(Error::Unsupported { .. })));
    assert!(Max.reduce(x.windows(usize::MAX))?.is_empty());
    Ok(())
}
