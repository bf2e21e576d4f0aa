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
//! | Get a result for each key or bin | [`Input::by_key`], [`Input::group_by`], [`Input::bins`], [`Groups`] |
//! | Run a reduction | [`Operator`] |
//! | Scan, or reduce and apply | [`Input::scan`], [`Input::with`], [`in_place`] |
//! | Find the best items, or a median | [`Select`] |
//! | See what a call will do | [`Explanation`] |
//! | Go past one GPU | [`Partial`], [`shards`], [`Device::streamed`] |
//! | Run where there is no NVRTC | [`KernelBundle`] |
//! | Test that an operator is associative | [`laws`] |
//!
//! # Your own types and helpers
//!
//! [`#[derive(Value)]`](derive@Value) lets a type live on a GPU, and [`#[device]`](device) lets code run there. Both stay
//! ordinary Rust. Methods that only the host can run go in another `impl` block, without the attribute.
//!
//! ```
//! use gpured::prelude::*;
//!
//! #[derive(Clone, Copy, Debug, PartialEq, Value)]
//! struct Interval {
//!     low: f32,
//!     high: f32,
//! }
//!
//! #[device]
//! impl Interval {
//!     fn around(centre: f32, radius: f32) -> Self {
//!         Self { low: centre - radius, high: centre + radius }
//!     }
//! }
//!
//! #[reduction]
//! fn hull(a: Interval, b: Interval) -> Interval {
//!     Interval { low: a.low.min(b.low), high: a.high.max(b.high) }
//! }
//!
//! let (centres, radius) = (Device::auto()?.upload(&[1.0f32, 8.0, 3.0, 2.0])?, 0.5);
//! let intervals = centres.map(lambda!(|centre| Interval::around(centre, radius)));
//! assert_eq!(Hull.reduce(intervals)?, Interval { low: 0.5, high: 8.5 });
//! assert_eq!(Hull.reduce(intervals.chunks(2))?.to_vec()?[1], Interval { low: 1.5, high: 3.5 });
//! # Ok::<(), gpured::Error>(())
//! ```
//!
//! # Features
//!
//! None is on by default. `cudarc-0_19`, `candle-0_11`, `candle-0_11-cuda`, `ndarray-0_17`, `arrow-60`,
//! `num-complex-0_4`, `glam-0_34`, `mpi`, `serde` and `tracing` each work with that library. For `f16` and `bf16`,
//! depend on `half` 2. The manual, in the package's folder `docs`, has the details.

// The macros name this crate by its path, also where it uses them itself.
extern crate self as gpured;

pub mod laws;
pub mod math;
pub mod ops;
mod select;

pub use gpured_core::diagnose;
pub use gpured_core::grouping::{SizedSource, Source, each, stack};
pub use gpured_core::input::{Input, IntoInput, IntoView, Unfiltered, View, in_place, view, zip};
#[cfg(feature = "arrow-60")]
pub use gpured_core::interop::ArrowColumn;
#[cfg(feature = "ndarray-0_17")]
pub use gpured_core::interop::ReduceArray;
#[cfg(feature = "candle-0_11")]
pub use gpured_core::interop::{BorrowedTensor, ReduceTensor};
pub use gpured_core::operator::{Accumulate, Operator, Reduction};
#[cfg(feature = "mpi")]
pub use gpured_core::partial::across;
pub use gpured_core::partial::{Partial, Ungrouped, shards};
pub use gpured_core::select::Ranked;
pub use gpured_core::{
    Buffer, Chain, Counters, Destination, Device, Error, Explanation, Func, Groups, KernelBundle, Offsets, Pinned,
    Result, Table, Value,
};
pub use gpured_macros::{Value, device, device_bounds, lambda, reduction};
pub use select::Select;

/// The types that adaptors, groupings, combinators and borrows return, and the traits of their arguments.
///
/// Programs seldom need to name them.
pub mod types {
    pub use crate::select::Number;
    pub use gpured_core::grouping::{
        BinItem, Bins, ByKey, Disjoint, GroupBy, Grouped, Key, Keying, NoKeys, Runs, SortKey, Windows,
    };
    pub use gpured_core::input::{
        Counted, Enumerate, Filter, FilterMap, InPlace, IntoInputs, List, ListEntry, Map, Stored, Updating, Zip,
        ZipTuple,
    };
    #[cfg(feature = "candle-0_11")]
    pub use gpured_core::interop::TensorItem;
    #[cfg(feature = "cudarc-0_19")]
    pub use gpured_core::interop::{Borrowed, BorrowedMut};
    pub use gpured_core::operator::{Of, Or, Then};
    #[cfg(feature = "mpi")]
    pub use gpured_core::partial::Across;
    pub use gpured_core::partial::Shards;
    pub use gpured_core::select::RankSource;
    pub use gpured_core::stage::{Scan, StageSource, Storing, With};
    pub use gpured_core::{IntoOffsets, Offset, SliceMut};
}

/// What most programs need.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Buffer, Device, Input, Operator, Select as _, Value, device, each, lambda, reduction, stack, view,
    };
}

#[doc(hidden)]
pub mod __private {
    pub use gpured_core::lang::*;
    pub use gpured_core::operator::{Accumulate, Operator, Reduction, Scalar};
    pub use gpured_core::testing;
    pub use {half, num_traits};
}

/// The snippets of the README and the manual are tests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($(#[$condition:meta])? $page:ident $path:literal)*) => {$(
            $(#[$condition])?
            #[doc = include_str!($path)]
            struct $page;
        )*};
    }

    pages! {
        Readme "../README.md"
        Architecture "../docs/architecture.md"
        BeyondOneGpu "../docs/beyond-one-gpu.md"
        ComingFromCub "../docs/coming-from-cub.md"
        ComingFromPytorch "../docs/coming-from-pytorch.md"
        Cookbook "../docs/cookbook.md"
        Tutorial "../docs/tutorial.md"
        Guarantees "../docs/guarantees.md"
        #[cfg(all(feature = "cudarc-0_19", feature = "candle-0_11"))]
        Integrations "../docs/integrations.md"
        Keys "../docs/keys.md"
        Scans "../docs/scans.md"
        Selection "../docs/selection.md"
        Shipping "../docs/shipping.md"
        Stages "../docs/stages.md"
        Language "../docs/language.md"
        DeviceMacro "../gpured-macros/docs/device.md"
        DeviceBoundsMacro "../gpured-macros/docs/device_bounds.md"
        LambdaMacro "../gpured-macros/docs/lambda.md"
        ReductionMacro "../gpured-macros/docs/reduction.md"
        ValueMacro "../gpured-macros/docs/value.md"
        Performance "../docs/performance.md"
    }
}
