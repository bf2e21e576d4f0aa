//! Partial results, their stored form, streaming and shards, against the reference tree.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/probe.rs"]
mod probe;

mod many_parts;
mod partials;
mod shards;
mod stored;
mod streamed;
mod upgraded;
mod version_1;

use gpured::prelude::*;

/// An item that no test's data has but where it is put.
const POISON: u32 = 0xDEAD_0001;

#[reduction(lift = |item: u32| { assert!(item != POISON, "poison"); item })]
fn wary(left: u32, right: u32) -> u32 {
    left ^ right
}

/// Asserts that `call` meets the poison: with an error on a GPU, and with a panic on the CPU.
#[track_caller]
fn assert_poisoned<R>(device: &Device, call: impl FnOnce() -> gpured::Result<R>) {
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)) {
        Ok(outcome) => assert!(matches!(outcome, Err(gpured::Error::Panicked { .. }))),
        Err(_) => assert!(!device.is_gpu()),
    }
}

#[track_caller]
fn assert_refused<R>(outcome: gpured::Result<R>, words: &str) {
    let message = outcome.err().expect("it was accepted").to_string();
    assert!(message.contains(words), "`{message}` does not say `{words}`");
}
