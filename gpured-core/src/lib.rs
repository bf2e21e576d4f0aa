//! The types and back ends of gpured. Depend on `gpured`, which re-exports what is public; nothing here is stable.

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

/// Emits a `tracing` event, if that feature is on. Otherwise its fields are not evaluated.
macro_rules! event {
    ($level:ident, $($fields:tt)*) => {{
        #[cfg(feature = "tracing")]
        tracing::event!(target: "gpured", tracing::Level::$level, $($fields)*);
    }};
}

mod array;
mod buffer;
mod call;
mod chain;
mod cpu;
mod cuda;
#[macro_use]
mod destination;
mod device;
mod driver;
mod error;
pub mod grouping;
pub mod input;
pub mod interop;
mod job;
#[doc(hidden)]
pub mod lang;
mod layout;
mod offsets;
pub mod operator;
pub mod partial;
mod pinned;
mod streamed;

mod sealed {
    /// Keeps a trait to this crate's types, so that it can grow.
    pub trait Sealed {}
}

pub use buffer::{Buffer, SliceMut};
pub use chain::Chain;
pub use destination::Destination;
pub use device::Device;
pub use driver::{Counters, diagnose};
pub use error::{Error, Result};
pub use grouping::{IntoOffsets, Offset};
pub use input::Input;
pub use lang::{Func, Table, Value};
pub use offsets::Offsets;
pub use operator::{Accumulate, Operator, Reduction};
pub use pinned::Pinned;

/// What gpured's own tests need to compile kernels without a GPU.
#[doc(hidden)]
pub mod testing {
    pub use crate::cuda::support_sources;
    pub use crate::driver::compile_with;
}
