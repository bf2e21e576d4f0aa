//! The built-in operators, all written with the public macro. None of them can panic.
//!
//! | Operators | Items | An empty group gives |
//! |---|---|---|
//! | [`Sum`], [`Product`] | numbers; for `Sum` also arrays | 0, 1 |
//! | [`Count`] | any | 0 |
//! | [`Min`], [`Max`], [`MinMax`], [`ArgMin`], [`ArgMax`] | numbers | an error |
//! | [`TopK`] | numbers | `None`s |
//! | [`First`], [`Last`] | any | an error |
//! | [`All`], [`Any`] | `bool` | `true`, `false` |
//! | [`BitAnd`], [`BitOr`], [`BitXor`] | integers | `!0`, 0, 0 |
//! | [`Mean`], [`Variance`], [`Std`] | numbers | an error |
//! | [`Norm2`], [`CompensatedSum`], [`LogSumExp`] | numbers | 0, 0, minus infinity |
//!
//! A `bool` counts as the number 0 or 1. [`or`](crate::Operator::or) gives any operator a result for empty groups.
//!
//! These are [`any_order`](crate::reduction): [`Count`], [`Min`], [`Max`], [`MinMax`], [`All`] and [`Any`], and for
//! integers [`Sum`], [`Product`] and the operators on bits.
//!
//! # Generic code
//!
//! The traits that list an operator's item types are private. Bound the operator instead:
//!
//! ```
//! use gpured::{Reduction, ops::Norm2, prelude::*};
//!
//! fn is_unit<T: Value>(x: &Buffer<T>) -> gpured::Result<bool>
//! where
//!     Norm2: Reduction<T, Out = f32>,
//! {
//!     Ok(Norm2.reduce(x)? == 1.0)
//! }
//!
//! assert!(is_unit(&Device::auto()?.filled(4, half::bf16::from_f32(0.5))?)?);
//! # Ok::<(), gpured::Error>(())
//! ```
//!
//! # Statistics
//!
//! The operators of the last two rows give an `f32` for `f16`, `bf16` and `f32` items, and an `f64` for `f64` and
//! integers, which they round to that type first. They do not skip NaN: [`filter`](crate::Input::filter) does.
//!
//! [`Mean`], [`Variance`], [`Std`], [`Norm2`] and [`LogSumExp`] lose no result that fits its type to overflow or
//! underflow on the way.

mod compensated;
#[cfg(feature = "num-complex-0_4")]
mod complex;
mod count;
mod ends;
mod extrema;
mod log_sum_exp;
mod logic;
mod mean;
mod norm;
mod numeric;
mod observation;
mod spread;
mod squares;
mod sums;
mod top_k;
mod totals;
mod variance;

pub use compensated::CompensatedSum;
pub use count::Count;
pub use ends::{First, Last};
pub use extrema::{ArgMax, ArgMin, Max, Min, MinMax};
pub use log_sum_exp::LogSumExp;
pub use logic::{All, Any, BitAnd, BitOr, BitXor};
pub use mean::Mean;
pub use norm::Norm2;
pub use top_k::TopK;
pub use totals::{Product, Sum};
pub use variance::{Std, Variance};
