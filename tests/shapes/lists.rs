use crate::common::*;
use crate::probe::*;
use gpured::ops::Sum;
use gpured::{each, prelude::*, stack};

#[test]
fn a_stack_is_reduced_item_by_item_in_the_lists_order() -> Outcome {
    let device = Device::auto()?;
    for (count, width, gap) in [(1, 9, 0), (2, 5000, 0), (37, 1001, 1), (700, 64, 0), (700, 1, 0), (9000, 3, 0)] {
        let host = words(count * (width + gap));
        let x = device.upload(&host)?;
        let starts = || (0..count).rev().map(|vector| vector * (width + gap));
        let want: Vec<u32> =
            (0..width).map(|i| probed(&starts().map(|start| host[start + i]).collect::<Vec<_>>())).collect();
        let got = Probe.reduce(stack(starts().map(|start| x.slice(start..start + width))))?;
        assert_same(&got.to_vec()?, &want, (count, width));
    }
    Ok(())
}

#[test]
fn each_vector_of_any_length_is_reduced_in_one_launch() -> Outcome {
    let device = Device::auto()?.with_new_stream()?;
    let hosts: Vec<Vec<u32>> = [5, 0, 1, 4096, 70_001, 0, 257, 9000, 4097].map(words).into();
    let vectors = hosts.iter().map(|host| device.upload(host)).collect::<Result<Vec<_>, _>>()?;
    assert_eq!(Probe.reduce(each(&vectors))?.to_vec()?, hosts.iter().map(|host| probed(host)).collect::<Vec<_>>());
    assert_eq!(device.counters().launches, u64::from(device.is_gpu()));

    let tails = vectors.iter().filter(|vector| !vector.is_empty()).map(|vector| vector.slice(1..));
    let want: Vec<u32> = hosts.iter().filter_map(|host| host.get(1..).map(probed)).collect();
    assert_eq!(Probe.reduce(each(tails))?.to_vec()?, want);
    Ok(())
}

#[test]
fn lists_take_adaptors_and_host_vectors() -> Outcome {
    let (on_device, on_host) = (Device::auto()?.upload(&[1i32, -2, 3])?, [10i32, 20, -30]);
    let list = [on_device.slice(..), view(&on_host)];
    assert_eq!(Sum.reduce(stack(list).filter(lambda!(|v| v > 0)))?.to_vec()?, [11, 20, 3]);
    assert_eq!(Sum.reduce(each(list).map(lambda!(|v| v.wrapping_mul(v))))?.to_vec()?, [14, 1400]);
    Ok(())
}

#[test]
fn a_stack_of_nothing_takes_its_destinations_length() -> Outcome {
    let (mut out, none) = (Device::auto()?.filled(3, 0.5f32)?, [const { None::<Buffer<f32>> }; 2]);
    Sum.accumulate_into(stack(&none), &mut out)?;
    assert_eq!(out.to_vec()?, [0.5; 3]);
    Sum.reduce_into(stack(&none), &mut out)?;
    assert_eq!(out.to_vec()?, [0.0; 3]);
    assert!(Sum.reduce(stack(&none))?.is_empty());
    Ok(())
}
