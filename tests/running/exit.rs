//! A program that ends while another of its threads compiles. NVRTC crashes if it is torn down under a compilation.

use crate::Outcome;
use gpured::ops::{Max, Min, Sum};
use gpured::prelude::*;
use std::process::Command;
use std::time::Duration;

/// Tests do not run on the main thread, so the child does its work before `main`.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = exit_while_compiling;

extern "C" fn exit_while_compiling() {
    let Ok(delay) = std::env::var("EXIT_AFTER_MS") else { return };
    let x = Device::auto().and_then(|device| device.filled(4, 1u32)).expect("a buffer");
    std::thread::spawn(move || {
        // On the emulator no kernel loads, so each turn compiles anew.
        let turn = || [Sum.prepare(&x), Min.prepare(x.chunks(2)), Max.prepare(x.segments(&[0u32, 4]))];
        while turn().iter().any(|outcome| matches!(outcome, Err(gpured::Error::Cuda { .. }))) {}
    });
    std::thread::sleep(Duration::from_millis(delay.parse().expect("a number")));
    std::process::exit(7);
}

#[test]
fn ending_the_program_during_a_compilation_is_no_crash() -> Outcome {
    for delay in (50..600).step_by(75) {
        let mut child = Command::new(std::env::current_exe()?);
        child.env("EXIT_AFTER_MS", delay.to_string()).env("GPURED_CACHE", "off");
        // The emulator cannot load what a real NVRTC makes, but it is the compilation that counts.
        child.envs(std::env::var_os("GPURED_TEST_NVRTC_12").map(|folder| ("GPURED_NVRTC", folder)));
        let status = child.status()?;
        assert_eq!(status.code(), Some(7), "after {delay} ms the child ended with {status}");
    }
    Ok(())
}
