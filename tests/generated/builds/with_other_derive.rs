//! Derives `PartialEq` with another crate, and under `on_device` uses it there.

use gpured::prelude::*;
use other_derive::PartialEq;

#[derive(Clone, Copy, PartialEq, Value)]
struct Key(u32, u32);

#[cfg_attr(on_device, device)]
fn equal(a: Key, b: Key) -> bool {
    a == b
}

fn main() {
    print!("{}", equal(Key(1, 2), Key(1, 3)));
}
