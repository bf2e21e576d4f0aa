use crate::common::*;
use crate::probe::*;
use gpured::ops::{ArgMin, Count, Max, Sum};
use gpured::prelude::*;

#[reduction(identity = EMPTY)]
fn unplaced(left: u32, right: u32) -> u32 {
    knot(left, right)
}

#[test]
fn the_earlier_result_is_the_left_operand() -> Outcome {
    let (device, host) = (Device::auto()?, words(40 * 64));
    let (x, earlier) = (device.upload(&host)?, words(64));
    let column = |column: usize| tree(&host[column..].iter().step_by(64).copied().collect::<Vec<_>>(), knot);
    let want: Vec<u32> = (0..64).map(|at| knot(earlier[at], column(at))).collect();
    let (mut on_device, mut on_host) = (device.upload(&earlier)?, earlier);
    Unplaced.accumulate_into(x.shape([40, 64]).axis(0), &mut on_device)?;
    Unplaced.accumulate_into(x.shape([40, 64]).axis(0), &mut on_host)?;
    assert_eq!((on_device.to_vec()?, on_host), (want.clone(), want));
    Ok(())
}

#[test]
fn an_empty_group_leaves_an_accumulated_output_alone() -> Outcome {
    let device = Device::auto()?;
    let mut out = device.filled(3, 5i32)?;
    Max.accumulate_into(device.upload(&[9i32, 1])?.segments(&[0u32, 1, 1, 2]), &mut out)?;
    assert_eq!(out.to_vec()?, [9, 5, 5]);
    Ok(())
}

#[test]
fn part_of_a_buffer_is_written_and_the_rest_kept() -> Outcome {
    let (device, host) = (Device::auto()?, words(2 * 64));
    let mut out = device.filled(70, 7u32)?;
    Probe.reduce_into(device.upload(&host)?.shape([2, 64]).axis(0), out.slice_mut(1..65))?;
    let want = |at: usize| if (1..65).contains(&at) { probed(&[host[at - 1], host[at + 63]]) } else { 7 };
    assert_eq!(out.to_vec()?, (0..70).map(want).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_tuple_of_destinations_splits_the_results() -> Outcome {
    let device = Device::auto()?;
    let x = device.upload(&[4i32, 2, 8, 1, 5])?;
    let (mut places, mut least, mut counts) = (device.filled(2, 0u64)?, [0i32; 2], vec![0u64; 2]);
    (ArgMin, Count).reduce_into(x.chunks(3), ((&mut places, &mut least), &mut counts))?;
    assert_eq!((places.to_vec()?, least, &counts[..]), (vec![1, 0], [2, 1], &[3, 2][..]));

    let mut sums = device.filled(2, 100i64)?;
    (Sum, Max).accumulate_into(x.chunks(3), (&mut sums, &mut least))?;
    assert_eq!((sums.to_vec()?, least), (vec![114, 106], [8, 5]));
    Ok(())
}

#[test]
fn host_items_reach_a_devices_buffer_and_back() -> Outcome {
    let mut doubled = Device::auto()?.filled(3, 0i32)?;
    view(&[1i32, 2, 3]).map(lambda!(|v| v.wrapping_mul(2))).collect_into(&mut doubled)?;
    let mut back = [0; 3];
    doubled.strided(2, [3], [-1]).collect_into(&mut back)?;
    assert_eq!(back, [6, 4, 2]);
    Ok(())
}
