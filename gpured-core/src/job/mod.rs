//! One call with its types erased: what it reads, how the items fall into groups, and where it runs.

mod bindings;
mod code;
mod grouping;
mod groups;
mod held;
#[allow(unsafe_code, reason = "the CPU's inner loops read keys through it")]
mod keys;
#[allow(unsafe_code, reason = "it stands copies in for memory whose type is erased")]
mod mirror;
#[allow(unsafe_code, reason = "the CPU's inner loops write results through it")]
mod parts;
#[allow(unsafe_code, reason = "the CPU's inner loops read items through it")]
mod producer;
mod space;
mod stage;
#[allow(unsafe_code, reason = "it lets a pipeline write what it owns")]
mod store;
mod streaming;

#[cfg(feature = "arrow-60")]
pub use bindings::CallDevice;
pub use bindings::{Bindings, BindingsView, Operand, Origin, PerOperand};
pub use code::{Body, CppType, InlinedStage, InputCode};
pub use grouping::{Along, Cutter, Grouping, expect_key_for_each};
pub use groups::{Boundaries, Cut, CutBy, GroupLayout, Subtrees};
pub use held::{HeldCode, HeldStage, Rows, TreeCode, Work};
pub use keys::{BadKey, KeySource, Keys, MAX_GROUPS};
pub use mirror::on_host;
pub use parts::{Outputs, Part, Parts, Split, Unsplit, advance};
pub use producer::{Cursor, HoleFree, Presence, Producer, WithHoles, WithoutHoles, bind};
pub use space::{Dimension, DimensionOrder, Dimensions, IterationSpace};
pub use stage::{
    AnyBuffer, AnyProducer, BoundStage, Collected, Earlier, LaunchScan, Prefixes, ScanStage, Stage, StageItems,
    WithGrouping,
};
pub use store::Store;
pub use streaming::{ProgressMeter, even_step, has_flat_pieces, is_streamed, piece_items, refuse as refuse_streamed};

use crate::error::{Result, expect_length};
use crate::memory::{ArrayMut, Device};
use gpured_lang::{Binder, Cx};

/// What becomes of a result when it reaches its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Overwrite,
    Accumulate,
}

/// What a call has one result for.
#[derive(Clone, Copy)]
pub enum ResultPer {
    Group,
    Item,
}

/// A call that has passed every check that the host can make.
pub struct Job<'a> {
    pub bindings: Bindings<'a>,
    pub groups: GroupLayout<'a>,
}

impl<'a> Job<'a> {
    /// `outputs` are those of the destination, or none if the call makes its own.
    pub fn new<'o: 'a>(
        mut bindings: Bindings<'a>,
        grouping: &Grouping<'a>,
        outputs: &[ArrayMut<'o>],
        per: ResultPer,
    ) -> Result<Self> {
        let groups = grouping.resolve(&mut bindings, outputs.first().map(ArrayMut::len))?;
        streaming::admit(&bindings, grouping)?;
        for output in outputs {
            let results = match per {
                ResultPer::Group => groups.count(),
                ResultPer::Item => bindings.items(),
            };
            expect_length("the destination", results, output.len())?;
            bindings.device.admit(output.device())?;
            bindings.has_host_outputs |= !output.is_on_gpu();
        }
        Ok(Self { bindings, groups })
    }

    /// Those that name its groups.
    #[inline]
    pub fn keys(&self) -> Option<&Keys<'a>> {
        if let GroupLayout::Cut(Cut { by: CutBy::Keys(keys), .. }) = &self.groups { Some(keys) } else { None }
    }

    /// For a call without results, which no launch would give the failure of an input. A graph cannot wait for that.
    pub fn check_inputs(&self) -> Result<()> {
        let Some(gpu) = self.device().gpu() else { return Ok(()) };
        let queue = gpu.stream.enter()?;
        let arrays = self.bindings.operands.iter().filter_map(|operand| operand.origin.array());
        arrays.filter(|_| !queue.is_capturing()).try_for_each(|array| array.check(&queue))
    }

    /// Where it runs.
    #[inline]
    pub fn device(&self) -> &'a Device {
        self.bindings.device.get()
    }
}

/// A job with the input that it was bound from. The CPU's inner loops rely on the two belonging together.
pub struct TypedJob<'a, I> {
    input: &'a I,
    job: Job<'a>,
}

impl<'a, I: Producer> TypedJob<'a, I> {
    /// `bind_rest` adds the captures of what follows the input. The other parameters are those of [`Job::new`].
    #[inline]
    pub fn new<'o: 'a>(
        input: &'a I,
        bind_rest: impl FnOnce(&mut Binder<'a>),
        grouping: &Grouping<'a>,
        outputs: &[ArrayMut<'o>],
        per: ResultPer,
    ) -> Result<Self> {
        Ok(Self { input, job: Job::new(producer::bind(input, bind_rest)?, grouping, outputs, per)? })
    }

    /// Ties it to `device`, if there is one.
    pub fn admit(&mut self, device: Option<&'a Device>) -> Result<()> {
        self.job.bindings.device.admit(device)
    }

    /// Writes the input as C++.
    pub fn emit(&self, cx: &mut Cx, body: Body) -> InputCode {
        InputCode::within(body, self.input, cx)
    }

    pub fn input(&self) -> &'a I {
        self.input
    }

    pub fn job(&self) -> &Job<'a> {
        &self.job
    }
}
