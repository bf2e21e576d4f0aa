#![allow(unused)]
use gpured::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Value)]
struct Corner<T>(T, T);

impl Corner<u32> {
    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0), self.1.max(other.1))
    }
}

#[reduction]
fn as_method(a: Corner<u32>, b: Corner<u32>) -> Corner<u32> {
    a.max(b)
}

#[device]
fn as_path(a: Corner<u32>, b: Corner<u32>) -> Corner<u32> {
    Corner::max(a, b)
}

#[device]
fn not_hidden(a: Corner<u8>, b: Corner<u32>) -> (Corner<u8>, Corner<u32>) {
    (a.max(a), Ord::max(b, b).min(b))
}

#[device]
trait Pick: Copy {
    fn pick<T: Copy>(&self, first: T, second: T) -> T {
        first
    }
}

#[device]
impl Pick for Corner<u32> {}

impl Corner<u32> {
    fn pick<T: Copy>(&self, first: T, second: T) -> T {
        second
    }
}

#[device]
fn generic_and_borrowing(a: Corner<u32>) -> u8 {
    a.pick(1, 2)
}

fn main() {}
