//! The one tree on rayon's threads.
//!
//! `groups` shares out the groups, and `tree` splits each down to pieces. Both see only nodes. `typed` reduces the
//! pieces, and is the only part that is compiled for each operator and input.

mod folds;
mod groups;
mod metered;
mod route;
mod tile;
mod tree;
mod typed;
mod windows;

pub use folds::{Folds, RADIX};
pub use groups::{Deliver, cut};
pub use typed::{Node, Typed};

use super::Reducer;
use crate::error::{Error, Result};
use crate::job::{Job, Mode, Parts, Producer, TypedJob};
use crate::memory::ArrayMut;
use gpured_lang::{Cx, Value};
use std::any::Any;
use std::sync::OnceLock;

/// Writes the result of each group of `job`, which runs on the CPU.
pub fn results<I: Producer, Op: Reducer<I::Item>, P: Parts<Op::Out>>(
    op: &Op,
    job: &TypedJob<'_, I>,
    mode: Mode,
    outputs: &mut [ArrayMut<'_>],
) -> Result<()> {
    // SAFETY: `groups::run` goes no further than the job's checked layouts and offsets allow, and delivers each group once.
    unsafe {
        results_by::<I, Op, P>(op, job, mode, outputs, |folds, job, deliver| {
            groups::run(folds, job, &|| uses_positions(op), deliver)
        })
    }
}

/// The same, where `run` finds the groups.
///
/// # Safety
/// `run` gives the folds only places of the job's items. It delivers each group at most once, and all if it succeeds.
pub unsafe fn results_by<I: Producer, Op: Reducer<I::Item>, P: Parts<Op::Out>>(
    op: &Op,
    job: &TypedJob<'_, I>,
    mode: Mode,
    outputs: &mut [ArrayMut<'_>],
    run: impl FnOnce(&Typed<'_, Op, I>, &Job<'_>, Deliver<'_, Node<Op, I>>) -> Result<()>,
) -> Result<()> {
    assert!(P::fit_on_host(outputs, job.job().groups.count()));
    assert!(mode == Mode::Overwrite || !outputs.iter().any(ArrayMut::is_new));
    let arrays = &*outputs;
    let write = |group, root| {
        let result = match (mode, root) {
            (Mode::Overwrite, Some(root)) => op.finish_root(root),
            (Mode::Overwrite, None) => op.for_empty_group().ok_or(Error::Empty { group })?,
            (Mode::Accumulate, Some(root)) => {
                // SAFETY: as for the write below, and memory that is not new is initialised.
                let earlier = unsafe { P::read(arrays, group) };
                op.finish_root(op.combine_pair(same_type(earlier), root))
            }
            (Mode::Accumulate, None) => return Ok(()),
        };
        // SAFETY: the outputs fit, and each group is delivered once.
        unsafe { P::write(arrays, group, result) };
        Ok(())
    };
    // SAFETY: the caller's promise.
    unsafe { typed::for_each_root(op, job, run, &write) }?;
    // SAFETY: every group has been delivered.
    outputs.iter_mut().for_each(|output| unsafe { output.assume_written() });
    Ok(())
}

/// The root of each group of `job`, which runs on the CPU.
pub fn roots<I: Producer, Op: Reducer<I::Item>>(op: &Op, job: &TypedJob<'_, I>) -> Result<Vec<Option<Op::Acc>>> {
    let roots = vec![OnceLock::new(); job.job().groups.count()];
    let keep = |group: usize, root| {
        roots[group].get_or_init(|| root);
        Ok(())
    };
    // SAFETY: `groups::run` goes no further than the job's checked layouts and offsets allow.
    unsafe {
        typed::for_each_root(
            op,
            job,
            |folds, job, deliver| groups::run(folds, job, &|| uses_positions(op), deliver),
            &keep,
        )
    }?;
    Ok(roots.into_iter().map(|root| root.into_inner().flatten()).collect())
}

fn uses_positions<T>(op: &impl Reducer<T>) -> bool {
    op.emit_functions(&mut Cx::default()).uses_positions
}

fn same_type<Out: Value, Acc: Value>(out: Out) -> Acc {
    *(&out as &dyn Any).downcast_ref().expect("only an operator whose output is its accumulator accumulates")
}
