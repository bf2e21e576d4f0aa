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

fn min(a: u32, b: u32) -> u32 {
    a ^ b
}

#[device]
fn namesake_of_std(a: u32) -> u32 {
    min(a, 3)
}

#[allow(non_snake_case)]
fn Swapped(a: u32, b: u32) -> Key {
    Key(b, a)
}

#[device]
fn no_constructor(a: u32) -> Key {
    Swapped(a, 1)
}

#[derive(Clone, Copy)]
struct Plain(u32);

#[reduction]
fn no_value(a: Plain, b: Plain) -> Plain {
    Plain(a.0 + b.0)
}

fn captures_a_list(weights: Vec<f32>, places: Buffer<usize>) {
    gpured::ops::Sum.reduce(places.map(lambda!(|at| weights[at])));
}

fn main() {}
