//! A program whose shapes keep changing. Its first call waits for a kernel, and a general one serves the others.

use std::time::Instant;

use gpured::__private::testing::compile_in_background;
use gpured::prelude::*;
use rayon::prelude::*;

use crate::check::{same, sampled_indices};
use crate::data::{Data, scramble};
use crate::error::Result;
use crate::operators::sum_of;
use crate::suites::axis::Layout;
use crate::trial::{Case, Trial};

const SHAPES: usize = 200;
const QUICK_SHAPES: usize = 2;

/// The most that a call may take on average: 2 s for all the shapes.
const LIMIT_MICROSECONDS: f64 = 10_000.0;

pub fn cases() -> Vec<Case<'static>> {
    vec![Case::new("200 new shapes", first_calls)]
}

/// No other case has this operator, so none of its kernels is compiled yet.
#[reduction(identity = 0.0)]
fn uncompiled_sum(a: f32, b: f32) -> f32 {
    a + b
}

/// A matrix with extents from 1 to 8,191, each power of two being as likely as the next.
fn drawn_layout(data: &Data, draw: usize) -> Layout {
    let extent = |side: usize| {
        let random = (scramble((2 * draw + side) as u64) >> 32) as usize;
        let power = 1 << (random % 13);
        data.side(power + random / 13 % power)
    };
    Layout { shape: vec![extent(0), extent(1)], axis: draw % 2 }
}

/// The mean time of one pass over the shapes. A second pass would find every kernel compiled.
fn first_calls(trial: &mut Trial<'_>) -> Result {
    let (data, x) = (trial.data, trial.data.arena::<f32>()?);
    let count = if data.quick { QUICK_SHAPES } else { SHAPES };
    let layouts: Vec<_> = (0..count).map(|draw| drawn_layout(data, draw)).collect();
    let groups = |layout: &Layout| x.slice(..layout.items()).shape(&layout.shape).axis(layout.axis);

    trial.take_turn();
    UncompiledSum.reduce(x.slice(..1))?;
    compile_in_background(true);
    let start = Instant::now();
    let results = layouts.iter().map(|layout| UncompiledSum.reduce(groups(layout))).collect::<gpured::Result<Vec<_>>>();
    compile_in_background(false);
    let results = results?;
    data.device.synchronize()?;
    trial.record(start.elapsed().as_secs_f64() * 1e6 / count as f64, "us", LIMIT_MICROSECONDS);
    trial.compare_with_recorded(&[], data.device.is_gpu());
    // The next case should have the cores to itself.
    layouts.par_iter().try_for_each(|layout| UncompiledSum.prepare(groups(layout)))?;

    for (layout, sums) in layouts.iter().zip(results) {
        let sums = sums.to_vec()?;
        for group in sampled_indices(layout.groups()) {
            same(&format!("output {group} of {}", layout.name()), sums[group], sum_of::<f32>(layout.group(group)))?;
        }
    }
    Ok(())
}
