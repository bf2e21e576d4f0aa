//! Scans, compaction and windows, against the reference tree.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/probe.rs"]
mod probe;

mod bad_input;
mod chains;
mod compact;
mod flat;
mod forms;
mod grouped;
mod reference;
mod streamed;
mod windows;
