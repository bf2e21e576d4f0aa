//! Sums along either axis of 1 GiB matrices of every width, and of their transposed views.

use std::ops::Range;

use gpured::ops::Sum;
use gpured::prelude::*;

use super::axis::{Layout, SUM};
use crate::check::{same, sample_groups};
use crate::data::{Data, GIB};
use crate::operators::sum_of;
use crate::race::Race;
use crate::targets::scratch_limit;
use crate::trial::Case;

const FLOOR_TARGET: f64 = 1.25;
const TRANSPOSED_WIDTHS: [usize; 5] = [3, 32, 1001, 16_384, 1 << 26];

pub fn cases(data: &Data) -> Vec<Case<'_>> {
    let items = data.count(GIB / 4);
    let layouts = |width: usize| [0, 1].map(|axis| Layout { shape: vec![items / width, width], axis });
    let fits = |width: &usize| *width <= items / 2;
    let plain_widths = widths().into_iter().filter(fits).step_by(if data.quick { 7 } else { 1 });
    let mut cases: Vec<_> = plain_widths.flat_map(layouts).map(plain).collect();
    cases.extend(TRANSPOSED_WIDTHS.into_iter().filter(fits).flat_map(layouts).map(transposed));
    cases.extend([3, 1001, 16_384].into_iter().filter(fits).map(|width| whole_transposed(items / width, width)));
    cases.push(Case::scratch(scratch_limit(items * 4)));
    cases
}

/// Each power of two, an odd neighbour and an odd width between it and the next; all the narrowest.
fn widths() -> Vec<usize> {
    let mut widths: Vec<usize> =
        (2..=9).chain([12, 15, 17, 24, 31, 33, 63, 65, 100, 127, 129, 255, 257, 1000]).collect();
    for power in (4..=27).map(|log| 1 << log) {
        let neighbour = if usize::ilog2(power) % 2 == 0 { power + 1 } else { power - 1 };
        widths.extend([power, neighbour, power / 2 * 3 + 1]);
    }
    widths.sort_unstable();
    widths.dedup();
    widths
}

fn plain(layout: Layout) -> Case<'static> {
    Case::new(layout.name(), move |trial| {
        let (x, slots) = (trial.data.arena()?, trial.data.slots(layout.items(), 4));
        let (mut out, _) = SUM.checked(trial.data, x, &layout)?;
        Race::new(|| (SUM.reduce)(x, slots.next(), &layout, &mut out))
            .floor(Some(FLOOR_TARGET), (layout.items() + layout.groups()) * 4)
            .run(trial)
    })
}

/// The same groups as `plain`, as the other axis of the transposed view.
fn transposed(layout: Layout) -> Case<'static> {
    Case::new(format!("{} transposed", layout.name()), move |trial| {
        let (x, slots) = (trial.data.arena::<f32>()?, trial.data.slots(layout.items(), 4));
        let (height, width) = (layout.shape[0], layout.shape[1]);
        let reduce = |items: Range<usize>, out: &mut Buffer<f32>| {
            Sum.reduce_into(x.strided(items.start, [width, height], [1, width as isize]).axis(1 - layout.axis), out)
        };
        let mut out = trial.data.device.filled(layout.groups(), 0.0f32)?;
        reduce(slots.first(), &mut out)?;
        sample_groups(&out, |index| layout.group(index), sum_of::<f32>)?;
        let (mut plain_out, _) = SUM.checked(trial.data, x, &layout)?;
        Race::new(|| Ok(reduce(slots.next(), &mut out)?))
            .floor(Some(FLOOR_TARGET), (layout.items() + layout.groups()) * 4)
            .reference("plain", None, || (SUM.reduce)(x, slots.next(), &layout, &mut plain_out))
            .run(trial)
    })
}

/// One sum in the transposed view's order, which is not the order of memory.
fn whole_transposed(height: usize, width: usize) -> Case<'static> {
    Case::new(format!("{height}x{width} transposed, whole"), move |trial| {
        let (x, slots) = (trial.data.arena::<f32>()?, trial.data.slots(height * width, 4));
        let transposed = |items: Range<usize>| x.strided(items.start, [width, height], [1, width as isize]);
        same("the sum", Sum.reduce(transposed(slots.first()))?, Sum.reduce(&transposed(slots.first()).collect()?)?)?;
        let mut out = trial.data.device.filled(1, 0.0f32)?;
        Race::new(|| Ok(Sum.reduce_into(transposed(slots.next()), &mut out)?)).floor(None, slots.len * 4).run(trial)
    })
}
