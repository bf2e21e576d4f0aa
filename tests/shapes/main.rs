//! The algorithms against the reference tree: every size, layout, grouping and destination, and their failures.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/probe.rs"]
mod probe;

mod arrays;
mod axes;
mod bad_input;
mod collect;
mod costs;
mod dear;
mod destinations;
mod failures;
mod flat;
mod fold;
mod fusion;
mod huge;
mod items;
mod large;
mod layouts;
mod lists;
mod operands;
mod permuted;
mod plans;
mod ragged;
mod threads;
mod transposed;
