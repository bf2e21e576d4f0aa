//! RMS norm and layer norm with their backward passes, and cross-entropy. `layers.rs` has them, and this checks each
//! against its definition: the gradients by central differences.

mod layers;

use gpured::{Result, prelude::*};
use layers::{EPSILON, Gradients, Matrix};

fn wave(len: usize, pitch: f32) -> Vec<f32> {
    (0..len).map(|i| 1.0 + 3.0 * (i as f32 * pitch).sin()).collect()
}

fn precise(items: &[f32]) -> Vec<f64> {
    items.iter().map(|&item| item.into()).collect()
}

/// RMS norm without gains, or if it `centres` layer norm.
fn normal(row: &[f64], centres: bool) -> Vec<f64> {
    let mean = if centres { row.iter().sum::<f64>() / row.len() as f64 } else { 0.0 };
    let square = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / row.len() as f64;
    row.iter().map(|x| (x - mean) / (square + f64::from(EPSILON)).sqrt()).collect()
}

#[track_caller]
fn assert_near(got: f32, want: f64) {
    assert!((f64::from(got) - want).abs() < 1e-3 * (1.0 + want.abs()), "{got} is not {want}");
}

fn run(shape @ [rows, width]: [usize; 2]) -> Result<()> {
    let device = Device::auto()?;
    let (x, dy, gains, biases) = (wave(rows * width, 0.7), wave(rows * width, 1.9), wave(width, 2.3), wave(width, 0.2));
    let on_device = [device.upload(&x)?, device.upload(&dy)?, device.upload(&gains)?, device.upload(&biases)?];
    let [matrix, pull] = [0, 1].map(|which| Matrix { items: on_device[which].slice(..), shape });
    let (mut out, mut gradients) = (device.filled(rows * width, 0.0)?, Gradients::new(&device, shape)?);
    let [x, dy, gains, biases] = [x, dy, gains, biases].map(|items| precise(&items));

    for centres in [false, true] {
        if centres {
            matrix.layer_norm(&on_device[2], &on_device[3], &mut out)?;
            matrix.layer_norm_backward(&on_device[2], pull, &mut gradients)?;
            assert_near(gradients.biases.to_vec()?[0], dy.iter().step_by(width).sum());
        } else {
            matrix.rms_norm(&on_device[2], &mut out)?;
            matrix.rms_norm_backward(&on_device[2], pull, &mut gradients)?;
        }
        let normals: Vec<f64> = x.chunks(width).flat_map(|row| normal(row, centres)).collect();
        for (at, got) in out.to_vec()?.into_iter().enumerate() {
            assert_near(got, normals[at] * gains[at % width] + if centres { biases[at % width] } else { 0.0 });
        }
        assert_near(gradients.gains.to_vec()?[0], normals.iter().zip(&dy).step_by(width).map(|(n, dy)| n * dy).sum());
        let loss = |at: usize, nudge: f64| -> f64 {
            let mut row = x[..width].to_vec();
            row[at] += nudge;
            normal(&row, centres).iter().zip(&gains).zip(&dy).map(|((n, gain), dy)| n * gain * dy).sum()
        };
        for (at, &got) in gradients.items.to_vec()?[..width].iter().enumerate() {
            assert_near(got, (loss(at, 1e-4) - loss(at, -1e-4)) / 2e-4);
        }
    }

    let labels: Vec<u32> = (0..rows).map(|row| (7 * row % width) as u32).collect();
    let mut losses = device.filled(rows, 0.0)?;
    matrix.cross_entropy(&device.upload(&labels)?, &mut losses)?;
    for ((logits, label), got) in x.chunks(width).zip(labels).zip(losses.to_vec()?) {
        assert_near(got, logits.iter().map(|logit| logit.exp()).sum::<f64>().ln() - logits[label as usize]);
    }
    println!(
        "{rows} rows of {width} on {device}: both norms, their gradients and the losses agree with their definitions"
    );
    Ok(())
}

fn main() -> Result<()> {
    run([512, 768])
}

#[test]
fn match_their_definitions() -> Result<()> {
    run([5, 37])
}
