//! The built-in operators against values found another way, and against the CPU's bits.

mod kernels;
mod laws;
mod logic;
mod math;
mod nist;
mod norm;
mod range;
mod selection;
mod statistics;
mod sums;
mod support;
