//! The cases, in one file or folder a suite.

mod accumulators;
mod axis;
mod beyond;
mod calls;
#[cfg(feature = "candle-0_11")]
mod candle;
mod cliffs;
mod compile;
mod cpu;
mod flat;
mod fused;
#[cfg(feature = "cudarc-0_19")]
pub mod interop;
mod jobs;
mod keys;
mod layouts;
mod lists;
mod ordinary;
mod ragged;
#[cfg(feature = "mpi")]
pub mod ranks;
mod scaling;
mod scans;
mod selection;
mod stages;
mod top_k;
mod types;
mod widths;

use crate::data::Data;
use crate::trial::Case;

pub struct Suite {
    pub name: &'static str,
    pub cases: fn(&Data) -> Vec<Case<'_>>,
    /// Whether the table shows only the worst of its many rows.
    pub worst_only: bool,
}

pub const SUITES: &[Suite] = &[
    // First, while nothing is compiled.
    Suite { name: "compile", cases: compile::cases, worst_only: false },
    Suite { name: "calls", cases: calls::cases, worst_only: false },
    Suite { name: "flat", cases: flat::cases, worst_only: false },
    Suite { name: "accumulators", cases: accumulators::cases, worst_only: false },
    Suite { name: "ordinary", cases: ordinary::cases, worst_only: false },
    Suite { name: "fused", cases: fused::cases, worst_only: false },
    Suite { name: "axis", cases: axis::cases, worst_only: false },
    Suite { name: "widths", cases: widths::cases, worst_only: true },
    Suite { name: "layouts", cases: layouts::cases, worst_only: true },
    Suite { name: "ragged", cases: ragged::cases, worst_only: false },
    Suite { name: "lists", cases: lists::cases, worst_only: false },
    Suite { name: "types", cases: types::cases, worst_only: false },
    Suite { name: "keys", cases: keys::cases, worst_only: false },
    Suite { name: "scans", cases: scans::cases, worst_only: false },
    Suite { name: "stages", cases: stages::cases, worst_only: false },
    Suite { name: "selection", cases: selection::cases, worst_only: false },
    Suite { name: "scaling", cases: scaling::cases, worst_only: false },
    Suite { name: "beyond", cases: beyond::cases, worst_only: false },
    #[cfg(feature = "mpi")]
    Suite { name: "ranks", cases: ranks::cases, worst_only: false },
    #[cfg(feature = "cudarc-0_19")]
    Suite { name: "interop", cases: interop::cases, worst_only: false },
    #[cfg(feature = "candle-0_11")]
    Suite { name: "candle", cases: candle::cases, worst_only: false },
    Suite { name: "cpu", cases: cpu::cases, worst_only: false },
    Suite { name: "cpu-layouts", cases: layouts::cpu::cases, worst_only: false },
    // Last, since the driver keeps the gigabytes of stack that their largest accumulators make it reserve.
    Suite { name: "jobs", cases: jobs::cases, worst_only: false },
    Suite { name: "cliffs", cases: cliffs::cases, worst_only: false },
];
