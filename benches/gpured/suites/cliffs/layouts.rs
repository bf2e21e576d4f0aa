//! Reductions over several axes, of tensors whose axes may lie in memory in another order.

use std::fmt::Debug;
use std::hint::black_box;

use gpured::ops::{Mean, Sum, Variance};
use gpured::prelude::*;
use gpured::{Reduction, View};
use half::f16;
use rayon::prelude::*;

use crate::check::{same, sampled_indices};
use crate::data::{Data, Item, noise};
use crate::error::Result;
use crate::race::Race;
use crate::trial::{Case, Trial};

/// The most that a quick run keeps of an extent, so that five of them still fit its arena.
const QUICK_EXTENT: usize = 9;

pub fn cases() -> Vec<Case<'static>> {
    let sum = |name, stored, order, reduced| {
        Case::new(name, move |trial| race::<f32, _>(trial, Sum, &Tensor::new(trial.data, stored, order, reduced)))
    };
    vec![
        sum("channels-last 512x64x56x56", &[512, 56, 56, 64], &[0, 3, 1, 2], &[1, 2, 3]),
        sum("64 transposed 1024x1024", &[64, 1024, 1024], &[0, 2, 1], &[1, 2]),
        // 128 images of 56 x 56, with 32 groups of 8 channels.
        Case::new("group norm channels-last", |trial| {
            let tensor = Tensor::new(trial.data, &[128, 56, 56, 32, 8], &[0, 3, 4, 1, 2], &[2, 3, 4]);
            race::<f32, _>(trial, (Mean, Variance::population()), &tensor)
        }),
        sum("1048576x32x2 over 0 and 2", &[1 << 20, 32, 2], &[0, 1, 2], &[0, 2]),
        sum("32768x512x4 over 0 and 2", &[1 << 15, 512, 4], &[0, 1, 2], &[0, 2]),
        Case::new("f16 1024x2048x7x7 over 2 and 3", |trial| {
            race::<f16, _>(trial, Sum, &Tensor::new(trial.data, &[1024, 2048, 7, 7], &[0, 1, 2, 3], &[2, 3]))
        }),
        Case::new("CPU 4096x448x9 over 0 and 2", short_inner_axis_on_cpu),
    ]
}

struct Tensor {
    shape: Vec<usize>,
    strides: Vec<isize>,
    reduced: &'static [usize],
}

impl Tensor {
    /// A row-major array of the shape `stored`, seen with its axes in `order`. `reduced` are axes of that view.
    fn new(data: &Data, stored: &[usize], order: &[usize], reduced: &'static [usize]) -> Self {
        let shrink = |&extent: &usize| if data.quick { extent.min(QUICK_EXTENT) } else { extent };
        let stored: Vec<usize> = stored.iter().map(shrink).collect();
        let stride = |&axis: &usize| stored[axis + 1..].iter().product::<usize>() as isize;
        Self {
            shape: order.iter().map(|&axis| stored[axis]).collect(),
            strides: order.iter().map(stride).collect(),
            reduced,
        }
    }

    fn items(&self) -> usize {
        self.shape.iter().product()
    }

    fn view<'a, T: Value>(&self, items: View<'a, T>) -> View<'a, T> {
        items.strided(0, &self.shape, &self.strides)
    }

    /// Where in memory each place of the reduced axes lies, or each place of the others, in row-major order.
    fn offsets(&self, of_reduced: bool) -> Vec<usize> {
        let axes = (0..self.shape.len()).filter(|axis| self.reduced.contains(axis) == of_reduced);
        axes.fold(vec![0], |offsets, axis| {
            let (extent, stride) = (self.shape[axis], self.strides[axis] as usize);
            offsets.into_iter().flat_map(|offset| (0..extent).map(move |step| offset + step * stride)).collect()
        })
    }

    /// Gathers the items of some groups, and compares their results with the CPU's for those items as a flat array.
    fn check<T: Item, Op: Reduction<T, Out: Debug>>(&self, op: &Op, got: &[Op::Out]) -> Result {
        let (starts, within_group) = (self.offsets(false), self.offsets(true));
        same("the number of results", got.len(), starts.len())?;
        sampled_indices(starts.len()).try_for_each(|group| {
            let items: Vec<T> = within_group.iter().map(|offset| T::at((starts[group] + offset) as u64)).collect();
            same(&format!("output {group}"), got[group], op.reduce(view(&items))?)
        })
    }
}

fn race<T: Item, Op: Reduction<T, Out: Debug>>(trial: &mut Trial<'_>, op: Op, tensor: &Tensor) -> Result {
    let (arena, slots) = (trial.data.arena::<T>()?, trial.data.slots(tensor.items(), size_of::<T>()));
    let groups = |items| tensor.view(arena.slice(items)).axes(tensor.reduced);
    let mut out = op.reduce(groups(slots.first()))?;
    tensor.check(&op, &out.to_vec()?)?;
    let bytes = slots.len * size_of::<T>() + out.len() * size_of::<Op::Out>();
    Race::new(|| Ok(op.reduce_into(groups(slots.next()), &mut out)?)).floor_and_frameworks(bytes).run(trial)
}

fn short_inner_axis_on_cpu(trial: &mut Trial<'_>) -> Result {
    let tensor = Tensor::new(trial.data, &[4096, 448, 9], &[0, 1, 2], &[0, 2]);
    let x: Vec<f32> = (0..tensor.items()).into_par_iter().map(|index| noise(index as u64)).collect();
    let reduce = || Sum.reduce(tensor.view(view(&x)).axes(tensor.reduced));
    tensor.check::<f32, _>(&Sum, &reduce()?.to_vec()?)?;
    let plain_loop = || {
        let (kept, inner) = (tensor.shape[1], tensor.shape[2]);
        let mut sums = vec![0.0f32; kept];
        for matrix in x.chunks(kept * inner) {
            sums.iter_mut().zip(matrix.chunks(inner)).for_each(|(sum, row)| *sum += row.iter().sum::<f32>());
        }
        black_box(sums);
        Ok(())
    };
    Race::new(|| Ok(reduce().map(drop)?)).cpu_peer("a plain loop", Some(1.0), plain_loop).run(trial)
}
