//! The public forms of selection.

use crate::common::*;
use gpured::prelude::*;

#[test]
fn the_best_k_of_each_row_for_a_k_known_at_run_time() -> Outcome {
    let (h, w) = (3, 50_257);
    let host: Vec<f32> = noise(h * w).iter().map(|v| (v / 4.0).round() + 0.5).collect();
    let x = Device::auto()?.upload(&host)?;
    for k in [1, 50, 3000] {
        let best = x.shape([h, w]).axis(1).top_k(k)?;
        let (places, values) = (best.places.to_vec()?, best.values.to_vec()?);
        for (r, row) in host.chunks(w).enumerate() {
            let mut order: Vec<u64> = (0..w as u64).collect();
            order.sort_by(|&a, &b| row[b as usize].total_cmp(&row[a as usize]));
            assert_eq!(places[r * k..][..k], order[..k]);
            assert!(order[..k].iter().zip(&values[r * k..]).all(|(&at, &value)| row[at as usize] == value));
        }
    }
    Ok(())
}

#[test]
fn the_smallest_and_groups_that_are_too_short() -> Outcome {
    let x = Device::auto()?.upload(&[4i32, i32::MIN, -7, 9])?;
    assert_eq!(x.bottom_k(2)?.values.to_vec()?, [i32::MIN, -7]);
    let best = x.segments(&[0u32, 3, 4]).top_k(2)?;
    assert_eq!((best.counts.to_vec()?, &best.values.to_vec()?[..3]), (vec![2, 1], &[4, -7, 9][..]));
    Ok(())
}

#[test]
fn medians_and_quantiles_are_exact() -> Outcome {
    let device = Device::auto()?;
    assert_eq!(device.upload(&[4.0f32, f32::INFINITY, 5.0])?.median()?, 5.0);
    assert_eq!(device.upload(&[32767i16, -1])?.median()?, 16383.0);
    assert!(device.upload(&[1.0f64, f64::NAN, 2.0])?.median()?.is_nan());
    let x = device.upload(&[7.0f32, 1.0, 3.0, 40.0, 20.0, 10.0])?;
    assert_eq!(x.shape([2, 3]).axis(1).quantiles([0.0, 0.75])?.to_vec()?, [1.0, 5.0, 10.0, 30.0]);
    assert_eq!(x.by_key(&[0u8, 1, 0, 1, 1, 0], 2).median()?.to_vec()?, [7.0, 20.0]);
    assert!(x.quantiles([1.5]).unwrap_err().to_string().contains("1.5"));
    Ok(())
}
