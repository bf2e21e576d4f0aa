//! A search for slow layouts: each seed draws a view, an item type and an algorithm.
//!
//! `collect` is checked against the host's items, and the others against the same call on a dense copy of the groups.

pub mod cpu;
mod draw;

use std::fmt::Debug;

use gpured::ops::{Max, Sum};
use gpured::prelude::*;
use half::f16;

use crate::check::{item_at, same, sample_items, sampled_indices};
use crate::data::{Data, Item, MIB, Slots};
use crate::error::Result;
use crate::race::Race;
use crate::trial::{Case, Trial};
use draw::{Drawn, Draws};

const BYTES: usize = 256 * MIB;

#[derive(Clone, Copy, Debug)]
enum Algorithm {
    Sum,
    Collect,
    Scan,
    With,
}

type Run = fn(&mut Trial<'_>, Algorithm, &Drawn) -> Result;

/// The name of an item type, its size, and its cases.
macro_rules! item_type {
    ($item:ident) => {{
        let run: Run = |trial, algorithm, drawn| {
            let (input, axes, length) = (Inputs::<$item>::new(trial.data, drawn)?, &drawn.reduced[..], drawn.length());
            match algorithm {
                Algorithm::Sum => input.reduce(trial, Sum),
                Algorithm::Collect => input.collect(trial),
                Algorithm::Scan => {
                    let expected = input.dense_groups()?.chunks(length).scan(Max).collect()?;
                    input.stage(trial, expected, |items, out| items.axes(axes).scan(Max).collect_into(out))
                }
                Algorithm::With => {
                    let top = lambda!(|(item, top): ($item, $item)| if item < top { top } else { item });
                    let expected = input.dense_groups()?.chunks(length).with(Max).map(top).collect()?;
                    input.stage(trial, expected, |items, out| items.axes(axes).with(Max).map(top).collect_into(out))
                }
            }
        };
        (stringify!($item), size_of::<$item>(), run)
    }};
}

pub fn cases(data: &Data) -> Vec<Case<'_>> {
    let types = [item_type!(f32), item_type!(f16), item_type!(f64), item_type!(u8)];
    let case = |seed| {
        let mut draws = Draws::new(seed);
        // Half are of f32.
        let (item, bytes, run) = types[draws.below(6).saturating_sub(2)];
        let algorithm = match draws.below(10) {
            0..5 => Algorithm::Sum,
            5..8 => Algorithm::Collect,
            8 => Algorithm::Scan,
            _ => Algorithm::With,
        };
        let drawn = Drawn::new(&mut draws, data.count(BYTES) / bytes);
        Case::new(format!("{algorithm:?} {item} {drawn}").to_lowercase(), move |trial| run(trial, algorithm, &drawn))
    };
    data.seeds.clone().map(case).collect()
}

struct Inputs<'a, T> {
    arena: &'a Buffer<T>,
    slots: Slots,
    drawn: &'a Drawn,
}

impl<'a, T: Item + Debug> Inputs<'a, T> {
    fn new(data: &'a Data, drawn: &'a Drawn) -> Result<Self> {
        Ok(Self { arena: data.arena()?, slots: data.slots(drawn.span(), size_of::<T>()), drawn })
    }

    fn first(&self) -> gpured::View<'a, T> {
        self.drawn.of(self.arena.slice(self.slots.first()))
    }

    fn next(&self) -> gpured::View<'a, T> {
        self.drawn.of(self.arena.slice(self.slots.next()))
    }

    fn dense_groups(&self) -> Result<Buffer<T>> {
        let grouped = self.drawn.grouped();
        let copy = grouped.of(self.arena.slice(self.slots.first())).collect()?;
        sample_items(&copy, |index| T::at(grouped.place(index) as u64))?;
        Ok(copy)
    }

    fn race(&self, trial: &mut Trial<'_>, written_bytes: usize, target: f64, call: impl FnMut() -> Result) -> Result {
        let bytes = self.drawn.read_bytes(size_of::<T>()) + written_bytes;
        Race::new(call).floor(Some(target), bytes).recorded(&[("PyTorch", 1.1)]).run(trial)
    }

    fn reduce<Op: gpured::Reduction<T, Out: Debug>>(&self, trial: &mut Trial<'_>, op: Op) -> Result {
        let axes = &self.drawn.reduced[..];
        let expected = op.reduce(self.dense_groups()?.chunks(self.drawn.length()))?;
        let mut out = op.reduce(self.first().axes(axes))?;
        for group in sampled_indices(out.len()) {
            same(&format!("output {group}"), item_at(&out, group)?, item_at(&expected, group)?)?;
        }
        drop(expected);
        self.race(
            trial,
            out.len() * size_of::<Op::Out>(),
            3.0,
            || Ok(op.reduce_into(self.next().axes(axes), &mut out)?),
        )
    }

    fn collect(&self, trial: &mut Trial<'_>) -> Result {
        let mut out = self.first().collect()?;
        sample_items(&out, |index| T::at(self.drawn.place(index) as u64))?;
        self.race(trial, out.len() * size_of::<T>(), 3.0, || Ok(self.next().collect_into(&mut out)?))
    }

    /// `expected` has the results of `job` group by group.
    fn stage(
        &self,
        trial: &mut Trial<'_>,
        expected: Buffer<T>,
        job: impl Fn(gpured::View<'_, T>, &mut Buffer<T>) -> gpured::Result<()>,
    ) -> Result {
        let mut out = trial.data.device.filled(expected.len(), T::at(0))?;
        job(self.first(), &mut out)?;
        for index in sampled_indices(out.len()) {
            same(
                &format!("item {index}"),
                item_at(&out, index)?,
                item_at(&expected, self.drawn.grouped_index(index))?,
            )?;
        }
        drop(expected);
        self.race(trial, out.len() * size_of::<T>(), 5.0, || Ok(job(self.next(), &mut out)?))
    }
}
