//! `char`, `Result`, the wrappers of numbers, and conversions that may fail.
#![allow(
    clippy::unnecessary_result_map_or_else,
    clippy::map_flatten,
    clippy::assign_op_pattern,
    clippy::unnecessary_fallible_conversions,
    reason = "these forms are what is tested"
)]

use std::cmp::{self, Reverse};
use std::num::{NonZero, NonZeroI16, Saturating, Wrapping};

use gpured::ops::Sum;
use gpured::prelude::*;

use crate::compare::same;
use crate::samples::{array_cases, cases};

#[device]
fn classes(c: char) -> [bool; 13] {
    [
        c.is_ascii(),
        c.is_ascii_alphabetic(),
        c.is_ascii_alphanumeric(),
        c.is_ascii_control(),
        c.is_ascii_digit(),
        c.is_ascii_graphic(),
        c.is_ascii_hexdigit(),
        c.is_ascii_lowercase(),
        c.is_ascii_punctuation(),
        c.is_ascii_uppercase(),
        c.is_ascii_whitespace(),
        c.is_whitespace(),
        c.is_control(),
    ]
}

#[test]
fn characters_have_their_classes_and_digits() {
    let codes: Vec<u32> = (0..0x3100).chain([0xD7FF, 0xD800, 0xDFFF, 0xE000, 0x1_0000, 0x10_FFFF, 0x11_0000]).collect();
    let about = lambda!(|code: u32| {
        let c = char::from_u32(code)?;
        let kind = match c {
            'a'..='f' | 'é' => c.max('c'),
            _ => (c as u8 as char).to_ascii_uppercase(),
        };
        Some((classes(c), kind, c.to_ascii_lowercase(), c.len_utf8(), c.len_utf16(), u32::from(c)))
    });
    same(about, &codes);
    let pairs: Vec<_> = (0..=255u8).flat_map(|byte| [2, 10, 11, 36, 37].map(|radix| (byte, radix))).collect();
    let digits = lambda!(|(byte, radix): (u8, u32)| {
        let (c, other) = (char::from(byte), byte ^ 32);
        let case = (byte.eq_ignore_ascii_case(&other), byte.to_ascii_uppercase(), byte.is_ascii_punctuation());
        (c.to_digit(radix), c.is_digit(radix), char::from_digit(byte.into(), radix), case, b"ACGT".contains(&byte))
    });
    same(digits, &pairs);
}

#[test]
fn a_stored_character_is_checked() {
    assert_eq!(char::unpack_portable(&mut &[0xE9, 0, 0, 0][..]), Some('é'));
    assert_eq!(char::unpack_portable(&mut &[0, 0xD8, 0, 0][..]), None);
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Fault {
    Zero,
    Large(u32),
}

#[device]
fn checked(item: u32) -> Result<u8, Fault> {
    match item {
        0 => Err(Fault::Zero),
        5.. => Err(Fault::Large(item)),
        _ => Ok(item as u8),
    }
}

#[device]
fn on_results(which: usize, x: u32, y: u32) -> Result<u8, Fault> {
    let (a, b) = (checked(x), checked(y));
    Ok(match which {
        0 => a? * 10 + b?,
        1 => u8::from(a.is_ok()) + 2 * u8::from(b.is_err()) + 4 * u8::from(a == b),
        2 => u8::from(a.is_ok_and(|v| v > 2)) + 2 * u8::from(b.is_err_and(|fault| fault == Fault::Zero)),
        3 => a.ok().ok_or(b.err().unwrap_or(Fault::Large(0)))?,
        4 => a.unwrap() + b.expect("a number"),
        5 => a.unwrap_or(7) + b.unwrap_or_else(|fault| u8::from(fault == Fault::Zero)),
        6 => a.map(|v| v + 1).map_err(|_| Fault::Large(y))?,
        7 => a.map_or(9, |v| v * 2) + b.map_or_else(|_| 50, |v| v),
        8 => a.and(b)?,
        9 => a.and_then(|v| checked(u32::from(v) + y))?,
        10 => a.or(b)?,
        11 => a.or_else(|_| checked(y / 2))?,
        12 => a.unwrap_or_default() + b.ok().map(|v| v.checked_sub(2)).flatten().unwrap_or_default(),
        _ => x.checked_sub(y).ok_or_else(|| Fault::Large(y - x))? as u8,
    })
}

#[test]
fn results_have_their_methods_and_the_question_mark() {
    same(lambda!(|(which, a, _, _): (_, [u32; 8], usize, usize)| on_results(which, a[0], a[1])), &array_cases(14));
}

macro_rules! wrapped {
    ($($test:ident: $wrapper:ident<$ty:ty>;)*) => {$(
        #[test]
        fn $test() {
            #[device]
            fn operate(which: usize, mut a: $wrapper<$ty>, b: $wrapper<$ty>) -> $wrapper<$ty> {
                match which {
                    0 => a = a + b - $wrapper(1),
                    1 => a = a * b,
                    2 => a = a / b,
                    3 => a = a % b,
                    4 => a = !a ^ (a & b) | -b,
                    5 => a += b.0,
                    6 => a *= &b,
                    _ => a = a.max(b),
                }
                a
            }
            let items = cases(8, &[<$ty>::MIN, -100, -1, 0, 1, 7, 100, <$ty>::MAX]);
            same(lambda!(|(which, a, b, _, _): (_, _, _, $ty, u32)| operate(which, $wrapper(a), $wrapper(b))), &items);
        }
    )*};
}

wrapped! {
    wrapping_bytes: Wrapping<i8>;
    wrapping_words: Wrapping<i64>;
    saturating_words: Saturating<i32>;
}

#[test]
fn shifts_wrap_and_orders_reverse() {
    let items = cases(1, &[0u32, 1, 5, 1 << 31, u32::MAX]);
    let both = lambda!(|(_, a, b, _, by): (usize, u32, u32, u32, u32)| {
        let (left, right) = (Reverse((a / 8, b)), Reverse((b / 8, a)));
        let keyed = (cmp::min_by_key(a, b, |v| v / 8), cmp::max_by_key(a, b, |v| v / 8));
        let ordered =
            (cmp::min_by(a, b, |x, y| (x / 8).cmp(&(y / 8))), cmp::max_by(a, b, |x, y| (x / 8).cmp(&(y / 8))));
        let mut kept = (a, Some(b));
        let taken = (std::mem::take(&mut kept.1), kept);
        (Wrapping(a) << by as usize >> 3, left < right, left.cmp(&right), left.max(right), keyed, ordered, taken)
    });
    same(both, &items);
}

#[test]
fn conversions_fail_at_the_ends_of_their_types() {
    let edges = [7, 8, 15, 16, 31, 32, 62].into_iter().flat_map(|bits| [-1, 0, 1].map(|step| (1i64 << bits) + step));
    let items: Vec<_> = edges.flat_map(|edge| [edge, -edge]).collect();
    let narrowed = lambda!(|v: i64| {
        let (word, wide): (Option<u32>, i128) = (v.try_into().ok(), i128::try_from(v).unwrap_or(0));
        (u8::try_from(v).ok(), i16::try_from(v as u64).is_ok(), word, wide, usize::try_from(v).map_err(|_| v))
    });
    same(narrowed, &items);
}

#[test]
#[allow(clippy::incompatible_msrv, reason = "the library itself calls none of them")]
fn carries_pass_from_word_to_word() {
    let limbs = lambda!(|(_, a, b, c, count): (usize, u64, u64, u64, u32)| {
        let (carry, bytes) = (count % 2 == 1, (a as u8).carrying_mul_add(b as u8, c as u8, 255));
        (a.carrying_add(b, carry), a.borrowing_sub(b, carry), a.carrying_mul(b, c), bytes)
    });
    same(limbs, &cases(1, &[0, 1, 255, 1 << 63, u64::MAX - 1, u64::MAX]));
}

#[device]
fn nearest(centres: &[[f32; 2]], point: [f32; 2]) -> Option<usize> {
    let distance = |centre: &[f32; 2]| centre.iter().zip(point).map(|(c, p)| (c - p) * (c - p)).sum::<f32>();
    (0..centres.len()).min_by(|&a, &b| distance(&centres[a]).total_cmp(&distance(&centres[b])))
}

#[reduction(identity = [0; 3], lift = |x: u32| [x, 0, 0])]
fn three_largest(a: [u32; 3], b: [u32; 3]) -> [u32; 3] {
    let mut both = [0; 6];
    both[..3].copy_from_slice(&a);
    both[3..].copy_from_slice(&b);
    both.sort_unstable_by_key(|&v| Reverse(v));
    [both[0], both[1], both[2]]
}

#[reduction(identity = Ok(Wrapping(0)), lift = |c: char| c.to_digit(10).map(Wrapping).ok_or(c))]
fn digit_sum(a: Result<Wrapping<u32>, char>, b: Result<Wrapping<u32>, char>) -> Result<Wrapping<u32>, char> {
    Ok(a? + b?)
}

#[test]
fn slices_sorting_and_standard_types() -> gpured::Result<()> {
    let device = Device::auto()?;
    let (points, centres) = (device.upload(&[[0.0f32, 1.0], [9.0, 9.0]])?, [[8.0f32, 8.0], [0.0, 0.0]]);
    assert_eq!(points.map(lambda!(|p| nearest(&centres, p))).collect()?.to_vec()?, [Some(1), Some(0)]);
    assert_eq!(ThreeLargest.reduce(&device.upload(&[5u32, 1, 9, 7, 2])?)?, [9, 7, 5]);
    assert_eq!(DigitSum.reduce(&device.upload(&['4', '2'])?)?, Ok(Wrapping(6)));
    assert_eq!(DigitSum.reduce(&device.upload(&['4', 'x', 'y'])?)?, Err('x'));
    let fitting = device.upload(&[7i32, -1, 300])?;
    assert_eq!(Sum.reduce(fitting.map(lambda!(|v| u8::try_from(v).unwrap_or_default())))?, 7);
    Ok(())
}

#[test]
fn non_zero_numbers_divide_and_compare() {
    const TEN: NonZero<u32> = NonZero::new(10).unwrap();
    let divided = lambda!(|(mut a, b): (u32, u32)| {
        let divisor = NonZero::<u32>::new(b)?;
        a %= divisor.max(TEN);
        let signed = NonZeroI16::new(b as i16).map(|it| it.get());
        Some((a / divisor, b % TEN, divisor, divisor == TEN, u32::from(divisor), signed))
    });
    same(divided, &[(0, 0), (95, 1), (95, 10), (u32::MAX, 77), (7, 1 << 16), (u32::MAX - 1, u32::MAX)]);
    let step = NonZero::new(-7i64).unwrap();
    same(lambda!(|x: Option<NonZero<i64>>| x.unwrap_or(step).get()), &[None, NonZero::new(i64::MIN)]);
    assert_eq!(NonZero::<u16>::unpack_portable(&mut &[0, 0][..]), None);
    assert_eq!(NonZero::<u16>::unpack_portable(&mut &[0, 1][..]), NonZero::new(256u16));
}

#[device]
fn above_a_hundred(x: u32) -> Result<u32, i64> {
    Ok(x.checked_sub(100).ok_or(1 << 31)? + 1)
}

#[derive(Clone, Copy, Debug, Value)]
struct Code(u8);

impl From<u8> for Code {
    fn from(code: u8) -> Self {
        Self(code + 1)
    }
}

#[device]
fn coded(outcome: Result<u32, u8>) -> Result<u32, Code> {
    Ok(outcome? + 1)
}

#[test]
fn a_question_mark_widens_a_number_and_converts_nothing_else() {
    same(lambda!(above_a_hundred), &[0, 100, 500]);
    let refusal = gpured::ops::First.cuda_sources(view(&[Ok(1)]).map(lambda!(coded))).unwrap_err().to_string();
    assert!(refusal.contains("`map_err`"), "{refusal}");
}

#[test]
fn a_non_zero_takes_its_type_from_its_number() {
    same(lambda!(|(x, by): (u32, u32)| NonZero::new(by).map(|by| x / by + by.get())), &[(7, 0), (7, 2)]);
}

/// Comparing two that lie far apart overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Value)]
struct Near(i8);

#[device]
impl Ord for Near {
    fn cmp(&self, other: &Self) -> cmp::Ordering {
        self.0.checked_sub(other.0).unwrap().cmp(&0)
    }
}

#[device]
impl PartialOrd for Near {
    fn partial_cmp(&self, other: &Self) -> Option<cmp::Ordering> {
        Some(self.cmp(other))
    }
}

#[test]
fn clamp_compares_no_more_than_it_must() {
    same(lambda!(|x: i8| Near(x).clamp(Near(0), Near(100))), &[-100, 5, 120]);
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Value)]
#[repr(u128)]
enum Wide {
    Low = 1,
    High = u128::MAX,
}

#[test]
fn the_widest_discriminants_keep_their_order() {
    same(lambda!(|is_high: bool| Wide::Low < if is_high { Wide::High } else { Wide::Low }), &[false, true]);
}
