//! The kernels of a schedule: loaded, or as text.

use super::builder::Schedule;
use super::launch::{Launch, Variant};
use super::source;
use crate::error::Result;
use crate::memory::Gpu;
use gpured_driver::{Kernel, KernelCache, Queue};

impl Schedule<'_> {
    /// `None` while it compiles in the background, which is only if the caller `can_do_without`.
    #[inline]
    pub(super) fn kernel(
        &self,
        queue: &Queue<'_>,
        launch: &Launch<'_>,
        can_do_without: bool,
    ) -> Result<Option<Kernel>> {
        static WITHOUT_PIPELINE: KernelCache<Variant> = KernelCache::new();
        let pipeline = self.pipeline_of(launch);
        let cache = pipeline.map_or(&WITHOUT_PIPELINE, |pipeline| &pipeline.program.kernels);
        Ok(cache
            .kernel(queue, &launch.variant, can_do_without && pipeline.is_some(), || source::of(pipeline, launch))?)
    }
}

/// Loads the kernels that `schedule` would launch if every buffer that it reads had a status by then.
pub fn prepare(gpu: &Gpu, mut schedule: Schedule<'_>) -> Result<()> {
    if schedule.pipelines().next().is_some() && schedule.must_gather(schedule.fallible_inputs().count()) {
        schedule.gather_failures(&[]);
    }
    let queue = gpu.stream.enter()?;
    schedule.launches.iter().try_for_each(|launch| schedule.kernel(&queue, launch, false).map(drop))
}

/// The source of each launch of `schedule` that runs the user's code, or of each if none does.
pub fn sources(schedule: &Schedule<'_>) -> Vec<String> {
    let has_pipeline = schedule.pipelines().next().is_some();
    let launches = schedule.launches.iter().filter(|launch| launch.traversal.is_some() == has_pipeline);
    launches.map(|launch| source::of(schedule.pipeline_of(launch), launch).text).collect()
}

/// The source of every kernel that `schedule` may launch, whichever of its inputs have a status.
pub fn all_sources(mut schedule: Schedule<'_>) -> Vec<String> {
    if schedule.pipelines().next().is_some() {
        schedule.gather_failures(&[]);
    }
    schedule.launches.iter().map(|launch| source::of(schedule.pipeline_of(launch), launch).text).collect()
}
