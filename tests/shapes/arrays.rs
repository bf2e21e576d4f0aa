//! Sums of long arrays, which go as the columns of a matrix.

use crate::common::*;
use crate::probe::*;
use gpured::ops::Sum;
use gpured::prelude::*;
use half::f16;
use std::array;

fn rows<const N: usize>(count: usize) -> Vec<[f32; N]> {
    noise(count * N).as_chunks().0.to_vec()
}

fn summed<const N: usize>(rows: &[[f32; N]]) -> [f32; N] {
    array::from_fn(|place| tree_sum(&rows.iter().map(|row| row[place]).collect::<Vec<_>>()))
}

fn flat<const N: usize>(count: usize) -> Outcome {
    let host = rows::<N>(count + 1);
    let x = Device::auto()?.upload(&host)?;
    assert!(Sum.explain(&x)?.to_string().contains("gpured_sum_columns"));
    assert_eq!(bits(&Sum.reduce(x.slice(1..))?), bits(&summed(&host[1..])), "{count} of {N}");
    assert_eq!(Sum.reduce(x.slice(..0))?, [0.0; N]);
    Ok(())
}

#[test]
fn each_place_has_the_bits_of_its_own_tree() -> Outcome {
    flat::<33>(1)?;
    flat::<65>(3001)?;
    flat::<1024>(77)
}

#[test]
fn groups_and_views_keep_their_places() -> Outcome {
    let (host, device) = (rows::<37>(60), Device::auto()?);
    let x = device.upload(&host)?;
    let chunks: Vec<_> = host.chunks(25).map(summed).collect();
    assert_eq!(Sum.reduce(x.chunks(25))?.to_vec()?, chunks);
    let column = |first: usize| host[first..].iter().copied().step_by(6).collect::<Vec<_>>();
    let columns: Vec<_> = (0..6).map(|first| summed(&column(first))).collect();
    assert_eq!(Sum.reduce(x.shape([10, 6]).axis(0))?.to_vec()?, columns);
    let (transposed, in_order) = (x.strided(0, [6, 10], [1, 6]), (0..6).flat_map(column).collect::<Vec<_>>());
    assert_eq!(Sum.reduce(transposed)?, summed(&in_order));
    assert_eq!(Sum.reduce(transposed.chunks(7))?.to_vec()?, in_order.chunks(7).map(summed).collect::<Vec<_>>());
    let reversed: Vec<_> = host.iter().rev().copied().collect();
    assert_eq!(Sum.reduce(x.strided(59, [60], [-1]))?, summed(&reversed));
    assert_eq!(Sum.reduce(x.windows(9))?.to_vec()?, host.windows(9).map(summed).collect::<Vec<_>>());

    // Only the part of a host array that the view reaches goes to a GPU.
    let mut totals = device.upload(&[[1.0f32; 37]; 2])?;
    Sum.accumulate_into(view(&host).slice(10..).chunks(25), &mut totals)?;
    let added: Vec<_> = host[10..].chunks(25).map(|chunk| summed(chunk).map(|sum| 1.0 + sum)).collect();
    assert_eq!(totals.to_vec()?, added);
    Ok(())
}

#[test]
fn narrow_and_nested_items_widen() -> Outcome {
    let device = Device::auto()?;
    let bytes: Vec<[[u8; 7]; 3]> =
        words(50).iter().map(|word| [0, 1, 2].map(|row| array::from_fn(|at| (word >> (7 * row + at)) as u8))).collect();
    let total = |row: usize, at: usize| bytes.iter().map(|item| u64::from(item[row][at])).sum::<u64>();
    assert_eq!(Sum.reduce(&device.upload(&bytes)?)?, [0, 1, 2].map(|row| array::from_fn(|at| total(row, at))));

    let halves: Vec<_> = rows::<41>(99).iter().map(|row| row.map(f16::from_f32)).collect();
    let widened: Vec<_> = halves.iter().map(|row| row.map(f16::to_f32)).collect();
    assert_eq!(bits(&Sum.reduce(&device.upload(&halves)?)?), bits(&summed(&widened)));
    Ok(())
}

#[test]
fn a_step_before_the_sum_sees_whole_arrays() -> Outcome {
    let host = rows::<40>(50);
    let x = Device::auto()?.upload(&host)?;
    let turned: Vec<_> = host.iter().map(|row| array::from_fn(|at| row[39 - at])).collect();
    let turn = lambda!(|row: [f32; 40]| -> [f32; 40] { array::from_fn(|at| row[39 - at]) });
    assert_eq!(Sum.reduce(x.map(turn))?, summed(&turned));
    assert_eq!(Sum.of(turn).reduce(&x)?, summed(&turned));
    Ok(())
}
