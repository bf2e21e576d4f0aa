//! What a thread works with.

use crate::common::Outcome;
use crate::probe::{Random, words};
use gpured::{Result, View, prelude::*};
use std::collections::VecDeque;
use std::sync::Mutex;

const ITEMS: usize = 60_000;
const CALLS_OF_A_STREAM: usize = 150;

/// Rows and columns. Kernels depend on these alone, so the first calls compile them all.
pub const SHAPES: [[usize; 2]; 8] = [[3, 1], [5, 13], [2, 15], SHORT_ROWS, [9, 131], [70, 13], [7, 151], LONG_ROWS];
pub const SHORT_ROWS: [usize; 2] = [37, 11];
pub const LONG_ROWS: [usize; 2] = [3, 7001];

pub type Case = fn(&mut Call<'_>) -> Outcome;

/// A buffer that may still be being written, and what it must hold.
pub type Parcel = (Buffer<u32>, Vec<u32>);

pub struct Shared {
    host: Vec<u32>,
    items: Buffer<u32>,
    parcels: Mutex<VecDeque<Parcel>>,
}

impl Shared {
    pub fn new(device: &Device) -> Result<Self> {
        let host = words(ITEMS);
        Ok(Self { items: device.upload(&host)?, host, parcels: Mutex::default() })
    }

    fn copy_on_a_new_stream(&self) -> Result<Buffer<u32>> {
        self.items.device().with_new_stream()?.upload(&self.host)
    }
}

pub struct Worker<'a> {
    shared: &'a Shared,
    own_items: Buffer<u32>,
    pub random: Random,
}

impl<'a> Worker<'a> {
    pub fn new(shared: &'a Shared, seed: u64) -> Result<Self> {
        Ok(Self { shared, own_items: shared.copy_on_a_new_stream()?, random: Random(seed) })
    }

    /// Runs `case` on the shared device or on this thread's own, which is replaced now and then.
    pub fn make(&mut self, case: Case, &[rows, columns]: &[usize; 2]) -> Outcome {
        let Self { shared, own_items, random } = self;
        if random.below(CALLS_OF_A_STREAM) == 0 {
            *own_items = shared.copy_on_a_new_stream()?;
        }
        let items = [&shared.items, own_items][random.below(2)];
        case(&mut Call { all: &shared.host, items, parcels: &shared.parcels, random, rows, columns })
    }
}

pub struct Call<'a> {
    all: &'a [u32],
    items: &'a Buffer<u32>,
    pub parcels: &'a Mutex<VecDeque<Parcel>>,
    pub random: &'a mut Random,
    pub rows: usize,
    pub columns: usize,
}

impl<'a> Call<'a> {
    pub fn device(&self) -> &'a Device {
        self.items.device()
    }

    /// Some `rows * columns` items, on the host and on the device. They are all aligned alike.
    pub fn draw(&mut self) -> (&'a [u32], View<'a, u32>) {
        let len = self.rows * self.columns;
        let start = self.random.below(ITEMS - len) / 4 * 4;
        (&self.all[start..start + len], self.items.slice(start..start + len))
    }

    /// A key below `rows` for each item of a draw. Every key occurs.
    pub fn keys(&mut self) -> Vec<u32> {
        let drawn = (self.rows..self.rows * self.columns).map(|_| self.random.below(self.rows) as u32);
        drawn.chain(0..self.rows as u32).collect()
    }

    /// Offsets that cut a draw into `rows` uneven parts, none of them empty.
    pub fn offsets(&mut self) -> Vec<usize> {
        let inner = (1..self.rows).map(|row| row * self.columns - self.random.below(self.columns.div_ceil(8)));
        [0].into_iter().chain(inner).chain([self.rows * self.columns]).collect()
    }
}
