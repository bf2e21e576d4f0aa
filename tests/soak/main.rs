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
mod memory;
mod worker;

use common::Outcome;
use gpured::prelude::*;
use memory::Usage;
use std::time::Instant;
use worker::{Case, SHAPES, Shared, Worker};

const THREADS: usize = 16;

/// Each kind of call, and how often it is drawn.
const KINDS: [(&str, Case, usize); 20] = [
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

/// Makes `calls` calls in all, and leaves nothing alive but the shared device. They start with each kind in each shape.
fn soak(device: &Device, seed: u64, calls: usize) -> Outcome {
    let shared = &Shared::new(device)?;
    let draws: &Vec<_> = &KINDS.iter().flat_map(|kind| std::iter::repeat_n(kind, kind.2)).collect();
    let work = move |thread: usize| -> Outcome {
        let mut worker = Worker::new(shared, seed << 48 | (thread as u64) << 32)?;
        for call in (thread..calls).step_by(THREADS) {
            let drawn = (draws[worker.random.below(draws.len())], &SHAPES[worker.random.below(SHAPES.len())]);
            let (&(name, case, _), shape) =
                SHAPES.get(call / KINDS.len()).map_or(drawn, |shape| (&KINDS[call % KINDS.len()], shape));
            let outcome = worker.make(case, shape);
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
