//! Finds one term of a Fourier transform with num-complex's arithmetic.

use gpured::{ops::Sum, prelude::*};
use num_complex::Complex32;

fn main() -> gpured::Result<()> {
    let device = Device::auto()?;
    let wave: Vec<_> = (0..64).map(|i| Complex32::cis(std::f32::consts::TAU * i as f32 / 16.0)).collect();
    let signal: Vec<_> = wave.iter().map(|z| 3.0 * z + 1.0).collect();
    let (signal, wave) = (device.upload(&signal)?, device.upload(&wave)?);
    let term = Sum.reduce(signal.zip(&wave).map(lambda!(|(s, w)| s * w.conj() / 64.0)))?;
    println!("the wave's amplitude: {:.3}", term.norm());
    Ok(())
}
