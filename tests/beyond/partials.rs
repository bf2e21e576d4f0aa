use crate::common::Outcome;
use crate::probe::*;
use crate::{POISON, Wary, assert_poisoned, assert_refused};
use gpured::ops::{ArgMin, Max, Sum};
use gpured::prelude::*;
use gpured::{Error, Partial, Reduction};
use std::ops::Range;

/// Parts that cover `0..len`, some of them empty or tiny.
pub fn random_parts(random: &mut Random, len: usize) -> Vec<Range<usize>> {
    let mut cuts = vec![0, len];
    for _ in 0..random.below(6) {
        let cut = random.below(len + 1);
        cuts.extend([cut, cut.saturating_sub(random.below(4)) >> random.below(3) << random.below(2)]);
    }
    cuts.retain(|&cut| cut <= len);
    cuts.sort();
    cuts.windows(2).map(|ends| ends[0]..ends[1]).collect()
}

fn merge_at_random<Op: Reduction<T>, T>(
    random: &mut Random,
    mut parts: Vec<Partial<Op, T>>,
) -> gpured::Result<Op::Out> {
    while parts.len() > 1 {
        let [one, other] = [(); 2].map(|()| parts.swap_remove(random.below(parts.len())));
        parts.push(one.merge(other)?);
    }
    parts[0].finish()
}

#[test]
fn random_cuts_merged_in_random_order_give_the_whole() -> Outcome {
    let (device, mut random) = (Device::auto()?, Random(7));
    for len in awkward_lengths(70_000).into_iter().chain([0]) {
        let host = words(len);
        let buffer = device.upload(&host)?;
        let mut parts = Vec::new();
        for range in random_parts(&mut random, len) {
            let homes =
                [buffer.slice(range.clone()), view(&host[range.clone()]), device.streamed(&host[range.clone()])];
            let part = Probe.partial(homes[random.below(3)], range.start as u64)?;
            parts.push(Partial::from_bytes(Probe, &part.to_bytes())?);
        }
        assert_eq!(merge_at_random(&mut random, parts)?, probed(&host), "{len} items");
    }
    Ok(())
}

#[test]
fn parts_of_small_items_start_anywhere_in_a_word() -> Outcome {
    let host: Vec<u8> = words(9001).into_iter().map(|word| word as u8).collect();
    let (x, want) = (Device::auto()?.upload(&host)?, probed(&host.iter().map(|&item| item.into()).collect::<Vec<_>>()));
    let part = |range: Range<usize>| {
        Probe.partial(x.slice(range.clone()).map(lambda!(|item: u8| item as u32)), range.start as u64)
    };
    for cut in [1, 2, 5, 12, 4095, 8999] {
        assert_eq!(part(0..cut)?.merge(part(cut..host.len())?)?.finish()?, want, "cut at {cut}");
    }
    Ok(())
}

#[test]
fn parts_keep_adaptors_and_holes() -> Outcome {
    let (device, mut random) = (Device::auto()?, Random(8));
    let (left, right) = (words(20_001), words(20_002));
    let (x, y) = (device.upload(&left)?, device.upload(&right)?);
    for one_in in [1u32, 2, 3000, u32::MAX] {
        let part = |range: Range<usize>| {
            let mixed =
                x.slice(range.clone()).zip(y.slice(range.start + 1..range.end + 1)).map(lambda!(|(p, q)| p ^ q));
            Probe.partial(mixed.filter(lambda!(|v| v % one_in == 0)), range.start as u64)
        };
        let parts = random_parts(&mut random, left.len()).into_iter().map(part).collect::<Result<_, _>>()?;
        let kept = left.iter().zip(&right[1..]).map(|(p, q)| Some(p ^ q).filter(|v| v % one_in == 0));
        assert_eq!(merge_at_random(&mut random, parts)?, probed_with_holes(kept), "one in {one_in}");
    }
    Ok(())
}

#[test]
fn a_part_may_be_strided() -> Outcome {
    let host = words(96 * 130);
    let buffer = Device::auto()?.upload(&host)?;
    let transposed = buffer.strided(0, [130, 96], [1, 130]);
    for head in [0, 1, 6, 64] {
        let items: Vec<u32> =
            words(head).into_iter().chain((0..host.len()).map(|i| host[i % 96 * 130 + i / 96])).collect();
        let whole = Probe.partial(transposed, head as u64)?.merge(Probe.partial(&items[..head], 0)?)?;
        assert_eq!(whole.finish()?, probed(&items), "after {head} items");
    }
    Ok(())
}

#[test]
fn a_long_part_at_any_start_is_one_launch() -> Outcome {
    let device = Device::auto()?.with_new_stream()?;
    let host = words(if is_emulated() { 2_300_001 } else { 40_000_001 });
    let (buffer, expected) = (device.upload(&host)?, probed(&host));
    for start in [1, 2, 4, 12_345] {
        let before = device.counters().launches;
        let rest = Probe.partial(buffer.slice(start..), start as u64)?;
        assert_eq!(device.counters().launches - before, u64::from(device.is_gpu()));
        assert_eq!(rest.merge(Probe.partial(&host[..start], 0)?)?.finish()?, expected, "from {start}");
    }
    Ok(())
}

#[test]
fn bytes_at_any_start_are_loaded_rightly() -> Outcome {
    let host: Vec<u8> = words(30_011).into_iter().map(|word| word as u8).collect();
    let device = Device::auto()?;
    for start in [0, 1, 4, 16] {
        let rest = Sum.partial(&device.upload(&host[start..])?, start as u64)?;
        let total = rest.merge(Sum.partial(&host[..start], 0)?)?.finish()?;
        assert_eq!(total, host.iter().map(|&byte| u64::from(byte)).sum::<u64>());
    }
    Ok(())
}

#[test]
fn positions_count_from_the_start_of_the_whole() -> Outcome {
    let (left, right) = (ArgMin.partial(&[5i32, 4, 3], 0)?, ArgMin.partial(&[9i32, 1], 3)?);
    assert_eq!(left.merge(right)?.finish()?, (4, 1));
    Ok(())
}

#[test]
fn far_positions_reach_the_operator_whole() -> Outcome {
    let host: Vec<i32> = words(9001).into_iter().map(|word| word as i32).collect();
    let (buffer, start) = (Device::auto()?.upload(&host)?, (1u64 << 62) - 4099);
    let on_device = ArgMin.partial(&buffer, start)?.to_bytes();
    assert_eq!(on_device, ArgMin.partial(&host, start)?.to_bytes());
    let least = start + (0..host.len()).min_by_key(|&i| host[i]).unwrap() as u64;
    assert!(on_device.windows(8).any(|bytes| bytes == least.to_le_bytes()));
    assert!(matches!(ArgMin.partial(&buffer, u64::MAX - 5), Err(Error::TooLarge { .. })));
    Ok(())
}

#[test]
fn a_running_reducer_is_right_after_every_batch() -> Outcome {
    let (device, host, mut running) = (Device::auto()?, words(10_000), Partial::new(Probe));
    for end in [0, 1, 1, 8, 1000, 1024, 5001, 10_000] {
        running.push(&device.upload(&host[running.end() as usize..end])?)?;
        assert_eq!(running.finish()?, probed(&host[..end]), "after {end} items");
    }
    Ok(())
}

#[test]
fn a_failed_batch_leaves_the_reducer_as_it_was() -> Outcome {
    let (device, mut running) = (Device::auto()?, Wary.partial(&[1u32, 2, 4], 0)?);
    let batch = device.upload(&[8, POISON, 16])?;
    assert_poisoned(&device, || running.push(&batch));
    assert_refused(running.push(batch.slice(..4)), "0..4");
    running.push(batch.slice(2..))?;
    assert_eq!((running.end(), running.finish()?), (4, 23));
    Ok(())
}

#[test]
fn gaps_and_overlaps_are_named() -> Outcome {
    let part = |range: Range<usize>| Sum.partial(&vec![1i32; range.len()], range.start as u64);
    assert_refused(part(0..3)?.merge(part(5..9)?)?.finish(), "gap: the items 3..5");
    assert_refused(part(2..9)?.finish(), "gap: the items 0..2");
    assert_refused(part(0..3)?.merge(part(7..7)?)?.finish(), "gap: the items 3..7");
    assert_refused(part(0..7)?.merge(part(4..9)?), "overlap: both have the items 4..7");
    assert_refused(part(3..4)?.merge(part(0..8)?), "overlap: both have the items 3..4");
    assert_refused(part(0..2)?.merge(part(6..9)?)?.merge(part(2..7)?), "overlap: both have the items 6..7");
    assert_eq!(part(0..8)?.merge(part(3..3)?)?.finish()?, 8);
    Ok(())
}

#[test]
fn no_items_give_the_answer_for_an_empty_group() -> Outcome {
    assert!(matches!(Max.partial(&[0i32; 0], 0)?.finish(), Err(Error::Empty { .. })));
    let x = Device::auto()?.upload(&[1i32, 2, 3])?;
    assert_eq!(Max.or(-1i32).partial(x.filter(lambda!(|v| v > 9)), 0)?.finish()?, -1);
    Ok(())
}

#[test]
fn a_table_of_a_gpu_belongs_in_the_input() -> Outcome {
    let device = Device::auto()?;
    let (prices, picks) = (device.upload(&[5i32, 20])?, device.upload(&[1usize, 0, 1])?);
    let price = prices.table();
    assert_eq!(Sum.partial(picks.map(lambda!(|i| price[i])), 0)?.finish()?, 45);
    let in_operator = Sum.of(lambda!(|i: usize| price[i])).partial(&picks, 0).and_then(|whole| whole.finish());
    if device.is_gpu() {
        assert_refused(in_operator, "cannot capture a table");
    } else {
        assert_eq!(in_operator?, 45);
    }
    Ok(())
}
