//! The executor: it runs any schedule on a GPU.

use super::builder::Schedule;
use super::inputs::Inputs;
use super::launch::Launch;
use super::outputs::{Failures, OutputPlaces};
use super::parameters::{Placement, Words};
use super::region::Region;
use crate::error::Result;
use crate::job::Mode;
use crate::memory::{Allocation, ArrayMut, Device, Element, Gpu, status};
use gpured_driver::{Kernel, Queue, Scratch, lock};
use gpured_kernels::{Address, Reporting, Status, UPSTREAMS};
use smallvec::{SmallVec, smallvec};

/// Queues `schedule`, which writes all of `arrays`. It waits only for host data, for results that go to the host, and
/// for steps whose failure no pipeline would pass on to the outputs.
///
/// # Panics
/// Unless `arrays` are on the host or on `gpu`, and have the types and lengths that the schedule was planned for.
pub fn execute(gpu: &Gpu, schedule: &mut Schedule<'_>, arrays: &mut [ArrayMut<'_>]) -> Result<()> {
    execute_or(gpu, schedule, arrays, None)
}

/// Does the work of a call by other kernels.
pub type StandIn<'s> = &'s dyn Fn(&mut [ArrayMut<'_>]) -> Result<()>;

/// The same, but it leaves the call to any `stand_in` while the schedule's kernels compile in the background.
pub fn execute_or(
    gpu: &Gpu,
    schedule: &mut Schedule<'_>,
    arrays: &mut [ArrayMut<'_>],
    stand_in: Option<StandIn<'_>>,
) -> Result<()> {
    let fits = |(array, &(element, len)): (&ArrayMut<'_>, &(&Element, usize))| {
        let is_in_reach = array.device().and_then(Device::gpu).is_none_or(|own| std::ptr::eq(own, gpu));
        is_in_reach && array.element().is_same_as(element) && array.len() == len
    };
    assert!(arrays.len() == schedule.outputs.len() && arrays.iter().zip(&schedule.outputs).all(fits));
    let queue = gpu.stream.enter()?;
    let upstream = Upstream::new(&queue, schedule)?;
    let mut kernels = SmallVec::<[Kernel; 2]>::new();
    for launch in &schedule.launches {
        kernels.extend(schedule.kernel(&queue, launch, stand_in.is_some())?);
    }
    if let Some(stand_in) = stand_in.filter(|_| kernels.len() < schedule.launches.len()) {
        drop(queue);
        return stand_in(arrays);
    }
    // Early, since a subscriber that ran while the outputs are half ready could panic, or wait for the device's lock.
    #[cfg(feature = "tracing")]
    for launch in &schedule.launches {
        let kernel = || super::source::kernel_name(schedule.pipeline_of(launch), launch);
        let operator = schedule.pipeline.map(|pipeline| &*pipeline.program.name);
        gpured_driver::event!(
            TRACE,
            operator,
            kernel = kernel(),
            blocks = launch.blocks,
            threads = launch.threads,
            "launching"
        );
    }
    let mut inputs = Inputs::new(&queue, schedule)?;
    let mut foreign = std::mem::take(&mut inputs.foreign);
    arrays.iter().try_for_each(|array| foreign.add(&queue, array.owner()))?;
    let mode = schedule.pipeline.map_or(Mode::Overwrite, |pipeline| pipeline.mode);
    let mut outputs = OutputPlaces::new(gpu, &queue, arrays, mode, schedule.signals)?;

    // The scratch comes before the outputs' statuses are touched, so that a call which lacks it leaves them as they were.
    let (mut in_turn, mut of_graph) = (lock(&gpu.scratch), None);
    let scratch = if queue.is_capturing() { of_graph.insert(Scratch::default()) } else { &mut *in_turn };
    scratch.reserve(&queue, schedule.cleared_bytes.saturating_add(schedule.scratch_bytes), schedule.zeroed_bytes)?;
    if schedule.cleared_bytes > 0 {
        queue.fill(scratch.plain().part(0..schedule.cleared_bytes), 0)?;
    }
    scratch.set_table(&queue, std::mem::take(&mut schedule.table))?;

    let runs_pipeline = schedule.launches.iter().any(|launch| launch.traversal.is_some() && launch.step.is_none());
    let failures = match schedule.pipeline.filter(|_| runs_pipeline) {
        None => Failures::Ignored,
        Some(it) if it.program.panics || it.can_refuse || outputs.may_share_a_failure(&queue) => Failures::Own,
        Some(_) if upstream.is_empty() && schedule.gate == Address(0) => Failures::None,
        Some(_) => Failures::Inherited,
    };
    let updates = schedule.pipeline.is_some_and(|pipeline| pipeline.bindings.updates_in_place);
    let is_input = |output: &Allocation| updates && schedule.fallible_inputs().any(|input| std::ptr::eq(input, output));
    let launched = outputs.begin(gpu, &queue, failures, is_input).and_then(|()| {
        let ready = Ready { schedule, scratch, inputs: &inputs, outputs: &outputs, upstream: &upstream };
        schedule.launches.iter().zip(kernels).try_for_each(|(launch, kernel)| {
            let mut parameters = Words::new();
            ready.write_parameters(launch, &mut parameters);
            // SAFETY: the kernel was compiled for this launch, and its source asserts the layout of the parameters. The
            // job's layouts are checked against its arrays, a gate stops the pipeline where offsets are not, and the
            // planner has fitted the scratch and the grid to them.
            unsafe { kernel.launch(&queue, launch.grid(), &parameters) }
        })?;
        match schedule.steps.last().filter(|_| schedule.pipeline.is_none()) {
            Some(step) => {
                let offset = Region::of(step.status).1 as usize;
                status::outcome(queue.read(scratch.plain().part(offset..offset + size_of::<Status>()))?)
            }
            None => Ok(()),
        }
    });
    drop(in_turn);
    let recorded = foreign.update_records();
    launched.inspect_err(|_| outputs.abandon(gpu, &queue)).and(recorded)?;
    // SAFETY: the kernels are launched, and the outputs are those that they were planned for. They write every item,
    // unless its type is one for which any bits are valid.
    unsafe { outputs.finish(gpu, &queue) }
}

/// The statuses of the inputs, which the first pipeline looks at before it runs. With its gate they are at most
/// [`UPSTREAMS`].
struct Upstream {
    of_inputs: SmallVec<[u64; 2]>,
    /// Stands for them if they are too many.
    gathered: Option<Address>,
}

impl Upstream {
    /// It adds a launch to `schedule` if there are too many. Kernels without a pipeline look at none, so for those the
    /// host waits for the statuses instead.
    #[inline]
    fn new(queue: &Queue<'_>, schedule: &mut Schedule<'_>) -> Result<Self> {
        let (mut of_inputs, mut gathered) = (SmallVec::new(), None);
        if schedule.pipelines().next().is_some() {
            of_inputs = schedule.statuses(queue);
        } else {
            schedule.fallible_inputs().try_for_each(|allocation| allocation.check(queue))?;
        }
        if schedule.must_gather(of_inputs.len()) {
            gathered = Some(schedule.gather_failures(&std::mem::take(&mut of_inputs)));
        }
        Ok(Self { of_inputs, gathered })
    }

    fn is_empty(&self) -> bool {
        self.of_inputs.is_empty() && self.gathered.is_none()
    }
}

/// A schedule with all its memory in place.
struct Ready<'r, 'a, 'o> {
    schedule: &'r Schedule<'a>,
    scratch: &'r Scratch,
    inputs: &'r Inputs<'a>,
    outputs: &'r OutputPlaces<'r, 'o>,
    upstream: &'r Upstream,
}

impl Ready<'_, '_, '_> {
    /// The real address for a symbolic one.
    #[inline]
    fn resolve(&self, address: Address) -> u64 {
        let (region, offset) = Region::of(address);
        let start = match region {
            Region::Null => 0,
            Region::Cleared => self.scratch.plain().address(),
            Region::Scratch => self.scratch.plain().address() + self.schedule.cleared_bytes as u64,
            Region::Zeroed => self.scratch.zeroed().address(),
            Region::Table => self.scratch.table().address(),
            Region::Input(index) => self.inputs.arrays[index],
            Region::Output(index) => self.outputs.addresses[index],
        };
        start + offset
    }

    #[inline]
    fn write_parameters(&self, launch: &Launch<'_>, parameters: &mut Words) {
        let mut arguments = SmallVec::<[u64; 12]>::from_slice(&launch.arguments);
        for field in launch.variant.template.arguments.fields.iter().filter(|field| field.is_address) {
            let word = &mut arguments[field.offset / size_of::<u64>()];
            *word = self.resolve(Address(*word));
        }
        let Some((pipeline, traversal)) = self.schedule.pipeline_of(launch).zip(launch.traversal.as_ref()) else {
            return parameters.extend_from_slice(&arguments);
        };
        let mut placement = Placement {
            bases: &self.inputs.bases,
            list: self.resolve(self.inputs.list),
            outputs: &self.outputs.addresses,
            sinks: &self.outputs.sinks,
            reporting: Reporting {
                upstream: self.upstream_of(launch),
                stale_sinks: self.outputs.stale_sinks,
                first_site: pipeline.program.first_site,
                signal: Address(self.outputs.signal),
            },
            // Captures that go through memory come first in the table.
            env: self.scratch.table().address(),
            env_bytes: self.inputs.env.as_deref(),
        };
        let (outputs, sinks, base): (SmallVec<[u64; 2]>, SmallVec<[u64; 2]>, _);
        if let Some(index) = launch.step {
            let (step, places) = (&self.schedule.steps[index], pipeline.program.places());
            (outputs, sinks) =
                (smallvec![self.resolve(step.output); places], smallvec![self.resolve(step.status); places]);
            (placement.bases, placement.outputs, placement.sinks) = (&self.inputs.step_bases[index], &outputs, &sinks);
            (placement.reporting.stale_sinks, placement.reporting.signal) = (0, Address(0));
            (placement.env, placement.env_bytes) = (self.resolve(step.env), self.inputs.step_envs[index].as_deref());
        }
        if let Some(intermediate) = traversal.intermediate {
            base = [self.resolve(intermediate.address)];
            placement.bases = &base;
        }
        placement.write(pipeline, traversal, &arguments, parameters);
    }

    /// The statuses that `launch` looks at. After the first step, the gate stands for the inputs too.
    #[inline]
    fn upstream_of(&self, launch: &Launch<'_>) -> [Address; UPSTREAMS] {
        let Upstream { of_inputs, gathered } = self.upstream;
        let is_first = launch.step.unwrap_or(self.schedule.steps.len()) == 0;
        let of_inputs = of_inputs.iter().copied().chain(gathered.map(|status| self.resolve(status)));
        let mut statuses = of_inputs.filter(|_| is_first).chain([self.resolve(launch.gate)]);
        [(); UPSTREAMS].map(|()| Address(statuses.next().unwrap_or(0)))
    }
}
