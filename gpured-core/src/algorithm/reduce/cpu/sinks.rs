//! Where the roots of groups go.

use super::nodes::{Nodes, Stack};
use crate::algorithm::reduce::Reducer;
use crate::error::{Lack, Result};
use crate::job::{Job, Mode, Parts, Presence, Producer};
use crate::memory::ArrayMut;
use gpured_lang::Value;
use std::any::Any;
use std::marker::PhantomData;
use std::sync::OnceLock;

/// Takes the roots of groups whose outputs start at one place and lie a stride apart, or none for one empty group.
pub trait Sink: Sync {
    fn take(&self, first: usize, stride: usize, roots: Nodes<'_>) -> Result<()>;
}

pub type Deliver<'a> = &'a dyn Sink;

/// A sink whose outputs start further on.
pub struct Shifted<'a>(pub Deliver<'a>, pub usize);

impl Sink for Shifted<'_> {
    fn take(&self, first: usize, stride: usize, roots: Nodes<'_>) -> Result<()> {
        self.0.take(self.1 + first, stride, roots)
    }
}

/// Delivers all the nodes of `stack`, and empties it.
#[inline]
pub fn deliver_all(deliver: Deliver<'_>, first: usize, stride: usize, stack: &mut Stack) -> Result<()> {
    let outcome = deliver.take(first, stride, stack.top(stack.len()));
    stack.pop(stack.len());
    outcome
}

/// Writes the results of the roots that `run` delivers.
///
/// # Safety
/// Those are nodes of this operator and input. It delivers each group of `job` at most once, and all if it succeeds.
#[inline]
pub unsafe fn write_results<I: Producer, Op: Reducer<I::Item>, P: Parts<Op::Out>>(
    op: &Op,
    job: &Job<'_>,
    mode: Mode,
    outputs: &mut [ArrayMut<'_>],
    run: impl FnOnce(Deliver<'_>) -> Result<()>,
) -> Result<()> {
    expect_writable(job, mode, outputs, P::fit_on_host);
    run(&Results::<Op, I::Item, I::Presence, P> { op, mode, outputs, types: PhantomData })?;
    // SAFETY: every group has been delivered.
    unsafe { assume_written(outputs) };
    Ok(())
}

fn expect_writable(job: &Job<'_>, mode: Mode, outputs: &[ArrayMut<'_>], fit: fn(&[ArrayMut<'_>], usize) -> bool) {
    assert!(!job.device().is_gpu() && fit(outputs, job.groups.count()));
    assert!(mode == Mode::Overwrite || !outputs.iter().any(ArrayMut::is_new));
}

/// # Safety
/// As for [`ArrayMut::assume_written`].
unsafe fn assume_written(outputs: &mut [ArrayMut<'_>]) {
    // SAFETY: the caller's promise.
    outputs.iter_mut().for_each(|output| unsafe { output.assume_written() });
}

/// Only `write_results` makes one, whose caller's promise covers its use.
struct Results<'r, 'a, Op, T, Holes, P> {
    op: &'r Op,
    mode: Mode,
    outputs: &'r [ArrayMut<'a>],
    types: PhantomData<fn(T, Holes, P)>,
}

impl<Op: Reducer<T>, T, Holes: Presence, P: Parts<Op::Out>> Sink for Results<'_, '_, Op, T, Holes, P> {
    fn take(&self, mut group: usize, stride: usize, roots: Nodes<'_>) -> Result<()> {
        if roots.is_empty() {
            return self.write_empty(group);
        }
        // SAFETY: they are such nodes.
        for &root in unsafe { roots.typed::<Holes::Node<Op::Acc>>() } {
            match Holes::acc(root) {
                Some(mut root) => {
                    if self.mode == Mode::Accumulate {
                        // SAFETY: as for the write below, and memory that is not new is initialised.
                        root = self.op.combine_pair(same_type(unsafe { P::read(self.outputs, group) }), root);
                    }
                    // SAFETY: the outputs fit, and each group is delivered once.
                    unsafe { P::write(self.outputs, group, self.op.finish_root(root)) };
                }
                None => self.write_empty(group)?,
            }
            group = group.wrapping_add(stride);
        }
        Ok(())
    }
}

impl<Op: Reducer<T>, T, Holes, P: Parts<Op::Out>> Results<'_, '_, Op, T, Holes, P> {
    fn write_empty(&self, group: usize) -> Result<()> {
        if self.mode == Mode::Overwrite {
            let Some(result) = self.op.for_empty_group() else { return Err(Lack::Group.at(group)) };
            // SAFETY: the outputs fit, and each group is delivered once.
            unsafe { P::write(self.outputs, group, result) };
        }
        Ok(())
    }
}

fn same_type<Out: Any, Acc: Any + Copy>(out: Out) -> Acc {
    *(&out as &dyn Any).downcast_ref().expect("only an operator whose output is its accumulator accumulates")
}

/// Keeps each root.
pub struct Roots<Acc, Holes>(pub Vec<OnceLock<Acc>>, pub PhantomData<fn(Holes)>);

impl<Acc: Value, Holes: Presence> Sink for Roots<Acc, Holes> {
    fn take(&self, first: usize, stride: usize, roots: Nodes<'_>) -> Result<()> {
        // SAFETY: `cpu::roots` pairs it with the folds that make such nodes.
        let roots = if roots.is_empty() { &[] } else { unsafe { roots.typed::<Holes::Node<Acc>>() } };
        for (at, root) in roots.iter().enumerate().filter_map(|(at, &root)| Some((at, Holes::acc(root)?))) {
            self.0[first + at * stride].get_or_init(|| root);
        }
        Ok(())
    }
}
