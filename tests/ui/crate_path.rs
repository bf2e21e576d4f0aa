#![allow(unused)]
use gpured::prelude::*;

#[device(crate = "gpured")]
fn quoted(a: u32) -> u32 {
    a
}

#[derive(Clone, Copy, Value)]
#[gpured(path = gpured)]
struct Misspelt(u32);

fn main() {}
