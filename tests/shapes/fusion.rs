use crate::common::*;
use crate::probe::*;
use gpured::ops::{ArgMin, Count, Max, Min, Sum};
use gpured::{Chain, prelude::*};

#[test]
fn zipped_slices_may_start_anywhere_and_have_any_item_types() -> Outcome {
    let (device, wide) = (Device::auto()?.with_new_stream()?, words(50_020));
    let narrow: Vec<u8> = wide.iter().map(|word| (word >> 9) as u8).collect();
    let long: Vec<u64> = wide.iter().map(|&word| u64::from(word) << 20).collect();
    let (a, b) = (device.upload(&wide)?, device.upload(&narrow)?);
    for [i, j, k] in [[0, 0, 0], [1, 2, 3], [2, 16, 1]] {
        let triples = a.slice(i..i + 50_001).zip(b.slice(j..j + 50_001).zip(&long[k..k + 50_001])).enumerate();
        let mixed = triples.map(lambda!(|(n, (a, (b, c)))| knot(a, knot(b as u32, (c >> 24 ^ n) as u32))));
        let item = |n: usize| knot(wide[i + n], knot(narrow[j + n].into(), (long[k + n] >> 24 ^ n as u64) as u32));
        assert_eq!(
            in_launches(&device, 1, || Probe.reduce(mixed))?,
            probed(&(0..50_001).map(item).collect::<Vec<_>>())
        );
    }
    Ok(())
}

#[test]
fn broadcast_rows_and_columns_meet_a_matrix() -> Outcome {
    let (device, shape) = (Device::auto()?.with_new_stream()?, [130, 68]);
    let (cells, per_row, per_column) = (words(130 * 68), words(130), words(68));
    let (x, rows) = (device.upload(&cells)?, device.upload(&per_row)?);
    let sides = rows.shape([130, 1]).broadcast(shape).zip(view(&per_column).broadcast(shape));
    let mixed = x.zip(sides).map(lambda!(|(cell, (row, column))| knot(cell, knot(row, column))));
    let want: Vec<u32> = (0..cells.len()).map(|n| knot(cells[n], knot(per_row[n / 68], per_column[n % 68]))).collect();
    assert_same(&in_launches(&device, 1, || mixed.collect())?.to_vec()?, &want, "collect");
    assert_eq!(in_launches(&device, 1, || Probe.reduce(mixed))?, probed(&want));
    assert_same(&Probe.reduce(mixed.axis(1))?.to_vec()?, &want.chunks(68).map(probed).collect::<Vec<_>>(), "rows");
    let column = |column: usize| probed(&want[column..].iter().step_by(68).copied().collect::<Vec<_>>());
    assert_same(&Probe.reduce(mixed.axis(0))?.to_vec()?, &(0..68).map(column).collect::<Vec<_>>(), "columns");
    Ok(())
}

#[test]
fn a_hole_keeps_its_position() -> Outcome {
    let host = words(100_003);
    let x = Device::auto()?.upload(&host)?;
    for mask in [0, 1, 0xfff, u32::MAX] {
        let kept = x.filter_map(lambda!(|v| if v & mask == 0 { Some(!v) } else { None }));
        assert_eq!(Probe.reduce(kept)?, probed_with_holes(host.iter().map(|&v| (v & mask == 0).then_some(!v))));
    }
    Ok(())
}

#[test]
fn a_range_has_shapes_and_slices() -> Outcome {
    let device = Device::auto()?;
    assert_eq!(Sum.reduce(device.range(12).slice(6..).shape([2, 3]).axis(0))?.to_vec()?, [15, 17, 19]);
    assert_eq!(device.range(5).strided(4, [3], [-2]).collect()?.to_vec()?, [4, 2, 0]);
    Ok(())
}

#[test]
fn tables_serve_gathers_bitmaps_and_earlier_results() -> Outcome {
    let device = Device::auto()?;
    let (x, bitmap) = (device.upload(&[3i32, 50, 7, 10])?, device.upload(&[0b1101u8])?);
    let mut least = device.filled(1, 0)?;
    Min.reduce_into(&x, &mut least)?;
    let (values, valid, least) = (x.table(), bitmap.table(), least.table());
    let known = view(&[3usize, 1, 2, 3]).filter(lambda!(|i| valid[i / 8] >> (i % 8) & 1 == 1));
    assert_eq!(Sum.reduce(known.map(lambda!(|i| values[i] - least[0])))?, 7 + 4 + 7);
    Ok(())
}

#[test]
fn eight_operators_share_a_pass() -> Outcome {
    let host = noise(10_007);
    let x = Device::auto()?.with_new_stream()?.upload(&host)?;
    let (squares, halved) = (Sum.of(lambda!(|v: f32| v * v)), Max.then(lambda!(|v: f32| v / 2.0)));
    let (probe, place) = (Probe.of(lambda!(|v: f32| v.to_bits())), ArgMin.then(lambda!(|best: (u64, f32)| best.0)));
    let all = (Count, Sum, squares, halved, probe, place, (Min, Max), Min.or(9.0f32));
    let got = in_launches(x.device(), 1, || all.reduce(&x))?;
    let (min, max) = (tree(&host, f32::min), tree(&host, f32::max));
    let (squares, place) =
        (host.iter().map(|v| v * v).collect::<Vec<_>>(), host.iter().position(|&v| v == min).unwrap());
    assert_eq!(
        got,
        (10_007, tree_sum(&host), tree_sum(&squares), max / 2.0, probed(&bits(&host)), place as u64, (min, max), min)
    );
    assert_eq!((Count, Min.or(9.0f32).then(lambda!(|v: f32| -v))).reduce(x.slice(..0))?, (0, -9.0));
    Ok(())
}

#[test]
fn chains_that_share_steps_are_told_apart() -> Outcome {
    let x = Device::auto()?.upload(&[1.0f32, 2.0])?;
    let (double, tenfold) = (lambda!(|v: f32| v * 2.0), lambda!(|v: f32| v + 10.0));
    let (mut doubling, idle) = (Chain::new(), Chain::new());
    doubling.push(double);
    assert_eq!(Sum.reduce(x.map(&doubling).map(tenfold).map(&idle))?, 26.0);
    assert_eq!(Sum.reduce(x.map(&idle).map(tenfold).map(&doubling))?, 46.0);
    Ok(())
}

#[test]
fn a_long_chain_takes_its_steps_in_order() -> Outcome {
    let mut chain = Chain::<u32>::new();
    (0..600u32).for_each(|step| chain.push(lambda!(|v| knot(v, step))));
    let expected = [1, 2].map(|first| (0..600).fold(first, knot));
    assert_eq!(Device::auto()?.upload(&[1u32, 2])?.map(&chain).collect()?.to_vec()?, expected);
    Ok(())
}

#[test]
fn captures_too_large_for_arguments_go_through_memory() -> Outcome {
    let x = Device::auto()?.upload(&[0usize, 1999, 7])?;
    for scale in [1, 3] {
        let weights: [u32; 2000] = std::array::from_fn(|i| i as u32 * scale);
        assert_eq!(Sum.reduce(x.map(lambda!(|i| weights[i])))?, 2006 * u64::from(scale));
    }
    Ok(())
}

#[test]
fn captures_may_be_aligned_to_any_size() -> Outcome {
    #[derive(Clone, Copy, Value)]
    #[repr(align(512))]
    struct Lonely(u32);
    let (lonely, small) = (Lonely(100), 7u8);
    let x = Device::auto()?.upload(&[1u32, 2])?;
    assert_eq!(Sum.reduce(x.map(lambda!(|v| v * lonely.0 + small as u32)))?, 314);
    Ok(())
}
