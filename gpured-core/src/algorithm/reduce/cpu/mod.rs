//! The one tree on rayon's threads.
//!
//! `groups` shares out the groups, `tree` splits each down to `pieces`, and those go level by level. All see only `nodes`
//! without a type. `typed` has the `steps` of a level, and is the only part that is compiled for each operator and input.

mod groups;
mod nodes;
mod pieces;
mod route;
mod sinks;
mod steps;
mod tile;
mod tree;
mod typed;
mod windows;

pub use groups::cut;
pub use nodes::{Nodes, Stack};
pub use pieces::Pieces;
pub use sinks::{Deliver, write_results};
pub use steps::{RADIX, Steps};
pub use typed::{Node, Typed};

use super::{CpuForm, Reducer};
use crate::error::Result;
use crate::job::{Job, Mode, Parts, Producer, TypedJob};
use crate::memory::ArrayMut;
use sinks::Roots;
use std::marker::PhantomData;
use std::sync::OnceLock;

/// The CPU form of a job that has no keys.
pub struct Unkeyed;

impl CpuForm for Unkeyed {
    unsafe fn results<I: Producer, Op: Reducer<I::Item>, P: Parts<Op::Out>>(
        op: &Op,
        input: &I,
        job: &Job<'_>,
        mode: Mode,
        outputs: &mut [ArrayMut<'_>],
    ) -> Result<()> {
        // SAFETY: the caller's promise. `groups::run` goes no further than the job's checked layouts and offsets allow, and
        // delivers each group once.
        unsafe {
            let steps = Typed::new(op, input);
            write_results::<I, Op, P>(op, job, mode, outputs, |deliver| groups::run(&steps, job, deliver))
        }
    }
}

/// The root of each group of `job`, which runs on the CPU.
pub fn roots<I: Producer, Op: Reducer<I::Item>>(op: &Op, job: &TypedJob<'_, I>) -> Result<Vec<Option<Op::Acc>>> {
    assert!(!job.job().device().is_gpu());
    let roots = Roots::<Op::Acc, I::Presence>(vec![OnceLock::new(); job.job().groups.count()], PhantomData);
    // SAFETY: the job was bound from this input, and `groups::run` goes no further than its checked layouts and offsets allow.
    groups::run(&unsafe { Typed::new(op, job.input()) }, job.job(), &roots)?;
    Ok(roots.0.into_iter().map(OnceLock::into_inner).collect())
}
