//! The data of one run: a view, and ways to group it.

use crate::probe::{Random, scaled};
use gpured::prelude::*;
use gpured::{Result, View};
use std::fmt;

pub struct Case {
    pub host: Vec<u32>,
    offset: usize,
    pub shape: Vec<usize>,
    strides: Vec<isize>,
    pub axis: usize,
    pub axes: Vec<usize>,
    seed: u64,
}

impl Case {
    /// The only one that is recorded.
    pub fn sample() -> Self {
        Self {
            host: (1..=12).collect(),
            offset: 0,
            shape: vec![4, 3],
            strides: vec![3, 1],
            axis: 0,
            axes: vec![1],
            seed: 7,
        }
    }

    /// The first seeds give no items, one item, and many items in one line.
    pub fn drawn(seed: u64) -> Self {
        let mut random = Random(seed);
        let most = scaled(400_000);
        let shape = match seed {
            0 => vec![2, 0, 3],
            1 => vec![1],
            2 => vec![most],
            _ => {
                let (rank, mut room) =
                    (1 + random.below(if seed.is_multiple_of(4) { 8 } else { 3 }), most >> random.below(8));
                let extent = |axis: usize| {
                    let fair = (room as f64).powf(1.0 / (rank - axis) as f64) as usize;
                    let extent = if axis + 1 == rank { room } else { (1 + random.below(2 * fair + 1)).min(room) };
                    room /= extent;
                    extent
                };
                (0..rank).map(extent).collect()
            }
        };
        // The axes lie in any order, with gaps, and may run backwards or stand still.
        let (mut strides, mut offset, mut span) = (vec![0; shape.len()], random.below(4), 1);
        let mut order: Vec<_> = (0..shape.len()).collect();
        order.sort_by_cached_key(|_| random.word());
        for axis in order {
            let (step, last) = (span + random.below(2), shape[axis].saturating_sub(1));
            strides[axis] = [0, -1, -1, 1, 1, 1, 1, 1][random.below(8)] * step as isize;
            offset += if strides[axis] < 0 { last * step } else { 0 };
            span += last * step;
        }
        let host = (0..span + 4).map(|_| random.word()).collect();
        let (axis, axes) = (random.below(shape.len()), (0..shape.len()).filter(|_| random.below(2) == 0).collect());
        Self { host, offset, shape, strides, axis, axes, seed }
    }

    pub fn items(&self) -> usize {
        self.shape.iter().product()
    }

    /// The length of [`Self::axis`].
    pub fn rows(&self) -> usize {
        self.shape[self.axis]
    }

    /// Its items in an upload of `host`.
    pub fn view<'a>(&self, buffer: &'a Buffer<u32>) -> View<'a, u32> {
        buffer.strided(self.offset, &self.shape, &self.strides)
    }

    /// A number from 1 to `most`, each of whose magnitudes is as likely. Another `salt` gives another.
    pub fn size(&self, salt: u64, most: usize) -> usize {
        let mut random = Random(self.seed << 8 | salt);
        let bits = random.below(most.max(1).ilog2() as usize + 2);
        1 + random.below((1 << bits).min(most.max(1)))
    }

    /// Each of the `choices` in turn.
    pub fn pick<T: Copy, const N: usize>(&self, choices: [T; N]) -> T {
        choices[self.seed as usize % N]
    }

    /// Offsets into so many `items`, for segments of which most are short or empty, and a few very long. The first and
    /// the last items may lie in none.
    pub fn offsets(&self, items: usize) -> Vec<u32> {
        let mut offsets = vec![self.pick([0, 1, 2]).min(items)];
        while offsets.len() < 3 || offsets[offsets.len() - 1] + 2 < items {
            let salt = offsets.len() as u64;
            let length = self.size(salt << 20, if salt % 16 == self.seed % 16 { items } else { items.min(70) }) - 1;
            offsets.push((offsets[offsets.len() - 1] + length).min(items));
        }
        offsets.into_iter().map(|offset| offset as u32).collect()
    }

    /// So many keys, of which the low ones are far more frequent, and the number of their groups.
    pub fn keys(&self, items: usize) -> (Vec<u32>, usize) {
        let (mut random, groups) =
            (Random(!self.seed), self.size(1, scaled(300_000) / self.items().div_ceil(items.max(1)).max(1)));
        let key = |_| ((f64::from(random.word()) / 4_294_967_296.0).powi(3) * groups as f64) as u32;
        ((0..items).map(key).collect(), groups)
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seed, shape, strides, axis, axes, .. } = self;
        write!(f, "seed {seed}: shape {shape:?}, strides {strides:?}, axis {axis}, axes {axes:?}")
    }
}

/// What each call of a run has given, by its line.
#[derive(Default)]
pub struct Results(pub Vec<(u32, Vec<u64>)>);

impl Results {
    #[track_caller]
    pub fn words<T: Into<u64>>(&mut self, words: impl IntoIterator<Item = T>) {
        self.0.push((std::panic::Location::caller().line(), words.into_iter().map(Into::into).collect()));
    }

    /// The error of a call that must fail.
    #[track_caller]
    pub fn failure(&mut self, buffer: Result<Buffer<u32>>) {
        self.words(buffer.and_then(|buffer| buffer.to_vec()).unwrap_err().to_string().bytes());
    }

    #[track_caller]
    pub fn add<T: Value + Into<u64>>(&mut self, buffer: Result<Buffer<T>>) -> Result<()> {
        self.words(buffer?.to_vec()?);
        Ok(())
    }
}
