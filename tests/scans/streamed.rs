//! Scans of host data that goes through the device in pieces.

use crate::common::*;
use crate::probe::*;
use crate::reference::*;
use gpured::ops::{Max, Sum};
use gpured::{Error, Unfiltered, prelude::*};
use std::sync::{LazyLock, Mutex};

/// So wide that a few items fill a piece.
type Wide = [u32; 512];

const PIECE: usize = (32 << 20) / size_of::<Wide>();
const LEN: usize = 2 * PIECE + 1234;
const INCLUSIVE: Form = FORMS[0];

static WORDS: LazyLock<Vec<u32>> = LazyLock::new(|| words(LEN));
static WIDE: LazyLock<Vec<Wide>> = LazyLock::new(|| WORDS.iter().map(|&word| [word; 512]).collect());

fn narrow(wide: impl Unfiltered<Item = Wide> + Copy) -> impl Unfiltered<Item = u32> + Copy {
    wide.map(lambda!(|item: Wide| item[511]))
}

#[test]
fn pieces_have_the_bits_of_the_whole_in_bounded_memory() -> Outcome {
    let (device, reports) = (Device::auto()?.with_new_stream()?, Mutex::new(Vec::new()));
    let report = |done, total| reports.lock().unwrap().push((done, total, device.counters().held_bytes));
    let (expected, mut sums) = (expected_of(&WORDS, between(&[0, LEN]), INCLUSIVE), vec![0; LEN]);
    narrow(device.streamed_with_progress(&WIDE, &report)).scan(Probe).collect_into(&mut sums)?;
    assert_same(&sums, &expected, "inclusive");
    let reports = reports.into_inner().unwrap();
    assert!(reports.is_sorted_by(|one, next| one.0 < next.0) && reports.last().unwrap().0 == LEN, "{reports:?}");
    assert!(reports.iter().all(|&(_, total, held)| total == LEN && held <= 97 << 20), "{reports:?}");

    let (earlier, rest) = (Probe.partial(&WORDS[..777], 0)?, narrow(device.streamed(&WIDE[777..])));
    rest.scan(Probe).after(&earlier).exclusive().collect_into(&mut sums[777..])?;
    assert_same(&sums[777..], &expected[776..LEN - 1], "exclusive, after a part");
    Ok(())
}

#[test]
fn groups_may_be_shorter_or_longer_than_a_piece() -> Outcome {
    let device = Device::auto()?;
    let items = narrow(device.streamed(&WIDE));
    for length in [1000, PIECE + 5] {
        let offsets: Vec<_> = (0..LEN).step_by(length).chain([LEN]).collect();
        let expected = expected_of(&WORDS, between(&offsets), INCLUSIVE);
        assert_same(&probed_scan!(items.chunks(length), INCLUSIVE), &expected, length);
    }
    for offsets in [&[3, 3, 10, 700, PIECE + 999, PIECE + 999, LEN - 2][..], &[5, 5]] {
        let expected = expected_of(&WORDS, between(offsets), FORMS[1]);
        assert_same(&probed_scan!(items.segments(offsets), FORMS[1]), &expected, offsets.len());
    }
    let few = device.streamed(&[1i32, 2, 3, 4, 5, 6]);
    assert_eq!(few.shape([2, 3]).axis(1).scan(Sum).collect()?.to_vec()?, [1, 3, 6, 4, 9, 15]);
    assert_eq!(few.runs(&[0u8, 0, 1, 1, 1, 0]).scan(Sum).collect()?.to_vec()?, [1, 3, 3, 7, 12, 6]);
    Ok(())
}

#[test]
fn other_inputs_keep_step_before_and_after_the_scan() -> Outcome {
    let (device, other) = (Device::auto()?, words(2 * LEN));
    let resident = device.upload(&other)?;
    let zipped = narrow(device.streamed(&WIDE)).zip(resident.strided(2 * LEN - 1, [LEN], [-2]));
    let kept = zipped.filter_map(lambda!(|(a, b)| (b % 3 > 0).then_some(a ^ b)));
    let pairs = resident.slice(..LEN).zip(kept.scan(Probe)).enumerate().map(lambda!(|(i, (a, b))| (a ^ i as u32, b)));
    let leaf = |place: usize, own: usize| {
        let b = other[2 * LEN - 1 - 2 * place];
        (!b.is_multiple_of(3)).then(|| stamp(WORDS[place] ^ b, own as u64))
    };
    let (mut marks, mut sums) = (vec![0; LEN], vec![0; LEN]);
    pairs.collect_into((&mut marks, &mut sums))?;
    assert_same(&sums, &expected(LEN, between(&[0, LEN]), INCLUSIVE, leaf), "the scan");
    assert_same(&marks, &(0..LEN).map(|i| other[i] ^ i as u32).collect::<Vec<_>>(), "beside it");
    Ok(())
}

#[test]
fn any_verb_and_destination_may_follow() -> Outcome {
    let device = Device::auto()?;
    let (sums, mut out) = (device.streamed(&[3i64, -1, 4]).scan(Sum), device.filled(3, 0i64)?);
    sums.collect_into(&mut out)?;
    assert_eq!((out.to_vec()?, Max.reduce(sums)?), (vec![3, 2, 6], 6));
    assert_eq!(sums.scan(Sum).collect()?.to_vec()?, [3, 5, 11]);
    assert_eq!(sums.zip(device.streamed(&[1u8, 2, 3])).collect()?.to_vec()?, [(3, 1), (2, 2), (6, 3)]);
    assert_eq!(device.streamed(&[1i32, 2]).zip(out.slice(1..).scan(Sum)).collect()?.to_vec()?, [(1, 2), (2, 8)]);
    assert!(device.streamed(&[0i32; 0]).scan(Sum).collect()?.is_empty());
    Ok(())
}

#[test]
fn an_empty_prefix_is_named_by_its_place_in_the_whole() -> Outcome {
    let (device, mut out) = (Device::auto()?, vec![0; LEN]);
    let greatest = narrow(device.streamed(&WIDE)).segments(&[0, LEN - 1]).scan(Max);
    for outcome in [greatest.clone().collect_into(&mut out), greatest.collect().map(drop)] {
        assert!(matches!(outcome, Err(Error::Empty { group, .. }) if group == LEN - 1), "{outcome:?}");
    }
    Ok(())
}

#[test]
fn what_cannot_go_piece_by_piece_is_refused() -> Outcome {
    let device = Device::auto()?;
    let (x, row) = (device.streamed(&[1i32, 2, 3, 4]).shape([2, 2]), device.upload(&[1i32, 2])?);
    let outcomes = [
        x.scan(Sum).from_end().collect().map(drop),
        x.axis(0).scan(Sum).collect().map(drop),
        x.by_key(&[0u8; 4], 1).scan(Sum).collect().map(drop),
        x.group_by(&[0u8; 4]).scan(Sum).collect().map(drop),
        x.zip(row.broadcast([2, 2])).map(lambda!(|(p, q)| p * q)).scan(Sum).collect().map(drop),
        x.scan(Sum).scan(Sum).explain_collect().map(drop),
        Max.prepare(x.scan(Sum)),
    ];
    for (case, outcome) in outcomes.iter().enumerate() {
        assert!(matches!(outcome, Err(Error::Unsupported { .. })), "case {case}: {outcome:?}");
    }
    Ok(())
}
