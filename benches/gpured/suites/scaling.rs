//! Sums over 10^9 bytes, beside the same over a tenth of them.

use gpured::ops::Sum;
use gpured::prelude::*;

use super::axis::{Layout, SUM};
use super::ragged::{Lengths, sample_segments};
use crate::data::Data;
use crate::error::Result;
use crate::operators::sum_of;
use crate::race::Race;
use crate::trial::Case;

const TENTH_ITEMS: usize = 25_000_000;
const TARGET: f64 = 11.0;

type Call<'a> = Box<dyn FnMut() -> Result + 'a>;

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    vec![
        tenfold("one row", |data, items| along(data, vec![1, items], 1)),
        tenfold("more rows of 1000", |data, items| along(data, vec![items / 1000, 1000], 1)),
        tenfold("longer columns of 1000", |data, items| along(data, vec![items / 1000, 1000], 0)),
        tenfold("more columns of 100", |data, items| along(data, vec![100, items / 100], 0)),
        tenfold("segments below 200", |data, items| segments(data, Lengths::Below(200), items)),
        tenfold("pareto segments", |data, items| segments(data, Lengths::Pareto, items)),
    ]
}

/// `prepare` checks the result for a number of items, and returns the call.
fn tenfold(name: &str, prepare: fn(&Data, usize) -> Result<Call<'_>>) -> Case<'static> {
    Case::new(name, move |trial| {
        let (data, tenth) = (trial.data, trial.data.count(TENTH_ITEMS));
        Race::new(prepare(data, 10 * tenth)?).reference("a tenth", Some(TARGET), prepare(data, tenth)?).run(trial)
    })
}

fn along(data: &Data, shape: Vec<usize>, axis: usize) -> Result<Call<'_>> {
    let (x, layout) = (data.arena()?, Layout { shape, axis });
    let ((mut out, _), slots) = (SUM.checked(data, x, &layout)?, data.slots(layout.items(), 4));
    Ok(Box::new(move || (SUM.reduce)(x, slots.next(), &layout, &mut out)))
}

fn segments(data: &Data, lengths: Lengths, items: usize) -> Result<Call<'_>> {
    let (x, slots, on_host) = (data.arena::<f32>()?, data.slots(items, 4), lengths.offsets(data, items));
    let offsets = data.device.upload(&on_host)?;
    let mut out = Sum.reduce(x.slice(slots.first()).segments(&offsets))?;
    sample_segments(&out, &on_host, sum_of::<f32>)?;
    Ok(Box::new(move || Ok(Sum.reduce_into(x.slice(slots.next()).segments(&offsets), &mut out)?)))
}
