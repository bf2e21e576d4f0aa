//! The algorithms. Each has a folder with its CPU form, its planner and its tuning table.
//!
//! A planner is pure, and whatever it picks, the bits of the results are the same.

#[allow(unsafe_code, reason = "the CPU's inner loops move through operands with it")]
mod host;
mod loads;
mod nearness;
mod patches;
mod route;
mod target;

pub mod by_key;
pub mod check;
pub mod compact;
pub mod general;
pub mod map;
pub mod numbering;
pub mod offsets;
pub mod recording;
pub mod reduce;
pub mod runs;
pub mod scan;
pub mod select;
pub mod stages;

pub use target::Target;

/// The largest power of two that is at most `n`, and at least 1.
fn floor_power(n: usize) -> usize {
    1 << n.max(1).ilog2()
}

/// The largest power of two that divides `n`, up to `cap`.
fn alignment(n: usize, cap: usize) -> usize {
    1 << (n | cap).trailing_zeros()
}
