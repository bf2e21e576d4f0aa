//! What a call does on a GPU, as data, and the one executor that runs it. Nothing here names an algorithm.
//!
//! A planner builds a [`Schedule`] without touching a device. So the addresses that it puts into a kernel's arguments
//! are symbolic: a region, such as the scratch memory, and an offset. The executor replaces them as it launches.
//!
//! The executor trusts a schedule: its planner has sized the scratch and the grid so that each kernel stays in bounds.

#[allow(unsafe_code, reason = "it launches kernels")]
mod execute;
mod explanation;
mod inputs;
mod launch;
mod loading;
#[allow(unsafe_code, reason = "it takes what kernels wrote for valid results")]
mod outputs;
mod parameters;
mod program;
mod region;
mod source;

pub use execute::execute;
pub use explanation::Explanation;
pub use inputs::base_of;
pub use launch::{Access, Launch, List, Reading, Spacing};
pub use loading::{prepare, sources};
pub use program::{Program, ProgramCache, ProgramText, clear_padding};
pub use region::past;

use crate::error::{Result, expect_at_most};
use crate::job::{BindingsView, Mode};
use crate::memory::Array;
use gpured_kernels::{Address, FirstFailureArguments, FirstFailurePolicy, Status, UPSTREAMS};
use region::Region;
use smallvec::SmallVec;

const MAX_BLOCKS: usize = i32::MAX as usize;

/// Each piece of scratch memory starts on a cache line of its own.
const SCRATCH_ALIGN: usize = 128;

/// Launches in order, and the memory that they need beside the call's inputs and outputs.
#[derive(Default)]
pub struct Schedule<'a> {
    launches: SmallVec<[Launch<'a>; 2]>,
    /// `None` if no launch runs the user's code.
    pipeline: Option<Pipeline<'a>>,
    arrays: SmallVec<[SideInput<'a>; 2]>,
    table: Vec<u64>,
    scratch_bytes: usize,
    zeroed_bytes: usize,
    /// A status that one launch writes, and that stops the pipeline's launches after it if it holds a failure.
    gate: Option<Address>,
    /// Whether the last launch tells the host when all results are written.
    signals: bool,
}

/// The user's code that a schedule runs.
#[derive(Clone, Copy)]
pub struct Pipeline<'a> {
    pub program: &'static Program,
    pub bindings: BindingsView<'a>,
    pub mode: Mode,
    /// Whether its kernels can fail for a reason other than a panic or a failed input.
    pub can_refuse: bool,
}

/// An array that kernels read beside the pipeline's operands.
#[derive(Clone, Copy)]
struct SideInput<'a> {
    array: Array<'a>,
    can_have_failed: bool,
}

impl<'a> Schedule<'a> {
    /// A schedule, with no launches yet, for kernels that run `pipeline`.
    #[inline]
    pub fn of(pipeline: Pipeline<'a>) -> Self {
        let mut schedule = Self { pipeline: Some(pipeline), ..Self::default() };
        if pipeline.has_env_in_memory() {
            schedule.table(parameters::env_words(pipeline.bindings.env));
        }
        schedule
    }

    /// Adds a last launch.
    #[inline]
    pub fn push(&mut self, launch: Launch<'a>) -> Result<()> {
        expect_at_most("the launch's size in blocks", launch.blocks, MAX_BLOCKS)?;
        self.launches.push(launch);
        Ok(())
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

    /// Where `array` is on the GPU. One on the host is uploaded, and a failure of one on the GPU becomes the call's.
    pub fn input(&mut self, array: Array<'a>) -> Address {
        self.side_input(SideInput { array, can_have_failed: true })
    }

    /// As [`Self::input`], for an array that only gpured writes, and has seen written without a failure.
    pub fn sound_input(&mut self, array: Array<'a>) -> Address {
        self.side_input(SideInput { array, can_have_failed: false })
    }

    fn side_input(&mut self, input: SideInput<'a>) -> Address {
        self.arrays.push(input);
        Region::Input(self.arrays.len() - 1).at(0)
    }

    /// Where the call's output number `index` is, for a kernel without a pipeline.
    pub fn output(index: usize) -> Address {
        Region::Output(index).at(0)
    }

    /// Keeps the pipeline from running if an earlier launch has left a failure at `status`.
    pub fn gate_on(&mut self, status: Address) {
        assert!(self.gate.replace(status).is_none(), "a schedule has one gate");
    }

    /// Notes that the only launch with a pipeline calls `signal_host` once it has written all the call's results.
    pub fn set_signals(&mut self) {
        self.signals = true;
    }

    /// Whether so many statuses of inputs and the gate are more than a kernel can look at.
    fn overflows_upstreams(&self, statuses: usize) -> bool {
        statuses + usize::from(self.gate.is_some()) > UPSTREAMS
    }

    /// A schedule of only the launch that the executor adds itself, so that tests can compile it.
    pub fn of_first_failure() -> Self {
        let mut schedule = Self::default();
        schedule.gather_failures(&[]);
        schedule
    }

    /// Puts a launch first that finds the first failure among `statuses`, and gives the status that it writes.
    fn gather_failures(&mut self, statuses: &[u64]) -> Address {
        let (count, first) = (statuses.len(), self.scratch(size_of::<Status>()));
        let arguments = FirstFailureArguments { statuses: self.table(statuses.iter().copied()), count, first };
        self.launches.insert(0, Launch::new(FirstFailurePolicy::default(), arguments, 1, 32));
        first
    }
}

impl Pipeline<'_> {
    /// Large captures go through the table, which keeps a kernel's parameters within the 4 KiB of older GPUs. So do
    /// those that are aligned more strictly than parameters are.
    #[inline]
    fn has_env_in_memory(&self) -> bool {
        self.bindings.env.len() > 1024 || self.bindings.env_align > 16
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
