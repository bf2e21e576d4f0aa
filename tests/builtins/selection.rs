//! The operators that pick items.

use crate::support::{LENGTHS, assert_same, reduced, singles, uniform, upload, words};
use gpured::ops::{ArgMax, ArgMin, First, Last, Max, Min, MinMax, TopK};
use gpured::{Error, prelude::*};
use half::{bf16, f16};

const PICKS: (Min, Max, MinMax, ArgMin, ArgMax, First, Last, TopK<3>) =
    (Min, Max, MinMax, ArgMin, ArgMax, First, Last, TopK::<3>);

/// The items with their positions, from the largest down; equal ones stay in order.
fn ranked<T: Copy + PartialOrd>(items: &[T]) -> Vec<(u64, T)> {
    let mut ranked: Vec<(u64, T)> = (0..).zip(items.iter().copied()).collect();
    ranked.sort_by(|a, b| b.1.partial_cmp(&a.1).unwrap());
    ranked
}

macro_rules! against_sorting {
    ($($test:ident: $make:expr,)*) => {$(
        #[test]
        fn $test() {
            for len in LENGTHS {
                let items: Vec<_> = words(len).map($make).collect();
                let ranked = ranked(&items);
                let (best, least) = (ranked[0], ranked[len - 1].1);
                let worst = *ranked.iter().find(|entry| entry.1 == least).unwrap();
                let top = [0, 1, 2].map(|rank| ranked.get(rank).copied());
                let expected = (least, best.1, (least, best.1), worst, best, items[0], items[len - 1], top);
                assert_eq!(reduced(&PICKS, &items), expected);
            }
        }
    )*};
}

against_sorting! {
    bytes_with_many_ties: |word| word as i8,
    wide_integers: |word| word,
    halves: |word| f16::from_f32(word as i16 as f32),
    brain_floats: |word| bf16::from_f32(word as i32 as f32),
    single_floats: |word| word as i32 as f32,
    double_floats: |word| word as i64 as f64,
}

#[test]
fn a_nan_anywhere_wins() {
    const NAN: f32 = f32::NAN;
    for at in [0, 1, 31, 32, 1023, 1024, 2500, 4096, 4998, 4999] {
        let mut items = singles(&uniform(5_000, -1.0, 1.0));
        items[at] = NAN;
        let (min, max, both, arg_min, arg_max, .., top) = reduced(&PICKS, &items);
        let found = (at as u64, NAN);
        assert_same((min, max, both, arg_min, arg_max, top[0]), (NAN, NAN, (NAN, NAN), found, found, Some(found)));
    }
    let (.., arg_max, _, _, top) = reduced(&PICKS, &[1.0, -NAN, f32::INFINITY, NAN]);
    assert_same((arg_max.0, top), (1, [Some((1, NAN)), Some((3, NAN)), Some((2, f32::INFINITY))]));
}

#[test]
fn negative_zero_lies_below_zero() {
    for items in [[0.0f32, -0.0], [-0.0, 0.0]] {
        let (min, max, both, _, arg_max, .., top) = reduced(&PICKS, &items);
        assert_same((min, max, both), (-0.0, 0.0, (-0.0, 0.0)));
        assert_same(top[0], Some(arg_max));
    }
}

#[test]
fn the_first_of_equal_maxima_far_apart_wins() {
    let mut items = uniform(70_001, -1.0, 1.0);
    for at in [69_000, 77, 33_000, 70_000] {
        items[at] = 2.0;
    }
    let (.., arg_max, _, _, top) = reduced(&PICKS, &items);
    assert_eq!((arg_max, top), ((77, 2.0), [77, 33_000, 69_000].map(|at| Some((at, 2.0)))));
}

#[test]
fn top_k_has_as_many_entries_as_there_are_items() {
    for len in [0, 1, 7, 8, 9, 5_000] {
        let items: Vec<u32> = words(len).map(|word| word as u32 % 1_000).collect();
        let ranked = ranked(&items);
        assert_eq!(reduced(&TopK::<8>, &items), std::array::from_fn(|rank| ranked.get(rank).copied()));
    }
}

#[test]
fn top_k_of_the_complements_gives_the_smallest() {
    let smallest = reduced(&TopK::<2>.of(lambda!(|x: i32| !x)), &[4, i32::MIN, -7]);
    assert_eq!(smallest.map(|entry| entry.map(|(at, x)| (at, !x))), [Some((1, i32::MIN)), Some((2, -7))]);
}

#[test]
fn picks_pass_over_holes() {
    let items = upload(&[2u8, 9, 4, 7, 1, 8]);
    let odd = (First, Last, TopK::<2>).reduce(items.filter(lambda!(|x: u8| x % 2 == 1)));
    assert_eq!(odd.unwrap(), (9, 1, [Some((1, 9)), Some((3, 7))]));
}

#[test]
fn there_is_nothing_to_pick_from_no_items() {
    let nothing = upload(&[0u8; 0]);
    assert!(matches!(First.reduce(&nothing), Err(Error::Empty { .. })));
    assert!(matches!(Last.reduce(&nothing), Err(Error::Empty { .. })));
    assert!(matches!(MinMax.reduce(&nothing), Err(Error::Empty { .. })));
}
