//! A copy of a view in its own order, for an algorithm that cannot read it well where it lies.

use super::tiled::Tiled;
use super::tuning::GENERATIONS;
use super::{Costs, interleave, plan, program, transpose};
use crate::algorithm::Target;
use crate::error::Result;
use crate::job::{Body, CppType, InputCode, IterationSpace, Job, Parts, Unsplit};
use crate::schedule::{Intermediate, Pipeline, ProgramCache, ProgramText, Schedule};
use gpured_lang::{Cx, Value};

/// Of a job's only operand.
pub struct DenseCopy {
    space: IterationSpace,
    pub item_bytes: usize,
}

impl DenseCopy {
    /// `None` unless the operand is a large array of words whose order is not that of memory.
    pub fn of(job: &Job<'_>, target: Target) -> Option<Self> {
        let ([operand], None) = (&job.bindings.operands[..], job.bindings.list()) else { return None };
        let tuning = &target.tuning(GENERATIONS).transpose;
        let element = operand.origin.element().filter(|it| it.size == it.align && it.size <= size_of::<u64>())?;
        if job.bindings.items() < tuning.least_copied_items || target.is_general() {
            return None;
        }
        let space = IterationSpace::whole(&job.bindings.operands);
        let is_turned = Tiled::of(&space, &job.bindings.operands, element.size, usize::MAX, tuning)
            .is_some_and(|tiled| transpose::read_along(&tiled).is_some() || interleave::launch(&tiled).is_some());
        is_turned.then_some(Self { space, item_bytes: element.size })
    }

    /// Adds the step that makes it.
    pub fn add<'a>(&'a self, schedule: &mut Schedule<'a>, job: &'a Job<'_>, target: Target) -> Result<Intermediate> {
        static PROGRAMS: ProgramCache<usize, Costs> = ProgramCache::new();
        let emit = match self.item_bytes {
            1 => copying::<u8>,
            2 => copying::<u16>,
            4 => copying::<u32>,
            _ => copying::<u64>,
        };
        let (program, costs) = PROGRAMS.get(self.item_bytes, &Default::default(), emit)?;
        let address = schedule.scratch(self.space.length.saturating_mul(self.item_bytes));
        let step = Pipeline::for_step(program, job.bindings.view().without_captures());
        schedule.in_steps(step, address, |schedule| {
            plan::add_launch(schedule, &self.space, &job.bindings.operands, costs, target)
        })?;
        Ok(Intermediate { address, item_bytes: self.item_bytes })
    }
}

fn copying<T: Value>(cx: &mut Cx) -> (ProgramText, Costs) {
    let mut body = Body::default();
    let input = InputCode { item: body.operand::<T>(cx), body, filters: false };
    program((input, CppType::of::<T>(cx), <Unsplit as Parts<T>>::list()))
}
