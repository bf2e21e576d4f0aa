//! Chains over drawn shapes, against their stages one by one.

use crate::common::*;
use crate::model::*;
use crate::probe::*;
use gpured::ops::{Max, Sum};
use gpured::types::Grouped;
use gpured::{Error, Offsets, View, prelude::*};

/// Rows that part of a warp holds, then a warp, a block, a cluster, and nothing.
const LONGEST: [usize; 5] = [40, 1000, 8000, 70_000, 600_000];

struct Drawn {
    host: Vec<u32>,
    items: Buffer<u32>,
    /// The items that the buffer has before the view's.
    skipped: usize,
    width: usize,
    kind: usize,
    ends: Vec<usize>,
    offsets: Offsets,
}

impl Drawn {
    fn new(device: &Device, random: &mut Random, longest: usize) -> Result<Self, Error> {
        let width = match 1 + random.below(longest) {
            width if random.below(3) == 0 => width.next_power_of_two(),
            width => width.next_multiple_of(1 << random.below(4)),
        };
        let (rows, kind) = (1 + random.below((scaled(400_000) / width).max(2)), random.below(4));
        let mut ends = vec![0];
        for row in 1..=rows {
            let is_whole = kind == 0 || (kind == 1 && row < rows);
            ends.push(ends[row - 1] + if is_whole { width } else { random.below(width + 1) });
        }
        if kind == 1 {
            ends.dedup();
        }
        let skipped = random.below(4) / 3;
        let host = words(skipped + ends[ends.len() - 1]);
        let (items, offsets) = (device.upload(&host)?, Offsets::new(&device.upload(&ends)?)?);
        Ok(Self { host: host[skipped..].into(), items, skipped, width, kind, ends, offsets })
    }

    fn rows(&self) -> Grouped<'_, View<'_, u32>> {
        let x = self.items.slice(self.skipped..);
        match self.kind {
            0 => x.shape([self.ends.len() - 1, self.width]).axis(1),
            1 => x.chunks(self.width),
            2 => x.segments(&self.ends),
            _ => x.segments(&self.offsets),
        }
    }
}

macro_rules! chains {
    ($($name:ident: $seed:literal, $($step:ident)*;)*) => {$(
        #[test]
        fn $name() -> Outcome {
            let (device, mut random) = (Device::auto()?, Random($seed));
            let draws = if is_emulated() { LONGEST.len() - 1 } else { 2 * LONGEST.len() };
            for longest in LONGEST.into_iter().cycle().take(draws) {
                let drawn = Drawn::new(&device, &mut random, longest)?;
                let others: Vec<u32> = drawn.host.iter().rev().copied().collect();
                let model = Model::new(&drawn.host, between(&drawn.ends))$(.$step(&others))*;
                let (chain, case) = (chain!(drawn.rows(), &others; $($step)*), (drawn.kind, drawn.width, others.len()));
                assert_same(&Probe.reduce(&chain)?.to_vec()?, &model.reduce(), ("reduce", case));
                assert_same(&chain.collect()?.to_vec()?, &model.collect(), ("collect", case));
            }
            Ok(())
        }
    )*};
}

chains! {
    one_with: 1, with;
    three_withs_and_zips: 2, zip with with zip with;
    holes_stay_holes: 3, filter with filter with;
    a_scan_between_withs: 4, with scan with zip;
    a_scan_fills_holes: 5, with filter scan zip with;
    two_scans: 6, scan zip scan filter;
}

#[test]
fn a_cluster_holds_rows_of_every_size() -> Outcome {
    let device = Device::auto()?;
    for (rows, width) in [(3, 9000), (2, 32_768), (2, 131_072), (1, 200_001)] {
        let host = words(rows * width);
        let (x, ends) = (device.upload(&host)?, (0..=rows).map(|row| row * width).collect::<Vec<_>>());
        let chain = chain!(x.chunks(width), (); with scan with);
        assert_eq!(chain.clone().explain_collect()?.launches(), 1);
        let model = Model::new(&host, between(&ends)).with(&[]).scan(&[]).with(&[]);
        assert_same(&chain.collect()?.to_vec()?, &model.collect(), width);
    }
    Ok(())
}

#[test]
fn rows_that_fit_take_one_read_and_no_scratch() -> Outcome {
    let (host, ends) = (vec![0f32; 1 << 22], (0..=1 << 16).map(|row| row << 6).collect::<Vec<u32>>());
    let (x, offsets) = (view(&host), Offsets::new(&Device::auto()?.upload(&ends)?)?);
    let all = [
        x.shape([1 << 17, 32]).axis(1),
        x.shape([32, 64, 2048]).axes([1, 2]),
        x.chunks(4099),
        x.segments(&ends),
        x.segments(&offsets),
        x.slice(..1000).axis(0),
    ];
    for rows in all {
        let shifted = rows.with(Max).map(lambda!(|(v, top)| v - top));
        let shares = shifted.with(Sum).map(lambda!(|(v, total)| v / total)).scan(Sum);
        for explanation in [Max.explain(&shares)?, shares.explain_collect()?] {
            let cost = (explanation.launches(), explanation.passes(), explanation.scratch_bytes());
            assert!(
                cost == (1, 1, 0) && explanation.to_string().contains("with_max_with_sum_scan_sum"),
                "{explanation}"
            );
        }
    }
    Ok(())
}

#[test]
fn stages_that_go_apart_run_once_each() -> Outcome {
    let (device, host) = (Device::auto()?.with_new_stream()?, words(6000));
    let x = device.upload(&host)?;
    let chain = chain!(x.shape([60, 100]).axis(0), (); with with with);
    assert_eq!(chain.clone().explain_collect()?.passes(), 4);
    let model = Model::new(&host, (0..100).map(|column| (column..6000).step_by(100).collect()));
    let got = in_launches(&device, 4, || chain.collect())?.to_vec()?;
    assert_same(&got, &model.with(&[]).with(&[]).with(&[]).collect(), "columns");
    Ok(())
}

#[test]
fn stages_of_other_groups_and_other_inputs_mix() -> Outcome {
    let (host, ends) = (words(600), (0..=6).map(|row| row * 100).collect::<Vec<_>>());
    let x = Device::auto()?.upload(&host)?;
    let whole = Model::new(&host, between(&[0, 600])).with(&[]).collect();
    let got = chain!(chain!(&x, (); with).chunks(100), chain!(&x, (); with); with zip with).collect()?.to_vec()?;
    assert_same(&got, &Model::new(&whole, between(&ends)).with(&[]).zip(&whole).with(&[]).collect(), "in line");
    let got = chain!(x.chunks(100), chain!(&x, (); with); with zip with).collect()?.to_vec()?;
    assert_same(&got, &Model::new(&host, between(&ends)).with(&[]).zip(&whole).with(&[]).collect(), "zipped");

    let backwards = x.chunks(100).scan(Probe).from_end().exclusive();
    let collected = backwards.clone().collect()?.to_vec()?;
    let got = chain!(backwards, (); with).collect()?.to_vec()?;
    assert_same(&got, &Model::new(&collected, between(&ends)).with(&[]).collect(), "backwards");
    Ok(())
}
