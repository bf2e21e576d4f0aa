//! Many threads make mixed calls, some of which fail. Every result must be right, and memory must stay flat.
//!
//! `GPURED_SOAK_CALLS` sets the number of calls. It also says that the GPU is this process's alone, so that the free
//! memory that its driver reports must stay flat too.

#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/probe.rs"]
mod probe;

mod calls;
mod failures;
mod keys;
mod memory;
mod scans;
mod selection;
mod stages;
mod worker;

use common::Outcome;
use gpured::prelude::*;
use memory::Usage;
use std::time::Instant;
use worker::{Case, LONG_ROWS, SHAPES, SHORT_ROWS, Shared, Worker};

const THREADS: usize = 16;

/// A kind of call, and how often it is drawn.
type Kind = (&'static str, Case, usize);

const IN_ALL_SHAPES: &[Kind] = &[
    ("flat", calls::flat, 12),
    ("axis", calls::axis, 8),
    ("into", calls::into, 8),
    ("accumulate", calls::accumulate, 6),
    ("segments", calls::segments, 6),
    ("runs", calls::runs, 3),
    ("stack", calls::stacked, 4),
    ("each", calls::listed, 4),
    ("fused", calls::fused, 8),
    ("table", calls::table, 4),
    ("partials", calls::partials, 3),
    ("streamed", calls::streamed, 1),
    ("host input", calls::host_input, 4),
    ("send", calls::send, 6),
    ("receive", calls::receive, 6),
    ("panic", failures::operator_panic, 2),
    ("empty group", failures::empty_group, 2),
    ("bad offset", failures::bad_offset, 2),
    ("length mismatch", failures::length_mismatch, 2),
    ("too large", failures::too_large, 1),
];

/// Most of these compile several kernels for each shape.
const IN_TWO_SHAPES: &[Kind] = &[
    ("by_key", keys::by_key, 2),
    ("in_groups", keys::in_groups, 1),
    ("group_by", keys::group_by, 1),
    ("bins", keys::bins, 2),
    ("bad key", keys::bad_key, 1),
    ("unused key", keys::unused_key, 1),
    ("scan", scans::flat, 3),
    ("scan by key", scans::by_key, 1),
    ("compact", scans::compact, 2),
    ("windows", scans::windows, 2),
    ("empty prefix", scans::empty_prefix, 1),
    ("no room to compact", scans::no_room_to_compact, 1),
    ("stages", stages::fused, 3),
    ("update by key", stages::update_by_key, 1),
    ("update and reduce", stages::update_and_reduce, 2),
    ("panic in an update", stages::update_panic, 1),
    ("item in no group", stages::item_in_no_group, 1),
    ("top_k", selection::top_k, 2),
    ("medians", selection::medians, 1),
    ("empty median", selection::empty_median, 1),
];

/// Each kind of call in each of its shapes, and how often that is drawn.
fn choices() -> Vec<(Kind, [usize; 2])> {
    // On the emulator, a call that sorts takes hundreds of times as long as a reduction.
    let rarity = if probe::is_emulated() { 8 } else { 1 };
    let common = SHAPES.map(|shape| (IN_ALL_SHAPES, shape, 2 * rarity));
    let costly = [(IN_TWO_SHAPES, SHORT_ROWS, 15), (IN_TWO_SHAPES, LONG_ROWS, 1)];
    let mut choices = Vec::new();
    for (kinds, shape, times) in common.into_iter().chain(costly) {
        choices.extend(kinds.iter().map(|&(name, case, weight)| ((name, case, weight * times), shape)));
    }
    choices
}

/// Makes `calls` calls in all, and leaves nothing alive but the shared device. They start with each choice once.
fn soak(device: &Device, seed: u64, calls: usize) -> Outcome {
    let (shared, choices) = (&Shared::new(device)?, &choices());
    let draws: &Vec<_> = &choices.iter().flat_map(|choice @ (kind, _)| std::iter::repeat_n(choice, kind.2)).collect();
    let work = move |thread: usize| -> Outcome {
        let mut worker = Worker::new(shared, seed << 48 | (thread as u64) << 32)?;
        for call in (thread..calls).step_by(THREADS) {
            let drawn = draws[worker.random.below(draws.len())];
            let ((name, case, _), shape) = choices.get(call).unwrap_or(drawn);
            let outcome = worker.make(*case, shape);
            outcome.inspect_err(|error| eprintln!("call {call}, {name} of {shape:?}: {error}"))?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|thread| scope.spawn(move || work(thread))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("a thread's results were wrong"))
    })
}

#[test]
fn mixed_calls_from_many_threads_are_right_and_leak_nothing() -> Outcome {
    let asked = std::env::var("GPURED_SOAK_CALLS").ok().map(|calls| calls.parse().expect("a number of calls"));
    let calls = asked.unwrap_or(if probe::is_emulated() { 3000 } else { 20_000 });
    let device = Device::auto()?;
    failures::silence_expected_panics();

    soak(&device, 1, 1000 + calls / 10)?;
    let (warm, start) = (Usage::now(&device)?, Instant::now());
    soak(&device, 2, calls)?;
    let (seconds, end) = (start.elapsed().as_secs_f64(), Usage::now(&device)?);
    println!("{calls} calls from {THREADS} threads on {device} in {seconds:.1} s\nbefore: {warm}\nafter:  {end}");
    let has_the_gpu = asked.is_some();
    assert_eq!(end.grown_since(&warm, has_the_gpu), [""; 0], "these have grown");

    let _planted = (std::hint::black_box(vec![1u8; memory::PLAIN_LEAK]), device.filled(memory::PLAIN_LEAK, 1u8)?);
    let gauges = if device.is_gpu() { 3 + usize::from(has_the_gpu) } else { 2 };
    let seen = Usage::now(&device)?.grown_since(&end, has_the_gpu);
    assert_eq!(seen.len(), gauges, "a planted leak shows only in {seen:?}");
    Ok(())
}
