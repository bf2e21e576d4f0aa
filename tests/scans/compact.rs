//! `collect` and `compact_into` after a filter.

use crate::common::*;
use crate::probe::*;
use gpured::prelude::*;

#[test]
fn the_items_that_remain_keep_their_order() -> Outcome {
    let host = words(if is_emulated() { 280_001 } else { 8_500_001 });
    let x = Device::auto()?.upload(&host)?;
    for (len, bound) in [(0, 9), (1, u32::MAX), (8192, u32::MAX), (20_000, 0), (20_000, 1 << 20), (host.len(), 1 << 31)]
    {
        let want: Vec<_> = host[..len].iter().copied().filter(|&v| v < bound).collect();
        assert_same(&x.slice(..len).filter(lambda!(|v| v < bound)).collect()?.to_vec()?, &want, (len, bound));
    }
    Ok(())
}

#[test]
fn a_destination_keeps_its_tail_and_the_count_stays_on_the_device() -> Outcome {
    let (device, host) = (Device::auto()?.with_new_stream()?, words(10_000));
    let x = device.upload(&host)?;
    let odd = x.strided(0, [100, 100], [1, 100]).enumerate().filter(lambda!(|(_, v)| v % 2 == 1));
    let mut want: Vec<_> =
        (0..10_000).map(|at| (at as u64, host[at % 100 * 100 + at / 100])).filter(|(_, v)| v % 2 == 1).collect();
    let kept = want.len() as u64;
    want.resize(host.len(), (7, 8));

    let (mut places, mut values, mut count) =
        (device.filled(10_000, 7u64)?, device.filled(10_000, 8u32)?, device.filled(1, 0u64)?);
    in_launches(&device, 1, || odd.compact_into((&mut places, &mut values), &mut count))?;
    assert_same(&places.zip(&values).collect()?.to_vec()?, &want, "on the device");
    let (mut pairs, mut count_on_host) = (vec![(7, 8); 10_000], [0]);
    odd.compact_into(&mut pairs, &mut count_on_host)?;
    assert_same(&pairs, &want, "on the host");
    assert_eq!((count.to_vec()?, count_on_host), (vec![kept], [kept]));
    Ok(())
}
