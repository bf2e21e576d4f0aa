//! The C++ of a few operators, so that a change to it is read in review. A failure prints the new text.

use gpured::__private::Cx;
use gpured::{Reduction, prelude::*};

#[reduction(identity = 0.0, lift = |x: f32| x.abs())]
fn max_abs(a: f32, b: f32) -> f32 {
    a.max(b)
}

#[reduction(identity = 0)]
fn gcd(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

#[reduction(identity = None, lift = |x: f32, at: u64| (x > limit).then_some(at))]
fn first_above(a: Option<u64>, b: Option<u64>, limit: f32) -> Option<u64> {
    match a {
        Some(_) => a,
        None => b,
    }
}

/// Also runs the operator, which compiles that text wherever the device is a GPU.
#[track_caller]
fn check<T: Value, R: Reduction<T>>(operator: R, items: &[T], snapshot: &str) -> R::Out {
    let mut cx = Cx::default();
    operator.emit(&mut cx);
    assert!(cx.source() == snapshot, "the source is now:\n{}", cx.source());
    operator.reduce(&Device::auto().unwrap().upload(items).unwrap()).unwrap()
}

#[test]
fn arithmetic() {
    assert_eq!(check(MaxAbs, &[1.0, -3.0], include_str!("snapshots/max_abs.cu")), 3.0);
}

#[test]
fn a_loop_that_can_panic() {
    assert_eq!(check(Gcd, &[12, 18], include_str!("snapshots/gcd.cu")), 6);
}

#[test]
fn a_fused_pipeline_with_parameters() {
    let scale = 2.0;
    let pipeline = (MaxAbs, FirstAbove::new(5.0)).of(lambda!(|x: u8| f32::from(x) * scale));
    assert_eq!(check(pipeline, &[1, 3, 4], include_str!("snapshots/pipeline.cu")), (8.0, Some(1)));
}
