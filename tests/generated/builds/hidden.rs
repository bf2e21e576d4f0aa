//! Prints why an unmarked `max` beside `Ord`'s is refused where no lint says so.

use gpured::__private::Cx;
use gpured::{Func, prelude::*};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Value)]
struct Corner(u8, u8);

impl Corner {
    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0), self.1.max(other.1))
    }
}

fn main() {
    let mut cx = Cx::default();
    lambda!(|(a, b): (Corner, Corner)| a.max(b)).emit(&mut cx);
    print!("{}", cx.refusal().unwrap());
}
