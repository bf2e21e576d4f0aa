//! Prints whether `200u8 + 100` panics in Rust, and whether it can in its translation.

use gpured::__private::Cx;
use gpured::{Func, lambda};

fn main() {
    let (function, mut cx) = (lambda!(|x: u8| x + 100), Cx::default());
    function.emit(&mut cx);
    print!("{} {}", std::panic::catch_unwind(|| function.call(200)).is_err(), !cx.panic_sites().is_empty());
}
