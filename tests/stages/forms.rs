//! The public forms of `with`.

use crate::common::*;
use crate::probe::{is_checked, is_emulated};
use gpured::math::exp;
use gpured::ops::{Count, Max, Mean, Sum};
use gpured::prelude::*;
use half::bf16;

fn softmax_of(row: &[f32]) -> Vec<f32> {
    let top = row.iter().copied().fold(f32::MIN, f32::max);
    let powers: Vec<f32> = row.iter().map(|v| exp(v - top)).collect();
    let total = tree_sum(&powers);
    powers.iter().map(|power| power / total).collect()
}

#[test]
fn softmax_is_one_launch_with_the_bits_of_its_steps() -> Outcome {
    let device = Device::auto()?.with_new_stream()?;
    for (h, w) in [(500, 7), (90, 768), (9, 4099)] {
        let host: Vec<f32> = noise(h * w).iter().map(|v| v / 64.0).collect();
        let x = device.upload(&host)?;
        let launches = device.counters().launches;
        let powers = x.shape([h, w]).axis(1).with(Max).map(lambda!(|(v, top)| exp(v - top)));
        let shares = powers.with(Sum).map(lambda!(|(power, total)| power / total)).collect()?;
        // `GPURED_CHECK` also takes the stages one by one.
        assert!(device.counters().launches - launches <= 1 || is_checked());
        assert_eq!(bits(&shares.to_vec()?), bits(&host.chunks(w).flat_map(softmax_of).collect::<Vec<_>>()));
    }
    Ok(())
}

#[test]
fn rms_norm_takes_weights_and_narrow_items() -> Outcome {
    let device = Device::auto()?;
    let x = device.upload(&[3.0, -3.0, 8.0, 8.0].map(bf16::from_f32))?;
    let gains = device.upload(&[1.0f32, 2.0])?;
    let mut out = device.filled(4, bf16::ZERO)?;
    x.shape([2, 2])
        .map(lambda!(|v| v.to_f32()))
        .axis(1)
        .with(Mean.of(lambda!(|v: f32| v * v)))
        .zip(gains.broadcast([2, 2]))
        .map(lambda!(|((v, power), gain)| bf16::from_f32(v / power.sqrt() * gain)))
        .collect_into(&mut out)?;
    assert_eq!(out.to_vec()?, [1.0, -2.0, 1.0, 2.0].map(bf16::from_f32));
    Ok(())
}

#[test]
fn every_grouping_hands_its_result_back() -> Outcome {
    let x = Device::auto()?.upload(&[1.0f32, 3.0, 10.0, 6.0])?;
    let centre = lambda!(|(v, mean): (f32, f32)| v - mean);
    assert_eq!(x.with(Mean).map(centre).collect()?.to_vec()?, [-4.0, -2.0, 5.0, 1.0]);
    assert_eq!(x.shape([2, 2]).axis(0).with(Mean).map(centre).collect()?.to_vec()?, [-4.5, -1.5, 4.5, 1.5]);
    assert_eq!(x.segments(&[0u32, 1, 1, 4]).with(Max).map(centre).collect()?.to_vec()?, [0.0, -7.0, 0.0, -4.0]);
    assert_eq!(x.by_key(&[1u8, 0, 0, 1], 3).with(Mean).map(centre).collect()?.to_vec()?, [-2.5, -3.5, 3.5, 2.5]);
    Ok(())
}

#[test]
fn stages_feed_scans_and_reductions() -> Outcome {
    let weights = Device::auto()?.upload(&[1.0f32, 1.0, 2.0, 4.0, 6.0, 0.0, 1.0, 1.0])?;
    let shares = weights.chunks(4).with(Sum).map(lambda!(|(w, total)| w / total));
    let draw = 0.4f32;
    assert_eq!(Count.reduce(shares.scan(Sum).filter(lambda!(|below| below <= draw)))?.to_vec()?, [2, 0]);
    Ok(())
}

#[test]
fn masked_logits_and_large_offsets_keep_their_answers() -> Outcome {
    let device = Device::auto()?;
    let logits = device.upload(&[vec![f32::NEG_INFINITY; 4096], vec![0.0; 2]].concat())?;
    let powers = logits.with(Max).map(lambda!(|(v, top)| exp(v - top)));
    let shares = powers.with(Sum).map(lambda!(|(power, total)| power / total)).collect()?;
    assert_eq!(shares.to_vec()?, [vec![0.0; 4096], vec![0.5; 2]].concat());

    let x = device.upload(&[10_000.0f32, 10_001.0, 10_002.0, 10_003.0])?;
    let normal = x.with((Mean, gpured::ops::Std::population())).map(lambda!(|(v, (mean, spread))| (v - mean) / spread));
    assert_eq!(normal.map(lambda!(|v| (v * 1000.0).round())).collect()?.to_vec()?, [-1342.0, -447.0, 447.0, 1342.0]);
    Ok(())
}

#[test]
fn rows_lie_past_32_bits() -> Outcome {
    let device = Device::auto()?;
    let is_real = device.is_gpu() && !is_emulated() && !is_checked();
    let rows = if is_real { (1 << 20) + 3 } else { 3 };
    let tops = device.range(rows * 4096).chunks(4096).with(Max).map(lambda!(|(i, top)| 2 * top - i));
    assert_eq!(Max.reduce(tops)?.to_vec()?.last(), Some(&(rows * 4096 + 4094)));
    Ok(())
}

#[test]
fn the_largest_result_goes_to_the_items_of_a_chunk() -> Outcome {
    let x = Device::auto()?.upload(&[5u32, 9, 2])?;
    let largest = Max.then(lambda!(|top: u32| [top; 1024]));
    let picked = x.chunks(2).with(largest).map(lambda!(|(v, tops): (u32, [u32; 1024])| tops[v as usize % 1024]));
    assert_eq!(picked.collect()?.to_vec()?, [9, 9, 2]);
    Ok(())
}
