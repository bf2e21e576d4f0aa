//! The best items and the medians of rows. benches/peers/selection.py has the cases whose items are random.

use gpured::prelude::*;

use super::top_k::largest;
use crate::check::{Sample, same, sampled_indices};
use crate::data::{Data, Slots};
use crate::error::Result;
use crate::race::{CubWork, Race};
use crate::trial::{Case, Trial};

/// The rows, their width, `k`, and the target over the floor.
const BEST: [(usize, usize, usize, Option<f64>); 8] = [
    (1, 1 << 28, 100, Some(1.5)),
    (1, 131_072, 50, None),
    (64, 131_072, 50, None),
    (2048, 131_072, 50, Some(1.5)),
    (2048, 131_072, 256, Some(1.5)),
    (2048, 131_072, 2048, Some(3.0)),
    (1 << 20, 256, 8, Some(3.0)),
    (1 << 18, 1024, 8, Some(3.0)),
];
const MEDIANS: [(usize, usize); 3] = [(1, 1 << 28), (16_384, 16_384), (1 << 23, 31)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Random,
    Equal,
    Rising,
    Falling,
}

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    let mut cases = Vec::new();
    for order in [Order::Random, Order::Equal, Order::Rising, Order::Falling] {
        let suffix = format!("{order:?}").to_lowercase();
        for (rows, width, k, target) in BEST {
            let name = format!("top {k} of {rows}x{width} {suffix}");
            cases.push(Case::new(name, move |trial| best(trial, order, [rows, width], k, target)));
        }
        for (rows, width) in MEDIANS {
            let name = format!("median of {rows}x{width} {suffix}");
            cases.push(Case::new(name, move |trial| medians(trial, order, [rows, width])));
        }
    }
    cases
}

/// Matrices that calls take in turn.
struct Inputs<'a> {
    shape: [usize; 2],
    slots: Slots,
    arena: &'a Buffer<f32>,
    ordered: Option<Buffer<f32>>,
}

impl<'a> Inputs<'a> {
    fn new(data: &'a Data, order: Order, [rows, width]: [usize; 2]) -> Result<Self> {
        let shape @ [rows, width] = [data.side(rows), data.count(width).max(width.min(300))];
        let (slots, step) = (data.slots(rows * width, 4), [0, 0, 1, -1][order as usize]);
        let slots = if order == Order::Random { slots } else { slots.at_most((1 << 28) / slots.len) };
        // Neighbouring floats, so that no two are equal.
        let item = lambda!(|at: u64| f32::from_bits((0x4000_0000 + step * at as i32) as u32));
        let ordered = (order != Order::Random).then(|| data.device.range(slots.end() as u64).map(item).collect());
        Ok(Self { shape, slots, arena: data.arena()?, ordered: ordered.transpose()? })
    }

    fn items(&self) -> &Buffer<f32> {
        self.ordered.as_ref().unwrap_or(self.arena)
    }

    /// Some of the first matrix's, each after its number.
    fn sampled_rows(&self) -> impl Iterator<Item = Result<(usize, Vec<f32>)>> {
        let [rows, width] = self.shape;
        sampled_indices(rows)
            .map(move |row| Ok((row, self.items().slice(row * width..(row + 1) * width).collect()?.to_vec()?)))
    }
}

/// Items that are not random may take twice as long.
fn allowing(order: Order, target: f64) -> f64 {
    if order == Order::Random { target } else { 2.0 * target }
}

pub fn best(trial: &mut Trial<'_>, order: Order, shape: [usize; 2], k: usize, target: Option<f64>) -> Result {
    let (device, inputs) = (&trial.data.device, Inputs::new(trial.data, order, shape)?);
    let (shape @ [rows, width], slots) = (inputs.shape, inputs.slots);
    let (k, zeros) = (k.min(width), |len| device.filled(len, 0u64));
    let mut to = (zeros(rows * k)?, device.filled(rows * k, 0.0f32)?, zeros(rows)?);
    let select = |items, to: &mut (Buffer<u64>, Buffer<f32>, Buffer<u64>)| {
        inputs.items().slice(items).shape(shape).axis(1).top_k_into(k, (&mut to.0, &mut to.1, &mut to.2))
    };
    select(slots.first(), &mut to)?;
    let got = to.0.zip(&to.1).collect()?.to_vec()?;
    for sampled in inputs.sampled_rows() {
        let (row, items) = sampled?;
        same(&format!("row {row}"), &got[row * k..][..k], &largest(items, k))?;
    }

    let (routine, quarter) = (format!("top {k}"), [("PyTorch", if rows == 64 { 0.25 } else { 1.0 })]);
    let mut race = Race::new(|| Ok(select(slots.next(), &mut to)?))
        .floor(target.map(|target| allowing(order, target)), 4 * rows * width + 12 * rows * k)
        .recorded(&quarter);
    // CUB selects from one row only. Its result is checked by the least item that it picks.
    if rows == 1 && order == Order::Random {
        let samples = vec![Sample { group: 0, figure: got[k - 1].1.into(), tolerance: 0.0 }];
        race = race.cub(None, CubWork { routine: &routine, slots, groups: 1, offsets_or_keys: None, samples });
    }
    race.run(trial)
}

/// Of `items`, in `f64`.
pub fn median_of(mut items: Vec<f32>) -> f32 {
    let ranks = [(items.len() - 1) / 2, items.len() / 2];
    let [low, high] = ranks.map(|rank| f64::from(*items.select_nth_unstable_by(rank, f32::total_cmp).1));
    low.midpoint(high) as f32
}

fn medians(trial: &mut Trial<'_>, order: Order, shape: [usize; 2]) -> Result {
    let inputs = Inputs::new(trial.data, order, shape)?;
    let shape @ [rows, width] = inputs.shape;
    let select = |items| inputs.items().slice(items).shape(shape).axis(1).median();
    let got = select(inputs.slots.first())?.to_vec()?;
    for sampled in inputs.sampled_rows() {
        let (row, items) = sampled?;
        same(&format!("row {row}"), got[row], median_of(items))?;
    }
    Race::new(|| Ok(select(inputs.slots.next()).map(drop)?))
        .floor(Some(allowing(order, 2.5)), 4 * rows * (width + 1))
        .recorded(&[("PyTorch", 1.0)])
        .run(trial)
}
