//! Whole programs as users write them, and the promises of the public API that no result shows.

#[path = "../common/mod.rs"]
mod common;
mod field;
mod gradients;
mod particles;
mod surface;
