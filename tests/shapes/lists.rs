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

#[test]
fn gaps_anywhere_in_a_list_are_empty_groups_and_upload_nothing() -> Outcome {
    let device = Device::auto()?.with_new_stream()?;
    let (x, y, mut sums) = (device.upload(&[1u32, 2])?, device.upload(&[7])?, device.filled(7, 9)?);
    let list = [None, None, Some(&x), None, Some(&y), None, None];
    Sum.reduce_into(each(list), &mut sums)?;
    let warm = device.counters().allocations;
    Sum.reduce_into(each(list), &mut sums)?;
    assert_eq!((device.counters().allocations, sums.to_vec()?), (warm, vec![0, 0, 3, 0, 7, 0, 0]));
    Ok(())
}

#[test]
fn a_list_is_refused_for_any_one_vector_of_another_device() -> Outcome {
    let device = Device::auto()?;
    let (own, other) = (device.upload(&[1u32])?, device.with_new_stream()?.upload(&[2])?);
    for place in 0..4 {
        let mut list = [view(&[4]), own.slice(..), view(&[8]), own.slice(..)];
        list[place] = other.slice(..);
        let outcome = Sum.reduce(each(list));
        assert_eq!(matches!(outcome, Err(gpured::Error::DeviceMismatch { .. })), device.is_gpu(), "{outcome:?}");
    }
    Ok(())
}

#[test]
fn vectors_with_more_items_in_all_than_a_view_may_have_are_refused() {
    let nothings = [(); 1 << 62];
    let refusal = gpured::ops::Count.reduce(each([&nothings; 5]));
    assert!(matches!(refusal, Err(gpured::Error::TooLarge { .. })), "{refusal:?}");
}
