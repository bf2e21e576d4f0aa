//! Drawn views of f32 on the CPU, beside nested loops and ndarray.

use std::hint::black_box;

use gpured::ops::Sum;
use gpured::prelude::*;
use ndarray::{ArrayView, Axis, ShapeBuilder};
use rayon::prelude::*;

use super::draw::{Drawn, Draws};
use crate::check::{Group, same, sampled_indices};
use crate::data::{Data, noise};
use crate::error::Result;
use crate::race::Race;
use crate::trial::{Case, Trial};

const ITEMS: usize = 1 << 23;

/// It takes one draw in so many, since its cases are slow.
const ONE_IN: usize = 3;

pub fn cases(data: &Data) -> Vec<Case<'_>> {
    let case = |seed| {
        let mut draws = Draws::new(seed);
        let drawn = Drawn::new(&mut draws, data.count(ITEMS));
        let (name, run): (_, fn(&mut Trial<'_>, &Drawn) -> Result) =
            if draws.below(3) == 0 { ("collect", collect) } else { ("sum", sum) };
        Case::new(format!("{name} f32 {drawn}"), move |trial| run(trial, &drawn))
    };
    data.seeds.clone().step_by(ONE_IN).map(case).collect()
}

fn host_items(drawn: &Drawn) -> Vec<f32> {
    (0..drawn.span()).into_par_iter().map(|index| noise(index as u64)).collect()
}

fn as_ndarray<'a>(drawn: &Drawn, x: &'a [f32]) -> Result<ArrayView<'a, f32, ndarray::IxDyn>> {
    let strides: Vec<_> = drawn.strides.iter().map(|&stride| stride as usize).collect();
    Ok(ArrayView::from_shape(drawn.shape.clone().strides(strides), x)?)
}

/// The extent of a loop, and its steps through the input and the output.
type Loop = [usize; 3];

/// Runs the `loops`, outermost first, and has `line` do the last from each pair of places.
fn nest(mut loops: Vec<Loop>, mut line: impl FnMut(usize, usize, Loop)) {
    loops.retain(|&[extent, ..]| extent > 1);
    loops.splice(..0, vec![[1, 0, 0]; 5 - loops.len()]);
    let places = |[extent, from, to]: Loop, (x, y)| (0..extent).map(move |i| (x + i * from, y + i * to));
    for first in places(loops[0], (0, 0)) {
        for second in places(loops[1], first) {
            for third in places(loops[2], second) {
                places(loops[3], third).for_each(|(from, to)| line(from, to, loops[4]));
            }
        }
    }
}

fn keep<T>(result: T) -> Result {
    black_box(result);
    Ok(())
}

fn sum(trial: &mut Trial<'_>, drawn: &Drawn) -> Result {
    let (x, grouped, length) = (host_items(drawn), drawn.grouped(), drawn.length());
    let reduce = || Sum.reduce(drawn.of(view(&x)).axes(&drawn.reduced[..]));
    let got = reduce()?.to_vec()?;
    for group in sampled_indices(got.len()).take(3) {
        let items = Group::from(group * length..(group + 1) * length);
        same(
            &format!("output {group}"),
            Some(got[group]),
            items.tree(|at| x[grouped.place(at as usize)], |a, b| a + b),
        )?;
    }

    let steps = drawn.grouped_steps().into_iter().enumerate();
    let to_loop = |(axis, step): (usize, usize)| {
        [drawn.shape[axis], drawn.strides[axis] as usize, if drawn.reduced.contains(&axis) { 0 } else { step / length }]
    };
    let mut in_memory_order: Vec<Loop> = steps.map(to_loop).collect();
    in_memory_order.sort_by_key(|&[_, stride, _]| stride.wrapping_neg());
    let nested_loops = || {
        let mut sums = vec![0.0f32; got.len()];
        nest(in_memory_order.clone(), |from, to, [extent, stride, step]| match step {
            0 => sums[to] += (0..extent).map(|i| x[from + i * stride]).sum::<f32>(),
            _ => (0..extent).for_each(|i| sums[to + i * step] += x[from + i * stride]),
        });
        keep(sums)
    };
    let array = as_ndarray(drawn, &x)?;
    let by_ndarray = || match drawn.reduced.split_last().filter(|_| drawn.reduced.len() < drawn.shape.len()) {
        Some((&last, rest)) => {
            keep(rest.iter().rfold(array.sum_axis(Axis(last)), |sums, &axis| sums.sum_axis(Axis(axis))))
        }
        None => keep(array.sum()),
    };
    Race::new(|| keep(reduce()?))
        .cpu_peer("nested loops", Some(2.0), nested_loops)
        .cpu_peer("ndarray", Some(1.0), by_ndarray)
        .run(trial)
}

fn collect(trial: &mut Trial<'_>, drawn: &Drawn) -> Result {
    let x = host_items(drawn);
    let [mut ours, mut plain, theirs] = [(); 3].map(|()| vec![1.0f32; drawn.items()]);
    drawn.of(view(&x)).collect_into(&mut ours)?;
    sampled_indices(ours.len())
        .try_for_each(|index| same(&format!("item {index}"), ours[index], x[drawn.place(index)]))?;

    let to_loop =
        |axis: usize| [drawn.shape[axis], drawn.strides[axis] as usize, drawn.shape[axis + 1..].iter().product()];
    let nested_loops = || {
        nest((0..drawn.shape.len()).map(to_loop).collect(), |from, to, [extent, stride, _]| {
            plain[to..to + extent].iter_mut().enumerate().for_each(|(i, out)| *out = x[from + i * stride]);
        });
        keep(&mut plain)
    };
    let (array, mut theirs) = (as_ndarray(drawn, &x)?, ndarray::Array::from_shape_vec(drawn.shape.clone(), theirs)?);
    Race::new(|| Ok(drawn.of(view(&x)).collect_into(&mut ours)?))
        .cpu_peer("nested loops", Some(2.0), nested_loops)
        .cpu_peer("ndarray", Some(1.0), || {
            theirs.assign(&array);
            keep(&mut theirs)
        })
        .run(trial)
}
