//! Keys of any size.

use crate::common::*;
use crate::draw::*;
use crate::probe::*;
use gpured::ops::{Count, Max};
use gpured::prelude::*;
use gpured::types::SortKey;
use std::collections::BTreeMap;
use std::fmt::Debug;

/// `None` is a hole.
fn check<K: SortKey + Debug>(
    keys: &[Option<K>],
    reduce: impl Fn(&Buffer<u32>, &Buffer<Option<K>>) -> Found<K>,
) -> Outcome {
    let (device, host, mut members) = (Device::auto()?, words(keys.len()), BTreeMap::<K, Vec<usize>>::new());
    keys.iter().enumerate().for_each(|(at, key)| key.iter().for_each(|&key| members.entry(key).or_default().push(at)));
    let (found_keys, results) = reduce(&device.upload(&host)?, &device.upload(keys)?)?;
    let case = (std::any::type_name::<K>(), keys.len());
    assert_same(&found_keys.to_vec()?, &members.keys().copied().collect::<Vec<_>>(), case);
    let want: Vec<_> = members.values().map(|places| probed_at(places, |at| Some(host[at]))).collect();
    assert_same(&results.to_vec()?, &want, case);
    Ok(())
}

type Found<K> = gpured::Result<(Buffer<K>, Buffer<u32>)>;

macro_rules! check {
    ($keys:expr) => {
        check(&$keys, |x, keys| Probe.reduce(x.group_by(keys.filter_map(lambda!(|key| key)))))
    };
}

/// `key` of each of some numbers that repeat.
fn drawn<K>(len: usize, key: impl Fn(u64) -> Option<K>) -> Vec<Option<K>> {
    Spread::Skewed.draw(scaled(len), 3000).into_iter().map(|number| key(number.into())).collect()
}

fn scrambled(number: u64) -> u64 {
    number.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

#[test]
fn integers_of_narrow_and_full_ranges() -> Outcome {
    check!(drawn(200_000, |n| Some(n as i64 - 1000)))?;
    check!(drawn(200_000, |n| Some(scrambled(n) as i64)))?;
    // No slot of a hash table can hold the greatest word, and the mark of a hole is a 65th bit.
    check!([Some(i64::MAX), Some(i64::MIN), Some(i64::MAX)])?;
    check!(drawn(9000, |n| [Some(i64::MIN), Some(i64::MAX), None, Some(scrambled(n) as i64)][n as usize % 4]))?;
    check!([Some(-7i64); 5])?;
    check!([None::<i64>; 5])?;
    check!([None::<i64>; 0])
}

#[test]
fn more_distinct_keys_than_a_table_holds() -> Outcome {
    let hashes = || (0..scaled(2_800_000) as u64).map(|n| scrambled(n % 2_700_000) as i64);
    check!(hashes().map(Some).collect::<Vec<_>>())?;
    check!(hashes().map(|hash| (hash % 999 != 0).then_some(hash >> 9)).collect::<Vec<_>>())
}

#[test]
fn keys_that_share_their_leading_bits() -> Outcome {
    // The ends of the range make any number of keys too many for a table.
    let among_ends = |keys: Vec<Option<i64>>| [&[Some(i64::MAX)], &keys[..], &[Some(i64::MIN)]].concat();
    // Twins, of which the greater often comes first, and twins that are the most frequent keys.
    for twins_in in [1, 300] {
        let key =
            |n: u64| if (n / 2).is_multiple_of(twins_in) { scrambled(n / 2) ^ (n % 2) } else { scrambled(n + 9999) };
        check!(among_ends(drawn(20_000, |n| Some(key(n) as i64))))?;
        check!(among_ends((0..5000).rev().map(|n| Some(key(n % 4000) as i64)).collect()))?;
    }
    check!(among_ends(drawn(20_000, |n| Some(n as i64))))?;
    check!(among_ends(vec![Some(9), Some(8), Some(9), Some(8)]))
}

#[test]
fn tuples_and_arrays_order_as_in_rust() -> Outcome {
    check!(drawn(9000, |n| (n % 9 != 0).then_some((
        n % 2 == 0,
        (scrambled(n / 50) as i64 as i128) << (n % 3 * 30),
        n as i8
    ))))?;
    check!(drawn(3000, |n| Some(std::array::from_fn::<u8, 20, _>(|i| (n >> (i % 10) & 1) as u8 * 255))))?;
    check!([Some([0u8; 0]); 3])
}

#[test]
fn host_keys_go_where_the_items_are() -> Outcome {
    let x = Device::auto()?.upload(&[3i32, 9, 4])?;
    let (keys, results) = (Count, Max).reduce(x.group_by(&[true, false, true]))?;
    assert!(keys.device() == x.device() && results.device() == x.device());
    assert_eq!((keys.to_vec()?, results.to_vec()?), (vec![false, true], vec![(1, 9), (2, 4)]));
    Ok(())
}
