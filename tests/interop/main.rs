//! gpured beside other libraries. Each module needs its library's feature.

#[path = "../common/mod.rs"]
mod common;

#[cfg(feature = "_arrow-peer")]
mod with_arrow;
#[cfg(feature = "candle-0_11")]
mod with_candle;
#[cfg(feature = "num-complex-0_4")]
mod with_complex;
#[cfg(feature = "cudarc-0_19")]
mod with_cudarc;
#[cfg(feature = "glam-0_34")]
mod with_glam;
#[cfg(feature = "ndarray-0_17")]
mod with_ndarray;
mod with_pointers;
#[cfg(feature = "serde")]
mod with_serde;
#[cfg(feature = "tracing")]
mod with_tracing;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Held by the tests that call CUDA themselves, since that may break another's capture.
#[cfg(feature = "cudarc-0_19")]
fn cuda_alone() -> std::sync::MutexGuard<'static, ()> {
    static CUDA: std::sync::Mutex<()> = std::sync::Mutex::new(());
    CUDA.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
