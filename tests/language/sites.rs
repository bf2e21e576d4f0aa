//! What a translation unit reports: its panic sites, its costs and its refusals.

use gpured::__private::Cx;
use gpured::{Func, prelude::*};

fn unit<A>(function: impl Func<A>) -> (Cx, u32) {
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
