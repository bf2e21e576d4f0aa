use crate::support::{LENGTHS, assert_close, assert_same, doubles, reduced, singles, uniform, upload, words};
use gpured::ops::{Mean, Std, Variance};
use gpured::{Error, prelude::*};
use half::{bf16, f16};

fn statistics() -> (Mean, Variance, Variance, Std, Std) {
    (Mean, Variance::population(), Variance::sample(), Std::population(), Std::sample())
}

/// Compares with the textbook's two passes.
#[track_caller]
fn assert_statistics<F: Into<f64>>(actual: (F, F, F, F, F), items: &[f64], relative: f64) {
    let count = items.len() as f64;
    let mean = items.iter().sum::<f64>() / count;
    let squares: f64 = items.iter().map(|x| (x - mean).powi(2)).sum();
    assert_close(actual.0, mean, relative);
    assert_close(actual.1, squares / count, relative);
    assert_close(actual.2, squares / (count - 1.0), relative);
    assert_close(actual.3, (squares / count).sqrt(), relative);
    assert_close(actual.4, (squares / (count - 1.0)).sqrt(), relative);
}

#[test]
fn floats_match_two_passes() {
    for &len in &LENGTHS[1..] {
        let items = uniform(len, -1.0, 9.0);
        assert_statistics(reduced(&statistics(), &items), &items, 1e-13);
        let items = singles(&items);
        assert_statistics(reduced(&statistics(), &items), &doubles(&items), 1e-6);
    }
}

#[test]
fn halves_give_f32_and_integers_f64() {
    let halves: Vec<f16> = uniform(5000, 0.0, 60_000.0).into_iter().map(f16::from_f64).collect();
    assert_statistics::<f32>(reduced(&statistics(), &halves), &doubles(&halves), 1e-6);
    let brains: Vec<bf16> = uniform(5000, -1.0, 9.0).into_iter().map(bf16::from_f64).collect();
    assert_statistics::<f32>(reduced(&statistics(), &brains), &doubles(&brains), 1e-6);
    let bytes: Vec<u8> = words(5000).map(|word| word as u8).collect();
    assert_statistics::<f64>(reduced(&statistics(), &bytes), &doubles(&bytes), 1e-13);
    assert_eq!(reduced(&Mean, &[i64::MAX; 4]), i64::MAX as f64);
    assert_eq!(reduced(&Mean, &[true, false, false, false]), 0.25);
}

#[test]
fn a_large_offset_does_not_cancel_the_spread() {
    let big = f64::from(1 << 30);
    let (mean, _, variance, _, deviation) = reduced(&statistics(), &[big, big + 2.0, big + 4.0]);
    assert_eq!((mean, variance, deviation), (big + 2.0, 4.0, 2.0));
    let items = singles(&uniform(70_001, 9_999.0, 10_001.0));
    assert_statistics(reduced(&statistics(), &items), &doubles(&items), 1e-4);
    assert_eq!(reduced(&statistics(), &[0.1f32; 4_999]).1, 0.0);
}

#[test]
fn holes_and_segments_make_counts_unequal() {
    let items = uniform(9_000, -1.0, 9.0);
    let (buffer, offsets) = (upload(&items), [0usize, 40, 1_000, 9_000].map(|offset| offset as u32));
    let large = lambda!(|x: f64| x > 6.0);
    let results = statistics().reduce(buffer.filter(large).segments(&offsets)).unwrap().to_vec().unwrap();
    assert_same(
        &results,
        &statistics().reduce(view(&items).filter(large).segments(&offsets)).unwrap().to_vec().unwrap(),
    );
    for (result, ends) in results.into_iter().zip(offsets.windows(2)) {
        let segment = &items[ends[0] as usize..ends[1] as usize];
        assert_statistics(result, &segment.iter().copied().filter(|&x| x > 6.0).collect::<Vec<_>>(), 1e-13);
    }
}

/// An `f32` count would make 2^24 + 1 equal to 2^24, and lose each item that is joined on its own.
#[test]
fn counts_stay_exact_past_what_an_f32_holds() {
    use gpured::Reduction;
    fn one_by_one<Op: Reduction<f32>>(op: Op) -> Op::Out {
        let ones = (0..24).fold(op.lift(1.0, 0), |half, _| op.combine(half, half));
        op.finish((0..1 << 20).fold(ones, |all, _| op.combine(all, op.lift(0.0, 0))))
    }
    assert_eq!(one_by_one(Mean), 16.0 / 17.0);
    assert_close(one_by_one(Variance::population()), 16.0 / 289.0, 0.01);
}

#[test]
fn the_edges_are_nan_or_an_error() {
    const NAN: f32 = f32::NAN;
    const INF: f32 = f32::INFINITY;
    assert_same(reduced(&statistics(), &[5.0f32]), (5.0, 0.0, NAN, 0.0, NAN));
    for items in [&[INF][..], &[1.0, INF], &[INF, 1.0], &[1.0, 2.0, INF]] {
        assert_same(reduced(&statistics(), items), (INF, NAN, NAN, NAN, NAN));
    }
    assert_same(reduced(&statistics(), &[1.0, NAN, 2.0]), (NAN, NAN, NAN, NAN, NAN));
    assert_same(reduced(&statistics(), &[1e30f32, -1e30]), (0.0, INF, INF, 1e30, 1e30 * 2f32.sqrt()));

    let nothing = upload(&[0f32; 0]);
    assert!(matches!(Mean.reduce(&nothing), Err(Error::Empty { .. })));
    assert!(matches!(Variance::sample().reduce(&nothing), Err(Error::Empty { .. })));
    assert!(Std::population().or(NAN).reduce(&nothing).unwrap().is_nan());
}
