//! The reductions that must fail, each with numbers of its own.

use crate::calls::of_rows;
use crate::common::Outcome;
use crate::probe::Probe;
use crate::worker::Call;
use gpured::ops::Min;
use gpured::{Error, prelude::*};
use std::panic::{self, AssertUnwindSafe};

/// The lines that panic if the right operand is 0, and if it is 1.
const PANIC_LINES: [u32; 2] = [line!() + 3, line!() + 4];
#[reduction]
pub fn fussy(left: u32, right: u32) -> u32 {
    let first = left / right;
    let second = left / (right ^ 1);
    first | second | 2
}

/// On the CPU an operator's panic is a real one, and each would be printed.
pub fn silence_expected_panics() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|at| at.file() == file!() && PANIC_LINES.contains(&at.line())) {
            print(panic);
        }
    }));
}

/// `work` must panic in `fussy`, on the line that the right operand `poison` trips.
pub fn expect_panic(device: &Device, poison: usize, work: impl FnOnce() -> Outcome) {
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Err(_) => assert!(!device.is_gpu()),
        Ok(Err(Error::Panicked { file, line, .. })) => assert_eq!((file, line), (file!(), PANIC_LINES[poison])),
        Ok(other) => panic!("expected a panic, got {other:?}"),
    }
}

pub fn operator_panic(call: &mut Call<'_>) -> Outcome {
    let (mut host, poison) = (vec![2; call.rows * call.columns], call.random.below(2));
    let at = call.random.below(host.len() / 2) * 2 + 1;
    host[at] = poison as u32;
    let x = call.device().upload(&host)?;
    expect_panic(call.device(), poison, || Fussy.reduce(&x).map(drop));
    Ok(())
}

pub fn empty_group(call: &mut Call<'_>) -> Outcome {
    let ((_, x), mut offsets, empty) = (call.draw(), call.offsets(), call.random.below(call.rows));
    offsets.insert(empty, offsets[empty]);
    let got = Min.reduce(x.segments(&offsets)).and_then(|least| least.to_vec());
    assert!(matches!(got, Err(Error::Empty { group, .. }) if group == empty), "group {empty} gave {got:?}");
    Ok(())
}

/// The output is then used again.
pub fn bad_offset(call: &mut Call<'_>) -> Outcome {
    let ((host, x), mut offsets, bad) = (call.draw(), call.offsets(), call.random.below(call.rows + 1));
    offsets[bad] = host.len() + 1 + call.random.below(1000);
    let (on_device, mut out) = (call.device().upload(&offsets)?, call.device().filled(call.rows, 0u32)?);
    let got = Probe.reduce_into(x.segments(&on_device), &mut out).and_then(|()| out.to_vec());
    let want = (bad, offsets[bad] as i128);
    assert!(matches!(got, Err(Error::Offset { index, value, .. }) if (index, value) == want), "{want:?} gave {got:?}");
    Probe.reduce_into(x.chunks(call.columns), &mut out)?;
    assert_eq!(out.to_vec()?, of_rows(host, call.columns));
    Ok(())
}

pub fn length_mismatch(call: &mut Call<'_>) -> Outcome {
    let ((_, x), want) = (call.draw(), (call.rows, call.rows + 1 + call.random.below(100)));
    let got = Probe.reduce_into(x.chunks(call.columns), &mut call.device().filled(want.1, 0u32)?);
    assert!(matches!(got, Err(Error::LengthMismatch { expected, found, .. }) if (expected, found) == want), "{got:?}");
    Ok(())
}

pub fn too_large(call: &mut Call<'_>) -> Outcome {
    let bytes = (1 << 50) + call.random.below(1 << 20);
    let got = call.device().filled(bytes, 0u8);
    assert!(matches!(got, Err(Error::OutOfMemory { requested, .. }) if requested == bytes as u128), "{got:?}");
    Ok(())
}
