//! Reductions and `collect` of a large view whose order is not that of memory.

use crate::common::*;
use crate::operands::Span;
use crate::permuted::*;
use crate::probe::*;
use gpured::ops::{Mean, Variance};
use gpured::{Error, SizedSource, prelude::*};

fn is_read_across(source: impl SizedSource<Item = u32>) -> gpured::Result<bool> {
    Ok(Probe.cuda_sources(source)?[0].contains("gpured_knot_transposed("))
}

#[test]
fn lines_of_any_length_and_number_give_the_tree() -> Outcome {
    let host = words(600_000);
    let x = Device::auto()?.upload(&host)?;
    let cases: [(usize, &[usize], &[isize]); 7] = [
        (0, &[3, 190_001], &[1, 3]),
        (1, &[63, 8447], &[1, 63]),
        (0, &[512, 1024], &[1, 512]),
        (5, &[1001, 531], &[1, 1003]),
        (0, &[8191, 65], &[1, 8191]),
        (599_999, &[700, 777], &[-1, -701]),
        (0, &[71, 9, 823], &[1, 71, 639]),
    ];
    for (offset, shape, strides) in cases {
        let (items, want) = (x.strided(offset, shape, strides), in_order(&host, offset, shape, strides));
        assert!(is_read_across(items)?, "{shape:?}");
        assert_eq!(Probe.reduce(items)?, probed(&want), "{shape:?}");
        assert_eq!(Span.reduce(items)?, (0, want.len() as u32), "{shape:?}");
    }
    Ok(())
}

#[test]
fn holes_counters_and_a_first_chunk_keep_their_places() -> Outcome {
    let (host, shape, strides) = (words(600_000), [300, 2000], [1, 300]);
    let (x, want) = (Device::auto()?.upload(&host)?, in_order(&host, 0, &shape, &strides));
    let items = x.strided(0, shape, strides);

    let rare = items.enumerate().map(lambda!(|(i, v)| v ^ i as u32)).filter(lambda!(|v| v & 255 == 0));
    let kept = want.iter().zip(0..).map(|(v, i)| Some(v ^ i).filter(|v| v & 255 == 0));
    assert!(is_read_across(rare)?);
    assert_eq!(Probe.reduce(rare)?, probed_with_holes(kept));

    assert!(is_read_across(items.chunks(555_555))?);
    assert_eq!(Probe.reduce(items.chunks(555_555))?.to_vec()?, want.chunks(555_555).map(probed).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_view_that_repeats_its_items_takes_no_scratch_in_proportion() -> Outcome {
    assert!(!is_read_across(view(&words(2000)).strided(0, [1000, 1000], [0, 2]))?);
    Ok(())
}

#[test]
fn several_groups_are_read_across_together() -> Outcome {
    let host = words(600_000);
    let x = Device::auto()?.upload(&host)?;
    let cases: [(&[usize], &[usize], &[usize]); 3] = [
        // Channels last: by image, by group of channels, and with a kept axis that lies nearest.
        (&[5, 41, 43, 67], &[0, 3, 1, 2], &[1, 2, 3]),
        (&[3, 57, 61, 11, 5], &[0, 3, 4, 1, 2], &[2, 3, 4]),
        (&[1301, 150, 3], &[2, 1, 0], &[1, 2]),
    ];
    for (stored, order, reduced) in cases {
        let layout = permuted(stored, order);
        let (items, groups) = (x.strided(0, &layout.0, &layout.1), groups_of(&host, &layout, reduced));
        assert!(is_read_across(items.axes(reduced))?, "{stored:?}");
        let want: Vec<_> = groups.iter().map(|group| probed(group)).collect();
        assert_same(&Probe.reduce(items.axes(reduced))?.to_vec()?, &want, stored);
    }
    Ok(())
}

#[test]
fn wide_nodes_are_read_across_too() -> Outcome {
    let host: Vec<f32> = words(600_000).into_iter().map(|word| word as f32).collect();
    let (x, (shape, strides)) = (Device::auto()?.upload(&host)?, permuted(&[3, 3100, 8, 8], &[0, 2, 3, 1]));
    let (op, groups) = ((Mean, Variance::population()), x.strided(0, &shape, &strides).axes([2, 3]));
    assert!(op.cuda_sources(&groups)?[0].contains("_transposed("));
    let dense = view(&host).strided(0, &shape, &strides).collect()?;
    assert_eq!(op.reduce(&groups)?.to_vec()?, op.reduce(dense.chunks(8 * 3100))?.to_vec()?);
    Ok(())
}

#[test]
fn collect_turns_tiles_of_any_shape() -> Outcome {
    let host = words(40_000);
    let bytes: Vec<u8> = host.iter().map(|&word| word as u8).collect();
    let device = Device::auto()?;
    let (x, narrow) = (device.upload(&host)?, device.upload(&bytes)?);
    let cases: [(&[usize], &[usize]); 5] = [
        (&[136, 257], &[1, 0]),
        (&[3, 1500, 3], &[0, 2, 1]),
        (&[8, 4001], &[1, 0]),
        (&[67, 99, 3], &[1, 0, 2]),
        (&[11, 7, 13, 5, 6], &[3, 1, 4, 2, 0]),
    ];
    for (stored, order) in cases {
        let (shape, strides) = permuted(stored, order);
        let (items, want) = (x.strided(0, &shape, &strides), in_order(&host, 0, &shape, &strides));
        assert!(items.explain_collect()?.to_string().contains("gpured_collect_transpose"), "{stored:?}");
        assert_same(&items.collect()?.to_vec()?, &want, stored);

        let (mut places, mut low) = (device.filled(want.len(), 0u64)?, device.filled(want.len(), 0u8)?);
        narrow.strided(0, &shape, &strides).enumerate().collect_into((&mut places, &mut low))?;
        assert!(places.to_vec()?.into_iter().eq(0..want.len() as u64), "{stored:?}");
        assert_same(&low.to_vec()?, &want.iter().map(|&word| word as u8).collect::<Vec<_>>(), stored);
    }
    Ok(())
}

#[test]
fn a_panic_in_a_turned_tile_is_reported() -> Outcome {
    let (device, mut host) = (Device::auto()?, vec![1u32; 10_000]);
    host[7777] = 0;
    let x = device.upload(&host)?;
    let divide = || x.strided(0, [100, 100], [1, 100]).map(lambda!(|v| 9 / v)).collect()?.to_vec();
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(divide)) {
        Ok(outcome) => assert!(device.is_gpu() && matches!(outcome, Err(Error::Panicked { .. }))),
        Err(_) => assert!(!device.is_gpu()),
    }
    Ok(())
}
