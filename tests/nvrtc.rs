//! Real NVRTCs compile every kernel template, for the oldest and the newest GPUs. `scripts/test` provides them.

use gpured::__private::testing::{
    collect_sources, compile_with, general_sources, group_by_sources, ptx_with, selection_sources, sources_into,
    support_sources,
};
use gpured::ops::{ArgMin, Count, LogSumExp, Max, Min, Sum, TopK, Variance};
use gpured::{Error, each, prelude::*, stack};
use half::{bf16, f16};
use std::path::PathBuf;

#[reduction(identity = 1)]
fn lcm(a: u128, b: u128) -> u128 {
    let (mut x, mut y) = (a, b);
    while y != 0 {
        (x, y) = (y, x % y);
    }
    a / x * b
}

#[reduction(lift = |x: u8| { let mut bins = [0; 1024]; bins[x as usize] = 1; bins })]
fn histogram(mut a: [u32; 1024], b: [u32; 1024]) -> [u32; 1024] {
    for i in 0..1024 {
        a[i] += b[i];
    }
    a
}

#[reduction(any_order, identity = [0; 256], fold = |counts: &mut [u32; 256], byte: u8| counts[byte as usize] += 1)]
fn byte_counts(a: [u32; 256], b: [u32; 256]) -> [u32; 256] {
    std::array::from_fn(|byte| a[byte] + b[byte])
}

#[reduction]
fn greatest(mut a: [f32; 1024], b: [f32; 1024]) -> [f32; 1024] {
    for place in 0..1024 {
        a[place] = a[place].max(b[place]);
    }
    a
}

#[derive(Clone, Copy, Value)]
#[repr(align(32))]
struct Aligned(f32);

#[reduction(lift = |x: f32| Aligned(x))]
fn add_aligned(a: Aligned, b: Aligned) -> Aligned {
    Aligned(a.0 + b.0)
}

/// The low half of the product.
#[reduction]
#[allow(clippy::incompatible_msrv, reason = "only tests need the carrying arithmetic of Rust 1.91")]
fn wide_product(a: [u64; 4], b: [u64; 4]) -> [u64; 4] {
    let mut product = [0u64; 4];
    for i in 0..4 {
        let (mut high, mut carry) = (0, false);
        for j in 0..4 - i {
            let low;
            (low, high) = a[i].carrying_mul(b[j], high);
            (product[i + j], carry) = product[i + j].carrying_add(low, carry);
        }
    }
    product
}

fn sources() -> Result<Vec<String>, Error> {
    let (floats, bytes, offsets) = (vec![0f32; 1 << 16], [0u8; 4096], [0i32, 3, 40_000]);
    let (x, weights) = (view(&floats), [1f32; 600]);
    let prices = Device::cpu().upload(&[1f32])?;
    let table = prices.table();
    let positive = x.zip(x.strided(0, [256, 256], [1, 256])).filter(lambda!(|(p, q)| p > q));
    Ok([
        Sum.cuda_sources(x.slice(1..))?,
        Sum.cuda_sources(view(&bytes).slice(1..))?,
        (Min, Max).cuda_sources(x.chunks(16))?,
        ArgMin.cuda_sources(x.shape([256, 256]).axis(0))?,
        Variance::sample().cuda_sources(x.shape([1 << 15, 2]).axis(0))?,
        LogSumExp.cuda_sources(x.segments(&[0usize; 1000]))?,
        TopK::<3>.cuda_sources(x.segments(&offsets))?,
        Sum.cuda_sources(stack([&[f16::ONE; 64]; 40]))?,
        Max.cuda_sources(each([&[bf16::ONE; 64]; 2]))?,
        Count.cuda_sources(positive)?,
        Sum.cuda_sources(view(&bytes).enumerate().map(lambda!(|(i, _)| weights[i as usize])))?,
        Sum.cuda_sources(&[[0f32; 27]; 2])?,
        Sum.cuda_sources(view(&bytes).segments(&[0u32; 100]))?,
        Sum.cuda_sources(view(&vec![0f32; 1 << 20]).strided(0, [1024, 1024], [1, 1024]))?,
        AddAligned.cuda_sources(x.shape([256, 256]).axis(0))?,
        Max.cuda_sources(view(&[[0u8; 784]; 9]).map(lambda!(|image| image[5] ^ image[700])).segments(&[0u32; 9]))?,
        Sum.cuda_sources(view(&[0usize; 9]).map(lambda!(|i| table[i])))?,
        Lcm.cuda_sources(&[1u128, 2])?,
        Histogram.cuda_sources(&bytes)?,
        Histogram.cuda_sources(view(&bytes).segments(&[0u32, 9]))?,
        (Sum, TopK::<8>).cuda_sources(view(&[f16::ONE; 999]))?,
        selection_sources(
            x.chunks(31),
            1,
            lambda!(|v: f32| v.to_bits()),
            lambda!(|(low, ..): (u32, u32, f64, bool)| low),
        )?,
        (ByteCounts, Max).cuda_sources(&bytes)?,
        support_sources()?,
        wide_index_sources()?,
        destination_sources()?,
        key_sources()?,
        scan_sources()?,
        layout_sources()?,
        stage_sources()?,
        selection_sources(
            x.segments(&offsets),
            50,
            lambda!(|v: f32| v.to_bits()),
            lambda!(|(low, ..): (u32, u32, f64, bool)| low),
        )?,
        selection_sources(
            &[0u128; 999],
            999,
            lambda!(|v: u128| v),
            lambda!(|(_, high, ..): (u128, u128, f64, bool)| high),
        )?,
    ]
    .concat())
}

/// Each kernel that divides an index, with more than 2^32 of them.
fn wide_index_sources() -> Result<Vec<String>, Error> {
    let floats = vec![0f32; 1 << 17];
    let huge = view(&floats).broadcast([1 << 17, 1 << 17]);
    let sources = [
        Sum.cuda_sources(huge)?,
        Sum.cuda_sources(view(&floats).shape([1 << 12, 32]).broadcast([1 << 21, 1 << 12, 32]).axis(2))?,
        Sum.cuda_sources(view(&floats).shape([1 << 10, 128]).broadcast([1 << 26, 1 << 10, 128]).axis(1))?,
        Sum.cuda_sources(huge.segments(&[0u64; 2]))?,
        collect_sources(huge, None::<&mut [f32]>)?,
    ]
    .concat();
    assert!(sources.iter().all(|source| source.contains("WIDE_INDICES = true")));
    Ok(sources)
}

/// One array, a tuple of one, and a nested tuple: overwritten, accumulated into, and collected into.
fn destination_sources() -> Result<Vec<String>, Error> {
    let (floats, bytes) = ([0f32; 4096], [0u8; 4096]);
    let (x, columns) = (view(&floats), view(&floats).shape([64, 64]).axis(0));
    let ([mut a, mut b, mut c], mut places) = ([[0f32; 64]; 3], [0u64; 64]);
    let (mut all, mut narrow, mut large) = ([0f32; 4096], [0u8; 4096], vec![[0f32; 1024]; 4]);
    Ok([
        sources_into(&Sum, &columns, &mut a, true)?,
        sources_into(&(Sum,), x.chunks(64), (&mut a,), false)?,
        sources_into(&(ArgMin, Max), &columns, ((&mut places, &mut a), &mut b), false)?,
        sources_into(&(Sum, (Min, Max)), x.segments(&[0u32; 65]), (&mut a, (&mut b, &mut c)), true)?,
        collect_sources(view(&bytes).slice(1..).map(lambda!(|v| 255 / v)), Some(&mut narrow[1..]))?,
        collect_sources(x.strided(0, [64, 64], [1, 64]).zip(&bytes), Some((&mut all, &mut narrow)))?,
        collect_sources(x.cast::<[f32; 1024]>(), Some(&mut large))?,
        collect_sources(view(&bytes).strided(0, [64, 64], [1, 64]).map(lambda!(|v| 255 / v)), Some(&mut narrow))?,
        general_sources(
            &Sum,
            x.slice(..4096).zip(&bytes).enumerate().map(lambda!(|(at, (v, b))| v / f32::from(at as u8 / b))),
        )?,
    ]
    .concat())
}

/// Bins of both kinds, a sort of items and one of places past 32 bits, and rows.
fn key_sources() -> Result<Vec<String>, Error> {
    let (floats, keys, cpu) = ([0f32; 4096], [0i64; 4096], Device::cpu());
    let (x, huge) = (view(&floats), cpu.range(1 << 33));
    Ok([
        (Count, Min.or(0f32)).cuda_sources(x.bins(9, 0.0..=1.0))?,
        (Sum, Max).cuda_sources(view(&[0i128; 4096]).map(lambda!(|v| v as i64)).by_key(&keys, 100_000))?,
        ArgMin
            .cuda_sources(x.filter(lambda!(|v| v > 0.0)).by_key(view(&keys).filter(lambda!(|key| key != 3)), 1000))?,
        Sum.cuda_sources(x.slice(..8).broadcast([1 << 33, 8]).axis(0).by_key(huge, 300))?,
        Sum.cuda_sources(stack([&floats; 3]).segments(&[0u32, 3]))?,
        group_by_sources(view(&[(0u8, [0i128; 2]); 9]).filter(lambda!(|key| key.0 > 0)))?,
    ]
    .concat())
}

/// Chains that part of a warp, a cluster and many blocks hold, and one that goes stage by stage.
fn stage_sources() -> Result<Vec<String>, Error> {
    let (floats, keys, mut stored) = (vec![0f32; 1 << 16], vec![0u128; 1 << 16], vec![0f32; 1 << 16]);
    let (x, shift) = (view(&floats), lambda!(|(v, top): (f32, f32)| v - top));
    Ok([
        ArgMin.cuda_sources(x.chunks(7).filter(lambda!(|v| v > 0.0)).with(Max).map(shift))?,
        collect_sources(x.with(Max).map(shift).scan(Sum).with(Min), None::<&mut [(f32, f32)]>)?,
        collect_sources(x.slice(..4099).with(Max).map(shift), None::<&mut [f32]>)?,
        Sum.cuda_sources(x.storing(&mut stored))?,
        Sum.cuda_sources(x.by_key(&keys, 3).with(Max).map(shift))?,
    ]
    .concat())
}

/// The forms that only views in another order than memory's get, and that of dear joins.
fn layout_sources() -> Result<Vec<String>, Error> {
    let (bytes, floats) = (vec![0u8; 1 << 21], vec![0f32; 1 << 21]);
    let (bytes, x, invert) = (view(&bytes), view(&floats), lambda!(|v: u8| 255 / v));
    let dear = WideProduct.cuda_sources(&[[1u64; 4]; 9])?;
    assert!(dear[0].contains("HAS_DEAR_JOINS = true"));
    Ok([
        collect_sources(bytes.strided(0, [999, 1001], [1, 999]).map(invert), None::<&mut [u8]>)?,
        collect_sources(bytes.strided(0, [9999, 3], [1, 9999]).map(invert), None::<&mut [u8]>)?,
        collect_sources(bytes.strided(0, [99, 99], [101, 1]), None::<&mut [u8]>)?,
        Sum.cuda_sources(x.shape([4, 128, 4096]).axes([0, 2]).scan(Sum).from_end())?,
        Sum.cuda_sources(x.strided(0, [2, 1024, 1024], [1 << 20, 1, 1024]).axis(0))?,
        Sum.cuda_sources(x.shape([1 << 15, 32, 2]).axes([0, 2]))?,
        Sum.cuda_sources(x.strided(0, [99, 99], [101, 1]))?,
        dear,
    ]
    .concat())
}

/// Each kernel of a scan, of compaction and of windows.
fn scan_sources() -> Result<Vec<String>, Error> {
    let (floats, earlier) = (vec![0f32; 1 << 16], ArgMin.partial(&[1f32], 0)?);
    let (x, mut pairs) = (view(&floats), (vec![0u64; 1 << 16], floats.clone()));
    let many = x.slice(..1).broadcast([1 << 30]);
    Ok([
        collect_sources(x.scan(ArgMin).after(&earlier).exclusive(), Some((&mut pairs.0, &mut pairs.1)))?,
        collect_sources(x.filter(lambda!(|v| v > 0.0)), None::<&mut [f32]>)?,
        collect_sources(many.filter_map(lambda!(|v| (v > 0.0).then_some(Aligned(v)))), None::<&mut [Aligned]>)?,
        Sum.cuda_sources(x.shape([256, 256]).axis(0).scan(Sum).from_end())?,
        Sum.cuda_sources(x.segments(&[0u32; 9]).scan(Max))?,
        Sum.cuda_sources(x.segments(&[0u32; 9000]).scan(Max))?,
        collect_sources(many.scan(Max), None::<&mut [f32]>)?,
        Sum.cuda_sources(x.windows(5000))?,
    ]
    .concat())
}

fn nvrtc(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set: run scripts/test")).into()
}

#[test]
#[ignore = "needs the NVRTC that scripts/test fetches"]
fn each_header_compiles_alone() {
    for header in gpured_kernels::HEADERS {
        let compiled = compile_with(&nvrtc("GPURED_TEST_NVRTC_13"), 90, &gpured_kernels::expand(&[header.path]));
        assert!(compiled.is_ok(), "{}: {compiled:?}", header.path);
    }
}

#[test]
#[ignore = "needs the NVRTC that scripts/test fetches"]
fn arguments_that_lie_otherwise_than_in_rust_do_not_compile() -> Result<(), Error> {
    let source = Sum.cuda_sources(&[1f32])?.remove(0);
    // The kernel's own arguments, and those that the executor lays out.
    for (declared, swapped) in
        [("usize groups, length;", "usize length, groups;"), ("u64 extent;", "u64 spare, extent;")]
    {
        let refusal = compile_with(&nvrtc("GPURED_TEST_NVRTC_13"), 90, &source.replace(declared, swapped)).unwrap_err();
        assert!(refusal.to_string().contains("static assertion failed"), "{refusal}");
    }
    Ok(())
}

/// Such a load may run before the kernel has waited for the one before it, which may still write its input.
#[test]
#[ignore = "needs the NVRTC that scripts/test fetches"]
fn no_kernel_that_starts_early_has_a_non_coherent_load() -> Result<(), Error> {
    let folder = nvrtc("GPURED_TEST_NVRTC_13");
    for source in sources()? {
        let ptx = ptx_with(&folder, 90, &source)?;
        let entry = ptx.lines().find(|line| line.contains(".entry"));
        assert!(ptx.contains("griddepcontrol.wait") && !ptx.contains(".nc.") && !ptx.contains("ldu."), "{entry:?}");
    }
    // This shows that they are spelled so.
    let control = r#"extern "C" __global__ void control(const float* from, float* to) { *to = __ldg(from); }"#;
    assert!(ptx_with(&folder, 90, control)?.contains("ld.global.nc."));
    Ok(())
}

/// The driver reserves a kernel's stack for every thread that the GPU can hold, which for 4 KiB is a gigabyte.
#[test]
#[ignore = "needs the NVRTC that scripts/test fetches"]
fn the_largest_accumulator_needs_no_stack() -> Result<(), Error> {
    let (folder, rows) = (nvrtc("GPURED_TEST_NVRTC_13"), vec![[0f32; 1024]; 100]);
    for source in Greatest.cuda_sources(&rows)? {
        assert!(!ptx_with(&folder, 90, &source)?.contains(".local"));
    }
    assert!(ptx_with(&folder, 90, &Greatest.cuda_sources(view(&rows).segments(&[0u32, 9]))?[0])?.contains(".local"));
    Ok(())
}

fn compile_all(variable: &str, architecture: u32) -> Result<(), Error> {
    for source in sources()? {
        assert!(compile_with(&nvrtc(variable), architecture, &source)?.starts_with(b"\x7fELF"));
    }
    Ok(())
}

macro_rules! architectures {
    ($($test:ident: $variable:literal $architecture:literal,)*) => {$(
        #[test]
        #[ignore = "needs the NVRTC that scripts/test fetches"]
        fn $test() -> Result<(), Error> {
            compile_all($variable, $architecture)
        }
    )*};
}

architectures! {
    nvrtc_12_for_sm_50: "GPURED_TEST_NVRTC_12" 50,
    nvrtc_13_for_sm_75: "GPURED_TEST_NVRTC_13" 75,
    nvrtc_13_for_sm_90: "GPURED_TEST_NVRTC_13" 90,
    nvrtc_13_for_sm_120: "GPURED_TEST_NVRTC_13" 120,
}
