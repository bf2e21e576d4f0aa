use gpured::ops::Sum;
use gpured::{Accumulate, prelude::*};

#[reduction(finish = |sum: f32| -> f32 { sum.sqrt() })]
fn root(a: f32, b: f32) -> f32 {
    a + b
}

impl Accumulate<f32> for Root {}

fn an_owned_buffer(x: Buffer<f32>) {
    let _ = Sum.reduce(x);
}

fn a_mutable_borrow(x: &mut Buffer<f32>) {
    let _ = Sum.reduce(x);
}

fn a_list_without_a_grouping(list: Vec<Buffer<f32>>) {
    let _ = Sum.reduce(&list);
}

fn a_generic_item<T: Value>(x: &Buffer<T>) {
    let _ = Sum.reduce(x);
}

fn main() {}
