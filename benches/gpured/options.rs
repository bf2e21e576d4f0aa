//! The command line.

use std::path::{Path, PathBuf};

use crate::error::Result;

const USAGE: &str = "\
cargo bench --bench gpured -- [OPTION...] [SUITE[/TEXT]...]

Runs all suites, or those named; with TEXT, only the cases whose names hold it.

  --peer FILE      the CUB library that scripts/build-peer makes; by default target/peer/libpeer.so, if it is there
  --recorded FILE  times that benches/peers/frameworks.py wrote
  --csv FILE       where to write every comparison
  --jobs N         cases that are compiled and checked at once; timing is always done alone
  --quick          tiny sizes and no default peer: checks the results, but its times mean nothing";

const DEFAULT_PEER: &str = "target/peer/libpeer.so";

pub struct Options {
    pub quick: bool,
    pub jobs: usize,
    pub peer: Option<PathBuf>,
    pub recorded: Option<PathBuf>,
    pub csv: Option<PathBuf>,
    /// Suites, each with the text that its cases must hold.
    filters: Vec<(String, String)>,
}

impl Options {
    /// `None` once the usage has been printed.
    pub fn parse(suites: &[&str]) -> Result<Option<Self>> {
        let jobs = std::thread::available_parallelism()?.get().min(16);
        let mut options = Self { quick: false, jobs, peer: None, recorded: None, csv: None, filters: Vec::new() };
        let mut arguments = std::env::args().skip(1);
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().ok_or_else(|| format!("{argument} needs a value"));
            match argument.as_str() {
                "--help" | "-h" => {
                    println!("{USAGE}\n\nSuites: {}", suites.join(", "));
                    return Ok(None);
                }
                // Cargo passes this.
                "--bench" => {}
                "--quick" => options.quick = true,
                "--jobs" => options.jobs = value()?.parse::<std::num::NonZero<usize>>()?.get(),
                "--peer" => options.peer = Some(value()?.into()),
                "--recorded" => options.recorded = Some(value()?.into()),
                "--csv" => options.csv = Some(value()?.into()),
                filter => {
                    let (suite, text) = filter.split_once('/').unwrap_or((filter, ""));
                    if !suites.contains(&suite) {
                        return Err(format!("`{suite}` is no option, nor one of the suites {suites:?}").into());
                    }
                    options.filters.push((suite.into(), text.into()));
                }
            }
        }
        if options.peer.is_none() && !options.quick && Path::new(DEFAULT_PEER).exists() {
            options.peer = Some(DEFAULT_PEER.into());
        }
        Ok(Some(options))
    }

    pub fn selects(&self, suite: &str, case: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|(name, text)| name == suite && case.contains(text))
    }
}
