//! Prints what gpured finds on this machine and what to fix, and then tries a reduction.
//!
//! With `--features tracing` it also prints each step that the reduction takes.

use gpured::{ops::Sum, prelude::*};
use std::process::ExitCode;

fn try_a_sum() -> gpured::Result<(Device, i64)> {
    let device = Device::auto()?;
    Sum.reduce(&device.upload(&[1i32, 2, 3])?).map(|sum| (device, sum))
}

fn main() -> ExitCode {
    println!("{}", gpured::diagnose());
    #[cfg(feature = "tracing")]
    tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).init();
    match try_a_sum() {
        Ok((device, 6)) => {
            println!("A sum on {device} works.");
            return ExitCode::SUCCESS;
        }
        Ok((device, sum)) => eprintln!("On {device}, 1 + 2 + 3 gives {sum}. That is a bug in gpured."),
        Err(error) => eprintln!("A sum fails: {error}"),
    }
    ExitCode::FAILURE
}
