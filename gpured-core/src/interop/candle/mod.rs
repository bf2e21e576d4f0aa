//! candle's tensors.

mod pipelines;

pub use pipelines::BorrowedTensor;

use crate::api::grouping::Grouped;
use crate::api::input::{Input, View, view};
use crate::api::operator::Reduction;
use crate::sealed::Sealed;
use candle_core::op::BackpropOp;
use candle_core::shape::Dims;
use candle_core::{Error, Layout, Result, Storage, Tensor, WithDType};
use gpured_lang::Value;
use half::{bf16, f16};

/// Reduces a candle tensor along dimensions, with any operator.
///
/// It needs the feature `candle-0_11`, and for tensors on a GPU `candle-0_11-cuda`. The tensor is read where and as it
/// lies, and the result is on the same device. It has no gradient.
///
/// ```
/// # use gpured::{ReduceTensor, ops::ArgMax, prelude::*};
/// let x = candle_core::Tensor::new(&[[1.0f32, 9.0], [7.0, 2.0]], &candle_core::Device::Cpu)?;
/// let place_of_max = ArgMax.then(lambda!(|best: (u64, f32)| best.0 as u32));
/// assert_eq!(x.reduce_dims::<f32>(place_of_max, 1)?.to_vec1::<u32>()?, [1, 0]);
/// # Ok::<(), candle_core::Error>(())
/// ```
pub trait ReduceTensor: Sealed {
    /// The tensor without `dims`. `T` is the type of its items.
    ///
    /// On a GPU the work is queued on candle's stream. The call waits for it only if the operator can panic.
    ///
    /// # Errors
    /// If `T` is not the tensor's dtype or `dims` do not fit it, and as for [`reduce`](crate::Operator::reduce).
    fn reduce_dims<T: TensorItem>(&self, op: impl Reduction<T, Out: TensorItem>, dims: impl Dims) -> Result<Tensor>;
}

impl Sealed for Tensor {}

impl ReduceTensor for Tensor {
    fn reduce_dims<T: TensorItem>(&self, op: impl Reduction<T, Out: TensorItem>, dims: impl Dims) -> Result<Tensor> {
        let dims = dims.to_indexes(self.shape(), "reduce_dims")?;
        let shape = super::kept_extents(self.dims(), &dims);
        let (storage, layout) = self.storage_and_layout();
        let results = match &*storage {
            Storage::Cpu(items) => {
                let results = op.reduce(grouped(view(T::cpu_storage_as_slice(items)?), layout, &dims));
                Storage::Cpu(WithDType::to_cpu_storage_owned(
                    results.and_then(|all| all.to_vec()).map_err(Error::wrap)?,
                ))
            }
            #[cfg(feature = "candle-0_11-cuda")]
            Storage::Cuda(items) => Storage::Cuda(cuda::reduce(&op, items, layout, &dims, shape.iter().product())?),
            _ => candle_core::bail!(
                "gpured reduces tensors on the CPU, and with its feature `candle-0_11-cuda` on CUDA, but not on {:?}",
                self.device().location()
            ),
        };
        Ok(Tensor::from_storage(results, shape, BackpropOp::none(), false))
    }
}

fn grouped<'a, T: Value>(storage: View<'a, T>, layout: &Layout, dims: &[usize]) -> Grouped<'a, View<'a, T>> {
    laid_out(storage, layout).axes(dims)
}

fn laid_out<'a, T: Value>(storage: View<'a, T>, layout: &Layout) -> View<'a, T> {
    let strides: Vec<_> = layout.stride().iter().map(|&stride| stride as isize).collect();
    // An empty tensor may start past the end of its storage.
    let start = if layout.shape().elem_count() == 0 { 0 } else { layout.start_offset() };
    storage.strided(start, layout.dims(), strides)
}

/// The types that a tensor can hold: `u8`, `u32`, `i16`, `i32`, `i64`, `f16`, `bf16`, `f32` and `f64`.
#[diagnostic::on_unimplemented(
    message = "a candle tensor cannot hold `{Self}`",
    note = "convert the operator's result with `.then(lambda!(..))`"
)]
pub trait TensorItem: Value + WithDType + storable::Storable {}

mod storable {
    /// Seals `TensorItem`.
    #[cfg(not(feature = "candle-0_11-cuda"))]
    pub trait Storable {}

    #[cfg(feature = "candle-0_11-cuda")]
    pub trait Storable: candle_core::cuda::CudaDType + cudarc::driver::DeviceRepr {}
}

macro_rules! tensor_items {
    ($($item:ty),*) => {$(
        impl storable::Storable for $item {}
        impl TensorItem for $item {}
    )*};
}

tensor_items!(u8, u32, i16, i32, i64, f16, bf16, f32, f64);

#[cfg(feature = "candle-0_11-cuda")]
mod cuda {
    use super::{TensorItem, grouped};
    use crate::api::operator::Reduction;
    use crate::memory::Device;
    use candle_core::cuda::CudaDType;
    use candle_core::{CudaStorage, Error, Layout, Result};
    use cudarc::driver::CudaStream;
    use std::cell::RefCell;
    use std::sync::Arc;

    pub fn reduce<T: TensorItem, Op: Reduction<T, Out: TensorItem>>(
        op: &Op,
        storage: &CudaStorage,
        layout: &Layout,
        dims: &[usize],
        groups: usize,
    ) -> Result<CudaStorage> {
        let items = T::as_cuda_slice(storage)?;
        // SAFETY: any bits are a `TensorItem`, and the slice is handed on only if the call below writes all of it.
        let mut results = unsafe { storage.device.alloc::<Op::Out>(groups) }?;
        let mut fill = || {
            let device = device_on(&storage.device.cuda_stream())?;
            op.reduce_into(grouped(device.borrow(items)?.view(), layout, dims), device.borrow_mut(&mut results)?)?;
            device.gpu().map_or(Ok(()), |gpu| gpu.take_new_failure())
        };
        fill().map_err(Error::wrap)?;
        Ok(CudaDType::wrap_cuda_slice(results, storage.device.clone()))
    }

    /// Each thread has its own, as candle's stream may be the per-thread one, and a failure must reach its own caller.
    pub fn device_on(stream: &Arc<CudaStream>) -> crate::error::Result<Device> {
        thread_local!(static DEVICES: RefCell<Vec<(std::sync::Weak<CudaStream>, Device)>> = RefCell::default());
        DEVICES.with_borrow_mut(|devices| {
            if let Some((_, device)) = devices.iter().find(|(known, _)| known.as_ptr() == Arc::as_ptr(stream)) {
                return Ok(device.clone());
            }
            // A stream that only its device holds is one that candle has dropped.
            devices.retain(|(known, _)| known.strong_count() > 1);
            Device::from_cudarc(stream).inspect(|device| devices.push((Arc::downgrade(stream), device.clone())))
        })
    }
}
