use super::joined::{self, Reread};
use super::source::{ItemOf, StageSource, check_unread_groups, hold_tree};
use super::spread::{Lookup, Spread};
use crate::algorithm::numbering::Line;
use crate::algorithm::reduce::{Call, Phase, Reduce, check_accumulator};
use crate::api::call;
use crate::api::input::{Input, Unfiltered};
use crate::api::inspect::Inspection;
use crate::api::operator::{Perhaps, Reduction};
use crate::error::Result;
use crate::job::{
    Bindings, Body, BoundStage, Cursor, Grouping, HeldCode, HeldStage, HoleFree, Job, Mode, Origin, Parts, ResultPer,
    Stage, StageItems, Unsplit, Work,
};
use crate::memory::{Array, Buffer, Device, Element, Layout, Shape};
use crate::sealed::Sealed;
use gpured_lang::{Cx, DeviceType, Value, open_option};
use std::any::Any;
use std::fmt;

/// The input that [`Input::with`] makes.
#[derive(Clone, Copy)]
#[must_use = "an adaptor does nothing until a verb reads it"]
pub struct With<S, Op> {
    /// A list's grouping is that of its vectors once they are joined.
    pub(crate) source: S,
    op: Op,
    is_stack: bool,
}

impl<S, Op> With<S, Op> {
    pub(crate) fn new(source: S, op: Op, is_stack: bool) -> Self {
        Self { source, op, is_stack }
    }
}

/// The layout that hands the result of each group to its items; `None` if each item needs a copy.
fn broadcast(grouping: &Grouping<'_>, shape: Shape) -> Option<Layout> {
    let mut of_results = shape;
    match grouping {
        Grouping::Whole => of_results.fill(1),
        Grouping::Axes(axes) => axes.iter().for_each(|&axis| of_results[axis] = 1),
        _ => return None,
    }
    let mut strides = of_results.row_major(1);
    strides.iter_mut().zip(of_results.iter()).filter(|(_, extent)| **extent == 1).for_each(|(stride, _)| *stride = 0);
    Some(Layout { offset: 0, shape, strides })
}

impl<S: StageSource, Op: Reduction<ItemOf<S>>> With<S, Op> {
    fn reread<'a>(&'a self, device: &'a Device, earlier: Option<&'a [StageItems]>) -> Reread<'a, S::Input> {
        Reread { input: self.source.input(), is_stack: self.is_stack, device, earlier }
    }

    /// What spreads the results of `job`, before there are any; `None` if they are broadcast.
    fn spread<'a>(
        &'a self,
        input: &'a Reread<'a, S::Input>,
        job: &Job<'_>,
        grouping: &Grouping<'_>,
    ) -> Option<Spread<'a, S::Input, Op, Op::Out>> {
        let shape = job.bindings.operands[0].layout.shape;
        broadcast(grouping, shape).is_none().then(|| Spread {
            input,
            op: &self.op,
            lookup: Lookup::new(grouping, shape, job.groups.count()),
            results: Array::host::<Option<Op::Out>>(&[]).table(),
            numbers: None,
        })
    }
}

impl<S, Op> Sealed for With<S, Op> {}

impl<S: StageSource<Input: Input<Presence: HoleFree>>, Op: Reduction<ItemOf<S>>> Unfiltered for With<S, Op> {}

/// Unless it is held, its operands are those of its input, and then the result for each item, which only a hole may lack.
impl<S: StageSource, Op: Reduction<ItemOf<S>>> Input for With<S, Op> {
    type Item = (ItemOf<S>, Op::Out);
    type Presence = <S::Input as Input>::Presence;
    const OPERANDS: usize = S::Input::OPERANDS + 1;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        let (is_held, first_operand, first_stage) =
            (bindings.holds_next(), bindings.operands.len(), bindings.stages.len());
        let shape = joined::bind(self.source.input(), self.is_stack, bindings)?;
        if is_held {
            self.op.bind(&mut bindings.captures);
            bindings.hold(HeldStage::Tree(self.source.rows(shape)));
            return Ok(shape);
        }

        // The checks of the reduction alone.
        check_accumulator(Op::Acc::DEVICE_SIZE)?;
        let (operands, grouping) = (bindings.operands[first_operand..].into(), self.source.grouping());
        let mut own = Bindings { operands, device: bindings.device, ..Bindings::default() };
        self.op.bind(&mut own.captures);
        own.admit_tables()?;
        self.source.admit(&mut own)?;
        let job = Job::new(own, &grouping, &[], ResultPer::Group)?;

        let origin = Origin::Stage(bindings.stages.len(), Element::of::<Option<Op::Out>>());
        let layout = broadcast(&grouping, shape).filter(|_| !S::FINDS_GROUPS).unwrap_or(Layout::row_major(shape));
        bindings.stages.push(BoundStage {
            earlier: bindings.stages.len() - first_stage,
            reads_streamed: job.reads_streamed(),
            finds_groups: S::FINDS_GROUPS,
            needs_host: job.needs_host(),
            ..BoundStage::new(self, shape)
        });
        bindings.add_operand(origin, layout, job.bindings.device.chosen())
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        let fields = if body.holds_next() {
            hold_tree(self.source.input(), &self.op, Work::With, cx, body);
            [HeldCode::ITEM, HeldCode::RESULT].map(String::from)
        } else {
            [
                self.source.input().emit(cx, body),
                open_option(<Option<Op::Out>>::TYPE, &body.operand::<Option<Op::Out>>(cx)).1,
            ]
        };
        body.tuple::<Self::Item>(cx, &fields)
    }

    #[inline(always)]
    #[allow(unsafe_code, reason = "it is part of the CPU's inner loops")]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<Self::Item> {
        // SAFETY: the CPU collects a stage, so an array of the results follows the input's operands.
        unsafe {
            let item = self.source.input().item(cursor, operand)?;
            Some((item, <Unsplit as Parts<Option<Op::Out>>>::load(cursor, operand + S::Input::OPERANDS)?))
        }
    }
}

impl<S: StageSource, Op: Reduction<ItemOf<S>>> Stage for With<S, Op> {
    fn collect_on(&self, device: &Device, items: usize, earlier: &[StageItems]) -> Result<StageItems> {
        let (input, op) = (self.reread(device, Some(earlier)), Perhaps { op: &self.op });
        let mut found = Buffer::<Option<Op::Out>>::temporary(device, 0, |_| Ok(()))?;
        if items == 0 {
            check_unread_groups(Reduce::new(&op, &input, &self.source.grouping(), &[])?.job())?;
        } else {
            self.source.with_groups(device, &mut |grouping| {
                let form = call::Form::<_, _, S::Keys>::new(&op, &input);
                let reduce = Call::new(&form, grouping, &[])?;
                let launch =
                    call::launcher(reduce.job(), call::usual_launcher::<ItemOf<S>, Perhaps<'_, Op>, S::Keys>())?;
                found = Buffer::temporary(device, reduce.job().groups.count(), |results| {
                    reduce.run_apart(Mode::Overwrite, &mut [results], launch)
                })?;
                let Some(spread) = self.spread(&input, reduce.job(), grouping) else { return Ok(()) };
                let numbers = Line::of(reduce.job()).map(|line| line.numbers(device)).transpose()?;
                let spread = Spread { results: found.table(), numbers: numbers.as_ref().map(Buffer::array), ..spread };
                found = Buffer::temporary(device, items, |output| call::write_new(&spread.collection()?, output))?;
                Ok(())
            })?;
        }
        Ok(Some(Box::new(found)))
    }

    fn plan(&self, device: &Device, items: usize, inspection: &mut dyn Any) -> Result<()> {
        let (input, op, grouping) = (self.reread(device, None), Perhaps { op: &self.op }, self.source.grouping());
        let (reduce, inspection) = (Reduce::new(&op, &input, &grouping, &[])?, Inspection::of(inspection));
        if items == 0 {
            return Ok(());
        }
        inspection.buffer::<Option<Op::Out>>(reduce.job().groups.count());
        inspection.reduction(reduce.job(), &reduce.recipe::<Unsplit>(), Phase::Whole(Mode::Overwrite))?;
        let Some(spread) = self.spread(&input, reduce.job(), &grouping) else { return Ok(()) };
        if let Some(line) = Line::of(reduce.job()) {
            reduce.job().keys().map_or(Ok(()), |keys| inspection.stages(&keys.bindings))?;
            inspection.buffer::<u64>(line.places);
            line.plan(inspection.target(), |schedule| inspection.visit(schedule))?;
        }
        inspection.buffer::<Option<Op::Out>>(items);
        inspection.collection::<_, Unsplit>(&spread.collection()?)
    }
}

impl<S: fmt::Debug, Op> fmt::Debug for With<S, Op> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("With").field("source", &self.source).finish_non_exhaustive()
    }
}
