//! The executor: it runs any schedule on a GPU.

use super::builder::Schedule;
use super::inputs::Inputs;
use super::launch::Launch;
use super::outputs::{Failures, OutputPlaces};
use super::parameters::{Placement, Words};
use super::region::Region;
use crate::error::Result;
use crate::job::Mode;
use crate::memory::{ArrayMut, Device, Element, Gpu};
use gpured_driver::{Kernel, Queue, Scratch, lock};
use gpured_kernels::{Address, Reporting, UPSTREAMS};
use smallvec::SmallVec;

/// Queues `schedule`, which writes all of `arrays`. It waits only for host data, and for results that go to the host.
///
/// # Panics
/// Unless `arrays` are on the host or on `gpu`, and have the types and lengths that the schedule was planned for.
pub fn execute(gpu: &Gpu, schedule: &mut Schedule<'_>, arrays: &mut [ArrayMut<'_>]) -> Result<()> {
    let fits = |(array, &(element, len)): (&ArrayMut<'_>, &(&Element, usize))| {
        let is_in_reach = array.device().and_then(Device::gpu).is_none_or(|own| std::ptr::eq(own, gpu));
        is_in_reach && array.element().is_same_as(element) && array.len() == len
    };
    assert!(arrays.len() == schedule.outputs.len() && arrays.iter().zip(&schedule.outputs).all(fits));
    let queue = gpu.stream.enter()?;
    let upstream = Upstream::new(&queue, schedule)?;
    // Early, since a subscriber that ran while the outputs are half ready could panic, or wait for the device's lock.
    #[cfg(feature = "tracing")]
    for launch in &schedule.launches {
        let kernel = || super::source::kernel_name(schedule.pipeline.as_ref(), launch);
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
    let mut kernels = SmallVec::<[Kernel; 2]>::new();
    for launch in &schedule.launches {
        kernels.push(schedule.kernel(&queue, launch)?);
    }
    let mut inputs = Inputs::new(&queue, schedule)?;
    let mut foreign = std::mem::take(&mut inputs.foreign);
    arrays.iter().try_for_each(|array| foreign.add(&queue, array.owner()))?;
    let mode = schedule.pipeline.map_or(Mode::Overwrite, |pipeline| pipeline.mode);
    let mut outputs = OutputPlaces::new(gpu, &queue, arrays, mode, schedule.signals)?;

    // The scratch comes before the outputs' statuses are touched, so that a call which lacks it leaves them as they were.
    let (mut in_turn, mut of_graph) = (lock(&gpu.scratch), None);
    let scratch = if queue.is_capturing() { of_graph.insert(Scratch::default()) } else { &mut *in_turn };
    scratch.reserve(&queue, schedule.scratch_bytes, schedule.zeroed_bytes)?;
    scratch.set_table(&queue, std::mem::take(&mut schedule.table))?;

    let failures = match schedule.pipeline {
        None => Failures::Ignored,
        Some(it) if it.program.panics || it.can_refuse || outputs.may_share_a_failure(&queue) => Failures::Own,
        Some(_) if upstream.is_empty() => Failures::None,
        Some(_) => Failures::Inherited,
    };
    let launched = outputs.begin(gpu, &queue, failures).and_then(|()| {
        let ready = Ready { schedule, scratch, inputs: &inputs, outputs: &outputs, upstream: &upstream };
        schedule.launches.iter().zip(kernels).try_for_each(|(launch, kernel)| {
            let mut parameters = Words::new();
            ready.write_parameters(launch, &mut parameters);
            // SAFETY: the kernel was compiled for this launch, and its source asserts the layout of the parameters. The
            // job's layouts are checked against its arrays, a gate stops the pipeline where offsets are not, and the
            // planner has fitted the scratch and the grid to them.
            Ok(unsafe { kernel.launch(&queue, launch.blocks as u32, launch.threads as u32, &parameters) }?)
        })
    });
    drop(in_turn);
    let recorded = foreign.update_records();
    launched.inspect_err(|_| outputs.abandon(gpu, &queue)).and(recorded)?;
    // SAFETY: the kernels are launched, and the outputs are those that they were planned for. They write every item,
    // unless its type is one for which any bits are valid.
    unsafe { outputs.finish(gpu, &queue) }
}

/// The statuses that a pipeline's kernels look at before they run: at most [`UPSTREAMS`], the inputs' first.
struct Upstream {
    of_inputs: SmallVec<[u64; 2]>,
    in_scratch: SmallVec<[Address; 2]>,
}

impl Upstream {
    /// It adds a launch to `schedule` if there are too many. Kernels without a pipeline look at none, so for those the
    /// host waits for the statuses instead.
    #[inline]
    fn new(queue: &Queue<'_>, schedule: &mut Schedule<'_>) -> Result<Self> {
        let (mut of_inputs, mut in_scratch) = (SmallVec::new(), SmallVec::new());
        if schedule.pipeline.is_some() {
            of_inputs = schedule.statuses(queue);
        } else {
            schedule.fallible_inputs().try_for_each(|allocation| allocation.check(queue))?;
        }
        if schedule.overflows_upstreams(of_inputs.len()) {
            in_scratch.push(schedule.gather_failures(&std::mem::take(&mut of_inputs)));
        }
        in_scratch.extend(schedule.gate);
        Ok(Self { of_inputs, in_scratch })
    }

    fn is_empty(&self) -> bool {
        self.of_inputs.is_empty() && self.in_scratch.is_empty()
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
            Region::Scratch => self.scratch.plain().address(),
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
        let Some((pipeline, traversal)) = self.schedule.pipeline.as_ref().zip(launch.traversal.as_ref()) else {
            return parameters.extend_from_slice(&arguments);
        };
        let Upstream { of_inputs, in_scratch } = self.upstream;
        let mut statuses = of_inputs.iter().copied().chain(in_scratch.iter().map(|&status| self.resolve(status)));
        let placement = Placement {
            bases: &self.inputs.bases,
            list: self.resolve(self.inputs.list),
            outputs: &self.outputs.addresses,
            sinks: &self.outputs.sinks,
            reporting: Reporting {
                upstream: [(); UPSTREAMS].map(|()| Address(statuses.next().unwrap_or(0))),
                stale_sinks: self.outputs.stale_sinks,
                first_site: pipeline.program.first_site,
                signal: Address(self.outputs.signal),
            },
            // Captures that go through memory come first in the table.
            env: self.scratch.table().address(),
        };
        placement.write(pipeline, traversal, &arguments, parameters);
    }
}
