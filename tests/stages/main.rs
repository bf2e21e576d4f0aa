//! `with`, chains of stages and updates in place, against the reference tree.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/probe.rs"]
mod probe;

mod bad_input;
mod chains;
mod forms;
mod grouped;
mod inputs;
mod model;
mod storing;
