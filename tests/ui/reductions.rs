#![allow(unused)]
use gpured::prelude::*;

#[reduction(identiy = 0)]
fn misspelt(a: u32, b: u32) -> u32 {
    a + b
}

#[reduction(identity = 0, identity = 1)]
fn twice(a: u32, b: u32) -> u32 {
    a + b
}

#[reduction(lift = |x| x + 1)]
fn untyped_lift(a: u32, b: u32) -> u32 {
    a + b
}

#[reduction(finish = |x: u32| x + 1)]
fn untyped_finish(a: u32, b: u32) -> u32 {
    a + b
}

#[reduction]
fn one_operand(a: u32) -> u32 {
    a
}

#[reduction]
fn in_place(a: &mut u32, b: u32) {
    *a += b;
}

#[reduction]
fn mixed_operands(a: u32, b: u8) -> u32 {
    a + u32::from(b)
}

#[reduction]
fn other_result(a: u32, b: u32) -> u64 {
    u64::from(a + b)
}

#[reduction(identity = 0.0)]
fn other_identity(a: u32, b: u32) -> u32 {
    a + b
}

#[reduction(identity = 0, fold = |total: &mut u32, x: u32| *total += x)]
fn fold_in_order(a: u32, b: u32) -> u32 {
    a + b
}

#[reduction(any_order, fold = |total: &mut u32, x: u32| *total += x)]
fn fold_into_nothing(a: u32, b: u32) -> u32 {
    a + b
}

#[reduction(any_order, identity = 0, fold = |total: u32, x: u32| total + x)]
fn fold_by_value(a: u32, b: u32) -> u32 {
    a + b
}

/// The uses of a refused operator add no errors.
fn uses() -> gpured::Result<u32> {
    view(&[1u32]).scan(FoldIntoNothing).collect()?;
    FoldByValue.or(0u32).reduce(&[1u32])
}

fn main() {
    lambda!(|a: u32, b: u32| a + b);
}
