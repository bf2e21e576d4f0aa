//! Bundles of kernels, which one process records with the GPU hidden, and another runs with NVRTC hidden.

mod algorithms;
mod bad_input;
mod case;
mod child;
mod fallbacks;
#[path = "../common/probe.rs"]
mod probe;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
