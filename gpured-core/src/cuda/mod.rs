//! The GPU back end.
//!
//! A call flows one way: `program` describes the operator and the input as C++, `plan` picks kernels and launch shapes,
//! `kernels` compiles them or looks them up, and `execute` launches them. A warm call builds no text.

#[macro_use]
mod driver;

mod allocation;
mod arguments;
mod cache;
mod capture;
mod context;
mod diagnosis;
mod execute;
mod gpu;
mod host_slot;
mod inputs;
mod kernels;
mod loans;
mod nvrtc;
mod outputs;
mod pinned;
mod plan;
mod preamble;
mod program;
mod ring;
mod runs;
mod scratch;
mod segments;
mod source;
mod status;
mod stream;

pub use allocation::Allocation;
pub use diagnosis::diagnose;
#[cfg(feature = "cudarc-0_19")]
pub use driver::check;
pub use driver::gpu_count;
pub use execute::{prepare, run, sources};
pub use gpu::Gpu;
pub use nvrtc::compile_with;
pub use pinned::PinnedMemory;
pub use program::{Pipeline, Recipe};
pub use ring::{RING_SLOTS, Ring, Turn};
pub use runs::RunCount;
pub use segments::SurveyedOffsets;
pub use source::support_sources;
