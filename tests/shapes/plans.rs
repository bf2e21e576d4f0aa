//! Which kernel the planner picks. It needs no GPU.

use crate::common::*;
use gpured::ops::Sum;
use gpured::{Error, SizedSource, prelude::*};

/// The kernels' names, without the operator's.
fn kernels(source: impl SizedSource<Item = f32>) -> Result<Vec<String>, Error> {
    let name = |source: &String| source.split_once(" gpured_sum_")?.1.split_once('(').map(|(name, _)| name.to_owned());
    Ok(Sum.cuda_sources(source)?.iter().filter_map(name).collect())
}

#[test]
fn kernels_are_picked_by_strides_not_by_axis_numbers() -> Outcome {
    let host = vec![0.0f32; 1 << 20];
    for (width, down, along) in [(2, "rows", "short_rows"), (128, "columns", "short_rows"), (4096, "columns", "rows")] {
        let height = host.len() / width;
        let plain = view(&host).shape([height, width]);
        let transposed = view(&host).strided(0, [width, height], [1, width as isize]);
        assert_eq!([kernels(plain.axis(0))?, kernels(plain.axis(1))?], [[down], [along]]);
        for axis in 0..2 {
            assert!(Sum.cuda_sources(plain.axis(axis))? == Sum.cuda_sources(transposed.axis(1 - axis))?);
        }
    }
    Ok(())
}

#[test]
fn one_kernel_serves_flat_inputs_of_every_length_and_shape() -> Outcome {
    let host = vec![0.0f32; 1 << 20];
    let whole = Sum.cuda_sources(&host)?;
    for other in [view(&host[..1]), view(&host[..1001]), view(&host).shape([16, 1, 256, 256])] {
        assert!(Sum.cuda_sources(other)? == whole);
    }
    Ok(())
}

#[test]
fn segments_take_one_kernel_which_for_long_ones_has_no_code_for_short_ones() -> Outcome {
    let host = vec![0.0f32; 10_000];
    for (offsets, has_short) in [(&[0u32; 10][..], false), (&[0; 1000], true)] {
        let segments = || view(&host).segments(offsets);
        assert_eq!(kernels(segments())?, ["segments"]);
        assert!(Sum.cuda_sources(segments())?[0].contains(&format!("HAS_SHORT = {has_short}")));
    }
    Ok(())
}
