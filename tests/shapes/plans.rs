//! Which kernels the planners pick, and the schedules that they make. It needs no GPU.

use crate::common::*;
use gpured::ops::{ArgMin, LogSumExp, Max, Min, Sum, TopK, Variance};
use gpured::{Error, Explanation, SizedSource, prelude::*};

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

/// Compares the schedules of some calls on an H100 with `schedules/NAME.txt`. A failure prints the new text.
macro_rules! assert_schedules {
    ($name:literal, $($call:expr),* $(,)?) => {{
        let entry = |call: &str, explanation: Explanation| {
            format!("{}\n{explanation}\n", call.split_whitespace().collect::<Vec<_>>().join(" "))
        };
        let text = [$(entry(stringify!($call), $call?)),*].join("\n");
        assert!(text == include_str!(concat!("schedules/", $name, ".txt")), "schedules/{}.txt is now:\n{text}", $name);
        Ok(())
    }};
}

/// Items that are never read, so the system never provides their memory.
fn zeros<T: Copy + Default>(len: usize) -> Vec<T> {
    vec![T::default(); len]
}

#[test]
fn schedules_of_rows() -> Outcome {
    let (floats, bytes) = (zeros::<f32>(1 << 26), zeros::<u8>(1 << 26));
    let (x, bytes, cpu) = (view(&floats), view(&bytes), Device::cpu());
    assert_schedules!(
        "rows",
        Sum.explain(x.slice(..1000)),
        Sum.explain(x),
        Sum.explain(bytes),
        (Min, Max, Sum).explain(x),
        Sum.explain(x.filter(lambda!(|v| v > 0.0))),
        TopK::<8>.explain(x),
        TopK::<8>.explain(x.chunks(16)),
        Sum.explain(x.slice(..27 << 20).cast::<[f32; 27]>()),
        Sum.explain(x.cast::<[f32; 128]>()),
        ArgMin.explain(cpu.range(1 << 40)),
        Sum.explain(x.chunks(1 << 14)),
        Sum.explain(x.chunks(1000)),
        Sum.explain(x.chunks(4)),
        LogSumExp.explain(x.chunks(128)),
        ArgMin.explain(x.slice(..3 << 24).shape([1 << 24, 3]).axis(0)),
        Variance::sample().explain(x.slice(..3 << 24).shape([1 << 24, 3]).axis(0)),
        Sum.explain(x.strided(0, [8192, 8192], [1, 8192])),
        Sum.explain(x.strided(0, [256, 64, 3136], [64 * 3136, 1, 64]).axes([1, 2])),
        Sum.explain(x.shape([1 << 20, 32, 2]).axes([0, 2])),
        Sum.explain(x.slice(..1 << 20).broadcast([1 << 13, 1 << 20])),
    )
}

#[test]
fn schedules_of_columns() -> Outcome {
    let (floats, bytes) = (zeros::<f32>(1 << 26), zeros::<u8>(1001 << 16));
    let (x, bytes) = (view(&floats), view(&bytes));
    assert_schedules!(
        "columns",
        Sum.explain(x.shape([8192, 8192]).axis(0)),
        Sum.explain(x.shape([1 << 23, 8]).axis(0)),
        Sum.explain(x.shape([1 << 18, 256]).axis(0)),
        Sum.explain(x.shape([4, 1 << 24]).axis(0)),
        Sum.explain(x.slice(..1 << 16).shape([256, 256]).axis(0)),
        ArgMin.explain(x.shape([8192, 8192]).axis(0)),
        Sum.explain(bytes.shape([1 << 16, 1001]).axis(0)),
        Sum.explain(x.shape([64, 1024, 1024]).axis(1)),
        Sum.explain(stack([x.slice(..1 << 16); 100])),
    )
}

#[test]
fn schedules_of_segments() -> Outcome {
    let (floats, few, many) = (zeros::<f32>(1 << 26), zeros::<i64>(1001), zeros::<u32>(1 << 22));
    let x = view(&floats);
    assert_schedules!(
        "segments",
        Sum.explain(x.segments(&few)),
        Sum.explain(x.segments(&many)),
        LogSumExp.explain(x.segments(&many)),
        Sum.explain(x.slice(..200).segments(&few)),
        Sum.explain(each([x.slice(..10), x.slice(..0), x.slice(..1 << 20)])),
    )
}

#[test]
fn schedules_by_key() -> Outcome {
    let (floats, keys) = (zeros::<f32>(1 << 26), zeros::<u32>(1 << 26));
    let x = view(&floats);
    assert_schedules!(
        "keys",
        Sum.explain(x.by_key(&keys, 16)),
        ArgMin.explain(x.by_key(view(&keys).filter(lambda!(|key| key > 0)), 1 << 16)),
        Max.explain(x.bins(256, 0.0..=1.0)),
        Sum.explain(view(&keys).by_key(&keys, 1 << 20)),
        Sum.explain(x.shape([1 << 21, 32]).axis(0).by_key(&keys[..1 << 21], 64)),
        Sum.explain(x.shape([1 << 19, 128]).axis(0).segments(&keys[..1000])),
    )
}

#[test]
fn schedules_of_collect() -> Outcome {
    let (floats, bytes) = (zeros::<f32>(1 << 24), zeros::<u8>(1 << 24));
    let (x, bytes) = (view(&floats), view(&bytes));
    assert_schedules!(
        "collect",
        x.slice(..0).explain_collect(),
        x.slice(..1001).explain_collect(),
        bytes.explain_collect(),
        bytes.map(lambda!(|v| f32::from(v))).explain_collect(),
        x.zip(x.slice(..4096).broadcast([4096, 4096])).map(lambda!(|(p, q)| p * q)).explain_collect(),
        x.strided(0, [4096, 4095], [4096, 1]).explain_collect(),
        x.strided(0, [4096, 4096], [1, 4096]).explain_collect(),
        x.cast::<[f32; 256]>().strided(0, [1 << 15], [2]).map(lambda!(|row| row[3] > 0.0)).explain_collect(),
        x.cast::<[f32; 32]>().enumerate().explain_collect(),
    )
}

#[test]
fn schedules_of_scans() -> Outcome {
    let (floats, keys) = (zeros::<f32>(1 << 26), zeros::<u32>(1 << 26));
    let x = view(&floats);
    assert_schedules!(
        "scans",
        x.scan(Sum).explain_collect(),
        x.slice(..1 << 18).scan(Sum).explain_collect(),
        x.filter(lambda!(|v| v > 0.0)).scan(Sum).zip(x).map(lambda!(|(sum, v)| v / sum)).explain_collect(),
        x.chunks(32).scan(Sum).explain_collect(),
        x.shape([8192, 8192]).axis(1).scan(Sum).explain_collect(),
        x.shape([8192, 8192]).axis(0).scan(Sum).explain_collect(),
        x.segments(&keys[..1000]).scan(Sum).explain_collect(),
        x.by_key(&keys, 1000).scan(Sum).explain_collect(),
        Max.explain(x.scan(Sum)),
        x.filter(lambda!(|v| v > 0.0)).explain_collect(),
        Max.explain(x.windows(64)),
        Max.explain(x.windows(65_535)),
        Max.explain(x.windows(1_000_000)),
    )
}

#[test]
fn stages_are_scheduled() -> Outcome {
    let (host, keys, mut stored) = (vec![0f32; 1 << 26], vec![0u32; 1 << 26], vec![0f32; 1 << 26]);
    let (x, shift) = (view(&host), lambda!(|(v, result): (f32, f32)| v - result));
    let rows = x.shape([1 << 14, 4096]);
    assert_schedules!(
        "stages",
        x.chunks(32).with(Max).map(shift).explain_collect(),
        rows.axis(1).with(Max).map(shift).with(Sum).map(shift).explain_collect(),
        Max.explain(x.chunks(4099).with(Sum).map(shift).scan(Sum)),
        x.chunks(131_072).with(Max).map(shift).explain_collect(),
        x.with(Max).map(shift).explain_collect(),
        x.segments(&keys[..1000]).with(Sum).map(shift).explain_collect(),
        Sum.explain(x.storing(&mut stored)),
        x.chunks(4096).with(Max).map(shift).zip(x).map(shift).explain_collect(),
        rows.axis(1).with(Max).map(shift).zip(x.slice(..4096).broadcast([1 << 14, 4096])).map(shift).explain_collect(),
    )
}

#[test]
fn what_cannot_run_or_is_streamed_is_not_explained() {
    let (cpu, items) = (Device::cpu(), [1i32, 2]);
    assert!(matches!(Max.explain(&items[..0]), Err(Error::Empty { group: 0, .. })));
    assert!(matches!(Max.explain(view(&items).axis(1)), Err(Error::Shape { .. })));
    assert!(matches!(Max.explain(cpu.streamed(&items)), Err(Error::Unsupported { .. })));
    assert!(matches!(cpu.streamed(&items).explain_collect(), Err(Error::Unsupported { .. })));
}
