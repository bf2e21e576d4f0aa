//! The types and algorithms of gpured. Depend on `gpured`, which re-exports what is public; nothing here is stable.
//!
//! Every call flows one way: typed pipeline (`api`), `job`, `schedule` (planned by an `algorithm`), executor. The
//! modules are declared lowest first, and up to `algorithm` each uses only those before it.

// The modules that allow it are the launch, shipped machine code, the CPU's inner loops, and memory that Rust's types
// do not describe.
#![deny(unsafe_code)]

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("gpured needs a little-endian 64-bit target, as CUDA does");

/// Invokes a macro with the positions of each tuple from 1 to 8 fields, and two type parameters for each.
macro_rules! up_to_eight {
    ($each:ident) => {
        up_to_eight!($each [] 0 A A2, 1 B B2, 2 C C2, 3 D D2, 4 E E2, 5 F F2, 6 G G2, 7 H H2,);
    };
    ($each:ident [$($done:tt)*]) => {};
    ($each:ident [$($done:tt)*] $index:tt $one:ident $two:ident, $($rest:tt)*) => {
        $each!($($done)* $index $one $two);
        up_to_eight!($each [$($done)* $index $one $two,] $($rest)*);
    };
}

mod sealed {
    /// Keeps a trait to this crate's types, so that it can grow.
    pub trait Sealed {}
}

mod error;

mod frame;

mod memory;

mod job;

mod schedule;

mod algorithm;

#[macro_use]
mod api;

mod distributed;

#[allow(unsafe_code, reason = "it installs machine code")]
mod bundle;

#[allow(unsafe_code, reason = "it takes foreign memory")]
pub mod interop;

pub use api::chain::Chain;
pub use api::destination::Destination;
pub use api::grouping::{IntoOffsets, Offset};
pub use api::input::Input;
pub use api::operator::{Accumulate, Operator, Reduction};
#[doc(hidden)]
pub use api::testing;
pub use api::{grouping, input, operator, select, stage};
pub use bundle::KernelBundle;
pub use distributed::partial;
pub use error::{Error, Result};
pub use gpured_driver::diagnose;
#[doc(hidden)]
pub use gpured_lang as lang;
pub use gpured_lang::{Func, Table, Value};
pub use memory::{Buffer, Counters, Device, Groups, Offsets, Pinned, SliceMut};
pub use schedule::Explanation;
