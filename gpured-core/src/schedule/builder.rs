//! [`Schedule`], and what a planner can put into one.

use super::launch::Launch;
use super::parameters;
use super::pipeline::Pipeline;
use super::region::Region;
use crate::error::{Result, expect_at_most};
use crate::memory::{Array, Element, Owner};
use gpured_kernels::{Address, FEW_STATUSES, FirstFailureArguments, FirstFailurePolicy, Status, UPSTREAMS};
use smallvec::SmallVec;
use std::ops::RangeFrom;

const MAX_BLOCKS: usize = i32::MAX as usize;

/// Each piece of scratch memory starts on a cache line of its own.
const SCRATCH_ALIGN: usize = 128;

/// Launches in order, and the memory that they need beside the call's inputs and outputs.
#[derive(Default)]
pub struct Schedule<'a> {
    pub(super) launches: SmallVec<[Launch<'a>; 2]>,
    /// That of the launches that write the call's results; `None` if no pipeline does.
    pub(super) pipeline: Option<Pipeline<'a>>,
    pub(super) steps: Vec<Step<'a>>,
    pub(super) arrays: SmallVec<[SideInput<'a>; 2]>,
    /// The type and the number of the items of each output.
    pub(super) outputs: SmallVec<[(&'static Element, usize); 2]>,
    /// Words that the host computes, and the executor uploads.
    pub(super) table: Vec<u64>,
    pub(super) scratch_bytes: usize,
    pub(super) zeroed_bytes: usize,
    pub(super) cleared_bytes: usize,
    /// The status that stops the launches that are added next, if it holds a failure; or null.
    pub(super) gate: Address,
    /// Whether the last launch tells the host when all results are written.
    pub(super) signals: bool,
    /// Within [`Self::in_steps`], what the launches that are added run, and where they write.
    diverted: Option<(Pipeline<'a>, Address)>,
}

/// A launch of another pipeline on the way to the results.
pub(super) struct Step<'a> {
    pub(super) pipeline: Pipeline<'a>,
    /// Stands for the pipeline's output; null if the step writes only where its own arguments say.
    pub(super) output: Address,
    /// Gets its failure, or that of the launches before it.
    pub(super) status: Address,
    /// Where its captures are, if they go through memory.
    pub(super) env: Address,
}

/// An array that kernels read beside the pipeline's operands.
#[derive(Clone, Copy)]
pub(super) struct SideInput<'a> {
    pub(super) array: Array<'a>,
    pub(super) can_have_failed: bool,
}

impl<'a> Schedule<'a> {
    /// A schedule, with no launches yet, for kernels that run `pipeline` and write so many `results`.
    #[inline]
    pub fn of(pipeline: Pipeline<'a>, results: usize) -> Self {
        let mut schedule = Self { pipeline: Some(pipeline), ..Self::default() };
        pipeline.program.outputs.iter().for_each(|&element| schedule.outputs.push((element, results)));
        if pipeline.has_env_in_memory() {
            schedule.env(pipeline);
        }
        schedule
    }

    /// Gives some of the `outputs` so many items, however many results there are.
    pub fn resize_outputs(&mut self, outputs: RangeFrom<usize>, len: usize) {
        self.outputs[outputs].iter_mut().for_each(|output| output.1 = len);
    }

    /// Adds a last launch.
    #[inline]
    pub fn push(&mut self, mut launch: Launch<'a>) -> Result<()> {
        if let Some((pipeline, _)) = self.diverted.filter(|_| launch.traversal.is_some() && launch.step.is_none()) {
            return self.push_step(pipeline, launch);
        }
        expect_at_most("the launch's size in blocks", launch.blocks, MAX_BLOCKS)?;
        launch.gate = self.gate;
        self.launches.push(launch);
        Ok(())
    }

    /// Adds a last launch that runs `pipeline`, and gates the rest on its success.
    pub fn push_step(&mut self, pipeline: Pipeline<'a>, mut launch: Launch<'a>) -> Result<()> {
        launch.step = Some(self.steps.len());
        self.push(launch)?;
        // Each has a status of its own, since the threads of a block must agree on whether its gate is open.
        self.gate = self.cleared(size_of::<Status>());
        let env = if pipeline.has_env_in_memory() { self.env(pipeline) } else { Default::default() };
        let output = self.diverted.map_or(Address::default(), |(_, output)| output);
        self.steps.push(Step { pipeline, output, status: self.gate, env });
        Ok(())
    }

    /// Has the launches that `add` plans run `pipeline` as steps, with the scratch memory at `output` for its one output.
    pub fn in_steps(
        &mut self,
        pipeline: Pipeline<'a>,
        output: Address,
        add: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.diverted = Some((pipeline, output));
        let added = add(self);
        (self.diverted, self.signals) = (None, false);
        added
    }

    fn env(&mut self, Pipeline { bindings, .. }: Pipeline<'_>) -> Address {
        self.table.resize(self.table.len().next_multiple_of(bindings.env_align.div_ceil(size_of::<u64>())), 0);
        self.table(parameters::env_words(bindings.env))
    }

    /// The one that `launch` runs.
    #[inline]
    pub(super) fn pipeline_of(&self, launch: &Launch<'_>) -> Option<&Pipeline<'a>> {
        let of_step = launch.step.map(|step| &self.steps[step].pipeline);
        of_step.or(self.pipeline.as_ref()).filter(|_| launch.traversal.is_some())
    }

    #[inline]
    pub(super) fn pipelines(&self) -> impl Iterator<Item = &Pipeline<'a>> {
        self.pipeline.iter().chain(self.steps.iter().map(|step| &step.pipeline))
    }

    /// Memory that holds anything when the call starts.
    #[inline]
    pub fn scratch(&mut self, bytes: usize) -> Address {
        claim(Region::Scratch, &mut self.scratch_bytes, bytes)
    }

    /// Memory that is zero when the call starts, and that its kernels leave so.
    #[inline]
    pub fn zeroed(&mut self, bytes: usize) -> Address {
        claim(Region::Zeroed, &mut self.zeroed_bytes, bytes)
    }

    /// Memory that is zero when the call starts, and that its kernels may leave as they like.
    pub fn cleared(&mut self, bytes: usize) -> Address {
        let address = claim(Region::Cleared, &mut self.cleared_bytes, bytes);
        // The plain scratch memory follows it.
        self.cleared_bytes = self.cleared_bytes.checked_next_multiple_of(SCRATCH_ALIGN).unwrap_or(usize::MAX);
        address
    }

    /// `count` tickets, as `layers/grid.cuh` uses them.
    #[inline]
    pub fn tickets(&mut self, count: usize) -> Address {
        self.zeroed(count.saturating_mul(size_of::<u32>()))
    }

    /// A copy of `words` on the GPU.
    pub fn table(&mut self, words: impl IntoIterator<Item = u64>) -> Address {
        let address = Region::Table.at(size_of_val(&self.table[..]));
        self.table.extend(words);
        address
    }

    /// The same for the words, at most `capacity`, that `append` adds to those before them.
    pub fn table_of(&mut self, capacity: usize, append: impl FnOnce(&mut Vec<u64>)) -> Address {
        // The executor adds the address of each vector of a list, and growing a large table costs more than filling it.
        let list = self.pipeline.and_then(|pipeline| pipeline.bindings.operands[0].origin.list());
        // It also gets untouched room of the list's own size. glibc gives freed memory back to the system once that is twice
        // the largest block, and each call would then fault its pages in again.
        self.table.reserve(capacity + 4 * list.map_or(0, |vectors| vectors.len()));
        let address = self.table([]);
        append(&mut self.table);
        address
    }

    /// Where `array` is on the GPU. One on the host is uploaded, and a failure of one on the GPU becomes the call's.
    pub fn input(&mut self, array: Array<'a>) -> Address {
        self.side_input(SideInput { array, can_have_failed: true })
    }

    /// As [`Self::input`], for an array that is known not to have failed.
    pub fn infallible_input(&mut self, array: Array<'a>) -> Address {
        self.side_input(SideInput { array, can_have_failed: false })
    }

    fn side_input(&mut self, input: SideInput<'a>) -> Address {
        if let Owner::Table = input.array.owner() {
            return self.table(input.array.host_slice::<u64>().expect("it is on the host").iter().copied());
        }
        self.arrays.push(input);
        Region::Input(self.arrays.len() - 1).at(0)
    }

    /// Adds an output of `len` items, for a step or a kernel without a pipeline.
    pub fn output(&mut self, element: &'static Element, len: usize) -> Address {
        self.outputs.push((element, len));
        Region::Output(self.outputs.len() - 1).at(0)
    }

    /// What a launch without a pipeline must look at before it reads what the steps have left.
    pub fn gate(&self) -> Address {
        self.gate
    }

    /// Keeps later pipelines from running if the last launch, which passes on [`Self::gate`], leaves a failure at `status`.
    pub fn gate_on(&mut self, status: Address) {
        self.gate = status;
    }

    /// Notes that the only launch of the call's own pipeline calls `signal_host` once it has written all the call's results.
    pub fn set_signals(&mut self) {
        self.signals = true;
    }

    /// Whether a kernel cannot look at so many statuses of inputs itself: with the gate they are too many, or it may
    /// write one while its other threads still read that.
    pub(super) fn must_gather(&self, statuses: usize) -> bool {
        let writes_one =
            self.pipeline.is_some_and(|it| it.bindings.updates_in_place && (it.program.panics || it.can_refuse));
        let first = self.launches.iter().find(|launch| launch.step == Some(0));
        statuses + usize::from(first.map_or(self.gate, |launch| launch.gate) != Address(0)) > UPSTREAMS
            || (writes_one && statuses > 0)
    }

    /// Puts a launch first that finds the first failure among `statuses`, and gives the status that it writes.
    pub(super) fn gather_failures(&mut self, statuses: &[u64]) -> Address {
        let (count, first) = (statuses.len(), self.scratch(size_of::<Status>()));
        let many = if count > FEW_STATUSES { self.table(statuses.iter().copied()) } else { Address::default() };
        let few = std::array::from_fn(|index| statuses.get(index).map_or(0, |&status| status as usize));
        let arguments = FirstFailureArguments { many, few, count, first };
        self.launches.insert(0, Launch::new(FirstFailurePolicy::default(), arguments, 1, 32));
        first
    }
}

/// Takes `bytes` more of a region of which `used` are taken. A size that saturates is refused when it is allocated.
#[inline]
fn claim(region: Region, used: &mut usize, bytes: usize) -> Address {
    if bytes == 0 {
        return Address::default();
    }
    let start = used.checked_next_multiple_of(SCRATCH_ALIGN).unwrap_or(usize::MAX);
    *used = start.saturating_add(bytes);
    region.at(start)
}
