//! Short lines, short groups and small items, in views whose order is not that of memory.

use crate::common::*;
use crate::permuted::*;
use crate::probe::*;
use gpured::ops::{ArgMin, Max, Sum};
use gpured::{Explanation, prelude::*};

/// The shape of an array, the order in which a view has its axes, and the axes of the view that are reduced.
type Case<'a> = (&'a [usize], &'a [usize], &'a [usize]);

/// Host items of words, halves and bytes, and their copies on the device.
struct Items {
    host: Vec<u32>,
    words: Buffer<u32>,
    halves: Buffer<u16>,
    bytes: Buffer<u8>,
}

impl Items {
    fn new(len: usize) -> gpured::Result<Self> {
        let (device, host) = (Device::auto()?, words(len));
        let halves = device.upload(&host.iter().map(|&word| word as u16).collect::<Vec<_>>())?;
        let bytes = device.upload(&host.iter().map(|&word| word as u8).collect::<Vec<_>>())?;
        Ok(Self { words: device.upload(&host)?, halves, bytes, host })
    }

    /// Checks the results of the `cases`, and that each plan has the `setting`, but not as it is when it is `off`.
    fn reduce_with_setting(&self, cases: &[(Case<'_>, usize)], setting: &str, off: &str) -> Outcome {
        for &(case, bytes) in cases {
            let plan = self.reduce(case, bytes)?.to_string();
            assert!(plan.contains(setting) && !plan.contains(off), "{plan}");
        }
        Ok(())
    }

    /// Checks the results for items of so many `bytes`, and gives the plan.
    fn reduce(&self, (stored, order, reduced): Case<'_>, bytes: usize) -> gpured::Result<Explanation> {
        let (layout, mask) = (permuted(stored, order), u32::MAX >> (32 - 8 * bytes));
        let groups = groups_of(&self.host, &layout, reduced);
        let root = |group: &Vec<u32>| probed(&group.iter().map(|word| word & mask).collect::<Vec<_>>());
        macro_rules! run {
            ($buffer:expr) => {{
                let source = $buffer.strided(0, &layout.0, &layout.1).map(lambda!(|v| v as u32)).axes(reduced);
                (Probe.reduce(&source)?, Probe.explain(&source)?)
            }};
        }
        let (got, plan) = match bytes {
            1 => run!(self.bytes),
            2 => run!(self.halves),
            _ => run!(self.words),
        };
        assert_same(&got.to_vec()?, &groups.iter().map(root).collect::<Vec<_>>(), (stored, order, reduced, bytes));
        Ok(plan)
    }

    /// The same for `collect`.
    fn collect(&self, stored: &[usize], order: &[usize], bytes: usize) -> gpured::Result<Explanation> {
        let (shape, strides) = permuted(stored, order);
        let want = in_order(&self.host, 0, &shape, &strides);
        macro_rules! run {
            ($buffer:expr, $item:ty) => {{
                let (items, want) = ($buffer.strided(0, &shape, &strides), want.iter().map(|&word| word as $item));
                assert_same(&items.collect()?.to_vec()?, &want.collect::<Vec<_>>(), (stored, order, bytes));
                items.explain_collect()
            }};
        }
        match bytes {
            1 => run!(self.bytes, u8),
            2 => run!(self.halves, u16),
            _ => run!(self.words, u32),
        }
    }
}

#[track_caller]
fn assert_has(plan: Explanation, choice: &str) {
    assert!(plan.to_string().contains(choice), "no `{choice}` in {plan}");
}

#[test]
fn short_lines_beside_a_kept_axis_are_read_as_columns() -> Outcome {
    let items = Items::new(600_000)?;
    let cases: [(Case<'_>, usize, &str); 6] = [
        ((&[8000, 37, 2], &[0, 1, 2], &[0, 2]), 4, "PACK = 2"),
        ((&[35, 301, 12], &[0, 1, 2], &[0, 2]), 2, "PACK = 4"),
        ((&[131, 499, 9], &[0, 1, 2], &[0, 2]), 4, "PACK = 1"),
        ((&[999, 2, 8], &[0, 1, 2], &[0, 2]), 1, "PACK = 8"),
        ((&[2049, 97, 3], &[0, 2, 1], &[0]), 4, "SPANS_DIMENSIONS = true"),
        ((&[70_001, 2, 2, 2], &[3, 1, 0, 2], &[2]), 4, "columns = 8"),
    ];
    for (case, bytes, choice) in cases {
        let plan = items.reduce(case, bytes)?;
        assert!(plan.to_string().contains("_columns"), "{plan}");
        assert_has(plan, choice);
    }
    Ok(())
}

#[test]
fn results_that_lie_otherwise_than_their_groups_are_taken_in_turns() -> Outcome {
    let items = Items::new(200_000)?;
    let cases: [(Case<'_>, usize); 5] = [
        ((&[3, 37, 101], &[0, 2, 1], &[0]), 4),
        ((&[70, 3, 301], &[0, 2, 1], &[0]), 4),
        ((&[5, 7, 9, 66], &[3, 1, 2, 0], &[1]), 1),
        ((&[53, 71, 3], &[1, 0, 2], &[2]), 4),
        ((&[3, 1001, 9], &[1, 0, 2], &[2]), 2),
    ];
    items.reduce_with_setting(&cases, "RISE = ", "RISE = 1,")
}

#[test]
fn groups_are_taken_in_turns_as_long_as_32_bits_count_them() -> Outcome {
    let never_read = vec![0u8; 1 << 31];
    let plan = |rows: usize| Max.explain(view(&never_read).strided(0, [1, 1 << 20, rows], [0, 1, 1 << 20]).axis(0));
    assert!(!plan(1024)?.to_string().contains("RISE = 1,"));
    assert_has(plan(2048)?, "RISE = 1,");
    Ok(())
}

#[test]
fn groups_that_repeat_the_same_items_are_taken_side_by_side() -> Outcome {
    let (items, layout) = (Items::new(100_000)?, (vec![3, 1500, 61], vec![0, 61, 1]));
    let source = items.words.strided(0, &layout.0, &layout.1).axis(1);
    let want: Vec<_> = groups_of(&items.host, &layout, &[1]).iter().map(|group| probed(group)).collect();
    assert_same(&Probe.reduce(&source)?.to_vec()?, &want, "repeated");
    assert_has(Probe.explain(&source)?, "RISE = 3");

    let rows = items.words.strided(0, [2, 3, 49_001], [49_001, 0, 1]).axis(2);
    let want: Vec<_> = items.host.chunks(49_001).take(2).flat_map(|row| [probed(row); 3]).collect();
    assert_same(&Probe.reduce(&rows)?.to_vec()?, &want, "rows");
    assert_has(Probe.explain(&rows)?, "RISE = 3");
    Ok(())
}

#[test]
fn a_thread_takes_several_bundles_of_very_short_groups() -> Outcome {
    let items = Items::new(2_300_000)?;
    let cases: [(Case<'_>, usize); 3] = [
        ((&[2, 1_100_001], &[0, 1], &[0]), 4),
        ((&[1, 1003, 1101], &[0, 2, 1], &[0]), 4),
        ((&[3, 3, 200_001], &[0, 2, 1], &[0]), 1),
    ];
    items.reduce_with_setting(&cases, "BUNDLES = ", "BUNDLES = 1,")
}

#[test]
fn very_short_groups_whose_results_lie_across_them_go_through_tiles() -> Outcome {
    let items = Items::new(2_300_000)?;
    let cases: [(Case<'_>, usize); 4] = [
        ((&[2, 81, 13_901], &[0, 2, 1], &[0]), 4),
        ((&[3, 7, 100_003], &[0, 2, 1], &[0]), 1),
        ((&[1, 19, 3, 40_001], &[0, 2, 3, 1], &[0]), 2),
        ((&[2, 9, 2001, 61], &[0, 1, 3, 2], &[0]), 4),
    ];
    items.reduce_with_setting(&cases, "TILE_ACROSS = ", "TILE_ACROSS = 0")
}

#[test]
fn packs_of_small_items_cross_the_ends_of_odd_lines() -> Outcome {
    let items = Items::new(200_000)?;
    for (stored, bytes) in [([3, 5, 1001], 1), ([9, 301, 7], 1), ([2, 3, 4099], 2)] {
        assert_has(items.reduce((&stored, &[1, 0, 2], &[0, 1, 2]), bytes)?, "CROSSES_LINES = true");
    }
    assert_has(items.reduce((&[3, 2100, 5], &[1, 0, 2], &[1, 2]), 1)?, "CROSSES_LINES = true");
    for (stored, bytes) in [([3, 5, 1001], 1), ([3, 301, 3], 1), ([5, 3, 67], 2)] {
        assert_has(items.collect(&stored, &[1, 0, 2], bytes)?, "CROSSES_LINES = true");
    }
    Ok(())
}

#[test]
fn tiles_of_small_items_are_loaded_and_stored_in_words() -> Outcome {
    let items = Items::new(200_000)?;
    let cases: [(&[usize], &[usize], usize, &str); 7] = [
        (&[288, 132], &[1, 0], 1, "WIDTH = 4, PACK = 4, LEAD = 0"),
        (&[351, 515], &[1, 0], 1, "WIDTH = 4, PACK = 4, LEAD = 4"),
        (&[2, 1001, 67], &[0, 2, 1], 2, "WIDTH = 2, PACK = 2, LEAD = 2"),
        (&[1203, 67], &[1, 0], 4, "WIDTH = 1, PACK = 1, LEAD = 8"),
        (&[41, 1001, 3], &[2, 1, 0], 1, "WIDTH = 4, PACK = 4, LEAD = 4"),
        (&[40, 1001, 2], &[2, 1, 0], 2, "WIDTH = 2, PACK = 2, LEAD = 0"),
        (&[37, 45, 3], &[2, 1, 0], 1, "WIDTH = 4, PACK = 1"),
    ];
    for (stored, order, bytes, choice) in cases {
        assert_has(items.collect(stored, order, bytes)?, choice);
    }
    Ok(())
}

#[test]
fn a_few_long_rows_are_interleaved() -> Outcome {
    let items = Items::new(200_000)?;
    let cases: [(&[usize], &[usize], usize); 6] = [
        (&[3, 3, 4097], &[0, 2, 1], 1),
        (&[2, 9000], &[1, 0], 1),
        (&[2, 17, 2001], &[0, 2, 1], 2),
        (&[5, 15, 1003], &[2, 1, 0], 1),
        (&[3, 11, 601], &[0, 2, 1], 4),
        (&[119, 99], &[1, 0], 4),
    ];
    for (stored, order, bytes) in cases {
        assert_has(items.collect(stored, order, bytes)?, "_interleave");
    }
    Ok(())
}

#[test]
fn an_operator_of_any_order_takes_the_items_as_they_lie() -> Outcome {
    let items = Items::new(200_000)?;
    let layout = permuted(&[7, 11, 41, 43], &[0, 3, 1, 2]);
    let source = items.words.strided(0, &layout.0, &layout.1).axes([1, 2, 3]);
    let groups = groups_of(&items.host, &layout, &[1, 2, 3]);
    let want: Vec<u64> = groups.iter().map(|group| group.iter().map(|&word| u64::from(word)).sum()).collect();
    assert_eq!(Sum.reduce(&source)?.to_vec()?, want);
    assert_eq!(Sum.cuda_sources(&source)?, Sum.cuda_sources(items.words.slice(..7 * 19_393).chunks(19_393))?);

    let places: Vec<_> =
        groups.iter().map(|group| (0..).zip(group).min_by_key(|(_, word)| **word).map(|it| it.0)).collect();
    assert!(ArgMin.reduce(&source)?.to_vec()?.into_iter().map(|found| Some(found.0)).eq(places));
    Ok(())
}

#[test]
fn a_view_beside_its_transpose_is_read_in_turns() -> Outcome {
    let items = Items::new(70_000)?;
    for stored in [[260, 256], [259, 257], [7000, 9]] {
        let (shape, strides) = permuted(&stored, &[1, 0]);
        let plain = items.words.slice(..stored[0] * stored[1]).shape(&shape);
        let both = plain.zip(items.words.strided(0, &shape, &strides)).map(lambda!(|(a, b)| knot(a, b)));
        let turned = in_order(&items.host, 0, &shape, &strides);
        let want: Vec<_> = items.host.iter().zip(turned).map(|(&a, b)| knot(a, b)).collect();
        assert_same(&both.collect()?.to_vec()?, &want, stored);
        assert_has(both.explain_collect()?, "RISE = 8");
    }
    Ok(())
}

#[test]
fn drawn_permutations_give_the_tree_and_their_items_in_order() -> Outcome {
    let (items, mut random) = (Items::new(700_000)?, Random(18));
    for round in 0..if is_emulated() { 6 } else { 60 } {
        let (mut stored, mut order) = (Vec::new(), Vec::new());
        for axis in 0..2 + random.below(4) {
            let room = items.host.len() / stored.iter().product::<usize>();
            let most = if axis == 0 { 9 } else { room.isqrt().min(2 << random.below(9)) };
            stored.insert(random.below(axis + 1), 1 + random.below(most));
            order.insert(random.below(axis + 1), axis);
        }
        let (longest, room) = (random.below(stored.len()), items.host.len() / stored.iter().product::<usize>());
        stored[longest] *= room;
        let bits = 1 + random.below((1 << order.len()) - 1);
        let reduced: Vec<_> = (0..order.len()).filter(|axis| bits >> axis & 1 == 1).collect();
        items.reduce((&stored, &order, &reduced), 4 >> (round % 3))?;
        items.collect(&stored, &order, 4 >> (round % 3))?;
    }
    Ok(())
}
