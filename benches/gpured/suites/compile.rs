//! The first call of an operator, which compiles its kernel.

use std::time::Instant;

use gpured::ops::{ArgMin, Sum};
use gpured::prelude::*;

use crate::check::{Group, Outcome, same};
use crate::data::{Data, Item, MIB};
use crate::operators::{Hash, argmin_of, byte_sum_of, hash_of, sum_of};
use crate::trial::Case;

const LIMIT_MILLISECONDS: f64 = 1000.0;

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    vec![
        first_call("sum f32", sum_of::<f32>, |x: &Buffer<f32>| Sum.reduce(x)),
        first_call("sum u8", byte_sum_of, |x: &Buffer<u8>| Sum.reduce(x)),
        first_call("argmin f32", argmin_of::<f32>, |x: &Buffer<f32>| ArgMin.reduce(x)),
        first_call("argmin f64", argmin_of::<f64>, |x: &Buffer<f64>| ArgMin.reduce(x)),
        first_call("hash u32", hash_of, |x: &Buffer<u32>| Hash.reduce(x)),
    ]
}

fn first_call<T: Item, Out: Outcome>(
    name: &str,
    expected: fn(Group) -> Out,
    reduce: fn(&Buffer<T>) -> Result<Out, gpured::Error>,
) -> Case<'static> {
    Case::new(name, move |trial| {
        let len = trial.data.count(MIB);
        let x = trial.data.device.upload(&(0..len as u64).map(T::at).collect::<Vec<_>>())?;
        trial.take_turn();
        let start = Instant::now();
        let got = reduce(&x)?;
        trial.record(start.elapsed().as_secs_f64() * 1e3, "ms", LIMIT_MILLISECONDS);
        same("the result", got, expected((0..len).into()))
    })
}
