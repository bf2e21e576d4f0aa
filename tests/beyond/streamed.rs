use crate::common::{Outcome, noise, tree_sum};
use crate::probe::*;
use crate::{POISON, Wary, assert_poisoned, assert_refused};
use gpured::ops::Sum;
use gpured::prelude::*;
use gpured::{Error, Offsets, each, stack};
use std::sync::{LazyLock, Mutex};

/// Wide, so that a few items fill the ring.
type Wide = [u32; 64];

/// The wide items of a piece.
const PIECE: usize = (32 << 20) / size_of::<Wide>();

/// More pieces than the ring has slots.
const LEN: usize = 4 * PIECE + 12_345;

static WORDS: LazyLock<Vec<u32>> = LazyLock::new(|| words(LEN));
static WIDE: LazyLock<Vec<Wide>> = LazyLock::new(|| WORDS.iter().map(|&word| widen(word)).collect());

fn widen(word: u32) -> Wide {
    let mut wide = [!word; 64];
    (wide[0], wide[63]) = (word ^ word.rotate_left(9), word.rotate_left(9));
    wide
}

fn narrow(wide: impl Input<Item = Wide>) -> impl Input<Item = u32> {
    wide.map(lambda!(|item: Wide| item[0] ^ item[63]))
}

#[test]
fn pageable_and_pinned_data_give_the_whole() -> Outcome {
    let device = Device::auto()?;
    let mut pinned = device.pinned(LEN, [0; 64])?;
    pinned.copy_from_slice(&WIDE);
    for range in [0..0, 7..8, 0..PIECE, 0..PIECE + 1, 3..LEN] {
        for host in [&WIDE[..], &pinned] {
            let whole = Probe.reduce(narrow(device.streamed(host).slice(range.clone())))?;
            assert_eq!(whole, probed(&WORDS[range.clone()]), "{range:?}");
        }
    }
    Ok(())
}

#[test]
fn host_data_streams_through_the_device() -> Outcome {
    let host = noise(44_000_001);
    assert_eq!(Sum.reduce(Device::auto()?.streamed(&host))?.to_bits(), tree_sum(&host).to_bits());
    Ok(())
}

#[test]
fn a_streamed_part_may_start_anywhere() -> Outcome {
    let device = Device::auto()?;
    for start in [1, PIECE + 777] {
        let rest = Probe.partial(narrow(device.streamed(&WIDE[start..])), start as u64)?;
        assert_eq!(rest.merge(Probe.partial(&WORDS[..start], 0)?)?.finish()?, probed(&WORDS), "from {start}");
    }
    Ok(())
}

#[test]
fn adaptors_see_the_whole_and_other_inputs_keep_step() -> Outcome {
    let device = Device::auto()?;
    let (rows, columns) = (3 * PIECE / 1000, 1000);
    let (len, other) = (rows * columns, words(LEN + 1));
    let resident = device.upload(&other)?;
    let transposed = resident.strided(0, [rows, columns], [1, rows as isize]);
    let inputs = device.streamed(&WIDE[..len]).zip(transposed).zip(&other[1..=len]).enumerate();
    let mixed = inputs.map(lambda!(|(i, ((a, b), c))| a[0] ^ a[63] ^ b.rotate_left(3) ^ c.wrapping_mul(i as u32)));
    let expected = (0..len).map(|i| {
        let b = other[i % columns * rows + i / columns];
        Some(WORDS[i] ^ b.rotate_left(3) ^ other[i + 1].wrapping_mul(i as u32)).filter(|v| v % 3 == 0)
    });
    assert_eq!(Probe.reduce(mixed.filter(lambda!(|v| v % 3 == 0)))?, probed_with_holes(expected));
    Ok(())
}

#[test]
fn streamed_items_are_collected_piece_by_piece() -> Outcome {
    let device = Device::auto()?;
    // Pieces end within a row, and the other input's rows are not in the order of its memory.
    let (rows, columns) = (2 * PIECE / 1000 + 3, 1000);
    let (len, resident) = (rows * columns, device.upload(&WORDS)?);
    let transposed = resident.strided(0, [rows, columns], [1, rows as isize]);
    let pairs = device.streamed(&WIDE[..len]).zip(transposed).map(lambda!(|(a, b)| (a[0] ^ a[63], b)));
    let expected: Vec<_> = (0..len).map(|i| (WORDS[i], WORDS[i % columns * rows + i / columns])).collect();
    assert_same(&pairs.collect()?.to_vec()?, &expected, "a new buffer");

    let (mut on_host, mut on_device) = (vec![0; len], device.filled(len, 0u32)?);
    pairs.collect_into((&mut on_host, &mut on_device))?;
    assert_same(&on_host.into_iter().zip(on_device.to_vec()?).collect::<Vec<_>>(), &expected, "split");
    Ok(())
}

#[test]
fn any_strides_and_item_types_are_gathered() -> Outcome {
    let (device, len) = (Device::auto()?, PIECE + 99);
    let backwards: Vec<u32> = WORDS.iter().rev().step_by(2).take(len).copied().collect();
    assert_eq!(Probe.reduce(narrow(device.streamed(&WIDE).strided(LEN - 1, [len], [-2])))?, probed(&backwards));
    let repeated = device.streamed(&WIDE[5..1005]).broadcast([200, 1000]);
    assert_eq!(Probe.reduce(narrow(repeated))?, probed(&WORDS[5..1005].repeat(200)));

    let options: Vec<Option<u32>> = WORDS[..100_000].iter().map(|&word| (word % 4 != 0).then_some(word)).collect();
    let present = device.streamed(&options).filter_map(lambda!(|option| option));
    assert_eq!(Probe.reduce(present)?, probed_with_holes(options.iter().copied()));
    assert_eq!(Sum.reduce(device.streamed(&[0x0102u16, 0x0304]).cast::<u8>())?, 10);
    Ok(())
}

#[test]
fn chunks_and_last_axes_are_streamed() -> Outcome {
    let device = Device::auto()?;
    for length in [1000, PIECE, PIECE + 5, 3 * PIECE + 1, 9 * PIECE] {
        let results = Probe.reduce(narrow(device.streamed(&WIDE)).chunks(length))?.to_vec()?;
        assert_same(&results, &WORDS.chunks(length).map(probed).collect::<Vec<_>>(), length);
    }
    let (cube, mut results) = (device.streamed(&WIDE[..150_000]).shape([500, 30, 10, 1]), vec![0; 500]);
    Probe.reduce_into(narrow(cube).axes([2, 1]), &mut results)?;
    assert_same(&results, &WORDS[..150_000].chunks(300).map(probed).collect::<Vec<_>>(), "axes");
    Ok(())
}

#[test]
fn segments_and_runs_are_streamed() -> Outcome {
    let device = Device::auto()?;
    let offsets = [3, 3, 10, 700, PIECE, PIECE + 9, 3 * PIECE + 10, 3 * PIECE + 10, LEN - 2, LEN - 2];
    let expected: Vec<u32> = offsets.windows(2).map(|ends| probed(&WORDS[ends[0]..ends[1]])).collect();
    let items = || narrow(device.streamed(&WIDE));
    assert_eq!(Probe.reduce(items().segments(&offsets))?.to_vec()?, expected);
    assert_eq!(Probe.reduce(items().segments(&Offsets::new(&offsets)?))?.to_vec()?, expected);
    let resident = device.upload(&offsets)?;
    assert_eq!(Probe.reduce(items().segments(resident.slice(1..)))?.to_vec()?, expected[1..]);
    assert_eq!(Probe.reduce(items().segments(&[5u32, 5, 5]))?.to_vec()?, [EMPTY; 2]);
    assert!(matches!(
        Probe.reduce(items().segments(&device.upload(&[0i32, -4])?)),
        Err(Error::Offset { value: -4, .. })
    ));

    let keys: Vec<u8> = (0..LEN).map(|i| (i / 100_000) as u8).collect();
    let (_, results) = Probe.reduce(items().runs(&keys))?;
    assert_eq!(results.to_vec()?, WORDS.chunks(100_000).map(probed).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn results_reach_every_destination() -> Outcome {
    let device = Device::auto()?;
    let mut totals = device.upload(&[100i64, 200])?;
    Sum.accumulate_into(device.streamed(&[1i32, 2, 3]).chunks(2), &mut totals)?;
    assert_eq!(totals.to_vec()?, [103, 203]);
    assert_eq!(device.streamed(&[1i32, 2, 3]).collect()?.to_vec()?, [1, 2, 3]);
    let none_in_second = device.streamed(&[1u32, 9]).filter(lambda!(|v| v < 5)).chunks(1);
    assert!(matches!(Wary.reduce(none_in_second).and_then(|out| out.to_vec()), Err(Error::Empty { group: 1, .. })));
    Ok(())
}

#[test]
fn groupings_that_cannot_be_streamed_say_so() -> Outcome {
    let device = Device::auto()?;
    let x = device.streamed(&[1i32, 2, 3, 4, 5, 6]);
    assert_refused(Sum.reduce(x.shape([2, 3]).axis(0)), "last axes only, not along [0] of the shape [2, 3]");
    assert_refused(Sum.reduce(stack([x, x])), "cannot take streamed vectors");
    assert_refused(Sum.reduce(each([x])), "cannot take streamed vectors");
    assert_refused(Sum.reduce(x.segments(&Offsets::new(&device.upload(&[0u32, 2])?)?)), "from a slice");
    assert!(matches!(device.pinned(usize::MAX, 0u64), Err(Error::OutOfMemory { .. })));
    Ok(())
}

#[test]
fn progress_rises_to_the_total_while_memory_stays_bounded() -> Outcome {
    let (device, reports) = (Device::auto()?.with_new_stream()?, Mutex::new(Vec::new()));
    let report = |done, total| reports.lock().unwrap().push((done, total, device.counters().held_bytes));
    let thrice = device.streamed_with_progress(&WIDE, &report).broadcast([3, LEN]);
    assert_eq!(Probe.reduce(narrow(thrice))?, probed(&WORDS.repeat(3)));
    let reports = reports.into_inner().unwrap();
    assert!(reports.len() > 6 && reports.is_sorted_by(|one, next| one.0 < next.0), "{reports:?}");
    assert!(reports.iter().all(|&(_, total, held)| total == 3 * LEN && held <= 97 << 20), "{reports:?}");
    assert_eq!((reports[reports.len() - 1].0, reports[0].2 > 0), (3 * LEN, device.is_gpu()));
    assert_eq!(device.counters().held_bytes, device.counters().scratch_bytes);
    Ok(())
}

#[test]
fn the_device_works_on_after_a_panic() -> Outcome {
    let (device, mut host) = (Device::auto()?, WIDE[..2 * PIECE + 1].to_vec());
    host[PIECE + 3] = widen(POISON);
    assert_poisoned(&device, || Wary.reduce(narrow(device.streamed(&host))));
    let give_up = |_, _| panic!("no more");
    let call = || Probe.reduce(narrow(device.streamed_with_progress(&host, &give_up)));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)).is_err());
    assert_eq!(Probe.reduce(narrow(device.streamed(&host[..PIECE + 3])))?, probed(&WORDS[..PIECE + 3]));
    Ok(())
}
