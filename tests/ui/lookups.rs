#![allow(unused)]
use gpured::prelude::*;

fn unmarked(a: u32) -> u32 {
    a
}

#[device]
fn calls_unmarked(a: u32) -> u32 {
    unmarked(a)
}

#[device]
fn unknown_method(a: f64) -> half::f16 {
    half::f16::from_f64(a)
}

#[derive(Clone, Copy, Value)]
struct Key(u32, u32);

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[device]
fn handwritten_equality(a: Key, b: Key) -> bool {
    a == b
}

fn main() {}
