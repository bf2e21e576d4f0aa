#![allow(unused)]
use gpured::prelude::*;

trait Unmarked: Copy {
    fn mul(self, other: Self) -> Self {
        self
    }

    fn is_one(&self) -> bool {
        true
    }

    fn to_u8(self) -> Option<u8> {
        None
    }

    fn contains(&self, item: &u8) -> bool {
        true
    }

    fn len(&self) -> usize {
        0
    }

    fn abs(&self) -> Self {
        *self
    }

    fn pow(self, exponent: u32) -> Self {
        self
    }

    fn to_bits(self) -> u32 {
        0
    }
}

impl Unmarked for i32 {}
impl Unmarked for [u8; 2] {}

#[device]
fn on_a_number(a: i32) -> (i32, bool, Option<u8>) {
    (a.mul(a), a.is_one(), a.to_u8())
}

#[device]
fn on_an_array(a: [u8; 2]) -> (bool, usize) {
    (a.contains(&1), a.len())
}

#[device]
fn on_a_reference(a: &i32) -> i32 {
    a.abs()
}

#[device]
fn on_a_literal(a: u32) -> i32 {
    2.pow(a)
}

#[device]
fn by_a_bound<T: gpured::__private::num_traits::Float + Unmarked>(a: T) -> u32 {
    a.to_bits()
}

#[device]
fn where_the_inherent_one_wins(a: i32) -> i32 {
    a.abs().pow(2)
}

fn main() {}
