//! Views drawn from a seed: any rank up to 5, extents from 1 up, permuted, sliced and broadcast.

use std::fmt::{self, Display};

use gpured::View;
use gpured::prelude::*;

use crate::data::scramble;

const MOST_AXES: usize = 5;
const SECTOR_BYTES: usize = 32;

pub struct Draws(u64);

impl Draws {
    pub fn new(seed: u64) -> Self {
        Self(seed << 32)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 += 1;
        (scramble(self.0) >> 24) as usize % bound
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    /// From 1 to `most`, each power of two being as likely as the next. A third are such a power.
    fn extent(&mut self, most: usize) -> usize {
        let power = 1 << self.below(most.ilog2() as usize + 1);
        if self.one_in(3) { power } else { most.min(power + self.below(power)) }
    }
}

#[derive(Clone)]
pub struct Drawn {
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    /// At least one, rising.
    pub reduced: Vec<usize>,
}

impl Drawn {
    /// It has at least `items` different items and under twice as many, and spans at most four times as many.
    pub fn new(draws: &mut Draws, items: usize) -> Self {
        let (rank, mut stored) = (1 + draws.below(MOST_AXES).max(draws.below(MOST_AXES)), Vec::new());
        let is_broadcast = rank > 1 && draws.one_in(8);
        for axis in 1..rank - usize::from(is_broadcast) {
            let extent = draws.extent(items / stored.iter().product::<usize>());
            stored.insert(draws.below(axis), extent);
        }
        stored.insert(draws.below(stored.len() + 1), items.div_ceil(stored.iter().product()));

        let (sliced, mut stride) = (draws.below(3 * stored.len()), 1);
        let mut axes = Vec::new();
        for (axis, &extent) in stored.iter().enumerate().rev() {
            let (step, room) = match axis == sliced {
                true if draws.one_in(2) => (2, 2 * extent),
                true => (1, extent + draws.extent(extent)),
                false => (1, extent),
            };
            let place = if draws.one_in(2) { 0 } else { draws.below(axes.len() + 1) };
            axes.insert(place, (extent, (step * stride) as isize));
            stride *= room;
        }
        if is_broadcast {
            axes.insert(draws.below(rank), (2 + draws.below(2), 0));
        }
        let (chosen, (shape, strides)) = (1 + draws.below((1 << rank) - 1), axes.into_iter().unzip());
        Self { shape, strides, reduced: (0..rank).filter(|axis| chosen >> axis & 1 == 1).collect() }
    }

    pub fn of<'a, T: Value>(&self, items: View<'a, T>) -> View<'a, T> {
        items.strided(0, &self.shape, &self.strides)
    }

    pub fn items(&self) -> usize {
        self.shape.iter().product()
    }

    /// The items of a group.
    pub fn length(&self) -> usize {
        self.reduced.iter().map(|&axis| self.shape[axis]).product()
    }

    /// The items from its first to its last in memory.
    pub fn span(&self) -> usize {
        self.place(self.items() - 1) + 1
    }

    /// Where item `index` of the view lies.
    pub fn place(&self, index: usize) -> usize {
        self.weighted(index, |axis| self.strides[axis] as usize)
    }

    /// The sum over the coordinates of item `index`, each times the weight of its axis.
    fn weighted(&self, mut index: usize, weight: impl Fn(usize) -> usize) -> usize {
        let term = |axis: usize| {
            let coordinate = index % self.shape[axis];
            index /= self.shape[axis];
            coordinate * weight(axis)
        };
        (0..self.shape.len()).rev().map(term).sum()
    }

    fn axes_group_by_group(&self) -> Vec<usize> {
        (0..self.shape.len()).filter(|axis| !self.reduced.contains(axis)).chain(self.reduced.clone()).collect()
    }

    /// The same items group by group.
    pub fn grouped(&self) -> Self {
        let order = self.axes_group_by_group();
        let (shape, strides) = order.iter().map(|&axis| (self.shape[axis], self.strides[axis])).unzip();
        Self { shape, strides, reduced: (order.len() - self.reduced.len()..order.len()).collect() }
    }

    /// What a step along each axis adds to an item's index in [`Self::grouped`].
    pub fn grouped_steps(&self) -> Vec<usize> {
        let order = self.axes_group_by_group();
        let later = |axis| order.iter().skip_while(move |&&other| other != axis).skip(1);
        (0..order.len()).map(|axis| later(axis).map(|&other| self.shape[other]).product()).collect()
    }

    pub fn grouped_index(&self, index: usize) -> usize {
        let steps = self.grouped_steps();
        self.weighted(index, |axis| steps[axis])
    }

    /// Those of the sectors that hold its items, each of so many `item_bytes`.
    pub fn read_bytes(&self, item_bytes: usize) -> usize {
        let axes = self.shape.iter().zip(&self.strides).filter(|&(&extent, &stride)| extent > 1 && stride > 0);
        let mut axes: Vec<_> = axes.map(|(&extent, &stride)| (stride as usize * item_bytes, extent)).collect();
        axes.sort_unstable();
        let (mut run, all) = (item_bytes, axes.iter().fold(item_bytes, |bytes, (_, extent)| bytes * extent));
        for (pitch, extent) in axes {
            if pitch > run {
                // On average, over the places in a sector at which a run can start.
                let align = 1 << (pitch | SECTOR_BYTES).trailing_zeros();
                return all / run * pitch.min(run.next_multiple_of(align) + SECTOR_BYTES - align);
            }
            run *= extent;
        }
        all
    }
}

/// As benches/peers/layouts.py reads it.
impl Display for Drawn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn list(numbers: &[impl ToString], between: &str) -> String {
            numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(between)
        }
        write!(f, "{} by {} over {}", list(&self.shape, "x"), list(&self.strides, ":"), list(&self.reduced, "+"))
    }
}
