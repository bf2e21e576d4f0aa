//! What gpured's own tests need to compile kernels without a GPU.

use super::destination::Destination;
use super::grouping::SizedSource;
use super::input::Unfiltered;
use super::inspect;
use super::operator::Reduction;
use crate::algorithm::map::{self, Collect};
use crate::algorithm::{Target, offsets, runs};
use crate::error::Result;
use crate::job::{Mode, Outputs};
use crate::memory::{Array, OffsetArray, OffsetType};
use crate::schedule::{self, Schedule};
use std::path::Path;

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
    source.open(|input, grouping| inspect::reduce_into(op, input, grouping, destination, mode, inspect::sources))
}

/// The kernel of `collect_into`, or without a destination of `collect`.
pub fn collect_sources<I: Unfiltered, D: Destination<I::Item>>(
    input: I,
    mut destination: Option<D>,
) -> Result<Vec<String>> {
    let mut outputs = Outputs::new();
    destination.as_mut().map_or(Ok(()), |destination| destination.bind(&mut outputs))?;
    let call = Collect::new(&input, &outputs)?;
    Ok(schedule::sources(&map::schedule(call.job(), &call.recipe::<D::Parts>(), Target::H100)?))
}

/// A sample of each kernel that does not depend on a pipeline.
pub fn support_sources() -> Result<Vec<String>> {
    let signed = OffsetArray { array: Array::host(&[0u32]), integer: OffsetType { bytes: 4, is_signed: true } };
    let schedules = [
        offsets::standalone(signed, 0, Target::H100)?.0,
        offsets::standalone(OffsetArray::host(&[0]), 0, Target::H100)?.0,
        runs::Plan::new(Array::host(&[0u8]), Target::H100).counting()?,
        runs::Plan::new(Array::host(&[0u128]), Target::H100).counting()?,
        Schedule::of_first_failure(),
    ];
    Ok(schedules.iter().flat_map(schedule::sources).collect())
}
