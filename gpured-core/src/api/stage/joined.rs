//! The input of `with`. A list can be only its pipeline's one operand, so its vectors are joined into a buffer first.

use super::Scan;
use crate::algorithm::scan::shape_of;
use crate::api::grouping::Grouped;
use crate::api::input::{Input, List};
use crate::api::operator::Latest;
use crate::error::Result;
use crate::job::{Bindings, Body, BoundStage, Cursor, Grouping, Job, Origin, ResultPer, Stage, StageItems};
use crate::memory::{Device, Layout, Shape};
use crate::sealed::Sealed;
use gpured_lang::{Cx, Value};
use std::any::Any;

impl<T: Value> Stage for List<'_, T> {
    fn collect_on(&self, device: &Device, items: usize, _: &[StageItems]) -> Result<StageItems> {
        Scan::new(Grouped::new(self, Grouping::Each), Latest).collect_on(device, items, &[])
    }

    fn plan(&self, device: &Device, items: usize, inspection: &mut dyn Any) -> Result<()> {
        Scan::new(Grouped::new(self, Grouping::Each), Latest).plan(device, items, inspection)
    }
}

/// Binds `input`. The vectors of a list become the rows of a matrix if it `is_stack`, and otherwise lie end to end.
pub fn bind<'s>(input: &'s impl Input, is_stack: bool, bindings: &mut Bindings<'s>) -> Result<Shape> {
    let shape = input.bind(bindings)?;
    input.list_stage().map_or(Ok(shape), |list| join_last(list, is_stack, bindings))
}

fn join_last<'s>(list: &'s dyn Stage, is_stack: bool, bindings: &mut Bindings<'s>) -> Result<Shape> {
    let vectors = bindings.operands.pop().expect("a list is an operand");
    let alone = Bindings { operands: [vectors].into_iter().collect(), ..Bindings::default() };
    let grouping = if is_stack { Grouping::Stack } else { Grouping::Each };
    let shape = shape_of(&Job::new(alone, &grouping, &[], ResultPer::Group)?);
    let origin = Origin::Stage(bindings.stages.len(), vectors.origin.element().expect("a list has items"));
    bindings.stages.push(BoundStage::new(list, shape));
    bindings.add_operand(origin, Layout::row_major(shape), None)
}

/// That input once more, as the first of a call on `device`. Its stages have run, and do not run again.
pub struct Reread<'a, I> {
    pub input: &'a I,
    pub is_stack: bool,
    pub device: &'a Device,
    /// What they gave; `None` if the call is only planned.
    pub earlier: Option<&'a [StageItems]>,
}

impl<I> Sealed for Reread<'_, I> {}

impl<I: Input> Input for Reread<'_, I> {
    type Item = I::Item;
    type Presence = I::Presence;
    const OPERANDS: usize = I::OPERANDS;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        let shape = bind(self.input, self.is_stack, bindings)?;
        match self.earlier {
            Some(earlier) => bindings.replace_stages(earlier),
            None => bindings.stages.clear(),
        }
        // The call's outputs are new.
        bindings.updates_in_place = false;
        bindings.device.admit(Some(self.device)).map(|()| shape)
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        self.input.emit(cx, body)
    }

    #[inline(always)]
    #[allow(unsafe_code, reason = "it is part of the CPU's inner loops")]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<I::Item> {
        // SAFETY: the operands are the input's, or buffers of the same types in their places.
        unsafe { self.input.item(cursor, operand) }
    }
}
