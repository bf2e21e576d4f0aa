//! One result from a large view whose order is not that of memory.

use crate::common::*;
use crate::operands::Span;
use crate::probe::*;
use gpured::{SizedSource, prelude::*};

/// The view's items in its own order.
fn in_order(host: &[u32], offset: usize, shape: &[usize], strides: &[isize]) -> Vec<u32> {
    let item = |mut index: usize| {
        let mut at = offset;
        for (&extent, &stride) in shape.iter().zip(strides).rev() {
            (at, index) = (at.wrapping_add_signed((index % extent) as isize * stride), index / extent);
        }
        host[at]
    };
    (0..shape.iter().product()).map(item).collect()
}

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
