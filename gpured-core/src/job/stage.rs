//! Stages: adaptors that need a pass of their own, such as `scan`, `with` and `storing`.
//!
//! To what follows it, a stage is an operand. A call collects the stage before it reads that, unless it inlines or holds it.

use super::bindings::{Bindings, Origin};
use super::code::{Body, CppType};
use super::grouping::Grouping;
use super::groups::Boundaries;
use super::parts::{Split, Unsplit};
use super::producer::Producer;
use super::{Job, TypedJob};
use crate::error::Result;
use crate::memory::{Array, ArrayMut, Buffer, Device, Gpu, Shape};
use gpured_lang::{Cx, Value};
use std::any::{Any, TypeId};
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

pub trait Stage: Sync {
    /// Runs it, with so many `items`, and gives its temporary buffer if it has one. The `earlier` stages are those that
    /// it has bound with its input.
    fn collect_on(&self, device: &Device, items: usize, earlier: &[StageItems]) -> Result<StageItems>;

    /// Hands what that would launch to an `inspection`, which is of a layer above.
    fn plan(&self, device: &Device, items: usize, inspection: &mut dyn Any) -> Result<()>;

    fn as_scan(&self) -> Option<&dyn ScanStage> {
        None
    }
}

pub type StageItems = Option<Box<dyn AnyBuffer>>;

pub trait ScanStage: AnyProducer {
    /// Hands its groups to `then`. It may have to find them first, on `device`.
    fn with_grouping(&self, device: &Device, then: WithGrouping<'_>) -> Result<()>;

    /// Writes its items to `output`, in row-major order.
    fn write(&self, device: &Device, output: ArrayMut<'_>) -> Result<()>;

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

pub trait AnyBuffer: Sync {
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
    /// How many of the stages just before it are those of its input.
    pub earlier: usize,
    /// Whether its input has stages, bound beside it or not.
    pub follows_stages: bool,
    pub is_over_list: bool,
    /// Whether it reads streamed data, itself or through the stages before it.
    pub reads_streamed: bool,
    /// Whether it is a scan that does so itself.
    pub is_streamed: bool,
    /// Whether finding its groups takes work on the device, and a wait.
    pub finds_groups: bool,
    /// As [`Job::needs_host`], for its own job.
    pub needs_host: bool,
}

impl<'a> BoundStage<'a> {
    pub fn new(stage: &'a dyn Stage, shape: Shape) -> Self {
        let [follows_stages, is_over_list, reads_streamed, is_streamed, finds_groups, needs_host] = [false; 6];
        Self {
            stage,
            shape,
            earlier: 0,
            follows_stages,
            is_over_list,
            reads_streamed,
            is_streamed,
            finds_groups,
            needs_host,
        }
    }
}

/// The items of the stages of some bindings.
pub struct Collected(Vec<StageItems>);

impl Collected {
    /// Runs the stages of `bindings` on `device`.
    pub fn new(bindings: &Bindings<'_>, device: &Device) -> Result<Self> {
        let mut all = Vec::new();
        for bound in &bindings.stages {
            all.push(bound.stage.collect_on(device, bound.shape.items(), &all[all.len() - bound.earlier..])?);
        }
        Ok(Self(all))
    }

    /// Those `bindings`, with buffers in the places of their stages.
    pub fn applied_to<'c>(&'c self, bindings: &'c Bindings<'_>) -> Bindings<'c> {
        let mut ready = bindings.reborrow();
        ready.replace_stages(&self.0);
        ready
    }
}

impl<'a> Bindings<'a> {
    /// Has the operands of the stages read their `items`.
    pub fn replace_stages(&mut self, items: &'a [StageItems]) {
        self.stages.clear();
        for operand in &mut self.operands {
            if let Origin::Stage(index, _) = operand.origin {
                operand.origin = Origin::Array(items[index].as_ref().expect("such a stage has a buffer").items());
            }
        }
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

    /// Whether it reads streamed data, itself or through its stages.
    pub fn reads_streamed(&self) -> bool {
        super::is_streamed(&self.bindings) || self.stages().any(|bound| bound.reads_streamed)
    }

    /// Whether on a GPU it would upload host data or wait, itself or through its stages.
    pub fn needs_host(&self) -> bool {
        self.bindings.meet_the_host()
            || self.keys().is_some_and(|keys| keys.bindings.meet_the_host())
            || self.groups.boundaries().is_some_and(Boundaries::are_uploaded)
            || self.stages().any(|bound| bound.finds_groups || bound.needs_host)
    }

    /// For a call that would do that `action`, which a graph cannot record.
    pub fn refuse_capture(&self, action: &str) -> Result<()> {
        self.device().gpu().map_or(Ok(()), |gpu| Ok(gpu.stream.enter()?.refuse_capture(action)?))
    }

    /// The same for `outputs` on the host, where the job was not made with all of those.
    pub fn refuse_to_capture_for(&self, outputs: &[ArrayMut<'_>]) -> Result<()> {
        if outputs.iter().all(ArrayMut::is_on_gpu) {
            Ok(())
        } else {
            self.refuse_capture("wait for a result on the host")
        }
    }

    /// Runs them. Under capture it first refuses a call that would be refused halfway, and leave some in the graph.
    pub fn collect_stages(&self) -> Result<JobStages> {
        if self.has_stages() && self.needs_host() {
            self.refuse_capture("upload host data or wait for the GPU")?;
        }
        let collect = |bindings| Collected::new(bindings, self.device());
        Ok(JobStages {
            of_items: collect(&self.bindings)?,
            of_keys: self.keys().map(|keys| collect(&keys.bindings)).transpose()?,
        })
    }

    /// The job that reads what its `stages` gave.
    pub fn after<'c>(&'c self, stages: &'c JobStages) -> Result<Job<'c>> {
        let keys = self.keys().zip(stages.of_keys.as_ref());
        let keys = keys.map(|(keys, collected)| keys.over(collected.applied_to(&keys.bindings)));
        self.over(stages.of_items.applied_to(&self.bindings), keys, Ok)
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
