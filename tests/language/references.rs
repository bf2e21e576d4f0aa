//! On the device a shared reference is a copy, and a `&mut` is the place itself. No program may tell.

use crate::compare::{refusal, same};
use gpured::prelude::*;
use std::ops::{Add, Index};
use std::{cmp, mem};

const ROWS: [[u32; 4]; 2] = [[1, 2, 3, 4], [40, 7, 7, 0]];
const OTHER: [u32; 4] = [10, 20, 30, 40];

#[derive(Clone, Copy, Value)]
struct Row([u32; 4]);

#[device]
impl Index<usize> for Row {
    type Output = u32;

    fn index(&self, at: usize) -> &u32 {
        &self.0[at]
    }
}

#[device]
impl Add<u32> for &mut Row {
    type Output = u32;

    fn add(self, more: u32) -> u32 {
        self.0[0] += more;
        self.0[0]
    }
}

#[device]
fn second_before<'a>(row: &mut &'a [u32; 4], next: &'a [u32; 4]) -> u32 {
    let rest = &row[1..];
    *row = next;
    rest[0]
}

#[test]
fn slices_and_iterators_stay_with_the_target_that_their_reference_had() {
    let sliced = lambda!(|a: [u32; 4]| {
        let (rows, mut row) = ([a, OTHER], &a);
        let (rest, (front, _)) = (&row[1..], row.split_at(2));
        row = &OTHER;
        let mut all = &rows;
        let outer = &all[..];
        let inner = &outer[0][2..];
        all = &[OTHER; 2];
        (rest[0], front[1], inner[0], all[0][0], second_before(&mut row, &a), row[0])
    });
    same(sliced, &ROWS);
    let walked = lambda!(|a: [u32; 4]| {
        let (mut row, mut hash);
        (row, hash) = (&a, 0);
        for pair in row.windows(2) {
            hash = 3 * hash + pair[1] + row[0];
            row = &OTHER;
        }
        let mut rows = [&a, &OTHER];
        let first = rows[0].iter();
        rows.swap(0, 1);
        (hash, first.sum::<u32>())
    });
    same(walked, &ROWS);
}

#[test]
fn operands_see_a_reference_when_rust_does() {
    let looked_up = lambda!(|a: [u32; 4]| {
        let (own, other) = (Row(a), Row(OTHER));
        let (mut array, mut got, mut indexed) = (&a, &a, &own);
        let late = array[{
            let at = array[0] as usize % 4;
            array = &OTHER;
            at
        }];
        let early = got.get({
            got = &OTHER;
            1
        });
        let by_trait = indexed[{
            indexed = &other;
            2
        }];
        (late, early.copied(), by_trait, got[0], indexed[0])
    });
    same(looked_up, &ROWS);
}

#[test]
fn a_field_changes_in_place_beside_another() {
    let changed = lambda!(|a: [u32; 4]| {
        let mut pair = (a, OTHER);
        for (at, item) in pair.0.iter_mut().enumerate() {
            pair.1[at] += *item;
            *item += 1;
        }
        for (at, item) in pair.0.iter().enumerate() {
            pair.1[3 - at] ^= item;
        }
        pair
    });
    same(changed, &ROWS);
}

#[device]
fn double(number: &mut u32) {
    *number *= 2;
}

#[device]
fn exchange<T>(one: &mut T, other: &mut T) {
    mem::swap(one, other);
}

#[test]
fn a_borrow_of_a_borrow_reaches_the_place() {
    let doubled = lambda!(|(mut x, mut y): (u32, u32)| {
        let (mut inner, other) = (&mut x, &mut y);
        let outer = &mut inner;
        **outer += 1;
        double(outer);
        exchange(*outer, other);
        (x, y)
    });
    same(doubled, &[(3, 5)]);
}

#[test]
fn a_borrow_that_would_change_its_place_is_refused() {
    let reasons = [
        refusal(lambda!(|(mut x, mut y): (u32, u32)| {
            let (mut one, mut other) = (&mut x, &mut y);
            mem::swap(&mut one, &mut other);
            *one = 7;
            x
        })),
        refusal(lambda!(|(mut x, mut y): (u32, u32)| {
            let (mut one, mut other) = (&mut x, &mut y);
            exchange(&mut one, &mut other);
            *one = 7;
            x
        })),
    ];
    assert!(reasons.iter().all(|reason| reason.contains("a `&mut` cannot be")), "{reasons:#?}");
}

#[test]
fn a_borrow_that_would_become_a_copy_is_refused() {
    let reasons = [
        refusal(lambda!(|a: [u32; 4]| {
            let mut counts = [0u32; 2];
            a.iter().fold(&mut counts, |counts, &item| {
                counts[item as usize % 2] += 1;
                counts
            });
            counts
        })),
        refusal(lambda!(|(mut x, mut y): (u32, u32)| {
            *cmp::max(&mut x, &mut y) = 7;
            x
        })),
        refusal(lambda!(|(mut x, mut y): (u32, u32)| {
            *(&mut x).min(&mut y) = 7;
            x
        })),
        refusal(lambda!(|mut row: Row| ((&mut row).add(1), row))),
    ];
    assert!(reasons.iter().all(|reason| reason.contains("a `&mut`")), "{reasons:#?}");
}

#[test]
fn a_closure_keeps_the_target_that_it_captured() {
    let captured = lambda!(|a: [u32; 4]| {
        let (mut row, mut hash) = (&a, 0);
        let first = || row[0];
        for item in (0..4).map(|at| row[at]) {
            hash = 3 * hash + item;
            row = &OTHER;
        }
        (first(), hash, row[0])
    });
    same(captured, &ROWS);
}

#[device]
fn take_first(pair: &mut Option<&(u32, u32)>) -> u32 {
    let Some((first, _)) = pair else { return 0 };
    *pair = Some(&(77, 78));
    *first
}

#[device]
fn first_before<'a>(old: &[u32; 64], held: &mut &'a [u32; 64], new: &'a [u32; 64]) -> u32 {
    *held = new;
    old[0]
}

#[device]
fn sum_of(one: &u32, other: u32) -> u32 {
    one + other
}

#[test]
fn a_shared_reference_that_was_reached_through_a_borrow_keeps_its_target() {
    let reached = lambda!(|(x, y): (u32, u32)| {
        let (pair, long, mut number) = ((x, y), [x; 64], &x);
        let (held, held_long) = (&mut number, &mut &long);
        let both: (&u32, u32) = (held, 1);
        let sum = sum_of(held, {
            *held = &y;
            100
        });
        (take_first(&mut Some(&pair)), *both.0, sum, first_before(held_long, held_long, &[9; 64]))
    });
    same(reached, &[(1, 2)]);
}

#[test]
#[allow(clippy::into_iter_on_ref, clippy::needless_borrow, reason = "these are what is tested")]
fn a_copy_from_a_coerced_borrow_is_no_alias() {
    let copied = lambda!(|mut a: [u32; 4]| {
        let mut total = 0;
        let shared: &[u32; 4] = &mut a;
        for mut item in shared.into_iter().copied() {
            item ^= 8;
            total += item;
        }
        let (mut inner, mut other) = (&mut a[0], 5);
        mem::swap(&mut other, &mut inner);
        let once: &mut u32 = &mut inner;
        let mut copy = *once;
        copy ^= 8;
        *once += 1;
        (a, total, copy, other)
    });
    same(copied, &ROWS);
    let redirected = lambda!(|mut x: u32| {
        let mut shared: &u32 = &mut x;
        let outer = &mut shared;
        *outer = &7;
        (*shared, x)
    });
    same(redirected, &[3]);
}
