//! Whole jobs, each written as a user would write it. benches/peers/jobs.py has the same cases.

mod conjugate_gradients;
mod keys;
mod rows;
mod sketches;
mod statistics;
mod tpch;

use half::bf16;

use super::top_k::top_k_of_rows;
use crate::data::Data;
use crate::trial::Case;

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    vec![
        Case::new("rms norm f32", rows::rms_norm::<f32>),
        Case::new("rms norm bf16", rows::rms_norm::<bf16>),
        Case::new("softmax f32", rows::softmax::<f32>),
        Case::new("softmax bf16", rows::softmax::<bf16>),
        Case::new("top 50 of 64x131072", |trial| top_k_of_rows::<50>(trial, 64, 131_072)),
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
