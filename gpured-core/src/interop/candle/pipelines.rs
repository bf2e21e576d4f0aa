//! A tensor as the input of any pipeline, and a buffer as a tensor.

use super::{TensorItem, laid_out};
use crate::api::input::{View, view};
use crate::memory::Buffer;
use candle_core::op::BackpropOp;
use candle_core::{Error, Layout, Result, Shape, Storage, StorageRef, Tensor};
use std::fmt;
use std::marker::PhantomData;

/// Lets `?` pass gpured's errors on in candle's functions.
impl From<crate::error::Error> for Error {
    fn from(error: crate::error::Error) -> Self {
        Self::wrap(error)
    }
}

/// A candle tensor whose items are `T`s, for any pipeline to read where they lie. It needs the feature `candle-0_11`.
///
/// On a GPU, calls go on candle's stream. While it lives, candle cannot change the tensor in place.
///
/// ```
/// # use gpured::{BorrowedTensor, ops::Sum, prelude::*};
/// let x = candle_core::Tensor::new(&[[1.0f32, 2.0], [3.0, 4.0]], &candle_core::Device::Cpu)?;
/// let items = BorrowedTensor::<f32>::new(&x)?;
/// let sums = items.view()?.axis(1).scan(Sum).collect()?.into_tensor(x.shape(), x.device())?;
/// assert_eq!(sums.to_vec2::<f32>()?, [[1.0, 3.0], [3.0, 7.0]]);
/// # Ok::<(), candle_core::Error>(())
/// ```
#[must_use = "a borrowed tensor does nothing until a verb reads it"]
pub struct BorrowedTensor<'a, T> {
    storage: StorageRef<'a>,
    layout: &'a Layout,
    /// That of the tensor's stream, if it has one.
    #[cfg(feature = "candle-0_11-cuda")]
    gpu: Option<crate::memory::Device>,
    items: PhantomData<T>,
}

impl<'a, T: TensorItem> BorrowedTensor<'a, T> {
    /// Borrows `tensor`.
    ///
    /// # Errors
    /// If `T` is not its dtype, or it is on a device that gpured does not share.
    pub fn new(tensor: &'a Tensor) -> Result<Self> {
        if tensor.dtype() != T::DTYPE {
            return Err(Error::UnexpectedDType { msg: "unexpected dtype", expected: T::DTYPE, got: tensor.dtype() });
        }
        let device = tensor.device();
        if !(device.is_cpu() || device.is_cuda() && cfg!(feature = "candle-0_11-cuda")) {
            candle_core::bail!(
                "gpured reads tensors on the CPU, and with its feature `candle-0_11-cuda` on CUDA, but not on {:?}",
                device.location()
            );
        }
        let (storage, layout) = tensor.storage_and_layout();
        Ok(Self {
            storage,
            layout,
            #[cfg(feature = "candle-0_11-cuda")]
            gpu: device.as_cuda_device().ok().map(|gpu| super::cuda::device_on(&gpu.cuda_stream())).transpose()?,
            items: PhantomData,
        })
    }

    /// The items in the tensor's shape, with all adaptors and groupings.
    ///
    /// # Errors
    /// If an earlier call of candle's has failed on the GPU.
    pub fn view(&self) -> Result<View<'_, T>> {
        #[cfg(feature = "candle-0_11-cuda")]
        if let (Storage::Cuda(storage), Some(gpu)) = (&*self.storage, &self.gpu) {
            return Ok(laid_out(gpu.borrow(T::as_cuda_slice(storage)?)?.into_whole_view(), self.layout));
        }
        let Storage::Cpu(storage) = &*self.storage else { unreachable!("`new` has checked the device") };
        Ok(laid_out(view(T::cpu_storage_as_slice(storage)?), self.layout))
    }
}

impl<T> fmt::Debug for BorrowedTensor<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BorrowedTensor").field("shape", self.layout.shape()).finish_non_exhaustive()
    }
}

impl<T: TensorItem> Buffer<T> {
    /// The items in row-major order, as a tensor of `shape`, with no copy. It needs the feature `candle-0_11`.
    ///
    /// `device` is that of the [`BorrowedTensor`] that the buffer was computed from. On a GPU this waits only if the call
    /// that wrote the buffer could fail.
    ///
    /// # Errors
    /// If the shape has another number of items, the buffer is on another device, or that call has failed.
    pub fn into_tensor(self, shape: impl Into<Shape>, device: &candle_core::Device) -> Result<Tensor> {
        let shape = shape.into();
        if shape.dims().iter().try_fold(1usize, |items, &extent| items.checked_mul(extent)) != Some(self.len()) {
            let reason = format!("the shape {:?} does not fit a buffer of {} items", shape.dims(), self.len());
            return Err(crate::error::Error::Shape { reason }.into());
        }
        let storage = match device {
            candle_core::Device::Cpu if !self.device().is_gpu() => {
                Storage::Cpu(T::to_cpu_storage_owned(self.into_parts().1))
            }
            #[cfg(feature = "candle-0_11-cuda")]
            candle_core::Device::Cuda(gpu)
                if self.device().cudarc().is_ok_and(|ours| std::sync::Arc::ptr_eq(ours, &gpu.cuda_stream())) =>
            {
                Storage::Cuda(T::wrap_cuda_slice(self.into_cudarc()?, gpu.clone()))
            }
            _ => {
                let (first, second) = (self.device().to_string(), format!("candle's {:?}", device.location()));
                return Err(crate::error::Error::DeviceMismatch { first, second }.into());
            }
        };
        Ok(Tensor::from_storage(storage, shape, BackpropOp::none(), false))
    }
}
