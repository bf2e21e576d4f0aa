//! Finds a point cloud's bounding box and centroid in one pass, leaving out the points that the scanner missed.

use gpured::ops::{Count, Sum};
use gpured::prelude::*;

type Point = [f32; 3];

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Bounds {
    low: Point,
    high: Point,
}

#[reduction(lift = |point: Point| Bounds { low: point, high: point })]
fn bounding_box(mut a: Bounds, b: Bounds) -> Bounds {
    for axis in 0..3 {
        a.low[axis] = a.low[axis].min(b.low[axis]);
        a.high[axis] = a.high[axis].max(b.high[axis]);
    }
    a
}

/// A spiral as a scanner would deliver it: x, y, z, x, y, z..., with NaN where no light came back.
fn scan(points: usize) -> Vec<f32> {
    let point = |number: usize| {
        let (angle, height) = (number as f32 * 0.01, number as f32 / points as f32);
        if number.is_multiple_of(97) {
            [f32::NAN; 3]
        } else {
            [10.0 + height * angle.cos(), angle.sin() - 4.0, 3.0 * height]
        }
    };
    (0..points).flat_map(point).collect()
}

fn run(points: usize) -> gpured::Result<()> {
    let device = Device::auto()?;
    let coordinates = scan(points);
    let cloud = device.upload(&coordinates)?;

    let seen = cloud.cast::<Point>().filter(lambda!(|point: Point| !point[0].is_nan()));
    let (bounds, total, count) = (BoundingBox, Sum, Count).reduce(seen)?;
    let centroid = total.map(|sum| sum / count as f32);
    println!("{count} of {points} points on {device}\n{bounds:?}\ncentroid: {centroid:?}");

    for (axis, centre) in centroid.into_iter().enumerate() {
        let along = || coordinates.iter().skip(axis).step_by(3).copied().filter(|x| !x.is_nan());
        assert_eq!(along().reduce(f32::min), Some(bounds.low[axis]));
        assert_eq!(along().reduce(f32::max), Some(bounds.high[axis]));
        let mean = along().map(f64::from).sum::<f64>() / along().count() as f64;
        assert!((f64::from(centre) - mean).abs() < 1e-5, "axis {axis}: {centre} should be {mean}");
    }
    Ok(())
}

fn main() -> gpured::Result<()> {
    run(5_000_000)
}

#[test]
fn finds_the_box_and_the_centroid() -> gpured::Result<()> {
    run(5_000)
}
