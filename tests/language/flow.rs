//! Control flow, patterns, closures and iterators.

use std::cmp::{Ordering, max, min};
use std::{array, mem};

use gpured::prelude::*;

use crate::compare::same;

const LIMIT: i32 = 7;
const ORIGIN: (i32, bool) = (0, true);
static PRIMES: [u16; 6] = [2, 3, 5, 7, 11, 13];

fn pairs() -> Vec<(i32, i32)> {
    let values = [0, 1, 2, 3, 4, 5, 7, 9, 100, 252, -1, -6, i32::MIN, i32::MAX];
    values.iter().flat_map(|&a| values.map(|b| (a, b))).collect()
}

#[device]
fn loops(a: i32, b: i32) -> (i32, i32, u64) {
    const STEP: usize = 3;
    let (mut a, mut rounds, mut trace) = (a, 0, 0u64);
    'outer: for i in 0..LIMIT {
        for j in 250..=255u8 {
            if i32::from(j) == b {
                continue 'outer;
            }
            if a % 5 == i {
                break 'outer;
            }
            a += i32::from(j);
        }
    }
    while a > 1000 {
        (a, rounds) = (a >> 1, rounds + 1);
    }
    let found = loop {
        rounds += 3;
        if rounds > 9 {
            break rounds * 2;
        }
    };
    for i in (b.clamp(-9, 9)..=12).rev().step_by(STEP).skip(1) {
        trace = trace.wrapping_mul(31).wrapping_add(i as u64);
    }
    for i in (0..=u64::MAX).rev().step_by(1 << 62).take(b as usize % 4) {
        trace = trace.rotate_left(7) ^ i;
    }
    let early = 'search: {
        let mut rest = Some(b);
        while let Some(n @ 1..) = rest {
            if n == 3 {
                break 'search n;
            }
            rest = (n % 2 == 0).then_some(n / 2);
        }
        -1
    };
    (a, found + early, trace)
}

#[device]
fn patterns(a: i32, b: i32) -> Option<i32> {
    let kind = match (a, b > 0) {
        ORIGIN => 1,
        (-1 | i32::MIN, _) => -2,
        (1..=4, false) => return None,
        (n, true) if n > b => n - b,
        (LIMIT, _) | (..-3, _) => 5,
        _ => b.checked_mul(2)?,
    };
    let [first, .., last] = [a, b, kind];
    let ((Some(x), _) | (None, x)) = ((a > 2).then_some(first), last);
    let Some(half) = (x % 2 == 0).then(|| x.wrapping_div(2)) else { return Some(x) };
    if let Some(y) = half.checked_sub(b)
        && y > 0
        && let Ordering::Less = y.cmp(&50)
    {
        return Some(-y);
    }
    let late;
    if matches!(b, 0 | 3..=5 if a != 9) {
        late = half;
        assert_ne!(late, 2, "two");
    } else {
        debug_assert!(b != 100);
        late = match a as f32 {
            0.0 => unreachable!(),
            1.5..4.0 => 8,
            _ => 9,
        };
    }
    Some(late)
}

#[device]
fn bump(count: &mut i32, by: &i32) -> i32 {
    *count = count.wrapping_add(*by);
    *count
}

#[device]
fn order_and_borrows(mut a: i32, b: i32) -> ([i32; 4], Option<i32>, i32) {
    let seen = [a, bump(&mut a, &b), a, a.wrapping_sub(bump(&mut a, &1))];
    let (mut cells, mut maybe) = (seen, Some(b));
    let cell = &mut cells[b as usize % 4];
    *cell ^= 5;
    bump(cell, &a);
    for (at, (cell, old)) in cells.iter_mut().zip(seen).enumerate() {
        *cell = cell.wrapping_add(old >> at);
    }
    if let Some(inner) = &mut maybe {
        mem::swap(inner, &mut cells[0]);
    }
    cells.swap(1, a as usize % 5);
    [cells[3], _, cells[2], ..] = cells;
    let mut count = 0;
    let mut tick = |by| {
        count += by;
        if by > 2 {
            return count * 2;
        }
        count
    };
    let ticks = tick(1) + tick(3);
    let frozen = move || count;
    count = mem::replace(&mut a, 0) & 7;
    (cells, if a < b { maybe.take() } else { maybe.replace(ticks).xor(maybe) }, frozen() * 100 + count)
}

#[device]
fn collections(a: i32, b: i32) -> ([i64; 3], [Option<i32>; 8], [bool; 8], usize) {
    let squares = array::from_fn::<_, 5, _>(|at| (i64::from(a) + at as i64).pow(2) % 1000);
    let (x, y) = ((a > 0).then_some(a), PRIMES.get(b as usize).map(|&prime| prime.into()));
    let totals = [
        squares.iter().zip(PRIMES).map(|(square, prime)| square * i64::from(prime)).sum(),
        squares.into_iter().filter(|square| square % 2 == 0).fold(1, |hash, square| hash * 3 + square),
        (1..b.min(6)).map(i64::from).product::<i64>() + i64::from(min(a, b)) - i64::from(max(a, b)),
    ];
    let options = [
        x.or(y),
        x.and(y),
        x.and_then(|x| x.checked_add(b)).or_else(|| y.filter(|y| y % 3 == 2)),
        x.zip(y).map(|(x, y)| x ^ y),
        Some(x.map_or_else(|| b, i32::signum)),
        Some(x.unwrap_or(b) & y.unwrap_or_else(|| a.rotate_left(1))),
        x.max(y),
        Some(if a == 9 { y.expect("a prime") } else { i32::from(PRIMES[a as usize % 7]) }),
    ];
    let flags = [
        x.is_some_and(|x| x > b),
        y.is_none_or(|y| y > a),
        squares.iter().all(|square| 5 / square < 1),
        squares.iter().any(|&square| square > 900) ^ squares.contains(&9),
        (1..LIMIT).contains(&a),
        (a, x) < (b, y),
        [a, b] >= [b, 3],
        a.cmp(&3).then(b.cmp(&a).reverse()).is_le(),
    ];
    (totals, options, flags, squares.iter().filter(|&&square| square > 9).count() + squares.len())
}

#[test]
fn statements_and_expressions_do_what_rust_does() {
    same(lambda!(|(a, b)| loops(a, b)), &pairs());
    same(lambda!(|(a, b)| patterns(a, b)), &pairs());
    same(lambda!(|(a, b)| order_and_borrows(a, b)), &pairs());
    same(lambda!(|(a, b)| collections(a, b)), &pairs());
}

#[test]
#[allow(clippy::unnecessary_cast, reason = "the casts are under test")]
fn the_cases_that_c_would_get_wrong() {
    let cases = lambda!(|(five, big, ones, i): (u8, f32, u16, usize)| {
        let (table, x) = ([1, 2, 3, 4], 1);
        let inner = {
            let x = x + 1;
            x * 10
        };
        let (int, this, r#type, größe) = (1, 2, 3, 4);
        (
            (!five, (five * 40).wrapping_add(100) / 2, ones.wrapping_mul(ones)),
            (big as u8, -big as u32, (big * f32::NAN) as i32, 511i32 as u8 as u32),
            (1u32.wrapping_shl(33), (-1i8).count_ones(), 0u64.trailing_zeros()),
            (i < 4 && table[i] > 0, inner + x, int + this * r#type * größe),
            [f32::NEG_INFINITY, -0.0, 1e-45, 0.1].map(f32::to_bits),
            (i64::MIN, 5_000_000_000 as u64, 1 << five, u128::MAX - 1),
        )
    });
    let item = (5, 300.7, 65535, 9);
    let bits = [0xff80_0000, 0x8000_0000, 1, 0x3dcc_cccd];
    let want = (
        (250, 22, 1),
        (255, 0, 0, 255),
        (2, 8, 64),
        (false, 21, 25),
        bits,
        (i64::MIN, 5_000_000_000, 32, u128::MAX - 1),
    );
    assert_eq!(gpured::Func::call(&cases, item), want);
    same(cases, &[item]);
}

#[test]
fn macro_rules_keeps_its_grouping_and_its_hygiene() {
    macro_rules! scaled {
        ($outer:ident, $factor:expr) => {
            lambda!(|$outer: i32| {
                let x = 100;
                ($outer % x) * $factor + x
            })
        };
    }
    let function = scaled!(x, 1 + 2);
    assert_eq!(gpured::Func::call(&function, 207), 121);
    same(function, &[207, -5]);
}

#[test]
fn a_copy_of_a_closure_has_its_own_variables() {
    let function = lambda!(|mut count: u8| {
        let mut late;
        let mut next = move |late: u8| {
            count += late;
            count
        };
        late = next(1);
        let mut copy = next;
        late += next(10);
        (copy(2), [1, 1].map(next), next(0), late)
    });
    assert_eq!(gpured::Func::call(&function, 0), (3, [12, 13], 11, 12));
    same(function, &[0, 7]);
}

#[test]
fn a_borrow_by_alternatives_keeps_its_target() {
    let function = lambda!(|mut pair: (u8, u8)| {
        let ((0, chosen) | (chosen, _)) = &mut pair;
        *chosen = 0;
        *chosen += 5;
        pair
    });
    same(function, &[(1, 2), (0, 2)]);
}

#[test]
#[rustfmt::skip]
fn a_panic_is_reported_where_its_expression_starts() {
    let function = lambda!(|(a, b): (u8, u8)| {
        [a, b]
            [b as usize]
            / a
    });
    same(function, &[(0, 1), (1, 2), (1, 1)]);
}

#[device]
fn add_at_cursor<T: std::ops::AddAssign<i32>>(mut cells: [T; 2]) -> [T; 2] {
    let mut cursor = 0;
    cells[cursor as usize] += bump(&mut cursor, &1);
    cells
}

#[test]
fn only_primitives_have_the_right_side_of_a_compound_assignment_first() {
    let function = lambda!(|(a, b): (i32, i32)| {
        let (mut cells, mut cursor, range) = ([0, 0], 0, (a..b) as std::ops::Range<i32>);
        cells[cursor as usize] += bump(&mut cursor, &1);
        (cells, add_at_cursor([range.start, range.end] as [i32; 2]))
    });
    assert_eq!(gpured::Func::call(&function, (10, 20)), ([0, 1], [11, 20]));
    same(function, &[(10, 20)]);
}

#[test]
#[allow(clippy::iter_skip_zero, reason = "that is under test")]
fn a_range_may_have_every_64_bit_number() {
    let function = lambda!(|(last, far): (u64, usize)| {
        let digest = |all: u64, item: u64| all.rotate_left(7) ^ item.wrapping_add(1);
        let (stepped, skipped) =
            ((0..=last).step_by(far).fold(0, digest), (0..=last).skip(far).take(3).fold(0, digest));
        let whole = (0..=last).skip(0).step_by(1).take(2).fold(0, digest);
        (stepped, skipped, whole, (0..=last).rev().rev().take(2).fold(0, digest))
    });
    same(function, &[(u64::MAX, usize::MAX), (u64::MAX, usize::MAX / 3), (u64::MAX - 1, usize::MAX), (9, 2), (0, 1)]);
}

#[test]
#[allow(clippy::manual_range_patterns, reason = "the alternatives must overlap")]
fn a_guard_runs_for_each_alternative_that_matches() {
    let tried = lambda!(|(x, y, enough): (u8, Option<u8>, u32)| {
        let mut tries = 0;
        let mut has_enough = || {
            tries += 1;
            tries == enough
        };
        let fits = matches!((x, y), (0..=4 | 3..=9, Some(1 | 0..=2) | None | Some(_)) if has_enough());
        (fits, tries)
    });
    same(tried, &[(4, Some(1), 9), (4, Some(1), 5), (4, None, 9), (2, Some(2), 1), (5, Some(7), 9), (10, None, 9)]);
}

#[test]
fn alternatives_may_borrow_from_a_temporary() {
    let flipped = lambda!(|x: u32| {
        let (Ok(ref mut held) | Err(ref mut held)) = if x > 3 { Ok(x) } else { Err(x + 8) };
        *held ^= 1;
        *held
    });
    same(flipped, &[2, 5]);
}

#[test]
fn alternatives_may_borrow_from_a_place_or_a_temporary() {
    let flipped = lambda!(|(mut x, y): (u32, u32)| {
        let ((&mut ref mut held, 0) | (_, ref mut held)) = (&mut x, y);
        *held ^= 1;
        (*held, x)
    });
    same(flipped, &[(2, 0), (2, 5)]);
}

#[device]
fn last_held(items: &[Result<u32, u32>]) -> u32 {
    if let [.., Ok(held) | Err(held)] = items { *held } else { 0 }
}

#[test]
fn alternatives_look_at_no_item_of_a_slice_that_is_too_short() {
    let last = lambda!(|len: usize| last_held(&[Ok(4), Err(5)][..len]));
    same(last, &[0, 1, 2]);
    let source = &gpured::ops::Sum.cuda_sources(view(&[0usize]).map(last)).unwrap()[0];
    let choice = source.lines().find(|line| line.contains("_first = ")).unwrap();
    assert!(choice.contains(".len >= "), "{choice}");
}
