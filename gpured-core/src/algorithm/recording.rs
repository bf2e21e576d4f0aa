//! While a thread records, each call that it runs on the CPU is also planned for some GPUs, and its kernels are noted.
//!
//! The CPU branch of each algorithm calls in here, so a recording sees just the steps that a GPU would launch.

use super::Target;
use super::by_key::with_keys_as_on_gpu;
use super::reduce::{Phase, Recipe};
use crate::error::Result;
use crate::job::Job;
use crate::schedule::{Schedule, all_sources};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

/// Takes a schedule that has been planned.
pub type Visit<'v> = &'v mut dyn FnMut(Schedule<'_>) -> Result<()>;

/// Plans a call, or a step of one, for a target.
pub type Plan<'p> = &'p mut dyn FnMut(Target, Visit<'_>) -> Result<()>;

/// Records a reduction of any kind. Through a pointer, the linker can drop the kinds that a program never names.
pub type RecordReduction = fn(&Job<'_>, &dyn Recipe, Phase) -> Result<()>;

/// The sources of the kernels that one GPU needs.
pub type Sources = BTreeSet<String>;

struct Recording {
    gpus: Vec<(Target, Sources)>,
    reduction: RecordReduction,
}

thread_local! {
    /// Every call on the CPU reads it, even from another local's destructor, so it has none itself.
    static IS_ON: Cell<bool> = const { Cell::new(false) };
    static CURRENT: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

/// Puts the outer recording back, also after a panic.
struct Outer(Option<Recording>);

impl Drop for Outer {
    fn drop(&mut self) {
        IS_ON.set(self.0.is_some());
        CURRENT.set(self.0.take());
    }
}

/// The kernels that the `calls` of this thread need on each of the `gpus`.
pub fn of(gpus: &[Target], reduction: RecordReduction, calls: &mut dyn FnMut() -> Result<()>) -> Result<Vec<Sources>> {
    let gpus = gpus.iter().map(|&gpu| (gpu, Sources::new())).collect();
    let _outer = Outer(CURRENT.replace(Some(Recording { gpus, reduction })));
    IS_ON.set(true);
    calls()?;
    Ok(current(|recording| recording.gpus.drain(..).map(|(_, sources)| sources).collect()))
}

#[inline]
pub fn is_on() -> bool {
    IS_ON.get()
}

fn current<R>(read: impl FnOnce(&mut Recording) -> R) -> R {
    CURRENT.with_borrow_mut(|recording| read(recording.as_mut().expect("the thread records")))
}

/// Notes the tuned kernels of `plan` and all its general ones, if the thread records.
pub fn note(plan: Plan<'_>) -> Result<()> {
    if !is_on() {
        return Ok(());
    }
    for index in 0..current(|recording| recording.gpus.len()) {
        let gpu = current(|recording| recording.gpus[index].0);
        for target in [gpu, gpu.all_general()] {
            plan(target, &mut |schedule| {
                let sources = all_sources(schedule);
                current(|recording| recording.gpus[index].1.extend(sources));
                Ok(())
            })?;
        }
    }
    Ok(())
}

/// The same for a `plan` of `job`, which may have `Groups` of the CPU.
pub fn note_job(job: &Job<'_>, plan: &mut dyn FnMut(&Job<'_>, Target, Visit<'_>) -> Result<()>) -> Result<()> {
    let mut note_as = |job: &Job<'_>| note(&mut |target, visit| plan(job, target, visit));
    match job.keys().filter(|_| is_on()) {
        Some(keys) => {
            with_keys_as_on_gpu(keys, &mut |keys| note_as(&job.with_keys(keys.over(keys.bindings.reborrow()))?))
        }
        None => note_as(job),
    }
}

/// The same for one phase of a reduction.
#[inline]
pub fn note_reduction(job: &Job<'_>, recipe: &dyn Recipe, phase: Phase) -> Result<()> {
    if is_on() { current(|recording| recording.reduction)(job, recipe, phase) } else { Ok(()) }
}
