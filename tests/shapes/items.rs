//! Items of every size, whose packs start anywhere within a word.

use crate::common::*;
use crate::probe::*;
use crate::ragged::{cut, expected};
use gpured::prelude::*;

/// Reduces items of a type, each squeezed into a word, in each way that loads them differently.
macro_rules! item_size {
    ($($test:ident: $type:ty, |$item:ident| $squeezed:expr;)*) => {$(
        #[test]
        fn $test() -> Outcome {
            let raw = words(60_011 * size_of::<$type>() / 8 * 2);
            let raw = &raw[..raw.len() / size_of::<$type>() * size_of::<$type>()];
            let (x, host) = (Device::auto()?.upload(raw)?, view(raw).cast::<$type>().collect()?.to_vec()?);
            let (x, squeeze) = (x.cast::<$type>(), lambda!(|$item: $type| $squeezed));
            let want: Vec<u32> = host.iter().map(|&$item| $squeezed).collect();
            for (start, cut) in [(0, 0), (1, 0), (2, 1), (3, 10), (4, 0), (1, host.len() - 6)] {
                let range = start..host.len() - cut;
                assert_eq!(Probe.reduce(x.slice(range.clone()).map(squeeze))?, probed(&want[range]), "from {start}");
            }

            let (height, width) = (2049, 29);
            let (matrix, cells) = (x.slice(1..=height * width).shape([height, width]), &want[1..=height * width]);
            let rows: Vec<u32> = cells.chunks(width).map(probed).collect();
            assert_same(&Probe.reduce(matrix.map(squeeze).axis(1))?.to_vec()?, &rows, "rows");
            let column = |column| probed(&cells.iter().skip(column).step_by(width).copied().collect::<Vec<_>>());
            let columns: Vec<u32> = (0..width).map(column).collect();
            assert_same(&Probe.reduce(matrix.map(squeeze).axis(0))?.to_vec()?, &columns, "columns");

            // The mean length decides how many items a lane takes.
            for bound in [7, 24, 300] {
                let mut random = Random(bound as u64);
                let mut offsets = cut(0, host.len(), || random.below(bound));
                offsets.drain(40..90);
                offsets.push(host.len());
                let got = Probe.reduce(x.map(squeeze).segments(&offsets))?.to_vec()?;
                assert_same(&got, &expected(&want, &offsets), bound);
            }
            Ok(())
        }
    )*};
}

item_size! {
    items_of_1_byte: u8, |item| item as u32;
    items_of_2_bytes: u16, |item| item as u32;
    items_of_3_bytes: [u8; 3], |item| item[0] as u32 | (item[1] as u32) << 8 | (item[2] as u32) << 16;
    items_of_8_bytes: u64, |item| item as u32 ^ (item >> 32) as u32;
    items_of_12_bytes: [u32; 3], |item| knot(item[0], knot(item[1], item[2]));
    items_of_24_bytes: [u32; 6], |item| knot(item[0], knot(item[3], item[5]));
    items_of_108_bytes: [u32; 27], |item| knot(item[0], knot(item[13], item[26]));
}

/// Cheap enough for the fast paths, and neither associative nor commutative.
#[reduction]
fn differences(mut left: [u32; 17], right: [u32; 17]) -> [u32; 17] {
    for i in 0..17 {
        left[i] = left[i].wrapping_sub(right[i]);
    }
    left
}

#[test]
fn large_items_that_go_through_shared_memory() -> Outcome {
    let host: Vec<[u32; 17]> = words(17 * 20_003).as_chunks().0.to_vec();
    let x = Device::auto()?.upload(&host)?;
    assert!(Differences.cuda_sources(&x)?[0].contains("Spacing::Dense, 4, false, true>"));
    for start in [0, 3] {
        assert_eq!(Differences.reduce(x.slice(start..))?, tree(&host[start..], differences));
    }
    let rows: Vec<_> = host[..20_000].chunks(200).map(|row| tree(row, differences)).collect();
    assert_same(&Differences.reduce(x.slice(..20_000).chunks(200))?.to_vec()?, &rows, "rows");
    let pieces = [&host[1..70], &host[70..9000]].map(|piece| tree(piece, differences));
    assert_eq!(Differences.reduce(x.segments(&[1u32, 70, 9000]))?.to_vec()?, pieces);
    Ok(())
}

#[test]
fn bytes_are_cast_to_a_derived_struct() -> gpured::Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Value)]
    #[repr(C)]
    struct Sample {
        channel: u16,
        levels: [i32; 2],
    }

    let words = Device::auto()?.upload(&[0xFFFF_0007u32, 1, u32::MAX, 9, 2, 3])?;
    let samples = words.cast::<Sample>().map(lambda!(|it| (it.channel, it.levels))).collect()?;
    assert_eq!(samples.to_vec()?, [(7, [1, -1]), (9, [2, 3])]);
    Ok(())
}
