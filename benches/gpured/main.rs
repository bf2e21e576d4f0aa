//! Times gpured, through its public API, beside its peers. Run it with `--help` for the options.

mod check;
mod csv;
mod data;
mod error;
mod operators;
mod options;
mod peer;
mod race;
mod report;
mod row;
mod suites;
mod targets;
mod timer;
mod trial;

use std::process::ExitCode;
use std::time::Instant;

use gpured::Device;

use crate::data::Data;
use crate::error::Result;
use crate::options::Options;
use crate::peer::Peers;
use crate::report::Report;
use crate::suites::SUITES;

fn main() -> ExitCode {
    #[cfg(feature = "cudarc-0_19")]
    if let Some(outcome) = suites::interop::as_child() {
        return exit_code(outcome);
    }
    // SAFETY: no other thread exists yet.
    unsafe {
        // A first call must really compile.
        std::env::set_var("GPURED_CACHE", "off");
        std::env::set_var("CUDA_CACHE_DISABLE", "1");
        // Times are of the tuned kernels.
        std::env::set_var("GPURED_BACKGROUND", "0");
    }
    #[cfg(feature = "mpi")]
    if suites::ranks::run_as_rank() {
        return ExitCode::SUCCESS;
    }
    exit_code(run())
}

fn exit_code(outcome: Result) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result {
    let suite_names: Vec<_> = SUITES.iter().map(|suite| suite.name).collect();
    let Some(options) = Options::parse(&suite_names)? else { return Ok(()) };
    if options.list {
        return list(&options);
    }
    // Held to the end, so that the context outlives each suite's stream.
    let device = Device::auto()?;
    println!("gpured on {device}");
    let peers = Peers::open(&options)?;
    let mut report = Report::new(options.csv.as_deref())?;
    for suite in SUITES {
        let start = Instant::now();
        let data = Data::new(options.quick, options.seeds())?;
        let mut cases = (suite.cases)(&data);
        cases.retain(|case| options.selects(suite.name, &case.name));
        if cases.is_empty() {
            continue;
        }
        report.begin(suite.name, suite.worst_only);
        for wave in cases.chunks(options.jobs) {
            for row in trial::run_wave(suite.name, wave, &data, &peers) {
                report.add(row)?;
            }
        }
        report.end(start.elapsed());
    }
    report.finish()
}

fn list(options: &Options) -> Result {
    let data = Data::new(options.quick, options.seeds())?;
    for suite in SUITES {
        let names = (suite.cases)(&data).into_iter().map(|case| case.name);
        names.filter(|name| options.selects(suite.name, name)).for_each(|name| println!("{}/{name}", suite.name));
    }
    Ok(())
}
