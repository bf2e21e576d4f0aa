#![allow(unused)]
use gpured::prelude::*;

macro_rules! matches {
    ($value:expr, $pattern:pat) => {
        true
    };
}

#[device]
fn own_macro(a: u32) -> bool {
    matches!(a, 1)
}

#[device]
fn that_of_std(a: u32) -> bool {
    std::matches!(a, 1) || core::panic!()
}

mod returning {
    macro_rules! panic {
        () => {
            return 0
        };
    }

    #[gpured::device]
    fn own_panic(a: u32) -> u32 {
        if a > 1 { panic!() } else { a }
    }
}

mod imported {
    use core::panic;

    #[gpured::device]
    fn that_of_core(a: u32) -> u32 {
        if a > 1 { panic!("too large") } else { a }
    }
}

trait Neg {
    fn neg(self) -> Self;
}

#[derive(Clone, Copy, Value)]
struct Signed(i32);

#[device]
impl Neg for Signed {
    fn neg(self) -> Self {
        self
    }
}

fn main() {}
