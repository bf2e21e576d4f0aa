//! Clusters points by k-means. Each step labels every point, and then takes the mean of whole rows by their labels.

use gpured::ops::{Count, Mean};
use gpured::{Result, Table, prelude::*};

const DIMENSIONS: usize = 8;
const CLUSTERS: usize = 12;

type Point = [f32; DIMENSIONS];

/// The number of the centre that is nearest to `point`.
#[device]
fn nearest(point: Point, centres: Table<'_, f32>) -> u8 {
    let (mut best, mut least) = (0, f32::INFINITY);
    for cluster in 0..CLUSTERS {
        let gap = |axis: usize| point[axis] - centres[cluster * DIMENSIONS + axis];
        let distance: f32 = (0..DIMENSIONS).map(|axis| gap(axis) * gap(axis)).sum();
        if distance < least {
            (best, least) = (cluster as u8, distance);
        }
    }
    best
}

/// The centres, and the steps that it took until no point changed its label.
fn k_means(coordinates: &Buffer<f32>, mut centres: Buffer<f32>) -> Result<(Buffer<f32>, usize)> {
    let (points, count) = (coordinates.cast::<Point>(), coordinates.len() / DIMENSIONS);
    let mut labels = coordinates.device().filled(count, u8::MAX)?;
    for step in 0.. {
        let table = centres.table();
        let new_labels = points.map(lambda!(|point| nearest(point, table))).collect()?;
        if Count.reduce(labels.zip(&new_labels).filter(lambda!(|(old, new)| old != new)))? == 0 {
            return Ok((centres, step));
        }
        labels = new_labels;
        // A cluster that has lost all its points is an error that names it.
        Mean.reduce_into(coordinates.shape([count, DIMENSIONS]).axis(0).by_key(&labels, CLUSTERS), &mut centres)?;
    }
    unreachable!("the steps never run out")
}

fn true_centre(cluster: usize, axis: usize) -> f32 {
    (cluster >> (axis % 4) & 1) as f32 * 4.0
}

/// Point `i` lies in a cube of side 4 around centre `i % CLUSTERS`, so that neighbouring clusters touch.
fn coordinate(index: usize) -> f32 {
    let mixed =
        (index as u64 ^ (index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 31).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    true_centre(index / DIMENSIONS % CLUSTERS, index % DIMENSIONS) + (mixed >> 40) as f32 / 4_194_304.0 - 2.0
}

fn run(count: usize) -> Result<()> {
    let coordinates: Vec<f32> = (0..count * DIMENSIONS).map(coordinate).collect();
    let on = |device: &Device| -> Result<_> {
        let (centres, steps) =
            k_means(&device.upload(&coordinates)?, device.upload(&coordinates[..CLUSTERS * DIMENSIONS])?)?;
        Ok((centres.to_vec()?, steps))
    };
    let device = Device::auto()?;
    let (centres, steps) = on(&device)?;
    println!(
        "{count} points on {device}: after {steps} steps, centre 5 is {:.2?}",
        &centres[5 * DIMENSIONS..][..DIMENSIONS]
    );

    for (index, centre) in centres.iter().enumerate() {
        assert!((centre - true_centre(index / DIMENSIONS, index % DIMENSIONS)).abs() < 0.3);
    }
    // One bit of a centre could change a label, and from there the whole run. No bit differs.
    assert_eq!(on(&Device::cpu())?, (centres, steps));
    Ok(())
}

fn main() -> Result<()> {
    run(2_000_000)
}

#[test]
fn finds_the_centres_that_the_cpu_finds() -> Result<()> {
    run(4000)
}
