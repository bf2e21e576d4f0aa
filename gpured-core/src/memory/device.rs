use super::gpu::{Counters, Gpu};
use crate::error::{Error, Result};
use gpured_driver::{Stream, event, gpu_count};
use std::fmt;
use std::sync::Arc;

/// Where data lives and reductions run: the CPU, or one stream of one GPU.
///
/// Clones are the same device, and threads may share one. Its calls run in the order in which they were made.
///
/// ```
/// # use gpured::{ops::Sum, prelude::*};
/// let device = Device::auto()?;
/// println!("running on {device}");
/// assert_eq!(Sum.reduce(&device.upload(&[1i32, 2, 3])?)?, 6);
/// # Ok::<(), gpured::Error>(())
/// ```
#[derive(Clone)]
pub struct Device {
    gpu: Option<Arc<Gpu>>,
}

impl Device {
    /// The device that `GPURED_DEVICE` names (`cpu`, `cuda` or `cuda:N`), else the first GPU, else the CPU.
    ///
    /// # Errors
    /// [`Error::Unavailable`] if the named device is missing, or if there is a GPU that cannot be used. It says how to
    /// fix that. A GPU is never passed over silently.
    pub fn auto() -> Result<Self> {
        let setting = std::env::var_os("GPURED_DEVICE").unwrap_or_default();
        let setting = setting.to_string_lossy();
        let chosen = match setting.trim().to_ascii_lowercase().as_str() {
            "" if gpu_count()? > 0 => Self::cuda(0),
            "" | "cpu" => Ok(Self::cpu()),
            "cuda" => Self::cuda(0),
            other => match other.strip_prefix("cuda:").and_then(|ordinal| ordinal.parse().ok()) {
                Some(ordinal) => Self::cuda(ordinal),
                None => Err(Error::Unavailable {
                    reason: format!("GPURED_DEVICE is `{setting}`; set it to `cpu`, `cuda` or `cuda:N`, or unset it"),
                }),
            },
        }?;
        event!(INFO, device = %chosen, GPURED_DEVICE = %setting, "chose a device");
        Ok(chosen)
    }

    /// The CPU, which reduces on rayon's threads.
    pub const fn cpu() -> Self {
        Self { gpu: None }
    }

    /// GPU number `ordinal`. Every call with one number gives the same device.
    ///
    /// # Errors
    /// [`Error::Unavailable`] if there is no such GPU, no driver, or no NVRTC that suits them. With a
    /// [`KernelBundle`](crate::KernelBundle) installed it needs no NVRTC.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        Ok(Self { gpu: Some(Gpu::shared(ordinal)?) })
    }

    /// The number of CUDA GPUs, which is 0 where there is no driver.
    ///
    /// # Errors
    /// [`Error::Unavailable`] if there is a driver that does not work.
    pub fn cuda_count() -> Result<usize> {
        Ok(gpu_count()?)
    }

    /// Another device on the same GPU, with a stream of its own, so that the work of the two can overlap.
    ///
    /// They share compiled kernels, but not buffers. The CPU gives the CPU.
    ///
    /// ```
    /// # use gpured::prelude::*;
    /// let first = Device::auto()?;
    /// let second = first.with_new_stream()?;
    /// assert_eq!(first == second, !first.is_gpu());
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Cuda`] if the driver cannot make a stream.
    pub fn with_new_stream(&self) -> Result<Self> {
        Ok(Self { gpu: self.gpu.as_ref().map(|gpu| gpu.stream.sibling().map(Gpu::on)).transpose()? })
    }

    /// A device on another library's stream.
    pub(crate) fn on_stream(stream: Arc<Stream>) -> Self {
        Self { gpu: Some(Gpu::on(stream)) }
    }

    #[inline]
    pub(crate) fn gpu(&self) -> Option<&Gpu> {
        self.gpu.as_deref()
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.gpu.is_some()
    }

    /// Waits for all the work queued on this device.
    ///
    /// # Errors
    /// [`Error::Cuda`] if the GPU has faulted. Also, once, a failure that the GPU has found in a call whose output is
    /// [borrowed](Self::borrow_raw_mut).
    pub fn synchronize(&self) -> Result<()> {
        self.gpu.as_ref().map_or(Ok(()), |gpu| gpu.synchronize())
    }

    /// What this device has done so far. On the CPU all counts are 0.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let device = Device::auto()?.with_new_stream()?;
    /// let (x, mut total) = (device.filled(1000, 1.0f32)?, device.filled(1, 0.0f32)?);
    /// Sum.reduce_into(&x, &mut total)?;
    /// let warm = device.counters();
    /// Sum.reduce_into(&x, &mut total)?;
    /// assert_eq!(device.counters().allocations, warm.allocations);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn counters(&self) -> Counters {
        self.gpu.as_ref().map(|gpu| gpu.counters()).unwrap_or_default()
    }
}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.gpu.as_ref().map(Arc::as_ptr) == other.gpu.as_ref().map(Arc::as_ptr)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.gpu {
            Some(gpu) => gpu.stream.fmt(f),
            None => f.write_str("cpu"),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
