//! One key for each item.

use crate::common::*;
use crate::draw::*;
use crate::probe::*;
use gpured::ops::{Count, Last, Mean, Sum};
use gpured::{Groups, prelude::*};
use half::bf16;

/// On both sides of each number of passes, and of each size of a stored key.
const GROUP_COUNTS: [usize; 8] = [1, 7, 256, 512, 513, 65_536, 200_000, 300_000];

#[test]
fn drawn_keys_give_the_reference_tree() -> Outcome {
    let (device, mut random) = (Device::auto()?, Random(14));
    for (groups, spread) in GROUP_COUNTS.into_iter().flat_map(|groups| SPREADS.map(|spread| (groups, spread))) {
        let most = scaled(1 << (8 + random.below(14)));
        let len = 1 + random.below(most);
        let (host, keys) = (words(len), spread.draw(len, groups));
        let want: Vec<_> = members(&keys, groups).iter().map(|places| probed_at(places, |at| Some(host[at]))).collect();
        let (x, keys, case) = (device.upload(&host)?, device.upload(&keys)?, (len, groups, spread));
        assert_same(&Probe.reduce(x.by_key(&keys, groups))?.to_vec()?, &want, case);
        if let Spread::Skewed = spread {
            assert_same(&Probe.reduce(x.in_groups(&Groups::new(&keys, groups)?))?.to_vec()?, &want, case);
        }
    }
    Ok(())
}

#[test]
fn lengths_around_a_tile_and_many_tiles() -> Outcome {
    let (device, most) = (Device::auto()?, if is_emulated() { 300_001 } else { 9_000_001 });
    let (host, keys) = (words(most), Spread::Skewed.draw(most, 513));
    let (x, on_device) = (device.upload(&host)?, device.upload(&keys)?);
    for len in [0, 1, 31, 8191, 8192, 8193, 16_384, most] {
        let want: Vec<_> =
            members(&keys[..len], 513).iter().map(|places| probed_at(places, |at| Some(host[at]))).collect();
        assert_same(&Probe.reduce(x.slice(..len).by_key(on_device.slice(..len), 513))?.to_vec()?, &want, len);
    }
    Ok(())
}

#[test]
fn holes_stay_in_their_group_and_items_in_no_group_are_not_made() -> Outcome {
    let (device, len) = (Device::auto()?, scaled(100_000) / 100 * 100);
    let (host, transposed) = (words(len), |at: usize| at % 100 * (len / 100) + at / 100);
    let x = device.upload(&host)?;
    for groups in [256, 1000] {
        let keys = Spread::Uniform.draw(len, groups + 50);
        let item = |at: usize| Some(host[transposed(at)]).filter(|v| v % 3 != 0);
        let want: Vec<_> = members(&keys, groups).iter().map(|places| probed_at(places, item)).collect();

        let (keys, bound) = (device.upload(&keys)?, groups as u32);
        let items =
            x.strided(0, [len / 100, 100], [1, len as isize / 100]).zip(&keys).filter_map(lambda!(|(v, key)| {
                assert!(key < bound);
                (v % 3 != 0).then_some(v)
            }));
        let kept_keys = keys.filter(lambda!(|key| key < bound));
        assert_same(&Probe.reduce(items.by_key(kept_keys, groups))?.to_vec()?, &want, groups);
        assert_same(&Probe.reduce(items.in_groups(&Groups::new(kept_keys, groups)?))?.to_vec()?, &want, groups);
    }
    Ok(())
}

#[reduction(identity = [EMPTY; N], lift = |item: u32, at: u64| [stamp(item, at); N])]
fn wide_probe<const N: usize>(a: [u32; N], b: [u32; N]) -> [u32; N] {
    std::array::from_fn(|i| knot(a[i], b[i]))
}

#[test]
fn accumulators_of_every_size_move_or_are_gathered() -> Outcome {
    fn check<const N: usize>() -> Outcome {
        let (device, len) = (Device::auto()?, scaled(300_000));
        let (host, keys) = (words(len), Spread::Skewed.draw(len, 600));
        let want: Vec<_> =
            members(&keys, 600).iter().map(|places| [probed_at(places, |at| Some(host[at])); N]).collect();
        assert_same(&WideProbe::<N>.reduce(device.upload(&host)?.by_key(&keys, 600))?.to_vec()?, &want, N);
        Ok(())
    }
    check::<3>().and(check::<8>()).and(check::<9>()).and(check::<80>())
}

#[test]
fn small_items_move_as_they_are() -> Outcome {
    let device = Device::auto()?;
    assert_eq!(Sum.reduce(device.filled(1000, bf16::ONE)?.by_key(&[true; 1000], 2))?.to_vec()?, [0.0, 1000.0]);
    let bytes = device.upload(&[[1u8, 2, 3], [4, 5, 6], [7, 8, 9]])?;
    assert_eq!(Last.reduce(bytes.by_key(&[1u128, 0, 1], 2))?.to_vec()?, [[4, 5, 6], [7, 8, 9]]);
    let odd = device.upload(&[1u8, 2, 3, 8, 5])?;
    let odd = odd.filter(lambda!(|v| v % 2 == 1));
    assert_eq!(Mean.or(-1.0).reduce(odd.by_key(&[0i16, 1, 0, 1, 0], 2))?.to_vec()?, [3.0, -1.0]);
    Ok(())
}

#[test]
fn every_destination_takes_results_by_key() -> Outcome {
    let device = Device::auto()?;
    let (x, keys) = (device.upload(&[1.0f32, 2.0, 4.0])?, [2u8, 0, 2]);
    let (mut sums, mut counts) = ([10.0f32; 3], device.filled(5, 100u64)?);
    (Sum, Count).accumulate_into(x.by_key(&keys, 3), (&mut sums, counts.slice_mut(1..4)))?;
    assert_eq!(sums, [12.0, 10.0, 15.0]);
    Count.accumulate_into(x.by_key(&keys, 3), counts.slice_mut(..3))?;
    assert_eq!(counts.to_vec()?, [101, 101, 102, 102, 100]);
    // Host data and host groups go where the destination is.
    Count.reduce_into(view(&[(); 3]).in_groups(&Groups::new(&keys, 5)?), &mut counts)?;
    assert_eq!(counts.to_vec()?, [1, 0, 2, 0, 0]);
    Ok(())
}

#[test]
fn large_captures_reach_the_keys_and_the_items() -> Outcome {
    let (device, names, weights) =
        (Device::auto()?, std::array::from_fn::<u32, 300, _>(|i| i as u32 % 2), [0.5f32; 301]);
    let (numbers, lookup) = (device.range(300), device.upload(&[1u8, 0])?);
    let (lookup, items) = (lookup.table(), numbers.map(lambda!(|i| weights[i as usize] * i as f32)));
    let keys = numbers.map(lambda!(|i| lookup[names[i as usize] as usize]));
    assert_eq!(Sum.reduce(items.by_key(keys, 2))?.to_vec()?, [11_250.0, 11_175.0]);
    Ok(())
}

#[test]
fn huge_counts_and_places_are_exact() -> Outcome {
    let device = Device::auto()?;
    // The CPU would hold a copy of every item, and the emulator would take hours.
    let len = if device.is_gpu() && !is_emulated() { (1 << 32) + 9 } else { 20_009 };
    let (numbers, last) = (device.range(len), len - 1);
    let keys = numbers.map(lambda!(|i| i == last));
    assert_eq!(Count.reduce(numbers.by_key(keys, 2))?.to_vec()?, [last, 1]);
    assert_eq!(
        Last.reduce(numbers.map(lambda!(|i| (i % 251) as u8)).by_key(keys, 2))?.to_vec()?,
        [last - 1, last].map(|i| (i % 251) as u8)
    );
    Ok(())
}

#[test]
fn any_number_of_threads_gives_the_same_tree() -> Outcome {
    let host = words(400_003);
    for (threads, groups, spread) in [(1, 5, Spread::Skewed), (3, 300, Spread::Skewed), (7, 5, Spread::Sorted)] {
        let (keys, pool) =
            (spread.draw(host.len(), groups), rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
        let places = members(&keys, groups);
        let trees: Vec<_> = places.iter().map(|places| probed_at(places, |at| Some(host[at]))).collect();
        assert_same(&pool.install(|| Probe.reduce(view(&host).by_key(&keys, groups)))?.to_vec()?, &trees, threads);
        let counts: Vec<_> = places.iter().map(|places| places.len() as u64).collect();
        assert_same(&pool.install(|| Count.reduce(view(&host).by_key(&keys, groups)))?.to_vec()?, &counts, threads);
    }
    Ok(())
}
