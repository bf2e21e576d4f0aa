//! Whole jobs, each written as a user would write it. benches/peers/jobs.py has the same cases.

mod conjugate_gradients;
mod keys;
mod sketches;
mod statistics;
mod tpch;

use half::bf16;

use super::selection::{Order, best};
use super::stages::{Checked, Module, forward};
use crate::data::Data;
use crate::trial::Case;

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    vec![
        square::<f32>("rms norm f32", Module::RmsNorm),
        square::<bf16>("rms norm bf16", Module::RmsNorm),
        square::<f32>("softmax f32", Module::Softmax),
        square::<bf16>("softmax bf16", Module::Softmax),
        Case::new("top 50 of 64x131072", |trial| best(trial, Order::Random, [64, 131_072], 50, None)),
        Case::new("TPC-H query 6", tpch::query_6),
        Case::new("TPC-H query 1", tpch::query_1),
        Case::new("sums by a million keys", keys::sums_by_key),
        Case::new("histogram of 256 bins", sketches::histogram),
        Case::new("median", statistics::median),
        Case::new("HyperLogLog", sketches::hyper_log_log),
        Case::new("k-means update", keys::k_means_update),
        Case::new("conjugate gradients step", conjugate_gradients::iteration),
        Case::new("covariance matrix", statistics::covariance),
    ]
}

fn square<T: Checked>(name: &str, layer: Module) -> Case<'static> {
    Case::new(name, move |trial| forward::<T>(trial, layer, [4096; 2]))
}
