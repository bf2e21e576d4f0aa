// Each mistake gives the errors that it gives in plain Rust, or one of gpured's.
#![allow(unused)]
use gpured::{ops::Sum, prelude::*};
use std::ops::{Index, Mul};

#[device]
fn wide_index(a: [f32; 4], at: u64) -> f32 {
    a[at]
}

#[device]
fn misspelt(a: f32) -> f32 {
    a.squared() + 1.0
}

#[reduction(lift = |x: f32, at: usize| (x, at))]
fn narrow_position(a: (f32, usize), b: (f32, usize)) -> (f32, usize) {
    if b.0 > a.0 { b } else { a }
}

fn lambdas(device: &Device, x: &Buffer<f32>, count: usize) {
    let table = x.table();
    Sum.reduce(device.range(4).map(lambda!(|i| table[i] * 2.0)));
    Sum.reduce(device.range(4).map(lambda!(|i: usize| i * 2)));
    Sum.reduce(device.range(4).map(lambda!(|i| (i + 1) % (count * 2))));
}

fn generic<T: Value + Mul<Output = T>>(x: &Buffer<T>) {
    x.map(lambda!(|v| v * v));
}

#[gpured::device_bounds]
fn without_a_value<T: Mul>(_: T) {}

#[derive(Clone, Copy, Value)]
struct Pair(u32, u32);

#[device]
impl Index<bool> for Pair {
    type Output = u32;

    fn index(&self, _: bool) -> &u32 {
        &self.0
    }
}

impl Index<bool> for &Pair {
    type Output = u32;

    fn index(&self, _: bool) -> &u32 {
        &self.1
    }
}

impl Index<u8> for Pair {
    type Output = u32;

    fn index(&self, _: u8) -> &u32 {
        &self.1
    }
}

#[device]
fn unmarked_index(pair: Pair) -> u32 {
    pair[1u8]
}

struct Theirs {
    x: f32,
    y: f32,
}

#[derive(Clone, Copy, Value)]
#[gpured(remote = Theirs)]
struct Incomplete {
    x: f32,
}

fn main() {}
