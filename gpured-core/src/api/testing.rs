//! What gpured's own tests need to compile kernels without a GPU.

use super::destination::Destination;
use super::grouping::SizedSource;
use super::input::Input;
use super::inspect::{self, Inspection, Purpose};
use super::operator::Reduction;
use crate::algorithm::by_key::distinct::KeyCode;
use crate::algorithm::map::{self, Collect};
use crate::algorithm::reduce::{self, Phase, Reduce};
use crate::algorithm::select::{Neighbours, RankKey, Select};
use crate::algorithm::{Target, offsets, runs};
use crate::error::Result;
use crate::job::{self, Grouping, InputCode, Mode, Outputs, Unsplit};
use crate::memory::{Array, OffsetArray, OffsetType};
use crate::schedule::{self, Launch, Schedule};
use gpured_kernels::{
    Arguments, FirstFailureArguments, FlagStraysArguments, ListSlotsArguments, MarksToOffsetsArguments,
    PutBackArguments, RankSlotsArguments, ScanDigitsArguments, SearchArguments, THREADS, UnpackKeysArguments,
};
use gpured_lang::{DeviceType, Func};
use std::path::Path;

pub use gpured_driver::compile_in_background;

/// Compiles `source` to machine code with the NVRTC in `folder`.
pub fn compile_with(folder: &Path, architecture: u32, source: &str) -> Result<Vec<u8>> {
    Ok(gpured_driver::compile_with(folder, architecture, source)?)
}

/// The PTX of `source`, from the NVRTC in `folder`.
pub fn ptx_with(folder: &Path, architecture: u32, source: &str) -> Result<String> {
    Ok(String::from_utf8_lossy(&gpured_driver::compile_to_ptx_with(folder, architecture, source)?).into())
}

/// The kernels of `reduce_into`, or with `accumulates` of `accumulate_into`.
pub fn sources_into<S: SizedSource, Op: Reduction<S::Item>>(
    op: &Op,
    source: S,
    destination: impl Destination<Op::Out>,
    accumulates: bool,
) -> Result<Vec<String>> {
    let mode = if accumulates { Mode::Accumulate } else { Mode::Overwrite };
    source
        .open(|input, grouping| inspect::reduce_into(op, input, grouping, destination, mode, Purpose::Sources))
        .map(Inspection::into_sources)
}

/// The kernels of `collect_into`, or without a destination of `collect`.
pub fn collect_sources<I: Input, D: Destination<I::Item>>(input: I, destination: Option<D>) -> Result<Vec<String>> {
    let mut outputs = Outputs::new();
    destination.map_or(Ok(()), |destination| destination.bind(&mut outputs))?;
    let call = Collect::new(&input, &outputs)?;
    inspect::collect::<I, D::Parts>(&call, Purpose::Sources).map(Inspection::into_sources)
}

/// The general kernels for reducing `input`, and for collecting it.
pub fn general_sources<I: Input, Op: Reduction<I::Item>>(op: &Op, input: I) -> Result<Vec<String>> {
    let (whole, items) = (Reduce::new(op, &input, &Grouping::Whole, &[])?, Collect::new(&input, &[])?);
    let phase = Phase::Whole(Mode::Overwrite);
    let schedules = [
        reduce::general_schedule(whole.job(), &whole.recipe::<Unsplit>(), phase, Target::H100)?,
        map::general_schedule(items.job(), &items.recipe::<Unsplit>())?,
    ];
    Ok(schedules.iter().flat_map(schedule::sources).collect())
}

/// The kernels that only `group_by` runs over `keys`.
pub fn group_by_sources<I: Input>(keys: I) -> Result<Vec<String>> {
    let code = KeyCode { types: typeid::of::<I>(), ty: I::Item::TYPE, emit: &|cx| InputCode::of(&keys, cx) };
    code.sources(&job::bind(&keys, |_| ())?)
}

/// The kernels for the `k` items with the greatest `key`, and for a quantile.
pub fn selection_sources<S: SizedSource, F: Func<S::Item, Out: RankKey>>(
    source: S,
    k: usize,
    key: F,
    interpolate: impl Func<Neighbours<F::Out>>,
) -> Result<Vec<String>> {
    source.open(|input, grouping| Select::new(input, grouping, &key, &[])?.sources(k, &interpolate))
}

/// A schedule of the kernel that takes `A`, with its default policy.
fn alone<A: Arguments<Policy: Default> + Default>() -> Result<Schedule<'static>> {
    let mut schedule = Schedule::default();
    schedule.push(Launch::new(A::Policy::default(), A::default(), 1, THREADS)).map(|()| schedule)
}

/// A sample of each kernel that does not depend on a pipeline.
pub fn support_sources() -> Result<Vec<String>> {
    let signed = OffsetArray { array: Array::host(&[0u32]), integer: OffsetType { bytes: 4, is_signed: true } };
    let buckets = runs::Buckets { flags: Array::host(&[0u32]), shift: 0 };
    let schedules = [
        offsets::standalone(signed, 0, Target::H100)?.0,
        offsets::standalone(OffsetArray::host(&[0]), 0, Target::H100)?.0,
        runs::Plan::new(Array::host(&[0u8]), 1, Target::H100).counting()?,
        runs::Plan::new(Array::host(&[0u128]), 1, Target::H100).counting()?,
        runs::Plan::new(Array::host(&[0u64]), 1, Target::H100).picking(buckets).counting()?,
        alone::<FirstFailureArguments>()?,
        alone::<SearchArguments>()?,
        alone::<ScanDigitsArguments>()?,
        alone::<MarksToOffsetsArguments>()?,
        alone::<ListSlotsArguments>()?,
        alone::<RankSlotsArguments>()?,
        alone::<FlagStraysArguments>()?,
        alone::<PutBackArguments>()?,
        alone::<UnpackKeysArguments>()?,
    ];
    Ok(schedules.iter().flat_map(schedule::sources).collect())
}
