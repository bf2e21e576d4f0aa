use crate::common::*;
use crate::probe::*;
use gpured::prelude::*;

#[test]
fn every_length_and_start_gives_the_tree() -> Outcome {
    let host = words((1 << 20) + 5);
    let x = Device::auto()?.upload(&host)?;
    for (length, start) in
        awkward_lengths(1 << 20).into_iter().flat_map(|length| (0..3).map(move |start| (length, start)))
    {
        let range = start..start + length;
        assert_eq!(Probe.reduce(x.slice(range.clone()))?, probed(&host[range]), "{length} items from {start}");
    }
    Ok(())
}

#[test]
fn warps_that_take_several_tiles_give_the_tree() -> Outcome {
    let host = words(if is_emulated() { 5_000_011 } else { 80_000_023 });
    let x = Device::auto()?.upload(&host)?;
    for length in [host.len() / 5, host.len() / 2, host.len()] {
        assert_eq!(Probe.reduce(x.slice(..length))?, probed(&host[..length]), "{length} items");
    }
    Ok(())
}

#[reduction(lift = |item: u32| spread(item))]
fn knots<const N: usize>(mut left: [u32; N], right: [u32; N]) -> [u32; N] {
    for i in 0..N {
        left[i] = knot(left[i], right[i]);
    }
    left
}

#[device]
fn spread<const N: usize>(item: u32) -> [u32; N] {
    let mut copies = [item; N];
    copies[item as usize % N] = 1;
    copies
}

fn large_accumulator<const N: usize>(rows: usize) -> Outcome {
    let host = words(rows * 5);
    let x = Device::auto()?.upload(&host)?;
    let want = |items: &[u32]| tree(&items.iter().map(|&item| spread::<N>(item)).collect::<Vec<_>>(), knots);
    assert!(Knots::<N>.reduce(&x)? == want(&host));
    let column = |column: usize| want(&host[column..].iter().step_by(5).copied().collect::<Vec<_>>());
    assert!(Knots::<N>.reduce(x.shape([rows, 5]).axis(0))?.to_vec()? == [0, 1, 2, 3, 4].map(column));
    let pieces = Knots::<N>.reduce(x.segments(&[0, 3, 40, host.len()]))?.to_vec()?;
    assert!(pieces == [&host[..3], &host[3..40], &host[40..]].map(want));
    Ok(())
}

#[test]
fn an_accumulator_of_108_bytes() -> Outcome {
    large_accumulator::<27>(9001)
}

#[test]
fn an_accumulator_of_4_kib() -> Outcome {
    large_accumulator::<1024>(if is_emulated() { 61 } else { 2001 })
}

#[test]
fn a_larger_accumulator_is_refused_with_the_limit() -> Outcome {
    let refusal = Knots::<1025>.reduce(&Device::auto()?.upload(&[1u32])?).unwrap_err().to_string();
    assert!(refusal.contains("4100") && refusal.contains("4096"), "{refusal}");
    Ok(())
}

#[test]
fn values_without_rusts_layout_survive_the_round_trip() -> Outcome {
    #[reduction(identity = None)]
    fn last_some(left: Option<(u8, u64)>, right: Option<(u8, u64)>) -> Option<(u8, u64)> {
        if right.is_some() { right } else { left }
    }
    let host: Vec<_> = (0..5000u64).map(|i| (i % 7 == 3).then_some((i as u8, i << 40))).collect();
    let device = Device::auto()?;
    let x = device.upload(&host)?;
    assert_eq!(x.to_vec()?, host);
    assert_eq!(LastSome.reduce(&x)?, *host.iter().rfind(|item| item.is_some()).unwrap());
    assert_eq!(device.filled(70_001, Some((1u8, 2u64)))?.to_vec()?, vec![Some((1, 2)); 70_001]);
    Ok(())
}
