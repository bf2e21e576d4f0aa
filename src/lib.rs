//! Reductions with your own Rust operators on CUDA GPUs: any shape, memory speed, the same bits on every device.
//!
//! ```
//! use gpured::prelude::*;
//!
//! #[reduction(identity = 0.0, lift = |x: f32| x.abs())]
//! fn max_abs(a: f32, b: f32) -> f32 {
//!     a.max(b)
//! }
//!
//! let x = Device::auto()?.upload(&[1.0f32, -7.5, 3.0])?;
//! assert_eq!(MaxAbs.reduce(&x)?, 7.5);
//! # Ok::<(), gpured::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Write an operator, or take a built-in one | [`reduction`], [`ops`] |
//! | Put data on a GPU | [`Device`], [`Buffer`] |
//! | Shape, map, filter and group items | [`View`], [`Input`], [`lambda!`], [`stack`], [`each`] |
//! | Run a reduction | [`Operator`] |
//! | Go past one GPU | [`Partial`], [`shards`], [`Device::streamed`] |

// The macros name this crate by its path, also where it uses them itself.
extern crate self as gpured;

pub mod laws;
pub mod math;
pub mod ops;

pub use gpured_core::diagnose;
pub use gpured_core::grouping::{SizedSource, Source, each, stack};
pub use gpured_core::input::{Input, IntoInput, IntoView, Unfiltered, View, view};
#[cfg(feature = "arrow-60")]
pub use gpured_core::interop::ArrowColumn;
#[cfg(feature = "ndarray-0_17")]
pub use gpured_core::interop::ReduceArray;
#[cfg(feature = "candle-0_11")]
pub use gpured_core::interop::ReduceTensor;
pub use gpured_core::lang::{Func, Table, Value};
pub use gpured_core::operator::{Accumulate, Operator, Reduction};
#[cfg(feature = "mpi")]
pub use gpured_core::partial::across;
pub use gpured_core::partial::{Partial, Ungrouped, shards};
pub use gpured_core::{Buffer, Chain, Counters, Destination, Device, Error, Offsets, Pinned, Result};
pub use gpured_macros::{Value, device, lambda, reduction};

/// The types that adaptors, groupings, combinators and borrows return, and the traits of their arguments.
///
/// Programs seldom need to name them.
pub mod types {
    pub use gpured_core::grouping::{Grouped, Key, Runs};
    pub use gpured_core::input::{Counted, Enumerate, Filter, FilterMap, List, ListEntry, Map, Stored, Zip};
    #[cfg(feature = "candle-0_11")]
    pub use gpured_core::interop::TensorItem;
    #[cfg(feature = "cudarc-0_19")]
    pub use gpured_core::interop::{Borrowed, BorrowedMut};
    pub use gpured_core::operator::{Of, Or, Then};
    #[cfg(feature = "mpi")]
    pub use gpured_core::partial::Across;
    pub use gpured_core::partial::Shards;
    pub use gpured_core::{IntoOffsets, Offset, SliceMut};
}

/// What most programs need.
pub mod prelude {
    pub use crate::{Buffer, Device, Input, Operator, Value, device, each, lambda, reduction, stack, view};
}

#[doc(hidden)]
pub mod __private {
    pub use gpured_core::lang::*;
    pub use gpured_core::operator::{Accumulate, Operator, Reduction};
    pub use gpured_core::testing;
}

/// The snippets of the README and the manual are tests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($page:ident $path:literal)*) => {$(
            #[doc = include_str!($path)]
            struct $page;
        )*};
    }

    pages! {
        Readme "../README.md"
        BeyondOneGpu "../docs/beyond-one-gpu.md"
        ComingFromCub "../docs/coming-from-cub.md"
        Guarantees "../docs/guarantees.md"
        Language "../docs/language.md"
    }
}
