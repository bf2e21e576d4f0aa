// Unmarked methods that rustc takes in place of those of slices, iterators and `Option`.
use gpured::prelude::*;

trait Shared {
    fn sort(&self) {}
}
impl Shared for [u32] {}

#[device]
fn on_an_array(mut a: [u32; 4]) -> u32 {
    a.sort();
    a[0]
}

#[device]
fn on_a_range(mut a: [u32; 4]) -> u32 {
    a[1..].sort();
    a[0]
}

trait ByValue: Sized {
    fn first(self) -> Option<u32> {
        None
    }

    fn position(self, _: impl Fn(u32) -> bool) -> Option<usize> {
        None
    }

    fn flatten(self) -> Option<u32> {
        None
    }
}
impl ByValue for &mut [u32] {}
impl ByValue for std::ops::Range<u32> {}
impl ByValue for Option<u32> {}

#[device]
fn on_a_unique_slice(a: &mut [u32]) -> Option<u32> {
    a.first()
}

#[device]
fn on_an_iterator(end: u32) -> Option<usize> {
    (0..end).position(|at| at > 3)
}

#[device]
fn on_an_option(a: Option<u32>) -> Option<u32> {
    a.flatten()
}

fn main() {}
