//! Stages: adaptors, such as `scan`, whose items depend on the rest of their group.
//!
//! To what follows it, a stage is one operand. A call collects the stage before it reads that, unless it inlines the stage.

use super::bindings::{Bindings, Origin};
use super::code::{Body, CppType};
use super::grouping::Grouping;
use super::parts::{Split, Unsplit};
use super::producer::Producer;
use super::{Job, TypedJob};
use crate::error::Result;
use crate::memory::{Array, ArrayMut, Buffer, Device, Gpu, Shape};
use gpured_lang::{Cx, Value};
use std::any::TypeId;
use std::ops::Range;

/// A [`Producer`] with its type erased, which is enough for a GPU.
pub trait AnyProducer: Sync {
    fn bind_any<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape>;

    /// With the steps chosen at run time, it decides the code.
    fn code_id(&self) -> TypeId;

    /// The expression for an item, and its type.
    fn emit_any(&self, cx: &mut Cx, body: &mut Body) -> (String, CppType);

    /// That of one array of its items.
    fn unsplit(&self) -> Split;
}

impl<I: Producer> AnyProducer for I {
    fn bind_any<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        self.bind_operands(bindings)
    }

    fn code_id(&self) -> TypeId {
        typeid::of::<I>()
    }

    fn emit_any(&self, cx: &mut Cx, body: &mut Body) -> (String, CppType) {
        (self.emit_item(cx, body), CppType::of::<I::Item>(cx))
    }

    fn unsplit(&self) -> Split {
        Split::of::<I::Item, Unsplit>()
    }
}

/// Which prefixes a scan gives.
#[derive(Clone, Copy, Default)]
pub struct Prefixes<'a> {
    pub is_exclusive: bool,
    pub from_end: bool,
    pub earlier: Option<Earlier<'a>>,
}

/// What an operator has made of the items before an input, of which there is at least one.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    pub items: u64,
    /// They have a subtree for each set bit of that number. These are the bits of those that are not all holes.
    pub present: u64,
    /// The accumulators of those on the host, the largest first.
    pub roots: Array<'a>,
}

pub type WithGrouping<'w> = &'w mut dyn FnMut(&Grouping<'_>, Prefixes<'_>) -> Result<()>;

/// Queues a job that has a scan inlined and was made with that grouping.
pub type LaunchScan<'l> = &'l dyn Fn(&Job<'_>, &Grouping<'_>, Option<Earlier<'_>>, &mut [ArrayMut<'_>]) -> Result<()>;

pub trait Stage: AnyProducer {
    /// Hands its groups to `then`. It may have to find them first, on `device`.
    fn with_grouping(&self, device: &Device, then: WithGrouping<'_>) -> Result<()>;

    /// Writes its items to `output`, in row-major order.
    fn write(&self, device: &Device, output: ArrayMut<'_>) -> Result<()>;

    /// The same into a temporary buffer for so many `items`.
    fn collect_on(&self, device: &Device, items: usize) -> Result<Box<dyn AnyBuffer>>;

    /// Runs `job`, which is streamed and has this stage inlined over some of its `operands`, with a `launch` a piece.
    fn in_pieces(
        &self,
        gpu: &Gpu,
        job: &Job<'_>,
        operands: Range<usize>,
        outputs: &mut [ArrayMut<'_>],
        launch: LaunchScan<'_>,
    ) -> Result<()>;
}

pub trait AnyBuffer {
    fn items(&self) -> Array<'_>;
}

impl<T: Value> AnyBuffer for Buffer<T> {
    fn items(&self) -> Array<'_> {
        self.array()
    }
}

/// A stage of a call.
#[derive(Clone, Copy)]
pub struct BoundStage<'a> {
    pub stage: &'a dyn Stage,
    pub shape: Shape,
    pub is_over_list: bool,
    /// Whether it reads streamed data, itself or through the stages before it.
    pub reads_streamed: bool,
    /// Whether it does so itself.
    pub is_streamed: bool,
    /// Whether finding its groups takes work on the device, and a wait.
    pub finds_groups: bool,
}

/// The items of the stages of some bindings.
pub struct Collected(Vec<Box<dyn AnyBuffer>>);

impl Collected {
    /// Runs the stages of `bindings` on `device`.
    pub fn new(bindings: &Bindings<'_>, device: &Device) -> Result<Self> {
        let collect = |bound: &BoundStage<'_>| bound.stage.collect_on(device, bound.shape.items());
        bindings.stages.iter().map(collect).collect::<Result<_>>().map(Self)
    }

    /// Those `bindings`, with buffers in the places of their stages.
    pub fn in_place<'c>(&'c self, bindings: &'c Bindings<'_>) -> Bindings<'c> {
        let mut ready = bindings.reborrow();
        ready.stages.clear();
        for operand in &mut ready.operands {
            if let Origin::Stage(index, _) = operand.origin {
                operand.origin = Origin::Array(self.0[index].items());
            }
        }
        ready
    }
}

impl Job<'_> {
    /// Its own stages, and then those of its keys.
    #[inline]
    pub fn stages(&self) -> impl Iterator<Item = &BoundStage<'_>> {
        self.bindings.stages.iter().chain(self.keys().map_or(&[][..], |keys| &keys.bindings.stages))
    }

    #[inline]
    pub fn has_stages(&self) -> bool {
        self.stages().next().is_some()
    }

    /// Runs them.
    pub fn collect_stages(&self) -> Result<JobStages> {
        let collect = |bindings| Collected::new(bindings, self.device());
        Ok(JobStages {
            of_items: collect(&self.bindings)?,
            of_keys: self.keys().map(|keys| collect(&keys.bindings)).transpose()?,
        })
    }

    /// The job that reads what its `stages` gave.
    pub fn after<'c>(&'c self, stages: &'c JobStages) -> Result<Job<'c>> {
        let keys = self.keys().zip(stages.of_keys.as_ref());
        let keys = keys.map(|(keys, collected)| keys.over(collected.in_place(&keys.bindings)));
        self.over(stages.of_items.in_place(&self.bindings), keys, Ok)
    }
}

pub struct JobStages {
    of_items: Collected,
    of_keys: Option<Collected>,
}

impl<I: Producer> TypedJob<'_, I> {
    /// As [`Job::after`].
    pub fn after<'c>(&'c self, stages: &'c JobStages) -> Result<TypedJob<'c, I>> {
        Ok(TypedJob { input: self.input, job: self.job.after(stages)? })
    }
}
