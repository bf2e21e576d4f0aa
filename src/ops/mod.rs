//! The built-in operators, all written with the public macro.

mod count;
mod extrema;
mod totals;

pub use count::Count;
pub use extrema::{ArgMax, ArgMin, Max, Min};
pub use totals::{Product, Sum};
