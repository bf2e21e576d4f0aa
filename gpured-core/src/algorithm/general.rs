//! General kernels, which take any shape, strides and alignment. One stands in while a tuned kernel compiles.
//! Where there is no NVRTC, those that were shipped serve every call whose tuned kernels were not.

use super::Target;
use super::nearness::places;
use crate::error::{Error, Result};
use crate::job::{GroupLayout, IterationSpace, Job};
use crate::memory::Gpu;

pub use crate::schedule::GENERAL_RANK as RANK;

/// The most items that a thread holds at once, which keeps a general kernel quick to compile.
pub const DEPTH: usize = 4;

/// Of a call that one stands in for. Each takes room for all dimensions in a kernel's parameters.
const MAX_OPERANDS: usize = 8;

/// On more, a general kernel would be slower than the compiler.
const MAX_ITEMS: usize = 1 << 30;

/// The spaces of `job`, if a general kernel may stand in for its own.
#[inline]
pub fn spaces<'a>(job: &'a Job<'_>) -> Option<&'a [IterationSpace]> {
    let fits = |space: &IterationSpace| {
        space.outer.len().max(space.inner.len()) <= RANK
            && space.groups.saturating_mul(space.length.max(1)).max(places(&space.inner)) <= MAX_ITEMS
    };
    match &job.groups {
        GroupLayout::Regular(spaces) if job.bindings.operands.len() <= MAX_OPERANDS && spaces.iter().all(fits) => {
            Some(spaces)
        }
        _ => None,
    }
}

/// Has `run` plan and execute one schedule of tuned kernels, or else of general ones. The executor finds that a kernel
/// is missing before it writes anything.
#[inline]
pub fn if_need_be<R>(gpu: &Gpu, mut run: impl FnMut(Target) -> Result<R>) -> Result<R> {
    let mut target = Target::of(gpu);
    loop {
        match run(target) {
            Err(error) if !target.is_general() && lacks_kernel(gpu, &error) => target = target.general(),
            outcome => return outcome,
        }
    }
}

/// Whether `error` is that of a kernel which was not shipped, and cannot be compiled.
#[cold]
pub fn lacks_kernel(gpu: &Gpu, error: &Error) -> bool {
    matches!(error, Error::Unavailable { .. }) && gpu.lacks_nvrtc()
}
