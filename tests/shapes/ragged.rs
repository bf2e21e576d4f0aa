use crate::common::*;
use crate::probe::*;
use gpured::ops::Sum;
use gpured::{Offsets, prelude::*};

/// Offsets from `first` on, until `items` items are used up.
pub fn cut(first: usize, items: usize, mut length: impl FnMut() -> usize) -> Vec<usize> {
    std::iter::successors(Some(first), |offset| Some(offset + length()).filter(|&next| next <= items)).collect()
}

pub fn expected(items: &[u32], offsets: &[usize]) -> Vec<u32> {
    offsets.windows(2).map(|ends| probed(&items[ends[0]..ends[1]])).collect()
}

#[test]
fn segments_of_every_mix_of_lengths() -> Outcome {
    let (device, host) = (Device::auto()?, words(if is_emulated() { 150_001 } else { 6_000_001 }));
    let x = device.upload(&host)?;
    let mixes: [fn(&mut Random) -> usize; 9] = [
        |_| 4,
        |_| 4096,
        |random| random.below(3) / 2,
        |random| random.below(20),
        |random| random.below(200),
        |random| 250 + random.below(12),
        |random| 4090 + random.below(12),
        |random| random.below(40_000),
        |random| (1 << 16) / (1 + random.below(1 << 16)),
    ];
    for (number, mix) in mixes.into_iter().enumerate() {
        let mut random = Random(number as u64);
        let offsets = cut(number * 4, host.len(), || mix(&mut random));
        let (want, narrow) =
            (expected(&host, &offsets), offsets.iter().map(|&offset| offset as i32).collect::<Vec<_>>());
        let narrow = device.upload(&narrow)?;
        assert_same(&Probe.reduce(x.segments(&narrow))?.to_vec()?, &want, number);
        assert_same(&Probe.reduce(x.segments(&Offsets::new(&narrow)?))?.to_vec()?, &want, number);
        assert_same(&Probe.reduce(x.segments(&offsets))?.to_vec()?, &want, number);
        assert_same(&Probe.reduce(x.segments(&Offsets::new(&offsets)?))?.to_vec()?, &want, number);
    }
    Ok(())
}

#[test]
fn one_long_segment_among_many_empty_ones() -> Outcome {
    let (device, empties) = (Device::auto()?, if is_emulated() { 70_000 } else { 10_000_000 });
    let host = words(if is_emulated() { 1_200_003 } else { 70_000_003 });
    let offsets: Vec<u32> = (0..=empties).map(|index| if index > 66_000 { host.len() as u32 } else { 0 }).collect();
    let mut want = vec![EMPTY; empties];
    want[66_000] = probed(&host);
    assert_same(&Probe.reduce(device.upload(&host)?.segments(&device.upload(&offsets)?))?.to_vec()?, &want, "empties");
    Ok(())
}

#[test]
fn neighbours_whose_chunks_are_joined_in_two_levels() -> Outcome {
    const FAMILY: usize = 256 * 4096;
    let lengths = [77, FAMILY + 1, 4097, FAMILY, FAMILY + 4097, 8193];
    let mut next = lengths.into_iter().chain([usize::MAX / 2]);
    let host = words(lengths.iter().sum());
    let offsets = cut(0, host.len(), || next.next().unwrap());
    let got = Probe.reduce(Device::auto()?.upload(&host)?.segments(&offsets))?.to_vec()?;
    assert_eq!((got.len(), got), (lengths.len(), expected(&host, &offsets)));
    Ok(())
}

#[test]
fn segments_of_a_filtered_transposed_view() -> Outcome {
    let (host, mut random) = (words(300 * 101), Random(7));
    let in_order: Vec<u32> = (0..host.len()).map(|index| host[index % 300 * 101 + index / 300]).collect();
    let offsets = cut(0, host.len(), || [random.below(9), random.below(300), random.below(9000)][random.below(3)]);
    let x = Device::auto()?.upload(&host)?;
    let rare = x.strided(0, [101, 300], [1, 101]).filter(lambda!(|v| v & 7 == 0));
    let probe =
        |ends: &[usize]| probed_with_holes(in_order[ends[0]..ends[1]].iter().map(|&v| (v & 7 == 0).then_some(v)));
    assert_same(
        &Probe.reduce(rare.segments(&offsets))?.to_vec()?,
        &offsets.windows(2).map(probe).collect::<Vec<_>>(),
        "rare",
    );
    Ok(())
}

#[test]
fn empty_segments_get_the_identity() -> Outcome {
    let x = Device::auto()?.upload(&[4i32, 5])?;
    assert_eq!(Sum.reduce(x.segments(&[0u32, 0, 2, 2]))?.to_vec()?, [0, 9, 0]);
    let streamed = Offsets::new(x.device().streamed(&[0u32, 0, 2, 2]))?;
    assert_eq!(Sum.reduce(x.segments(&streamed))?.to_vec()?, [0, 9, 0]);
    Ok(())
}

#[test]
fn runs_of_any_lengths() -> Outcome {
    let (device, host, mut random) = (Device::auto()?, words(200_003), Random(9));
    let mut offsets = cut(0, host.len() - 1, || 1 + [0, random.below(9), random.below(900)][random.below(3)]);
    offsets.push(host.len());
    let run_keys: Vec<i64> = (0..offsets.len() as i64 - 1).map(|run| (run % 3) << 40).collect();
    let keys: Vec<i64> =
        offsets.windows(2).zip(&run_keys).flat_map(|(ends, &key)| vec![key; ends[1] - ends[0]]).collect();
    let x = device.upload(&host)?;
    for (got_keys, got) in [Probe.reduce(x.runs(&device.upload(&keys)?))?, Probe.reduce(x.runs(&keys))?] {
        assert_same(&got_keys.to_vec()?, &run_keys, "keys");
        assert_same(&got.to_vec()?, &expected(&host, &offsets), "runs");
    }
    let (keys, none) = Probe.reduce(x.slice(..0).runs(&device.upload::<u8>(&[])?))?;
    assert!(keys.is_empty() && none.is_empty());
    Ok(())
}

#[test]
fn keys_of_128_bits_may_differ_in_either_half() -> Outcome {
    let (device, host, keys) = (Device::auto()?, words(5), [1u128, 1, 1 | 1 << 64, 1 << 64, 1 << 64]);
    let (got_keys, got) = Probe.reduce(device.upload(&host)?.runs(&device.upload(&keys)?))?;
    assert_same(&got_keys.to_vec()?, &keys[1..4], "keys");
    assert_same(&got.to_vec()?, &expected(&host, &[0, 2, 3, 5]), "runs");
    Ok(())
}

#[test]
fn float_sums_by_runs_repeat_their_bits() -> Outcome {
    let (device, host) = (Device::auto()?, noise(if is_emulated() { 9001 } else { 300_007 }));
    let keys: Vec<u16> = (0..host.len()).map(|index| (index / 8500) as u16).collect();
    let want: Vec<f32> = host.chunks(8500).map(tree_sum).collect();
    let (x, keys) = (device.upload(&host)?, device.upload(&keys)?);
    for _ in 0..200 {
        assert_eq!(bits(&Sum.reduce(x.runs(&keys))?.1.to_vec()?), bits(&want));
    }
    Ok(())
}
