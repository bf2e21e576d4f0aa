//! Other libraries' streams, memory and types.

#[cfg(feature = "arrow-60")]
mod arrow;
#[cfg(feature = "candle-0_11")]
mod candle;
#[cfg(feature = "cudarc-0_19")]
mod cudarc;
#[cfg(feature = "ndarray-0_17")]
mod ndarray;
mod raw;

#[cfg(feature = "arrow-60")]
pub use self::arrow::ArrowColumn;
#[cfg(feature = "candle-0_11")]
pub use self::candle::{BorrowedTensor, ReduceTensor, TensorItem};
#[cfg(feature = "cudarc-0_19")]
pub use self::cudarc::{Borrowed, BorrowedMut};
#[cfg(feature = "ndarray-0_17")]
pub use self::ndarray::ReduceArray;

/// The shape of the results of reducing `axes` of `shape`.
#[cfg(any(feature = "candle-0_11", feature = "ndarray-0_17"))]
fn kept_extents(shape: &[usize], axes: &[usize]) -> Vec<usize> {
    shape.iter().enumerate().filter(|(axis, _)| !axes.contains(axis)).map(|(_, &extent)| extent).collect()
}
