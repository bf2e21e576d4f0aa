//! The CUDA headers of gpured, and what they share with Rust. Depend on `gpured`; nothing here is stable.
//!
//! The headers are the source of truth. The build script turns each of their constants, policies and argument structs
//! into the Rust item of the same name, and [`expand`] has the C++ compiler check that the layouts agree.

#![forbid(unsafe_code)]

mod header;
#[macro_use]
mod kernel;

pub use header::{Header, expand};
pub use kernel::{Address, Arguments, Field, Policy, Record, RecordLayout, Setting, Template, Values};
pub use shared::*;

#[allow(missing_docs, reason = "the headers describe each item")]
mod shared {
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/shared.rs"));
}

/// The header that translated Rust needs before it: Rust's types, and their operations with Rust's results.
pub const LANGUAGE: &str = "lang/float.cuh";
