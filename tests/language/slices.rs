//! Slices of arrays and tables, sorting and searching.
#![allow(clippy::unnecessary_sort_by, reason = "these forms are what is tested")]

use std::cmp::Reverse;

use gpured::prelude::*;

use crate::compare::same;
use crate::samples::{array_cases, mix};

#[device]
fn digest(items: &[u32]) -> u64 {
    items.iter().fold(items.len() as u64, |digest, &item| mix(digest, item.into()))
}

#[device]
fn double<T: Copy + std::ops::Add<Output = T>>(items: &mut [T]) {
    for item in items {
        *item = *item + *item;
    }
}

#[device]
fn double_the_tail(items: &mut [u32], from: usize) {
    double(&mut items[from..]);
    items[0] += 1;
}

#[device]
fn ends(items: &[u32]) -> u32 {
    match items {
        [] => 100,
        [only] => 200 + only,
        [0, 0] => 300,
        [first, .., 3] | [.., first, 4] => 400 + first,
        [first, second, ..] => 10 * first + second,
    }
}

#[device]
fn read(which: usize, a: [u32; 8], i: usize, j: usize) -> u64 {
    let part = &a[..i.min(8)];
    match which {
        0 => digest(&a[i..j]),
        1 => digest(&a[i..=j]),
        2 => mix(digest(&a[i..]), digest(&a[..=j])),
        3 => mix(digest(&a), digest(&a[1..][..i][j / 3..])),
        4 => mix(part.first().map_or(9, |&first| first.into()), part.last().copied().unwrap_or(9).into()),
        5 => u64::from(part[j]) + part.get(j + 1).map_or(50, |&item| u64::from(item)) + u64::from(part.is_empty()),
        6 => {
            let (left, right) = part.split_at(j);
            mix(digest(left), digest(right))
        }
        7 => part.windows(j).fold(0, |sum, window| mix(sum, digest(window))),
        8 => part.chunks(j).rev().fold(0, |sum, chunk| mix(sum, digest(chunk))),
        9 => a.chunks_exact(j).enumerate().map(|(at, chunk)| at as u64 * u64::from(chunk[0])).sum(),
        10 => u64::from(a[..i / 4] == a[j / 2..][..j / 4]) + 2 * u64::from(part != &a[..j / 2]),
        11 => u64::from(part.starts_with(&a[4..4 + j / 4])) + 2 * u64::from(part.ends_with(&a[..j / 4])),
        12 => ends(&a[j / 2..i.clamp(j / 2, 8)]).into(),
        13 => u64::from(part.contains(&3)) + a.windows(2).filter(|pair| pair[0] < pair[1]).count() as u64,
        _ => <[u32; 3]>::try_from(part).map_or(1, |three| digest(&three)),
    }
}

#[device]
fn write(which: usize, mut a: [u32; 8], i: usize, j: usize) -> [u32; 8] {
    let b = a;
    match which {
        0 => a[i / 2..j].copy_from_slice(&b[..3]),
        1 => a[i / 2..j].reverse(),
        2 => a[..i].rotate_left(j),
        3 => a.rotate_right(j),
        4 => a[i..].fill(9),
        5 => double_the_tail(&mut a[j / 3..], i),
        6 => double(&mut a),
        7 => {
            let (left, right) = a.split_at_mut(i);
            left[0] = right[j];
            right.swap(0, j / 2);
            double(left);
        }
        8 => a.chunks_mut(j).for_each(|chunk| chunk[0] = chunk.len() as u32),
        9 => {
            for chunk in a.chunks_exact_mut(j) {
                chunk.reverse();
            }
        }
        10 => {
            // What is read stays as it was, whatever is written later.
            let tail = &mut a[2..];
            let before = tail[j];
            tail[j] = 77;
            tail[0] += before;
        }
        _ => {
            if let [first, .., last] = &mut a[i / 2..] {
                std::mem::swap(first, last);
            }
        }
    }
    a
}

#[test]
fn ranges_and_pieces_have_their_items_and_their_bounds() {
    same(lambda!(|(which, a, i, j)| read(which, a, i, j)), &array_cases(15));
}

#[test]
fn a_write_goes_to_the_array() {
    same(lambda!(|(which, a, i, j)| write(which, a, i, j)), &array_cases(12));
}

#[device]
fn sorted(which: usize, a: [u32; 8], len: usize) -> [(u32, u8); 8] {
    let mut pairs: [(u32, u8); 8] = std::array::from_fn(|at| (a[at], (at * 5 % 8) as u8));
    let first = |pair: &(u32, u8)| pair.0;
    match which {
        0 => pairs.sort(),
        1 => pairs[..len].sort_unstable(),
        2 => pairs[..len].sort_by(|left, right| right.0.cmp(&left.0)),
        3 => pairs.sort_unstable_by(|left, right| left.0.cmp(&right.0)),
        4 => pairs.sort_by_key(first),
        _ => pairs[..len].sort_unstable_by_key(|pair| Reverse(pair.0 / 2)),
    }
    pairs
}

#[test]
fn equal_items_are_sorted_as_in_std() {
    same(lambda!(|(which, a, len, _): (_, _, _, usize)| sorted(which, a, len)), &array_cases(6));
    let longest: Vec<[u32; 20]> =
        array_cases(1).iter().map(|case| std::array::from_fn(|at| case.1[at % 8] * 32 + at as u32)).collect();
    let by_high_bits = lambda!(|mut a: [u32; 20]| {
        a.sort_unstable_by_key(|item| item / 32);
        a
    });
    same(by_high_bits, &longest);
}

#[test]
fn a_longer_sort_must_be_stable_if_it_has_ties() {
    let by_high_bits = lambda!(|mut a: [u32; 21]| {
        a.sort_unstable_by_key(|item| item / 32);
        a[0]
    });
    let refusal = gpured::ops::Max.cuda_sources(view(&[[0u32; 21]]).map(by_high_bits)).unwrap_err().to_string();
    assert!(refusal.contains("beyond 20 of them; write `sort_by_key`"), "{refusal}");
}

#[device]
fn search(which: usize, items: &[u32], wanted: u32) -> Result<usize, usize> {
    match which {
        0 => items.binary_search(&wanted),
        1 => items.binary_search_by(|item| item.cmp(&wanted)),
        2 => items.binary_search_by_key(&(wanted / 2), |item| item / 2),
        _ => Ok(items.partition_point(|&item| item < wanted)),
    }
}

#[test]
fn a_search_finds_the_same_one_among_equals() {
    let mut cases = array_cases(4);
    cases.iter_mut().for_each(|case| case.1.sort());
    same(lambda!(|(which, a, len, wanted): (_, [u32; 8], _, usize)| search(which, &a[..len], wanted as u32)), &cases);
}

#[test]
fn a_table_is_a_slice_too() -> gpured::Result<()> {
    let (device, host) = (Device::auto()?, [1u32, 3, 3, 8, 20, 21]);
    let edges = device.upload(&host)?;
    let table = edges.table();
    let look_up =
        lambda!(|at: u64| (search(0, table.as_slice(), at as u32), digest(&table.as_slice()[at as usize % 5..])));
    let want: Vec<_> = (0..23).map(|at| (host.binary_search(&at), digest(&host[at as usize % 5..]))).collect();
    assert_eq!(device.range(23).map(look_up).collect()?.to_vec()?, want);
    Ok(())
}

#[test]
fn bytes_are_trimmed_and_read_as_numbers() {
    let fields = [*b"  12 3\t ", *b"        ", *b"abcdefgh", *b"\n\x0b     x"];
    let lens = lambda!(|a: [u8; 8]| (a.trim_ascii().len(), a.trim_ascii_start().len(), a[1..].trim_ascii_end().len()));
    same(lens, &fields);
    let cases: Vec<_> = fields.into_iter().flat_map(|a| (0..9).map(move |at| (a, at))).collect();
    same(lambda!(|(a, at): ([u8; 8], usize)| u32::from_be_bytes(a[at..6].try_into().unwrap())), &cases);
}

#[test]
fn a_slice_that_is_chosen_or_reassigned_is_refused() {
    let chosen = lambda!(|a: [u32; 4]| digest(if a[0] > 0 { &a[..2] } else { &a[1..] }));
    let refusal = gpured::ops::Max.cuda_sources(view(&[[0u32; 4]]).map(chosen)).unwrap_err().to_string();
    assert!(refusal.contains("a slice cannot be stored"), "{refusal}");
}

#[test]
fn many_items_are_sorted_only_by_a_total_order() -> gpured::Result<()> {
    let sorted = lambda!(|mut a: [f32; 24]| {
        a.sort_by(|p, q| p.floor().partial_cmp(&q.floor()).unwrap_or(std::cmp::Ordering::Equal));
        a
    });
    let mut items: [f32; 24] = std::array::from_fn(|i| (i * 7 % 24) as f32 / 3.0);
    same(sorted, &[items, [1.0; 24]]);
    items[11] = f32::NAN;
    let device = Device::auto()?;
    if device.is_gpu() {
        let error = device.upload(&[items])?.map(sorted).collect()?.to_vec().unwrap_err();
        assert!(error.to_string().contains("not a total order"), "{error}");
    }
    Ok(())
}

/// Its `Ord` is total, but sorts go by its `PartialOrd`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Value)]
struct Key(f32);

impl Eq for Key {}

#[allow(clippy::derive_ord_xor_partial_ord, reason = "that mistake is what is tested")]
impl Ord for Key {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.total_cmp(&other.0)
    }
}

#[test]
fn a_long_sort_by_a_type_whose_order_is_partial_is_an_error() -> gpured::Result<()> {
    let sorted = lambda!(|middle: f32| {
        let mut keys: [Key; 21] = std::array::from_fn(|at| Key(if at == 10 { middle } else { 20.0 - at as f32 }));
        keys.sort();
        keys
    });
    same(sorted, &[3.5, -1.0]);
    let device = Device::auto()?;
    if device.is_gpu() {
        let error = device.upload(&[f32::NAN])?.map(sorted).collect()?.to_vec().unwrap_err();
        assert!(error.to_string().contains("not a total order"), "{error}");
    }
    Ok(())
}
