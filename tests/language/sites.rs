//! What a translation unit reports: its panic sites, its costs and its refusals.

use gpured::__private::Cx;
use gpured::{Func, prelude::*};

pub fn unit<A>(function: impl Func<A>) -> (Cx, u32) {
    let mut cx = Cx::default();
    let cost = function.emit(&mut cx).cost;
    (cx, cost)
}

#[test]
fn what_cannot_fail_has_no_panic_site() {
    let (cx, _) = unit(lambda!(|(x, mut cells): (u8, [f32; 16])| {
        cells[(x >> 4) as usize] = 1.0;
        for row in 0..4 {
            for column in (0..=row).rev() {
                cells[row * 4 + column] += cells[usize::from(x) % 16];
            }
        }
        (cells, u32::from(x) * 3 / 7)
    }));
    assert_eq!(cx.panic_sites(), []);
}

#[test]
fn a_panic_site_has_its_file_line_and_reason() {
    let ((cx, _), line) = (unit(lambda!(|(a, b): (u32, u32)| a / b)), line!());
    let sites: Vec<_> = cx.panic_sites().iter().map(|site| (site.file, site.line, site.message.as_str())).collect();
    assert_eq!(sites, [(file!(), line, "attempt to divide by zero")]);
}

#[test]
fn captures_stay_out_of_the_source() {
    let source = |scale: f32| unit(lambda!(|x: f32| x * scale)).0.source();
    assert_eq!(source(1.0), source(2.0));
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Value)]
#[repr(u64)]
enum Wide {
    Low = 1,
    High = u64::MAX,
}

#[test]
fn only_code_with_128_bit_integers_declares_them() {
    let declares =
        |(cx, _): (Cx, u32)| (gpured_kernels::expand(&[gpured_kernels::LANGUAGE]) + &cx.source()).contains("__int128");
    assert!(!declares(unit(lambda!(|(a, b): (u64, i64)| (a.checked_mul(a), b.saturating_pow(3), a as f32)))));
    assert!(!declares(unit(lambda!(|n: usize| (0..=n).rev().fold(0, |all, it| all ^ it)))));
    assert!(!declares(unit(lambda!(|n: usize| (0..=n).rev().rev().skip(n).step_by(2).count()))));
    assert!(!declares(unit(lambda!(|(a, b): (Wide, Wide)| a < b))));
    assert!(declares(unit(lambda!(|x: u64| ((x as u128 * 3) >> 64) as u64))));
    assert!(declares(unit(lambda!(|x: Option<[i128; 2]>| x.is_some()))));
}

#[test]
fn cost_grows_with_the_work() {
    let add = unit(lambda!(|x: f32| x + x)).1;
    let sixteen = unit(lambda!(|x: [f32; 16]| x.map(|item| item + item))).1;
    let divide = unit(lambda!(|x: u64| 1000 / x)).1;
    assert!(add == 1 && sixteen == 16 && divide >= 100, "{add} {sixteen} {divide}");
}

#[device]
fn is_even(n: u32) -> bool {
    n == 0 || is_odd(n - 1)
}

#[device]
fn is_odd(n: u32) -> bool {
    n != 0 && is_even(n - 1)
}

#[device]
fn pass<T>(value: T) -> T {
    value
}

#[test]
fn what_only_the_writer_can_see_is_refused() {
    let refusal = |(cx, _): (Cx, u32)| cx.refusal().unwrap_or_default().to_owned();
    assert!(refusal(unit(lambda!(is_even))).contains("calls itself"));
    assert!(refusal(unit(lambda!(|x: u32| (if x > 2 { 0..x } else { x..9 }).count()))).contains("iterator"));
    let through = lambda!(|mut x: u32| {
        *pass(&mut x) += 1;
        x
    });
    assert!(refusal(unit(through)).contains("`&mut`"));
}
