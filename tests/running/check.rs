//! `GPURED_CHECK=1`, which is read once a process.

use crate::Outcome;
use crate::child::run_alone;
use gpured::__private::{Binder, Callable, Cx};
use gpured::ops::{ArgMax, Count, Max, Sum};
use gpured::{Error, Func, Offsets, each, prelude::*};

/// Stands for a fault of the translator: the GPU adds 100 to the item 7, which the CPU leaves alone or panics at.
struct Mistranslated {
    panics: bool,
}

impl Func<u32> for Mistranslated {
    type Out = u32;

    fn call(&self, item: u32) -> u32 {
        assert!(item != 7 || !self.panics);
        item
    }

    fn emit(&self, cx: &mut Cx) -> Callable {
        cx.function("wrong", "u32", &[("u32", "item")], "return item == 7 ? 107 : item;", 1)
    }

    fn bind<'s>(&'s self, _: &mut Binder<'s>) {}
}

#[test]
fn a_difference_is_an_error_only_when_checking_is_on() -> Outcome {
    if Device::auto()?.is_gpu() {
        run_alone("check::differences", &[("GPURED_CHECK", "1")])?;
        run_alone("check::unchecked", &[("GPURED_CHECK", "0")])?;
    }
    run_alone("check::agreements", &[("GPURED_CHECK", "1")])
}

#[track_caller]
fn difference<T: std::fmt::Debug>(outcome: gpured::Result<T>) -> (String, usize, String, String) {
    match outcome {
        Err(Error::Disagreement { operator, group, gpu, cpu, .. }) => (operator, group, gpu, cpu),
        other => panic!("no difference was found: {other:?}"),
    }
}

#[test]
#[ignore = "another test starts it"]
fn differences() -> Outcome {
    let (device, host) = (Device::auto()?, [1u32, 2, 7, 4]);
    let x = device.upload(&host)?;
    let wrong = x.map(Mistranslated { panics: false });
    let found = |operator: &str, group, gpu: &str, cpu: &str| (operator.into(), group, gpu.into(), cpu.into());
    assert_eq!(difference(Sum.reduce(&wrong)), found("sum", 0, "114", "14"));
    assert_eq!(difference(ArgMax.reduce((&wrong).chunks(2))), found("arg_max", 1, "(0, 107)", "(0, 7)"));
    assert_eq!(difference((&wrong).collect()), found("collect", 2, "107", "7"));
    assert_eq!(difference(Sum.partial(&wrong, 0).map(drop)), found("sum_partial", 0, "Some(114)", "Some(14)"));
    let mut totals = device.upload(&[10u64, 20])?;
    assert_eq!(difference(Sum.accumulate_into((&wrong).chunks(2), &mut totals)), found("sum", 1, "131", "31"));

    let streamed = device.streamed(&host).map(Mistranslated { panics: false });
    let message = Max.reduce(&streamed).unwrap_err().to_string();
    assert_eq!(message, "GPURED_CHECK: for group 0, `max` gives 107 on the GPU, but 7 on the CPU");
    assert_eq!(difference(streamed.collect()).1, 2);
    assert!(difference(Sum.reduce(x.map(Mistranslated { panics: true }))).3.contains("panic"));
    Ok(())
}

#[test]
#[ignore = "another test starts it"]
fn unchecked() -> Outcome {
    assert_eq!(Sum.reduce(Device::auto()?.upload(&[7u32])?.map(Mistranslated { panics: true }))?, 107);
    Ok(())
}

#[test]
#[ignore = "another test starts it"]
fn agreements() -> Outcome {
    let device = Device::auto()?;
    let (x, prices) = (device.upload(&[2usize, 0, 1, 2])?, device.upload(&[Some(5u8), None, Some(9)])?);
    let (price, offsets) = (prices.table(), Offsets::new(&device.upload(&[0i32, 1, 3])?)?);
    let known = x.slice(1..).filter_map(lambda!(|i| price[i]));
    assert_eq!((Count, Sum).reduce(known.segments(&offsets))?.to_vec()?, [(1, 5), (1, 9)]);
    assert_eq!(Max.reduce(each([x.slice(..2), x.slice(1..3)]))?.to_vec()?, [2, 1]);

    // These are the exceptions: the bits of a NaN, the zero that `max` picks, and the maths library.
    let zeros = device.upload(&[0.0f32, -0.0])?;
    assert!(Sum.reduce(zeros.map(lambda!(|zero| zero * f32::INFINITY)))?.is_nan());
    assert_eq!(zeros.map(lambda!(|zero| zero.max(-zero))).collect()?.to_vec()?, [0.0, 0.0]);
    assert!(Sum.reduce(device.range(10_000).map(lambda!(|i| (i as f32).sin())))?.abs() < 3.0);

    if device.is_gpu() {
        let failed = x.map(lambda!(|i| price[i + 1])).collect()?;
        assert!(matches!(Count.reduce(failed.chunks(2))?.to_vec(), Err(Error::Panicked { .. })));
    }
    Ok(())
}
