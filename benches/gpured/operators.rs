//! The benchmark's own operators, and the result that each operator must give for a group.

use gpured::ops::Variance;
use gpured::prelude::*;
use rayon::prelude::*;

use crate::check::{Group, subtree};
use crate::data::{Item, noise};

#[derive(Clone, Copy, Value)]
pub struct Affine {
    mul: u32,
    add: u32,
}

/// Associative, not commutative.
#[reduction(name = Hash, lift = |x: u32| Affine { mul: 31, add: x }, finish = |f: Affine| -> u32 { f.add })]
pub fn compose(f: Affine, g: Affine) -> Affine {
    Affine { mul: f.mul.wrapping_mul(g.mul), add: f.add.wrapping_mul(g.mul).wrapping_add(g.add) }
}

/// An accumulator of 12 bytes.
#[derive(Clone, Copy, Value)]
pub struct Spread {
    count: f32,
    mean: f32,
    m2: f32,
}

#[reduction(lift = |x: f32| Spread { count: 1.0, mean: x, m2: 0.0 }, finish = |s: Spread| -> f32 { s.m2 / s.count })]
pub fn moments(a: Spread, b: Spread) -> Spread {
    let count = a.count + b.count;
    let (gap, weight) = (b.mean - a.mean, b.count / count);
    Spread { count, mean: a.mean + gap * weight, m2: a.m2 + b.m2 + gap * gap * a.count * weight }
}

pub fn sum_of<T: Item + Into<f32>>(group: Group) -> f32 {
    group.tree(|index| T::at(index).into(), |a, b| a + b).unwrap_or(0.0)
}

pub fn double_sum_of(group: Group) -> f64 {
    group.tree(f64::at, |a, b| a + b).unwrap_or(0.0)
}

pub fn byte_sum_of(group: Group) -> u64 {
    group.tree(|index| u64::from(u8::at(index)), |a, b| a + b).unwrap_or(0)
}

pub fn array_sum_of<const N: usize>(group: Group) -> [f32; N] {
    std::array::from_fn(|k| sum_of::<f32>(Group { start: group.start * N + k, stride: group.stride * N, ..group }))
}

pub fn argmin_of<T: Item + PartialOrd>(group: Group) -> (u64, T) {
    let leaf = |position| (position as u64, T::at(group.index(position)));
    subtree(0..group.len, &leaf, &|a, b| if b.1 < a.1 { b } else { a })
}

pub fn hash_of(group: Group) -> u32 {
    group.tree(|index| Affine { mul: 31, add: u32::at(index) }, compose).map_or(0, |f| f.add)
}

pub fn moments_of(group: Group) -> f32 {
    let leaf = |index| Spread { count: 1.0, mean: noise(index), m2: 0.0 };
    group.tree(leaf, moments).map_or(f32::NAN, |s| s.m2 / s.count)
}

/// The built-in's arithmetic is its own affair, so the CPU back end is the reference.
pub fn variance_of(group: Group) -> f32 {
    let items: Vec<f32> = (0..group.len).into_par_iter().map(|position| noise(group.index(position))).collect();
    Variance::population().reduce(&items).unwrap_or(f32::NAN)
}
