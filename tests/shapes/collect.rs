//! `collect` against plain indexing, on both sides of each size of its packs and blocks.

use crate::common::*;
use crate::probe::*;
use gpured::{Error, prelude::*};

#[test]
fn flat_items_of_any_size_may_start_and_end_anywhere() -> Outcome {
    let (device, wide) = (Device::auto()?, words(20_000));
    let narrow: Vec<u8> = wide.iter().map(|word| (word >> 9) as u8).collect();
    let (x, bytes) = (device.upload(&wide)?, device.upload(&narrow)?);
    for len in [0, 1, 3, 4, 15, 16, 17, 2047, 2048, 2049, 8191, 8192, 16_401] {
        for start in [0, 1] {
            let range = start..start + len;
            assert_same(&x.slice(range.clone()).collect()?.to_vec()?, &wide[range.clone()], "words");
            assert_eq!(bytes.slice(range.clone()).collect()?.to_vec()?, narrow[range.clone()]);
            // The destination is aligned otherwise than the input.
            let mut out = device.filled(len + 3, 7u32)?;
            bytes.slice(range.clone()).map(lambda!(|v| u32::from(v) << 8)).collect_into(out.slice_mut(2..len + 2))?;
            let want = [7, 7].into_iter().chain(narrow[range].iter().map(|&v| u32::from(v) << 8)).chain([7]);
            assert_same(&out.to_vec()?, &want.collect::<Vec<_>>(), "widened");
        }
    }
    Ok(())
}

#[test]
fn views_come_out_in_row_major_order() -> Outcome {
    let host = words(40_000);
    let x = Device::auto()?.upload(&host)?;
    let views: [(usize, [usize; 3], [isize; 3]); 6] = [
        (0, [5, 33, 64], [4000, 100, 1]),
        (3, [5, 33, 67], [4000, 100, 1]),
        (0, [7, 68, 31], [4000, 1, 100]),
        (0, [12, 9, 50], [1, 12, 200]),
        (39_999, [3, 40, 8], [-9000, -8, -1]),
        (0, [6, 50, 16], [0, 1, 0]),
    ];
    for (offset, shape, strides) in views {
        let place = |n: usize| [n / shape[2] / shape[1], n / shape[2] % shape[1], n % shape[2]];
        let at = |n| {
            place(n).iter().zip(strides).fold(offset, |at, (&i, stride)| at.wrapping_add_signed(i as isize * stride))
        };
        let want: Vec<u32> = (0..shape.iter().product()).map(|n| knot(n as u32, host[at(n)])).collect();
        let items = x.strided(offset, shape, strides).enumerate().map(lambda!(|(n, v)| knot(n as u32, v)));
        assert_same(&items.collect()?.to_vec()?, &want, format!("{shape:?} {strides:?}"));
    }
    Ok(())
}

#[test]
fn an_item_may_have_4_kib_and_no_more() -> Outcome {
    let device = Device::auto()?;
    let large: Vec<[u32; 1024]> = (0..3).map(|item| std::array::from_fn(|i| knot(item, i as u32))).collect();
    assert_eq!(device.upload(&large)?.collect()?.to_vec()?, large);
    let refusal = device.upload(&[[0u8; 4097]])?.collect();
    assert!(matches!(refusal, Err(Error::TooLarge { size: 4097, limit: 4096, .. })));
    Ok(())
}

#[test]
fn a_filled_buffer_has_its_item_whatever_its_period() -> Outcome {
    fn check<T: Value + PartialEq + std::fmt::Debug>(item: T) -> Outcome {
        for len in [0, 1, 3, 70_001] {
            assert_same(&Device::auto()?.filled(len, item)?.to_vec()?, &vec![item; len], len);
        }
        Ok(())
    }
    check(7u8)?;
    check(0x0102u16)?;
    check(1.1f32)?;
    check([9u8; 3])?;
    check([1u8, 2, 3])?;
    check([1u8, 2, 3, 4, 1])?;
    check([0x0102_0304u32; 3])?;
    check(1u64 << 32)
}
