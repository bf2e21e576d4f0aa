//! The forms that take keys, as users write them.

use crate::common::*;
use gpured::ops::{ArgMax, Count, Max, Mean, Sum};
use gpured::{Groups, prelude::*};

fn sums_by_key(items: &[f32], keys: &[u32], groups: usize) -> Vec<u32> {
    let mut lists = vec![Vec::new(); groups];
    items.iter().zip(keys).for_each(|(&item, &key)| lists[key as usize].push(item));
    lists.iter().map(|list| tree_sum(list).to_bits()).collect()
}

#[test]
fn a_key_has_the_bits_of_its_items_as_a_slice() -> Outcome {
    let (device, host) = (Device::auto()?, noise(300_007));
    let x = device.upload(&host)?;
    for groups in [1, 6, 256, 257, 70_000] {
        let keys = skewed_keys(host.len(), groups);
        let (want, keys) = (sums_by_key(&host, &keys, groups), device.upload(&keys)?);
        assert_eq!(bits(&Sum.reduce(x.by_key(&keys, groups))?.to_vec()?), want);
        let sorted_once = Groups::new(&keys, groups)?;
        assert_eq!(bits(&Sum.reduce(x.in_groups(&sorted_once))?.to_vec()?), want);
    }
    Ok(())
}

#[reduction(identity = (0, 1), lift = |digit: u8| (digit as u64, 10), finish = |n: (u64, u64)| -> u64 { n.0 })]
fn digits(a: (u64, u64), b: (u64, u64)) -> (u64, u64) {
    (a.0 * b.1 + b.0, a.1 * b.1)
}

#[test]
fn items_keep_their_order_and_their_positions() -> Outcome {
    let (x, keys) = (Device::auto()?.upload(&[1u8, 2, 9, 4, 5])?, [2i64, 0, 2, 0, 2]);
    assert_eq!(Digits.reduce(x.by_key(&keys, 3))?.to_vec()?, [24, 0, 195]);
    assert_eq!(ArgMax.or((0u64, 0u8)).reduce(x.by_key(&keys, 3))?.to_vec()?, [(3, 4), (0, 0), (2, 9)]);
    Ok(())
}

#[test]
fn keys_are_a_pipeline_and_an_item_without_one_is_in_no_group() -> Outcome {
    let x = Device::auto()?.upload(&[11i32, 25, -3, 17, 4])?;
    let tens = x.filter_map(lambda!(|v| (v >= 0).then_some(v / 10)));
    assert_eq!((Count, Max).reduce(x.by_key(tens, 3))?.to_vec()?, [(1, 4), (2, 17), (1, 25)]);
    Ok(())
}

#[test]
fn whole_rows_go_to_a_key_or_a_segment() -> Outcome {
    let device = Device::auto()?;
    let x = device.upload(&[1.0f32, 10.0, 2.0, 20.0, 5.0, 50.0])?;
    let rows = || x.shape([3, 2]).axis(0);
    assert_eq!(Mean.reduce(rows().by_key(&[1u8, 0, 1], 2))?.to_vec()?, [2.0, 20.0, 3.0, 30.0]);
    assert_eq!(Sum.reduce(rows().segments(&[0u32, 2, 3]))?.to_vec()?, [3.0, 30.0, 5.0, 50.0]);
    let mut table = device.filled(6, 0.5f32)?;
    Sum.accumulate_into(rows().by_key(&[2u32, 2, 0], 3), &mut table)?;
    assert_eq!(table.to_vec()?, [5.5, 50.5, 0.5, 0.5, 3.5, 30.5]);
    Ok(())
}

#[test]
fn keys_of_any_size_come_back_in_order() -> Outcome {
    let device = Device::auto()?;
    let (x, ids) = (device.upload(&[1i32, 2, 4, 8])?, device.upload(&[i64::MAX, -7, i64::MAX, 3])?);
    let (keys, sums) = Sum.reduce(x.group_by(&ids))?;
    assert_eq!((keys.to_vec()?, sums.to_vec()?), (vec![-7, 3, i64::MAX], vec![2, 8, 5]));
    let (pairs, counts) = Count.reduce(x.group_by(ids.zip(x.map(lambda!(|v| v > 2)))))?;
    assert_eq!((pairs.to_vec()?[2..].to_vec(), counts.len()), (vec![(i64::MAX, false), (i64::MAX, true)], 4));
    Ok(())
}

#[test]
fn bins_have_the_edges_of_numpy() -> Outcome {
    let x = Device::auto()?.upload(&[1.0f64, 1.1, 0.9, 1.2, f64::NAN])?;
    assert_eq!(Count.reduce(x.bins(10, 0.9..=1.1))?.to_vec()?, [1, 0, 0, 0, 0, 1, 0, 0, 0, 1]);
    Ok(())
}

#[test]
fn a_key_out_of_range_is_an_error_that_names_it() -> Outcome {
    let device = Device::auto()?;
    let x = device.filled(3, 1i32)?;
    for bad in [-41, 77] {
        let sums = Sum.reduce(x.by_key(&device.upload(&[0i32, bad, 1])?, 2)).and_then(|sums| sums.to_vec());
        assert!(sums.unwrap_err().to_string().contains(&bad.to_string()));
    }
    Ok(())
}

#[test]
fn groupings_that_find_their_keys_are_reduced_by_reference() -> Outcome {
    let (x, keys) = (Device::auto()?.upload(&[1i32, 2, 4])?, [7u8, 7, 2]);
    let (runs, groups) = (x.runs(&keys), x.group_by(&keys));
    assert_eq!(Sum.reduce(&runs)?.1.to_vec()?, [3, 4]);
    assert_eq!(Sum.reduce(&groups)?.1.to_vec()?, [4, 3]);
    assert_eq!([Max.reduce(runs)?.1.to_vec()?, Max.reduce(groups)?.1.to_vec()?], [[2, 4], [4, 2]]);
    Ok(())
}
