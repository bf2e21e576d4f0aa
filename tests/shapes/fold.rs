//! Operators that fold items into a large accumulator in place.

use crate::common::*;
use crate::probe::*;
use gpured::ops::{Count, Max, Sum};
use gpured::{laws, prelude::*, stack};
use std::array;

#[reduction(any_order, identity = [0; 256], fold = |counts: &mut [u32; 256], byte: u8| counts[byte as usize] += 1)]
fn byte_counts(a: [u32; 256], b: [u32; 256]) -> [u32; 256] {
    std::array::from_fn(|byte| a[byte] + b[byte])
}

#[test]
fn a_large_accumulator_takes_items_one_at_a_time() -> Outcome {
    let host: Vec<u8> = skewed_keys(200_003, 256).iter().map(|&key| key as u8).collect();
    let mut want = [0; 256];
    host.iter().for_each(|&byte| want[byte as usize] += 1);
    assert_eq!(ByteCounts.reduce(&Device::auto()?.upload(&host)?)?, want);
    Ok(())
}

/// A sum of stamps for each remainder, which shows an item that is lost, taken twice, or given a wrong position.
#[reduction(
    any_order,
    identity = [0; N],
    fold = |sums: &mut [u32; N], word: u32, at: u64| {
        let sum = &mut sums[word as usize % N];
        *sum = sum.wrapping_add(stamp(word ^ salt, at));
    },
)]
fn stamps<const N: usize>(a: [u32; N], b: [u32; N], salt: u32) -> [u32; N] {
    array::from_fn(|bin| a[bin].wrapping_add(b[bin]))
}

const SALT: u32 = 77;

fn stamped<const N: usize>(items: impl IntoIterator<Item = Option<u32>>) -> [u32; N] {
    let mut sums = [0u32; N];
    for (word, at) in items.into_iter().zip(0..).filter_map(|(word, at)| Some((word?, at))) {
        sums[word as usize % N] = sums[word as usize % N].wrapping_add(stamp(word ^ SALT, at));
    }
    sums
}

fn all<const N: usize>(items: &[u32]) -> [u32; N] {
    stamped(items.iter().copied().map(Some))
}

#[test]
fn every_length_and_start_has_each_item_once() -> Outcome {
    let (host, op) = (words(scaled(1_000_003) + 3), Stamps::<5>::new(SALT));
    let x = Device::auto()?.upload(&host)?;
    for (start, len) in [(0, 0), (0, 1), (1, 3), (0, 63), (3, 1027), (0, 16_384), (1, host.len() - 3)] {
        assert_eq!(op.reduce(x.slice(start..start + len))?, all(&host[start..start + len]), "{len} from {start}");
    }
    Ok(())
}

#[test]
fn several_blocks_share_each_of_a_few_groups() -> Outcome {
    let (host, op) = (words(3 * 70_001), Stamps::<5>::new(SALT));
    let x = Device::auto()?.upload(&host)?;
    assert!(op.explain(x.chunks(70_001))?.to_string().contains("fold"));
    assert_eq!(op.reduce(x.chunks(70_001))?.to_vec()?, host.chunks(70_001).map(all).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn the_largest_accumulator_fits() -> Outcome {
    let host = words(140_001);
    assert_eq!(Stamps::<1024>::new(SALT).reduce(&Device::auto()?.upload(&host)?)?, all(&host));
    Ok(())
}

#[test]
fn every_grouping_gives_the_same() -> Outcome {
    let (host, op) = (words(6000), Stamps::<70>::new(SALT));
    let x = Device::auto()?.upload(&host)?;
    for width in [1, 7, 600, 2500] {
        assert_same(&op.reduce(x.chunks(width))?.to_vec()?, &host.chunks(width).map(all).collect::<Vec<_>>(), width);
    }
    let column = |first: usize| host[first..].iter().copied().step_by(20).map(Some);
    let columns: Vec<_> = (0..20).map(|first| stamped(column(first))).collect();
    assert_eq!(op.reduce(x.shape([300, 20]).axis(0))?.to_vec()?, columns);
    assert_eq!(op.reduce(x.strided(0, [20, 300], [1, 20]))?, stamped((0..20).flat_map(column)));
    assert_eq!(op.reduce(x.slice(..40).windows(9))?.to_vec()?, host[..40].windows(9).map(all).collect::<Vec<_>>());
    assert_eq!(op.reduce(x.segments(&[0u32, 0, 6000]))?.to_vec()?, [[0; 70], all(&host)]);
    let pairs: Vec<_> = (0..3).map(|i| all(&[host[i], host[i + 3]])).collect();
    assert_eq!(op.reduce(stack([x.slice(..3), x.slice(3..6)]))?.to_vec()?, pairs);
    assert_eq!(op.partial(&host[..99], 0)?.merge(op.partial(x.slice(99..), 99)?)?.finish()?, all(&host));
    Ok(())
}

#[test]
fn it_composes_with_filters_and_other_operators() -> Outcome {
    let (host, op) = (words(9001), Stamps::<3>::new(SALT));
    let x = Device::auto()?.upload(&host)?;
    let rare = |word: u32| word.is_multiple_of(101).then_some(word);
    let kept: Vec<_> = host.iter().filter_map(|&word| rare(word)).collect();
    let three = (Max, op.of(lambda!(|word: u32| word / 2)).then(lambda!(|sums: [u32; 3]| sums[1])), Count);
    let filtered = x.filter(lambda!(|word| word % 101 == 0));
    assert!(three.explain(filtered)?.to_string().contains("fold"));
    let halves = stamped::<3>(host.iter().map(|&word| rare(word).map(|word| word / 2)));
    assert_eq!(three.reduce(filtered)?, (kept.iter().copied().max().unwrap(), halves[1], kept.len() as u64));

    let nothing = x.filter(lambda!(|word| word == 1));
    assert_eq!(op.reduce(nothing)?, [0; 3]);
    assert!(matches!(three.reduce(nothing), Err(gpured::Error::Empty { .. })));

    // A float sum keeps the tree's order, and so the whole tuple does.
    let floats: Vec<f32> = host.iter().map(|&word| word as f32).collect();
    assert_eq!((op, Sum.of(lambda!(|word: u32| word as f32))).reduce(&x)?, (all(&host), tree_sum(&floats)));
    Ok(())
}

#[test]
fn it_accumulates() -> Outcome {
    let mut counts = [[1; 256]];
    ByteCounts.accumulate_into(&Device::auto()?.upload(&[9u8, 9, 200])?, &mut counts)?;
    assert_eq!([0, 9, 200].map(|byte| counts[0][byte]), [1, 3, 2]);
    Ok(())
}

#[reduction(any_order, identity = [0; 4], fold = |seen: &mut [u8; 4], digit: u8| seen[digit as usize] = 1)]
fn seen(a: [u8; 4], b: [u8; 4]) -> [u8; 4] {
    array::from_fn(|digit| a[digit] | b[digit])
}

#[test]
fn a_panic_in_any_thread_fails_the_call() -> Outcome {
    let device = Device::auto()?;
    for place in [0, 39_000, 70_000] {
        let mut host = vec![2u8; 140_000];
        host[place] = 4;
        let x = device.upload(&host)?;
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| Seen.reduce(&x))) {
            Ok(result) => assert!(result.unwrap_err().to_string().contains("index"), "{place}"),
            Err(_) => assert!(!device.is_gpu()),
        }
    }
    Ok(())
}

#[reduction(any_order, identity = 0, fold = |total: &mut u32, x: u32| *total = x)]
fn forgetful(a: u32, b: u32) -> u32 {
    a + b
}

#[test]
fn laws_hold_a_fold_against_its_operator() {
    assert!(laws::check(Seen, &[0, 1, 3]).is_ok());
    let broken = laws::check(Forgetful, &[1, 2]).unwrap_err().to_string();
    assert!(broken.contains("folded in"), "{broken}");
}
