//! A bundle that was recorded on twelve items serves drawn shapes, strides and skewed groups, with the CPU's bits.

use crate::Outcome;
use crate::case::{Case, Results};
use crate::child::{Recorded, install, own_generation, record_if_asked};
use crate::probe::*;
use gpured::ops::{Max, TopK};
use gpured::prelude::*;
use gpured::{Groups, Offsets, Ranked, Result, in_place, shards};
use std::array;
use std::path::PathBuf;

type Calls = fn(&Device, &Case, &mut Results) -> Result<()>;

/// Without a GPU it can only record, which it does with each NVRTC that `scripts/test --all` names.
fn record_and_run(child: &str) -> Outcome {
    if let Some(generation) = own_generation()? {
        return Recorded::by(child, &generation, None)?.without_nvrtc(child);
    }
    for (variable, generation) in [("GPURED_TEST_NVRTC_12", "sm_61"), ("GPURED_TEST_NVRTC_13", "sm_90")] {
        if let Some(nvrtc) = std::env::var_os(variable).map(PathBuf::from) {
            let bytes = std::fs::read(Recorded::by(child, generation, Some(&nvrtc))?.path())?;
            assert!(bytes.windows(4).any(|start| start == b"\x7fELF"), "it has no machine code");
        }
    }
    Ok(())
}

fn as_child(calls: Calls) -> Outcome {
    if record_if_asked(|cpu| calls(cpu, &Case::sample(), &mut Results::default()))? {
        return Ok(());
    }
    let gpu = install()?;
    for case in (0..if is_emulated() { 14 } else { 24 }).map(Case::drawn).chain([Case::sample()]) {
        let (mut got, mut want) = (Results::default(), Results::default());
        calls(&Device::cpu(), &case, &mut want)?;
        calls(&gpu, &case, &mut got).map_err(|error| format!("call {} of {case:?}: {error}", got.0.len()))?;
        assert_eq!(got.0.len(), want.0.len());
        got.0.iter().zip(&want.0).for_each(|((line, got), (_, want))| assert_same(got, want, (line, &case)));
    }
    let counters = gpu.counters();
    assert!(counters.cache_hits > 0 && counters.cache_hits == counters.compilations, "{counters:?}");
    eprintln!("{} launches of {} shipped kernels on {gpu}", counters.launches, counters.cache_hits);
    Ok(())
}

macro_rules! tests {
    ($($test:ident: $calls:ident,)*) => {$(
        #[test]
        fn $test() -> Outcome {
            record_and_run(concat!("algorithms::", stringify!($calls), "::child"))
        }

        mod $calls {
            #[test]
            #[ignore = "another test starts it"]
            fn child() -> crate::Outcome {
                super::as_child(super::$calls)
            }
        }
    )*};
}

tests! {
    reductions_take_any_view: reductions,
    collect_takes_any_view: collections,
    drawn_lists_and_parts: lists_and_parts,
    drawn_segments: segments,
    drawn_large_accumulators: large_accumulators,
    drawn_scans: scans,
    drawn_scans_in_uneven_groups: uneven_scans,
    drawn_keys: keys,
    drawn_distinct_keys: distinct_keys,
    drawn_stages: stages,
    drawn_stages_in_uneven_groups: uneven_stages,
    drawn_selections: selections,
    drawn_rankings_in_an_operator: rankings,
    drawn_streamed_data: streamed,
}

fn reductions(device: &Device, case: &Case, results: &mut Results) -> Result<()> {
    let buffer = device.upload(&case.host)?;
    let x = case.view(&buffer);
    results.words([Probe.reduce(x)?]);
    results.add(Probe.reduce(x.axes(&case.axes)))?;
    results.add(Probe.reduce(x.chunks(case.size(2, case.items()))))?;
    results.add(Probe.reduce(x.axis(case.axis).windows(case.size(3, case.rows().min(40)))))?;
    let mixed = x.enumerate().map(lambda!(|(at, word)| word ^ at as u32)).filter(lambda!(|word| word % 3 != 0));
    results.add(Probe.reduce(mixed.axis(case.axis)))?;
    let mut greatest = device.filled(1, 1 << 31)?;
    Max.accumulate_into(x, &mut greatest)?;
    results.add(Ok(greatest))
}

fn collections(device: &Device, case: &Case, results: &mut Results) -> Result<()> {
    let buffer = device.upload(&case.host)?;
    let (x, share) = (case.view(&buffer), case.size(2, 9) as u32);
    results.add(x.map(lambda!(|word| (word >> 7) as u8)).collect())?;
    let some = x.filter(lambda!(|word| word % share == 0));
    results.add(some.collect())?;
    let (mut front, mut count) = (device.filled(case.items(), 0)?, device.filled(1, 0)?);
    some.compact_into(&mut front, &mut count)?;
    results.add(Ok(front))?;
    results.add(Ok(count))
}

fn lists_and_parts(device: &Device, case: &Case, results: &mut Results) -> Result<()> {
    let (buffer, len) = (device.upload(&case.host)?, case.host.len());
    let (offsets, width) = (case.offsets(len), case.size(2, len - 3));
    let vectors: Vec<_> = offsets.windows(2).map(|ends| buffer.slice(ends[0] as usize..ends[1] as usize)).collect();
    results.add(Probe.reduce(each(vectors.iter().copied())))?;
    results.add(Ok(each(vectors.iter().copied()).top_k(2)?.places))?;
    results.add(each(vectors).scan(Probe).collect())?;
    let layers: Vec<_> = (0..case.size(3, 4)).map(|start| buffer.slice(start..start + width)).collect();
    results.add(Probe.reduce(stack(layers.iter().copied())))?;
    results.add(Probe.reduce(stack(layers.iter().copied()).by_key(&[1u8, 0, 1, 1][..layers.len()], 2)))?;
    results.add(stack(layers).scan(Probe).collect())?;

    let before = &case.host[..case.size(4, len)];
    let (earlier, x) = (Probe.partial(before, 0)?, case.view(&buffer));
    results.add(x.scan(Probe).after(&earlier).collect())?;
    results.words([Probe.reduce(shards([buffer.slice(..before.len()), buffer.slice(before.len()..)]))?]);
    results.words(Probe.partial(x, before.len() as u64)?.to_bytes());
    Ok(())
}

fn segments(device: &Device, case: &Case, results: &mut Results) -> Result<()> {
    let buffer = device.upload(&case.host)?;
    let (x, offsets) = (case.view(&buffer), device.upload(&case.offsets(case.items()))?);
    results.add(Probe.reduce(x.segments(&offsets)))?;
    results.add(Probe.reduce(x.segments(&Offsets::new(&offsets)?)))?;
    let along: Vec<_> = case.offsets(case.rows()).into_iter().map(i64::from).collect();
    results.add(Probe.reduce(x.axis(case.axis).segments(&along)))?;
    results.failure(Probe.reduce(x.segments(&[0, case.items() as u32 + 1])));

    let mut keys = case.keys(case.items()).0;
    keys.sort();
    let (distinct, totals) = Probe.reduce(x.runs(&device.upload(&keys)?))?;
    results.add(Ok(distinct))?;
    results.add(Ok(totals))
}

#[reduction(identity = [EMPTY; 70], lift = |item: u32, at: u64| array::from_fn(|place| stamp(item, at + place as u64)))]
fn knots(left: [u32; 70], right: [u32; 70]) -> [u32; 70] {
    array::from_fn(|at| knot(left[at], right[(at + 1) % 70]))
}

#[reduction(
    any_order,
    identity = [0; 128],
    fold = |sums: &mut [u32; 128], word: u32, at: u64| sums[word as usize % 128] ^= stamp(word, at),
)]
fn stamps(a: [u32; 128], b: [u32; 128]) -> [u32; 128] {
    array::from_fn(|bin| a[bin] ^ b[bin])
}

fn large_accumulators(device: &Device, case: &Case, results: &mut Results) -> Result<()> {
    let buffer = device.upload(&case.host)?;
    let (x, length) = (case.view(&buffer), case.size(2, case.items()).max(case.items() / 500));
    results.words(Knots.reduce(x)?);
    results.words(Knots.reduce(x.chunks(length))?.to_vec()?.concat());
    results.words(Knots.reduce(x.segments(&case.offsets(case.items())))?.to_vec()?.concat());
    results.words(Stamps.reduce(x)?);
    results.words(Stamps.reduce(x.chunks(length))?.to_vec()?.concat());
    Ok(())
}

fn scans(device: &Device, case: &Case, results: &mut Results) -> Result<()> {
    let buffer = device.upload(&case.host)?;
    let x = case.view(&buffer);
    results.add(x.scan(Probe).collect())?;
    results.add(x.axes(&case.axes).scan(Probe).collect())?;
    results.add(x.chunks(case.size(2, case.items())).scan(Probe).collect())?;
    let backwards = x.axis(case.axis).scan(Probe).exclusive().from_end();
    results.add(backwards.zip(x).map(lambda!(|(prefix, word)| knot(prefix, word))).collect())
}

fn uneven_scans(device: &Device, case: &Case, results: &mut Results) -> Result<()> {
    let buffer = device.upload(&case.host)?;
    let (x, (keys, groups)) = (case.view(&buffer), case.keys(case.items()));
    results.add(x.segments(&device.upload(&case.offsets(case.items()))?).scan(Probe).collect())?;
    let along = Offsets::new(&device.upload(&case.offsets(case.rows()))?)?;
    results.add(x.axis(case.axis).segments(&along).scan(Probe).collect())?;
    results.add(x.by_key(&device.upload(&keys)?, groups).scan(Probe).collect())
}

fn keys(device: &Device, case: &Case, results: &mut Results) -> Result<()> {
    let buffer = device.upload(&case.host)?;
    let (x, (keys, groups)) = (case.view(&buffer), case.keys(case.items()));
    let keys = device.upload(&keys)?;
    results.add(Probe.reduce(x.by_key(&keys, groups)))?;
    results.add(Max.or(0).reduce(x.by_key(keys.filter(lambda!(|key| key % 5 != 1)), groups)))?;
    results.add(Probe.reduce(x.in_groups(&Groups::new(&keys, groups)?)))?;
    let (mut of_rows, count) = case.keys(case.rows());
    results.add(Probe.reduce(x.axis(case.axis).by_key(&of_rows, count)))?;
    if case.items() > 0 {
        of_rows[case.rows() / 2] = count as u32;
        results.failure(Probe.reduce(x.axis(case.axis).by_key(&of_rows, count)));
    }
    let reals = x.map(lambda!(|word| (word >> 8) as f32)).bins(groups, 1000.0..=16_000_000.0);
    results.add(Probe.reduce(reals.map(lambda!(|real| real.to_bits()))))
}

fn distinct_keys(device: &Device, case: &Case, results: &mut Results) -> Result<()> {
    let buffer = device.upload(&case.host)?;
    let (x, keys) = (case.view(&buffer), device.upload(&case.keys(case.items()).0)?);
    let (distinct, totals) = Probe.reduce(x.group_by(&keys))?;
    results.add(Ok(distinct))?;
    results.add(Ok(totals))?;

    // Keys of one word or of two, of which none, some or all are holes.
    let (factor, least) = (case.size(2, 1 << 31).pow(2) as u64, case.pick([u32::MAX, 3, 0]));
    let wide = keys
        .filter_map(lambda!(|key| (key >= least).then_some((u64::from(key).wrapping_mul(factor), stamp(key, 9) << 9))));
    let (distinct, totals) = Probe.reduce(x.group_by(wide))?;
    results.words(distinct.to_vec()?.into_iter().flat_map(|(high, low)| [high, low.into()]));
    results.add(Ok(totals))?;
    results.add(x.group_by(wide).with(Probe).map(lambda!(|(word, root)| knot(word, root))).collect())
}

fn stages(device: &Device, case: &Case, results: &mut Results) -> Result<()> {
    let buffer = device.upload(&case.host)?;
    let (x, tied) = (case.view(&buffer), lambda!(|(word, root): (u32, u32)| knot(word, root)));
    results.add(x.axis(case.shape.len() - 1).with(Probe).map(tied).scan(Probe).collect())?;
    results.add(Probe.reduce(x.chunks(case.size(2, case.items())).with(Probe).map(tied)))?;

    let mut copy = x.collect()?;
    results.words([Probe.reduce(in_place(&mut copy).map(lambda!(|word| stamp(word, 1))).writing_back())?]);
    in_place(&mut copy).with(Probe).map(tied).write_back()?;
    results.add(Ok(copy))
}

fn uneven_stages(device: &Device, case: &Case, results: &mut Results) -> Result<()> {
    let buffer = device.upload(&case.host)?;
    let (x, tied) = (case.view(&buffer), lambda!(|(word, root): (u32, u32)| knot(word, root)));
    let (offsets, (keys, groups)) = (device.upload(&case.offsets(case.items()))?, case.keys(case.items()));
    results.add(x.segments(&Offsets::new(&offsets)?).with(Probe).map(tied).collect())?;
    let keys = device.upload(&keys)?;
    results.add(x.by_key(&keys, groups).with(Probe).map(tied).collect())?;
    results.add(x.in_groups(&Groups::new(&keys, groups)?).with(Probe).map(tied).collect())
}

fn selections(device: &Device, case: &Case, results: &mut Results) -> Result<()> {
    let buffer = device.upload(&case.host)?;
    // Many are equal, so that their places decide.
    let (x, k) = (case.view(&buffer).map(lambda!(|word| word % 1000)), case.size(2, 40));
    let ((keys, groups), length) = (case.keys(case.items()), case.size(3, case.items()));
    let best = [
        x.top_k(case.size(4, 3000))?,
        x.chunks(length).top_k(k)?,
        x.axis(case.axis).windows(case.size(5, 9)).top_k(2)?,
        x.segments(&case.offsets(case.items())).top_k(k)?,
        x.by_key(&keys, groups).top_k(k)?,
    ];
    for Ranked { places, values, counts, .. } in best {
        results.add(Ok(places))?;
        results.add(Ok(values))?;
        results.add(Ok(counts))?;
    }
    if case.items() > 0 {
        results.words([x.median()?.to_bits()]);
        results.words(x.axes(&case.axes).quantiles([0.0, 0.3])?.to_vec()?.into_iter().map(f64::to_bits));
    }
    Ok(())
}

fn rankings(device: &Device, case: &Case, results: &mut Results) -> Result<()> {
    let buffer = device.upload(&case.host)?;
    let (x, op) = (case.view(&buffer), (TopK::<3>, Probe));
    let groups = [op.reduce(x.axes(&case.axes))?, op.reduce(x.segments(&case.offsets(case.items())))?];
    for roots in groups {
        results.words(format!("{:?}", roots.to_vec()?).bytes());
    }
    Ok(())
}

fn streamed(device: &Device, case: &Case, results: &mut Results) -> Result<()> {
    // A piece has 32,768 of these, so the larger cases have several.
    let rows: Vec<[u32; 256]> =
        case.host.iter().cycle().take((4 * case.items()).min(80_000)).map(|&word| [word; 256]).collect();
    let x = device.streamed(&rows).map(lambda!(|row| row[7]));
    results.words([Probe.reduce(x)?]);
    results.add(Probe.reduce(x.chunks(case.size(2, rows.len()))))?;
    results.add(Probe.reduce(x.segments(&case.offsets(rows.len()))))?;
    results.words(Probe.partial(x, 5)?.to_bytes());
    let mut collected = vec![0; rows.len()];
    x.collect_into(&mut collected[..])?;
    results.words(collected);

    results.add(x.scan(Probe).collect())?;
    let mut prefixes = device.filled(rows.len(), 0)?;
    x.segments(&case.offsets(rows.len())).scan(Probe).map(lambda!(|prefix| !prefix)).collect_into(&mut prefixes)?;
    results.add(Ok(prefixes))
}
