//! The GPU back end.
//!
//! A call flows one way: `program` describes the operator and the input as C++, `plan` picks kernels and launch shapes,
//! `kernels` compiles them or looks them up, and `execute` launches them. A warm call builds no text.

mod arguments;
mod body;
mod execute;
mod halves;
mod inputs;
mod kernels;
mod outputs;
mod plan;
mod preamble;
mod program;
mod runs;
mod segments;
mod source;

pub use body::Body;
pub use execute::{prepare, run, sources};
pub use halves::{join_roots, write_roots};
pub use program::{CppType, Pipeline, Recipe};
pub use runs::RunCount;
pub use segments::survey;
pub use source::support_sources;
