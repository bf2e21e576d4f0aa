//! Adaptors in any order, and what consumes them.
#![allow(
    clippy::redundant_closure,
    clippy::double_ended_iterator_last,
    clippy::manual_next_back,
    reason = "these forms are what is tested"
)]

use std::cmp::Reverse;
use std::iter::{once, successors};

use gpured::prelude::*;

use crate::compare::same;
use crate::samples::{array_cases, mix};

/// The digest of some items, and that of the calls of a closure on the way.
#[device]
fn adapt(which: usize, a: [u32; 8], i: usize, j: usize) -> (u64, u64) {
    let mut calls = 0;
    let mut see = |item: u32| {
        calls = mix(calls, item.into());
        u64::from(item)
    };
    let is_odd = |item: &u32| item % 2 == 1;
    let digest = match which {
        0 => a.into_iter().map(|v| see(v)).skip(i).fold(0, mix),
        1 => a.into_iter().map(|v| see(v)).step_by(i).take(j).fold(0, mix),
        2 => a.into_iter().filter(is_odd).map(|v| see(v)).take(i / 2).fold(0, mix),
        3 => a.into_iter().filter(is_odd).enumerate().fold(0, |sum, (at, v)| mix(sum, at as u64 * 9 + see(v))),
        4 => a.into_iter().filter(is_odd).map(|v| see(v)).rev().skip(j / 3).fold(0, mix),
        5 => a.iter().take_while(|&&v| see(v) > 1).chain(&a[i..]).fold(0, |sum, &v| mix(sum, v.into())),
        6 => a.into_iter().skip_while(|&v| see(v) < 4).map(u64::from).fold(0, mix),
        7 => a.into_iter().filter_map(|v| see(v).checked_sub(3)).fold(0, mix),
        8 => a.into_iter().map_while(|v| see(v).checked_sub(1)).fold(0, mix),
        9 => (0..i as u32).chain(a).chain(5..7).rev().map(|v| see(v)).take(j).fold(0, mix),
        10 => a.into_iter().filter(is_odd).zip(0..i).fold(0, |sum, (v, at)| mix(sum, see(v) + at as u64)),
        11 => (0..i / 2)
            .zip(a.into_iter().filter(|&v| see(v) > 2))
            .fold(0, |sum, (at, v)| mix(sum, (at as u32 + v).into())),
        12 => [a, a.map(|v| v + 1)].into_iter().flatten().skip(i).take(j).map(|v| see(v)).fold(0, mix),
        13 => a.map(|v| v.checked_sub(2)).iter().flatten().map(|&v| see(v)).fold(0, mix),
        14 => once(9).chain(a[0].checked_sub(3)).chain(Some(4).iter().copied()).map(|v| see(v)).fold(0, mix),
        15 => successors(Some(a[0] * 9), |&v| (see(v) > 1).then_some(v / 2)).take(j).map(u64::from).fold(0, mix),
        _ => {
            let mut sum = 0;
            for v in a.into_iter().filter(is_odd).chain(a).skip(1) {
                if v as usize == i {
                    continue;
                } else if v as usize == j {
                    break;
                }
                sum = mix(sum, v.into());
            }
            sum
        }
    };
    (digest, calls)
}

#[test]
fn adaptors_call_their_closures_as_in_std() {
    same(lambda!(|(which, a, i, j)| adapt(which, a, i, j)), &array_cases(17));
}

#[device]
fn consume(which: usize, a: [u32; 8], i: usize, j: usize) -> Option<(usize, u32)> {
    let pairs = a[..i].iter().copied().enumerate();
    match which {
        0 => pairs.map(|(at, v)| (v as usize, at as u32)).min(),
        1 => a[..i].iter().max().map(|&v| (0, v)),
        2 => pairs.min_by(|left, right| left.1.cmp(&right.1)),
        3 => pairs.max_by(|left, right| left.1.cmp(&right.1)),
        4 => pairs.min_by_key(|pair| Reverse(pair.1)),
        5 => pairs.max_by_key(|&(_, v)| v / 2),
        6 => pairs.filter(|pair| pair.1 > 2).last(),
        7 => pairs.reduce(|left, right| (left.0 * 3 + right.0, left.1 - right.1 / 4)),
        8 => a.iter().filter(|&&v| v > 1).position(|&v| v as usize == j).map(|at| (at, 0)),
        9 => a.into_iter().enumerate().find(|pair| 12 / pair.1 == j as u32),
        10 => a.into_iter().find_map(|v| v.checked_sub(j as u32)).map(|v| (0, v)),
        11 => a.into_iter().enumerate().filter(|pair| pair.1 > 2).nth(j / 2),
        12 => a.into_iter().enumerate().skip(j).take(i).rev().next(),
        13 => a[..i].iter().try_fold((0, 20u32), |(count, left), &v| Some((count + 1, left.checked_sub(v)?))),
        14 => a.into_iter().map(|v| v as f32).reduce(f32::max).map(|v| (0, v as u32)),
        _ => Some((a.iter().chain(&a[..i]).any(|&v| v as usize == j).into(), a.iter().all(|&v| v > 0).into())),
    }
}

#[test]
fn consumers_pick_the_same_item_among_equals() {
    same(lambda!(|(which, a, i, j)| consume(which, a, i, j)), &array_cases(16));
}

#[test]
fn a_range_of_any_ordered_type_has_contains() {
    let cases: Vec<_> = array_cases(1).iter().map(|(_, a, ..)| [(a[0], a[1]), (a[2], a[3]), (a[4], a[5])]).collect();
    same(
        lambda!(|[low, high, item]: [(u32, u32); 3]| ((low..high).contains(&item), (low..=high).contains(&item))),
        &cases,
    );
}

#[derive(Clone, Copy, Value)]
enum Few {
    One(u32),
    Two(u32, u32),
}

impl IntoIterator for Few {
    type Item = u32;
    type IntoIter = std::array::IntoIter<u32, 2>;

    fn into_iter(self) -> Self::IntoIter {
        match self {
            Self::One(a) => [a, 0].into_iter(),
            Self::Two(a, b) => [a, b].into_iter(),
        }
    }
}

#[test]
fn an_enum_of_the_users_is_not_flattened_as_an_option() {
    let total = lambda!(|x: u32| [Few::One(x), Few::Two(10, 100)].into_iter().flatten().sum::<u32>());
    let refusal = gpured::ops::Max.cuda_sources(view(&[1u32]).map(total)).unwrap_err().to_string();
    assert!(refusal.contains("can be walked"), "{refusal}");
}

#[test]
fn a_zip_makes_the_item_that_its_left_side_has_too_many() -> gpured::Result<()> {
    let looked_up = lambda!(|last: usize| {
        let a = [5, 7];
        (0..=last).map(|i| a[i]).zip([1u32, 2]).map(|(a, b)| a * b).sum::<u32>()
    });
    same(looked_up, &[0, 1]);
    let counted = lambda!(|last: u32| {
        let mut calls = 0u32;
        let count = |i| {
            calls += 1;
            i
        };
        ((0..=last).map(count).zip([1u32, 2]).map(|(a, b)| a * b).sum::<u32>(), calls)
    });
    same(counted, &[0, 1]);
    // Whether `std` makes it depends on what consumes the pairs, so only a GPU's outcome is known.
    let device = Device::auto()?;
    if device.is_gpu() {
        let error = device.upload(&[2usize])?.map(looked_up).collect()?.to_vec().unwrap_err();
        assert!(error.to_string().contains("index out of bounds"), "{error}");
        let error = device.upload(&[2u32])?.map(counted).collect()?.to_vec().unwrap_err();
        assert!(error.to_string().contains("`take` its items"), "{error}");
    }
    Ok(())
}

#[test]
fn flat_map_walks_arrays_options_and_ranges() {
    let hash = lambda!(|a: [u8; 3]| {
        let step = |hash: u32, next: u8| hash.wrapping_mul(31).wrapping_add(next.into());
        let nibbles = a.iter().flat_map(|byte| [byte >> 4, byte & 15]).fold(0, step);
        let halves = a.into_iter().flat_map(|byte| (byte % 2 == 0).then_some(byte / 2)).fold(0, step);
        (nibbles, halves, a.into_iter().flat_map(|byte| (0..byte % 5).map(move |i| i ^ byte)).fold(1, step))
    });
    same(hash, &[[0, 1, 2], [255, 18, 64], [9, 9, 3]]);
}

#[test]
fn a_closure_that_changes_only_its_own_variables_may_have_an_item_too_many() {
    let weighted = lambda!(|a: [u32; 3]| {
        let sums =
            [a, a, a].iter().map(|row| row.iter().sum::<u32>()).zip([1, 2]).map(|(sum, by)| sum * by).sum::<u32>();
        let flipped = |&item: &u32| {
            let mut held = Some(item);
            if let Some(item) = &mut held {
                *item ^= 1;
            }
            held
        };
        let flips = a.iter().map(flipped).zip(0..2).filter(|pair| pair.0 > Some(1)).count();
        (sums, flips, a.iter().map(|&item| (item, 1) < (2, 1)).zip(0..2).filter(|pair| pair.0).count())
    });
    same(weighted, &[[1, 2, 3], [5, 0, 1]]);
}

#[test]
fn calls_that_std_may_leave_out_change_nothing_unnoticed() -> gpured::Result<()> {
    let skipped = lambda!(|(skipped, partners): (usize, u32)| {
        let mut calls;
        calls = 0u32;
        let count = |item| {
            calls = 3 * calls + 1;
            item
        };
        ((0..4u32).map(count).skip(skipped).zip(0..partners).map(|(a, b)| a * b).sum::<u32>(), calls)
    });
    same(skipped, &[(0, 4), (1, 3), (3, 9)]);
    let chained = lambda!(|(end, partners): (u32, u32)| {
        let (mut calls, mut total) = (0u32, 0);
        let count = |item| {
            calls += 1;
            item
        };
        (1..end).map(count).chain(0..1).zip(0..partners).for_each(|(a, b)| total += a + b);
        (total, calls)
    });
    same(chained, &[(3, 3), (3, 9), (3, 2), (0, 0)]);
    let stepped = lambda!(|end: u32| {
        let mut calls = 0u32;
        let count = |item| {
            calls += 1;
            item
        };
        ((0..9u32).zip((0..end).map(count).step_by(2)).count(), calls)
    });
    same(stepped, &[0, 1, 3]);
    let sorted = lambda!(|len: usize| {
        let (mut items, mut calls): ([usize; 24], u32) = (std::array::from_fn(|at| at * 7 % 24), 0);
        items[..len].sort_by_key(|&item| {
            calls += 1;
            item
        });
        (items, calls)
    });
    same(sorted, &[0, 1, 20]);

    let device = Device::auto()?;
    if device.is_gpu() {
        let errors = [
            device.upload(&[(1usize, 2u32)])?.map(skipped).collect()?.to_vec().unwrap_err(),
            device.upload(&[(4usize, 2u32)])?.map(skipped).collect()?.to_vec().unwrap_err(),
            device.upload(&[(3u32, 1u32)])?.map(chained).collect()?.to_vec().unwrap_err(),
            device.upload(&[4u32])?.map(stepped).collect()?.to_vec().unwrap_err(),
        ];
        assert!(errors.iter().all(|error| error.to_string().contains("does not use")), "{errors:?}");
        let error = device.upload(&[21usize])?.map(sorted).collect()?.to_vec().unwrap_err();
        assert!(error.to_string().contains("sort of more than 20 items"), "{error}");
    }
    Ok(())
}

#[test]
fn a_closure_that_is_passed_by_its_name_is_copied() {
    let best = lambda!(|a: [u32; 4]| {
        let mut calls = 0u32;
        let key = move |_: &u32| {
            calls += 1;
            calls % 3
        };
        (a.into_iter().max_by_key(key), a.into_iter().max_by_key(key))
    });
    same(best, &[[1, 2, 3, 4]]);
}

#[test]
fn vast_ranges_take_no_loop_where_rust_takes_none() {
    let ends = lambda!(|(start, end): (u64, u64)| {
        let (open, closed) = (start..end, start..=end);
        ((start..end).count(), (start..end).last(), (start..=end).nth(usize::MAX), open.min(), closed.max())
    });
    same(ends, &[(0, u64::MAX), (1, u64::MAX), (7, 7), (9, 3), (3, 1 << 62)]);
    same(lambda!(|end: u64| (0..=end).count()), &[0, u64::MAX - 1, u64::MAX]);
    same(lambda!(|end: u128| ((0..end).nth(1 << 63), (0..end).count())), &[0, 1 << 63, u64::MAX.into(), 1 << 64]);
}
