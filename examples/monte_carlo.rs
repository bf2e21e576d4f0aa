//! Estimates the volume of a ball in five dimensions, with no input array.
//!
//! A counter-based generator makes each random point from its number alone. So the points are never stored, and a
//! seed gives the same estimate, to the last bit, on every device.

use gpured::ops::{Mean, Std};
use gpured::prelude::*;

const DIMENSIONS: usize = 5;

/// The volume of the cube from -1 to 1, which holds the ball.
const CUBE: f64 = (1 << DIMENSIONS) as f64;

/// Number `counter` of the SplitMix64 sequence of `seed`, as a float from -1 to 1.
#[device]
fn uniform(seed: u64, counter: u64) -> f32 {
    let mut bits = seed.wrapping_add(counter.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    (bits >> 40) as f32 / 8_388_608.0 - 1.0
}

/// 1 if random point number `point` lies in the unit ball, and else 0.
#[device]
fn hit(seed: u64, point: u64) -> f32 {
    let mut squared_length = 0.0;
    for axis in 0..DIMENSIONS as u64 {
        let coordinate = uniform(seed, point * DIMENSIONS as u64 + axis);
        squared_length += coordinate * coordinate;
    }
    if squared_length < 1.0 { 1.0 } else { 0.0 }
}

fn run(points: u64, seed: u64) -> gpured::Result<()> {
    let device = Device::auto()?;

    // The seed is captured, so another seed compiles no new kernel.
    let hits = device.range(points).map(lambda!(|point| hit(seed, point)));
    let (share, spread) = (Mean, Std::sample()).reduce(hits)?;

    let volume = CUBE * f64::from(share);
    let standard_error = CUBE * f64::from(spread) / (points as f64).sqrt();
    let exact = 8.0 * std::f64::consts::PI.powi(2) / 15.0;
    println!("{points} points on {device}: {volume:.4} ± {standard_error:.4}; exactly {exact:.4}");
    assert!((volume - exact).abs() < 4.0 * standard_error, "the estimate is more than four standard errors off");
    Ok(())
}

fn main() -> gpured::Result<()> {
    run(30_000_000, 1)
}

#[test]
fn finds_the_volume() -> gpured::Result<()> {
    run(50_000, 2)
}
