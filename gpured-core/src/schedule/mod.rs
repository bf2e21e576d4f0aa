//! What a call does on a GPU, as data, and the one executor that runs it. Nothing here names an algorithm.
//!
//! A planner builds a [`Schedule`] without touching a device. So the addresses that it puts into a kernel's arguments
//! are symbolic: a region, such as the scratch memory, and an offset. The executor replaces them as it launches.
//!
//! The executor trusts a schedule: its planner has sized the scratch and the grid so that each kernel stays in bounds.

mod builder;
#[allow(unsafe_code, reason = "it launches kernels")]
mod execute;
mod explanation;
mod foreign;
mod general;
mod inputs;
mod launch;
mod loading;
#[allow(unsafe_code, reason = "it takes what kernels wrote for valid results")]
mod outputs;
mod parameters;
mod pipeline;
mod program;
mod region;
mod source;

pub use builder::Schedule;
pub use execute::{StandIn, execute, execute_or};
pub use explanation::Explanation;
#[cfg(feature = "cudarc-0_19")]
pub use foreign::TRACKED_UNDER_CAPTURE;
pub use general::GENERAL_RANK;
pub use inputs::base_of;
pub use launch::{Access, Intermediate, Launch, List, Reading, Spacing};
pub use loading::{all_sources, prepare, sources};
pub use pipeline::Pipeline;
pub use program::{Program, ProgramCache, ProgramText, clear_padding, stores};
pub use region::{Integers, past};
