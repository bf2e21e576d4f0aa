use super::source::{ItemOf, StageSource, check_unread_groups, hold_tree};
use crate::algorithm::reduce::Reduce;
use crate::algorithm::scan;
use crate::api::input::{Input, Unfiltered};
use crate::api::inspect::Inspection;
use crate::api::operator::Reduction;
use crate::distributed::partial::{Forest, Partial, earlier_of, expect_to_run_on_host};
use crate::distributed::streamed::{self, Carry};
use crate::error::{Error, Result};
use crate::job::{
    Bindings, Body, BoundStage, CppType, Cursor, Grouping, HeldCode, HeldStage, InlinedStage, Job, LaunchScan, Origin,
    Prefixes, ResultPer, ScanStage, Stage, StageItems, Unsplit, WithGrouping, WithoutHoles, Work, has_flat_pieces,
    is_streamed,
};
use crate::memory::{ArrayMut, Buffer, Device, Element, Gpu, Layout, Shape};
use crate::sealed::Sealed;
use gpured_lang::Cx;
use std::any::Any;
use std::fmt;
use std::ops::Range;

/// The input that [`Input::scan`] makes.
#[derive(Clone, Copy)]
#[must_use = "an adaptor does nothing until a verb reads it"]
pub struct Scan<'a, S, Op> {
    pub(crate) source: S,
    op: Op,
    is_exclusive: bool,
    from_end: bool,
    /// The `Forest` of a partial result of `op`.
    earlier: Option<&'a (dyn Any + Sync)>,
}

impl<S, Op> Scan<'_, S, Op> {
    pub(crate) fn new(source: S, op: Op) -> Self {
        Self { source, op, is_exclusive: false, from_end: false, earlier: None }
    }

    /// Leaves each item out of its own result, so that the first gets the operator's answer for an empty group.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// assert_eq!(view(&[3u32, 1, 4]).scan(Sum).exclusive().collect()?.to_vec()?, [0, 3, 4]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn exclusive(self) -> Self {
        Self { is_exclusive: true, ..self }
    }

    /// Takes the items in reverse order, so that the operator's left operand is the later one. Results and positions
    /// stay with their items.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// assert_eq!(view(&[3u32, 1, 4]).scan(Sum).from_end().collect()?.to_vec()?, [8, 5, 4]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn from_end(self) -> Self {
        Self { from_end: true, ..self }
    }
}

impl<'a, I: Input, Op: Reduction<I::Item>> Scan<'a, I, Op> {
    /// Carries on from the items of `earlier`, with the bits that a scan of them and of this input would have here.
    ///
    /// The verb gives [`Error::Gap`] unless `earlier` has all the items up to its end, and refuses
    /// [`from_end`](Self::from_end).
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let yesterday = Sum.partial(&[3u32, 1], 0)?;
    /// assert_eq!(view(&[4u32, 1]).scan(Sum).after(&yesterday).collect()?.to_vec()?, [8, 9]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn after(self, earlier: &'a Partial<Op, I::Item>) -> Self {
        Self { earlier: Some(earlier.forest()), ..self }
    }
}

impl<S: StageSource, Op: Reduction<ItemOf<S>>> Scan<'_, S, Op> {
    fn earlier(&self) -> Option<&Forest<Op::Acc>> {
        self.earlier
            .map(|forest| (forest as &dyn Any).downcast_ref().expect("`after` took a partial result of this operator"))
    }

    /// The job of the scan alone, as far as the host can check it.
    fn job(&self) -> Result<Job<'_>> {
        let mut bindings = Reduce::bind(&self.op, self.source.input())?;
        self.source.admit(&mut bindings)?;
        let job = Job::new(bindings, &self.source.grouping(), &[], ResultPer::Group)?;
        let streams = is_streamed(&job.bindings);
        if streams {
            expect_to_run_on_host(&self.op)?;
        }
        let reason = match self.earlier() {
            _ if streams && self.from_end => {
                "streamed data is scanned from its start only; upload it, or stream a reversed view"
            }
            _ if streams && !has_flat_pieces(&job.bindings) => {
                "a scan of streamed data cannot be zipped with a broadcast or permuted view of a buffer, nor follow \
                 `with` along an axis; `view` that data on the host instead, or take `chunks`"
            }
            Some(_) if self.from_end => {
                "a scan `from_end` cannot carry on `after` a partial result, whose items come first"
            }
            Some(earlier) => return earlier.expect_to_go_on(job.bindings.items()).map(|()| job),
            None => return Ok(job),
        };
        Err(Error::Unsupported { reason: reason.into() })
    }
}

impl<S, Op> Sealed for Scan<'_, S, Op> {}

impl<S: StageSource, Op: Reduction<ItemOf<S>>> Unfiltered for Scan<'_, S, Op> {}

impl<S: StageSource, Op: Reduction<ItemOf<S>>> Input for Scan<'_, S, Op> {
    type Item = Op::Out;
    type Presence = WithoutHoles;
    const OPERANDS: usize = 1;
    const IS_STAGE: bool = true;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        if std::mem::take(&mut bindings.inlines_stage) {
            return self.source.input().bind(bindings).inspect(|_| self.op.bind(&mut bindings.captures));
        }
        if bindings.holds_next() {
            let is_plain = !(self.is_exclusive || self.from_end || self.earlier.is_some());
            let shape = self.source.input().bind(bindings)?;
            if bindings.list().is_some() {
                // No kernel holds it, but what follows must still see the shape of its items.
                bindings.operands[0].layout = Layout::row_major(scan::shape_of(&self.job()?));
                bindings.hold(HeldStage::Tree(None));
                return Ok(bindings.operands[0].layout.shape);
            }
            self.op.bind(&mut bindings.captures);
            bindings.hold(HeldStage::Tree(self.source.rows(shape).filter(|_| is_plain)));
            return Ok(shape);
        }
        let job = self.job()?;
        let (shape, origin) = (scan::shape_of(&job), Origin::Stage(bindings.stages.len(), Element::of::<Op::Out>()));
        bindings.updates_in_place |= job.bindings.updates_in_place;
        bindings.stages.push(BoundStage {
            follows_stages: !job.bindings.stages.is_empty(),
            is_over_list: job.bindings.list().is_some(),
            reads_streamed: job.reads_streamed(),
            is_streamed: is_streamed(&job.bindings),
            finds_groups: S::FINDS_GROUPS,
            needs_host: job.needs_host(),
            ..BoundStage::new(self, shape)
        });
        bindings.add_operand(origin, Layout::row_major(shape), job.bindings.device.chosen())
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        if body.holds_next() {
            hold_tree(self.source.input(), &self.op, Work::Scan, cx, body);
            return HeldCode::RESULT.into();
        }
        if !std::mem::take(&mut body.inlines_stage) {
            return body.operand::<Op::Out>(cx);
        }
        let ((input, operands), operator) = (body.input_of_stage(self.source.input(), cx), self.op.emit(cx));
        let (acc, result) = (CppType::of::<Op::Acc>(cx), CppType::of::<Op::Out>(cx));
        body.inlined = Some(Box::new(InlinedStage { input, operands, operator, acc, result }));
        InlinedStage::VARIABLE.into()
    }

    #[inline(always)]
    #[allow(unsafe_code, reason = "it is part of the CPU's inner loops")]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<Op::Out> {
        // SAFETY: the CPU collects a stage, so its operand is an array of its items.
        unsafe { crate::api::input::view::<Op::Out>(&[]).item(cursor, operand) }
    }
}

impl<S: StageSource, Op: Reduction<ItemOf<S>>> Stage for Scan<'_, S, Op> {
    fn collect_on(&self, device: &Device, items: usize, _: &[StageItems]) -> Result<StageItems> {
        if items == 0 {
            check_unread_groups(&self.job()?)?;
        }
        Ok(Some(Box::new(Buffer::<Op::Out>::temporary(device, items, |output| self.write(device, output))?)))
    }

    fn plan(&self, device: &Device, items: usize, inspection: &mut dyn Any) -> Result<()> {
        Inspection::of(inspection).buffer::<Op::Out>(items);
        Inspection::of(inspection).scan(scan::Fused::of(self, device))
    }

    fn as_scan(&self) -> Option<&dyn ScanStage> {
        Some(self)
    }
}

impl<S: StageSource, Op: Reduction<ItemOf<S>>> ScanStage for Scan<'_, S, Op> {
    fn with_grouping(&self, device: &Device, then: WithGrouping<'_>) -> Result<()> {
        earlier_of(self.earlier().unwrap_or(&Forest::empty(0)), |earlier| {
            let prefixes = Prefixes { is_exclusive: self.is_exclusive, from_end: self.from_end, earlier };
            self.source.with_groups(device, &mut |grouping| then(grouping, prefixes))
        })
    }

    fn write(&self, device: &Device, output: ArrayMut<'_>) -> Result<()> {
        scan::write(self, (self.source.input(), &self.op), device, output)
    }

    fn in_pieces(
        &self,
        gpu: &Gpu,
        job: &Job<'_>,
        operands: Range<usize>,
        outputs: &mut [ArrayMut<'_>],
        launch: LaunchScan<'_>,
    ) -> Result<()> {
        let (reduce, nothing) = (Reduce::new(&self.op, self.source.input(), &Grouping::Whole, &[])?, Forest::empty(0));
        let carry = Carry {
            job: reduce.job(),
            recipe: &reduce.recipe::<Unsplit>(),
            combine: &|left, right| self.op.combine(left, right),
            operands,
            earlier: self.earlier().unwrap_or(&nothing),
        };
        streamed::scan(gpu, job, &carry, outputs, launch)
    }
}

impl<S: fmt::Debug, Op> fmt::Debug for Scan<'_, S, Op> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { source, is_exclusive, from_end, .. } = self;
        f.debug_struct("Scan")
            .field("source", source)
            .field("is_exclusive", is_exclusive)
            .field("from_end", from_end)
            .finish_non_exhaustive()
    }
}
