//! Finds the bounding box of glam's points.

use glam::Vec3;
use gpured::prelude::*;

#[reduction(lift = |point: Vec3| (point, point))]
fn bounds(a: (Vec3, Vec3), b: (Vec3, Vec3)) -> (Vec3, Vec3) {
    let low = Vec3::new(a.0.x.min(b.0.x), a.0.y.min(b.0.y), a.0.z.min(b.0.z));
    (low, Vec3::new(a.1.x.max(b.1.x), a.1.y.max(b.1.y), a.1.z.max(b.1.z)))
}

fn main() -> gpured::Result<()> {
    let points = [Vec3::new(1.0, -2.0, 0.5), Vec3::new(-4.0, 3.0, 0.0), Vec3::ONE];
    let (low, high) = Bounds.reduce(&Device::auto()?.upload(&points)?)?;
    println!("from {low} to {high}");
    Ok(())
}
