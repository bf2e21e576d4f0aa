//! One whole whose parts lie on several devices.

use super::forest::{self, Forest};
use super::{Part, Ungrouped, conclude};
use crate::algorithm::reduce::Reduce;
use crate::api::grouping::Source;
use crate::api::input::{Input, IntoInput};
use crate::api::operator::Reduction;
use crate::error::Result;
use crate::memory::Device;
use crate::sealed::Sealed;
use gpured_lang::Value;
use std::panic::resume_unwind;
use std::thread;

/// The items of `inputs`, one after another, as one whole. Each is reduced where it lives, and all devices work at once.
///
/// Views have one type wherever their data is, so buffers, host data and streamed data mix as views. An operator's
/// positions count through the whole; `enumerate` counts within its own input.
///
/// ```
/// # use gpured::{ops::ArgMin, prelude::*, shards};
/// let device = Device::auto()?;
/// let (near, far, large) = (device.upload(&[5i32, 3])?, [4, 8], [7, 1]);
/// let whole = shards([near.slice(..), view(&far), device.streamed(&large)]);
/// assert_eq!(ArgMin.reduce(whole)?, (5, 1));
/// # Ok::<(), gpured::Error>(())
/// ```
pub fn shards<I: IntoInput>(inputs: impl IntoIterator<Item = I>) -> Shards<I::Input> {
    Shards { inputs: inputs.into_iter().map(I::into_input).collect() }
}

/// The source that [`shards`] makes.
#[derive(Clone, Debug)]
#[must_use = "shards do nothing until a verb reduces them"]
pub struct Shards<I> {
    inputs: Vec<I>,
}

impl<I> Sealed for Shards<I> {}

impl<I: Input> Source for Shards<I> {
    type Item = I::Item;
    type Output<R: Value> = R;

    fn reduce_with<Op: Reduction<I::Item>>(self, op: &Op) -> Result<Op::Out> {
        conclude(op, &self.forest(op, 0)?)
    }
}

impl<I: Input> Ungrouped for Shards<I> {
    fn into_part(self) -> impl Part<I::Item> {
        self
    }
}

impl<I: Input> Part<I::Item> for Shards<I> {
    fn items(&self) -> Result<usize> {
        let end =
            self.inputs.iter().try_fold(0, |start, input| forest::positions(start, input.items()?).map(|at| at.end));
        end.map(|end| end as usize)
    }

    fn forest<Op: Reduction<I::Item>>(&self, op: &Op, start: u64) -> Result<Forest<Op::Acc>> {
        let (mut shares, mut end) = (Vec::<(&Device, Vec<(&I, u64)>)>::new(), start);
        for input in &self.inputs {
            let device = Reduce::bind(op, input)?.device.get();
            match shares.iter_mut().find(|(known, _)| *known == device) {
                Some((_, share)) => share.push((input, end)),
                None => shares.push((device, vec![(input, end)])),
            }
            end = forest::positions(end, input.items()?)?.end;
        }
        let merged = |left: Forest<Op::Acc>, right: Result<_>| left.merge(&right?, &|a, b| op.combine(a, b));
        let reduce = |(_, share): &(&Device, Vec<(&I, u64)>)| {
            share.iter().map(|&(input, start)| input.forest(op, start)).try_fold(Forest::empty(end), merged)
        };
        // A worker of rayon's that waited for other threads could starve them of the pool.
        let in_pool = rayon::current_thread_index().is_some();
        let (own, others): (Vec<_>, Vec<_>) = shares.iter().partition(|(device, _)| {
            in_pool || shares.len() == 1 || device.gpu().is_none_or(|gpu| gpu.stream.is_bound_to_a_thread())
        });
        // Threads of their own: a GPU's mostly waits, and would keep one of rayon's from the CPU's share.
        thread::scope(|scope| {
            let threads: Vec<_> = others.into_iter().map(|share| scope.spawn(|| reduce(share))).collect();
            let own = own.into_iter().map(reduce).try_fold(Forest::empty(end), merged);
            let join = |thread: thread::ScopedJoinHandle<'_, _>| thread.join().unwrap_or_else(|p| resume_unwind(p));
            let others: Vec<_> = threads.into_iter().map(join).collect();
            others.into_iter().try_fold(own?, merged)
        })
    }
}
