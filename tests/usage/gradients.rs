//! The global norm of many `bf16` gradients, some of them missing, and clipping by it.

use crate::common::{Outcome, bits, noise, tree_sum};
use gpured::ops::{Max, Norm2, Sum};
use gpured::{Error, prelude::*};
use half::bf16;

/// Of uneven lengths. The first, the last and some between are frozen.
fn on_host() -> Vec<Option<Vec<bf16>>> {
    let gradient = |tensor: usize| noise(tensor * tensor * 37 % 5003).into_iter().map(bf16::from_f32).collect();
    (0..=60).map(|tensor| (tensor % 10 != 0).then(|| gradient(tensor))).collect()
}

fn on_device(device: &Device) -> gpured::Result<Vec<Option<Buffer<bf16>>>> {
    on_host().iter().map(|gradient| gradient.as_ref().map(|items| device.upload(items)).transpose()).collect()
}

fn global_norm(gradients: &[Option<Buffer<bf16>>]) -> gpured::Result<f32> {
    Norm2.reduce(&Norm2.reduce(each(gradients))?)
}

#[test]
fn clipping_by_the_global_norm() -> Outcome {
    let mut gradients = on_device(&Device::auto()?)?;
    let expected = on_host().iter().flatten().flatten().map(|g| g.to_f64().powi(2)).sum::<f64>().sqrt();
    let norm = global_norm(&gradients)?;
    assert!((f64::from(norm) / expected - 1.0).abs() < 1e-6, "{norm} should be {expected}");

    for gradient in gradients.iter_mut().flatten() {
        *gradient = gradient.map(lambda!(|g| bf16::from_f32(g.to_f32() / norm))).collect()?;
    }
    assert!((global_norm(&gradients)? - 1.0).abs() < 1e-2);
    Ok(())
}

#[test]
fn a_missing_vector_is_an_empty_group_and_uploads_nothing() -> Outcome {
    let device = Device::auto()?.with_new_stream()?;
    let gradients = on_device(&device)?;
    let squares = each(&gradients).map(lambda!(|g| g.to_f32() * g.to_f32()));
    let sum = |items: Vec<bf16>| tree_sum(&items.iter().map(|g| g.to_f32() * g.to_f32()).collect::<Vec<_>>());
    let expected: Vec<f32> = on_host().into_iter().map(|gradient| sum(gradient.unwrap_or_default())).collect();

    let mut sums = Sum.reduce(&squares)?;
    assert_eq!(bits(&sums.to_vec()?), bits(&expected));
    let allocations = device.counters().allocations;
    Sum.reduce_into(&squares, &mut sums)?;
    assert_eq!(device.counters().allocations, allocations);
    assert_eq!(bits(&sums.to_vec()?), bits(&expected));

    let maxima = Max.reduce(each(&gradients[1..11])).and_then(|maxima| maxima.to_vec());
    assert!(matches!(maxima, Err(Error::Empty { group: 9, .. })));
    Sum.reduce_into(each([None::<&Buffer<bf16>>; 2]), sums.slice_mut(1..3))?;
    assert_eq!(sums.to_vec()?[..4], [0.0, 0.0, 0.0, expected[3]]);
    Ok(())
}
