//! The Lennard-Jones and kinetic energy of particles in a periodic box, from a pair list.

use crate::common::Outcome;
use gpured::{
    ops::{ArgMin, Count, Sum},
    prelude::*,
};

#[derive(Clone, Copy, Debug, Value)]
struct Particle {
    position: [f64; 3],
    velocity: [f64; 3],
    mass: f64,
}

#[derive(Clone, Copy, Debug, Value)]
struct Field {
    epsilon: f64,
    sigma: f64,
    cutoff: f64,
    side: f64,
}

#[device]
impl Field {
    fn distance2(&self, a: &Particle, b: &Particle) -> f64 {
        a.position
            .iter()
            .zip(&b.position)
            .map(|(p, q)| p - q)
            .map(|d| d - self.side * (d / self.side).round())
            .map(|d| d * d)
            .sum()
    }

    fn potential(&self, r2: f64) -> Option<f64> {
        let s6 = (self.sigma * self.sigma / r2).powi(3);
        (r2 < self.cutoff * self.cutoff).then_some(4.0 * self.epsilon * (s6 * s6 - s6))
    }
}

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-10 * b.abs().max(1.0)
}

#[test]
fn one_pipeline_over_the_pairs_feeds_several_verbs() -> Outcome {
    let field = Field { epsilon: 0.8, sigma: 1.0, cutoff: 2.5, side: 11.0 };
    let mut seed = 1u64;
    let mut random = move || {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 11) as f64 / (1u64 << 53) as f64 - 0.5
    };
    let particles: Vec<Particle> = (0..1000)
        .map(|n| Particle {
            position: [n % 10, n / 10 % 10, n / 100].map(|cell| f64::from(cell) * 1.1 + 0.2 * random()),
            velocity: [random(), random(), random()],
            mass: 1.5 + random(),
        })
        .collect();

    // The pair list with a skin, and the expected energies, by other formulas.
    let (mut pairs, mut offsets, mut expected) = (Vec::<(u32, u32)>::new(), vec![0], Vec::new());
    let (mut within, mut nearest) = (0, (f64::MAX, (0, 0)));
    for i in 0..particles.len() {
        let mut energy = 0.0;
        for j in i + 1..particles.len() {
            let gap = |k: usize| (particles[i].position[k] - particles[j].position[k]).abs();
            let r = (0..3).map(|k| gap(k).min(field.side - gap(k))).fold(0.0, f64::hypot);
            if r < 2.8 {
                pairs.push((i as u32, j as u32));
            }
            if r < field.cutoff {
                energy += 3.2 * (r.powf(-12.0) - r.powf(-6.0));
                within += 1;
                nearest = if r < nearest.0 { (r, (i as u32, j as u32)) } else { nearest };
            }
        }
        offsets.push(pairs.len());
        expected.push(energy);
    }

    let device = Device::auto()?;
    let state = device.upload(&particles)?;
    let list = device.upload(&pairs)?;
    let table = state.table();
    let distances = list.map(lambda!(|(i, j)| field.distance2(&table[i as usize], &table[j as usize])));
    let energies = distances.filter_map(lambda!(|r2| field.potential(r2)));

    let (potential, count) = (Sum, Count).reduce(&energies)?;
    assert!(close(potential, expected.iter().sum()));
    assert_eq!(count, within);

    let per_particle = Sum.reduce(energies.segments(&offsets))?.to_vec()?;
    assert!(per_particle.len() == 1000 && per_particle.iter().zip(&expected).all(|(a, b)| close(*a, *b)));

    let (at, r2) = ArgMin.reduce(distances)?;
    assert!(close(r2.sqrt(), nearest.0) && pairs[at as usize] == nearest.1);

    let kinetic = Sum.reduce(state.map(lambda!(|p| 0.5 * p.mass * p.velocity.iter().map(|v| v * v).sum::<f64>())))?;
    assert!(close(kinetic, particles.iter().flat_map(|p| p.velocity.map(|v| p.mass * v * v / 2.0)).sum()));
    Ok(())
}
