//! The best items and the quantiles, against a stable sort.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/probe.rs"]
mod probe;

mod bad_input;
mod forms;
mod grouped;
mod numbers;
mod operator;
mod orders;
mod reference;
