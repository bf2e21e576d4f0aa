//! The first call of an operator, which compiles its kernel.

use std::time::Instant;

use gpured::ops::{ArgMin, Max, Sum};
use gpured::prelude::*;

use crate::check::{Group, Outcome, same};
use crate::data::{Data, Item, MIB};
use crate::error;
use crate::operators::{Hash, argmin_of, byte_sum_of, hash_of, sum_of};
use crate::trial::{Case, Trial};

const LIMIT_MILLISECONDS: f64 = 1000.0;

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    vec![
        first_call("sum f32", sum_of::<f32>, |x: &Buffer<f32>| Sum.reduce(x)),
        first_call("sum u8", byte_sum_of, |x: &Buffer<u8>| Sum.reduce(x)),
        first_call("argmin f32", argmin_of::<f32>, |x: &Buffer<f32>| ArgMin.reduce(x)),
        first_call("argmin f64", argmin_of::<f64>, |x: &Buffer<f64>| ArgMin.reduce(x)),
        first_call("hash u32", hash_of, |x: &Buffer<u32>| Hash.reduce(x)),
        Case::new("three stages", three_stages),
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

/// The running sums of a softmax.
fn three_stages(trial: &mut Trial<'_>) -> error::Result {
    let x = trial.data.device.upload(&vec![3.0f32; trial.data.count(MIB).next_multiple_of(4096)])?;
    let powers = x.chunks(4096).with(Max).map(lambda!(|(logit, top)| gpured::math::exp(logit - top)));
    let running = powers.with(Sum).map(lambda!(|(power, total)| power / total)).scan(Sum);
    trial.take_turn();
    let start = Instant::now();
    let got = running.collect()?.to_vec()?;
    trial.record(start.elapsed().as_secs_f64() * 1e3, "ms", 2.0 * LIMIT_MILLISECONDS);
    same("the middle of a row", got[2047], 0.5)
}
