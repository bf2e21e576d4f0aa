//! Counts and positions past 32 bits.

use crate::common::*;
use crate::probe::*;
use gpured::ops::{ArgMin, Max, Sum};
use gpured::prelude::*;

/// 2^32, or a stand-in that the emulator can get through.
fn boundary() -> usize {
    if is_emulated() { 1 << 20 } else { 1 << 32 }
}

#[test]
fn huge_byte_counts_and_positions_are_exact() -> Outcome {
    let boundary = boundary();
    let mut bytes = Device::auto()?.filled(boundary + 9, 1u8)?;
    for count in [boundary / 2 - 1, boundary / 2, boundary + 1] {
        assert_eq!(Sum.reduce(bytes.slice(..count))?, count as u64);
    }
    view(&[0u8]).collect_into(bytes.slice_mut(boundary + 5..boundary + 6))?;
    assert_eq!(ArgMin.reduce(&bytes)?, (boundary as u64 + 5, 0));
    assert_eq!(Sum.reduce(bytes.segments(&[boundary - 300, boundary + 1, boundary + 9]))?.to_vec()?, [301, 7]);
    assert_eq!(Sum.reduce(bytes.strided(5, [2, 3], [boundary as isize, 1]).axis(0))?.to_vec()?, [1, 2, 2]);
    Ok(())
}

#[test]
fn huge_views_of_several_dimensions_are_indexed_exactly() -> Outcome {
    let (device, rows) = (Device::auto()?, boundary());
    let numbers = device.range(4 * rows as u64).strided(0, [rows, 3], [4, 1]);
    let last_rows = [3 * rows - 3000, 3 * rows - 4, 3 * rows - 1];
    assert_eq!(Max.reduce(numbers.segments(&last_rows))?.to_vec()?, [4 * rows as u64 - 7, 4 * rows as u64 - 3]);
    Ok(())
}

#[test]
fn an_input_too_long_for_a_gpus_segments_is_refused() -> Outcome {
    let device = Device::auto()?;
    assert_eq!(Sum.reduce(device.range(1 << 41).segments(&[1u64, 5]))?.to_vec()?, [10]);
    match Sum.reduce(device.range(1 << 50).segments(&[1u64, 5])) {
        Ok(sums) => assert!(!device.is_gpu() && sums.to_vec()? == [10]),
        Err(refusal) => assert!(refusal.to_string().contains("2199023255552"), "{refusal}"),
    }
    Ok(())
}
