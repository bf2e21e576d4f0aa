//! Reductions by key, by bin and along a cut axis, against the reference tree.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/probe.rs"]
mod probe;

mod any_order;
mod bad_input;
mod bins;
mod costs;
mod draw;
mod flat;
mod forms;
mod group_by;
mod rows;
