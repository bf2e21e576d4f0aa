//! Reductions with your own Rust operators on CUDA GPUs.

// The macros name this crate by its path, also where it uses them itself.
extern crate self as gpured;

pub use gpured_core::lang::{Func, Table, Value};
pub use gpured_core::operator::{Accumulate, Operator, Reduction};

/// What most programs need.
pub mod prelude {
    pub use crate::{Operator, Value};
}

#[doc(hidden)]
pub mod __private {
    pub use gpured_core::lang::*;
    pub use gpured_core::operator::{Accumulate, Operator, Reduction};
}
