//! Layers over the rows of a matrix, whose items are stored as `f32` or `bf16`. The arithmetic is in `f32`.

use gpured::ops::{Max, Sum};
use gpured::types::Grouped;
use gpured::{Result, Unfiltered, View, math, prelude::*, zip};
use half::bf16;

pub const EPSILON: f32 = 1e-5;

type Pair = (f32, f32);

#[device]
pub trait Stored: Value {
    fn widen(self) -> f32;
    fn narrow(wide: f32) -> Self;
}

#[device]
impl Stored for f32 {
    fn widen(self) -> f32 {
        self
    }

    fn narrow(wide: f32) -> Self {
        wide
    }
}

#[device]
impl Stored for bf16 {
    fn widen(self) -> f32 {
        self.to_f32()
    }

    fn narrow(wide: f32) -> Self {
        bf16::from_f32(wide)
    }
}

/// What takes a row with this mean of squares to one of 1.
#[device]
fn scale_for(mean_square: f32) -> f32 {
    1.0 / (mean_square + EPSILON).sqrt()
}

#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    pub items: View<'a, T>,
    pub shape: [usize; 2],
}

impl<'a, T: Stored> Matrix<'a, T> {
    fn wide(self) -> impl Unfiltered<Item = f32> + Copy + use<'a, T> {
        self.items.shape(self.shape).map(lambda!(|item: T| item.widen()))
    }

    /// `row` in the place of each of its own.
    fn repeat<'r>(self, row: &'r Buffer<T>) -> impl Unfiltered<Item = f32> + use<'r, T> {
        row.broadcast(self.shape).map(lambda!(|item: T| item.widen()))
    }

    /// The share that an item has in the mean of its row.
    fn share(self) -> f32 {
        1.0 / self.shape[1] as f32
    }

    pub fn rms_norm(self, gains: &Buffer<T>, out: &mut Buffer<T>) -> Result<()> {
        let share = self.share();
        let scale = Sum.of(lambda!(|x: f32| x * x)).then(lambda!(|squares: f32| scale_for(squares * share)));
        let rows = self.wide().axis(1).with(scale).zip(self.repeat(gains));
        rows.map(lambda!(|((x, scale), gain): ((f32, f32), f32)| T::narrow(x * scale * gain))).collect_into(out)
    }

    pub fn layer_norm(self, gains: &Buffer<T>, biases: &Buffer<T>, out: &mut Buffer<T>) -> Result<()> {
        let share = self.share();
        let centred = self.wide().axis(1).with(Sum).map(lambda!(|(x, sum): (f32, f32)| x - sum * share));
        let scale = Sum.of(lambda!(|x: f32| x * x)).then(lambda!(|squares: f32| scale_for(squares * share)));
        let rows = centred.with(scale).zip(zip((self.repeat(gains), self.repeat(biases))));
        let affine = lambda!(|((x, scale), (gain, bias)): ((f32, f32), (f32, f32))| T::narrow(x * scale * gain + bias));
        rows.map(affine).collect_into(out)
    }

    /// From the gradient `dy` of the result, those of the items and of the gains.
    pub fn rms_norm_backward(self, gains: &Buffer<T>, dy: Self, to: &mut Gradients<T>) -> Result<()> {
        let ([rows, _], share, scales) = (self.shape, self.share(), &mut to.scales);
        let scale = Sum.of(lambda!(|x: f32| x * x)).then(lambda!(|squares: f32| scale_for(squares * share)));
        scale.reduce_into(self.wide().axis(1), &mut *scales)?;
        let scales = scales.shape([rows, 1]).broadcast(self.shape);
        let normal = self.wide().zip(scales).map(lambda!(|(x, scale): (f32, f32)| x * scale));
        Sum.reduce_into(normal.zip(dy.wide()).map(lambda!(|(n, dy): (f32, f32)| n * dy)).axis(0), &mut to.gains)?;

        let pulled = dy.wide().zip(self.repeat(gains)).map(lambda!(|(dy, gain): (f32, f32)| dy * gain));
        let along = Sum.of(lambda!(|(n, dn): (f32, f32)| n * dn));
        let dx =
            lambda!(|(((n, dn), along), scale): (((f32, f32), f32), f32)| T::narrow(scale * (dn - n * along * share)));
        normal.zip(pulled).axis(1).with(along).zip(scales).map(dx).collect_into(&mut to.items)
    }

    /// The same, and that of the biases.
    pub fn layer_norm_backward(self, gains: &Buffer<T>, dy: Self, to: &mut Gradients<T>) -> Result<()> {
        let ([rows, _], share) = (self.shape, self.share());
        let mean = Sum.then(lambda!(|sum: f32| sum * share));
        let squares = Sum.of(lambda!(|(x, mean): (f32, f32)| (x - mean) * (x - mean)));
        let scale = squares.then(lambda!(|squares: f32| scale_for(squares * share)));
        let mean_again = Max.of(lambda!(|(_, mean): (f32, f32)| mean));
        (mean_again, scale).reduce_into(self.wide().axis(1).with(mean), (&mut to.means, &mut to.scales))?;
        let [means, scales] = [&to.means, &to.scales].map(|column| column.shape([rows, 1]).broadcast(self.shape));
        let normal =
            zip((self.wide(), means, scales)).map(lambda!(|(x, mean, scale): (f32, f32, f32)| (x - mean) * scale));
        let sums = (Sum.of(lambda!(|(n, d): (f32, f32)| n * d)), Sum.of(lambda!(|(_, d): (f32, f32)| d)));
        sums.reduce_into(normal.zip(dy.wide()).axis(0), (&mut to.gains, &mut to.biases))?;

        let pulled = dy.wide().zip(self.repeat(gains)).map(lambda!(|(dy, gain): (f32, f32)| dy * gain));
        let dx = lambda!(|(((n, dn), (along, sum)), scale): ((Pair, Pair), f32)| {
            T::narrow(scale * (dn - (n * along + sum) * share))
        });
        normal.zip(pulled).axis(1).with(sums).zip(scales).map(dx).collect_into(&mut to.items)
    }

    /// The logarithms of the probabilities, where the items are logits.
    fn log_softmax(self) -> Grouped<'a, impl Unfiltered<Item = f32> + use<'a, T>> {
        let shifted = self.wide().axis(1).with(Max).map(lambda!(|(logit, top): (f32, f32)| logit - top));
        let log_total = Sum.of(lambda!(|logit: f32| math::exp(logit))).then(lambda!(|total: f32| math::ln(total)));
        shifted.with(log_total).map(lambda!(|(logit, log_total): (f32, f32)| logit - log_total))
    }

    /// The loss of each row of logits, whose true classes are the `labels`.
    pub fn cross_entropy(self, labels: &Buffer<u32>, losses: &mut Buffer<f32>) -> Result<()> {
        let [rows, width] = self.shape;
        let classes = labels.device().range(width as u64).broadcast(self.shape);
        let pairs = self.log_softmax().zip(classes.zip(labels.shape([rows, 1]).broadcast(self.shape)));
        let loss = lambda!(|(log, (class, label)): (f32, (u64, u32))| if class as u32 == label { -log } else { 0.0 });
        Sum.reduce_into(pairs.map(loss), losses)
    }
}

/// What a backward pass writes.
pub struct Gradients<T> {
    pub items: Buffer<T>,
    pub gains: Buffer<f32>,
    pub biases: Buffer<f32>,
    /// Of the rows, on the way.
    means: Buffer<f32>,
    scales: Buffer<f32>,
}

impl<T: Stored> Gradients<T> {
    pub fn new(device: &Device, [rows, width]: [usize; 2]) -> Result<Self> {
        let (items, zeros) = (device.filled(rows * width, T::narrow(0.0))?, |len| device.filled(len, 0.0));
        Ok(Self { items, gains: zeros(width)?, biases: zeros(width)?, means: zeros(rows)?, scales: zeros(rows)? })
    }
}
