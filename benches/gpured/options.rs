//! The command line.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::error::Result;

const USAGE: &str = "\
cargo bench --features ndarray-0_17 --bench gpured -- [OPTION...] [SUITE[/TEXT]...]

Runs all suites, or those named; with TEXT, only the cases whose names hold it.

  --peer FILE      the CUB library that scripts/build-peer makes; by default target/peer/libpeer.so, if it is there
  --recorded FILE  times and results that benches/peers/frameworks.py wrote
  --csv FILE       where to write every comparison
  --cases FILE     also runs the cases that the file lists, one SUITE/NAME a line, as scripts/compare_bench.py writes it
  --skip FILTER    leaves out a SUITE[/TEXT]; may be given several times
  --seeds A..B     the seeds of the drawn layouts; by default 0..96, and 0..8 in a quick run
  --list           prints the names of the cases, and runs none
  --no-peers       times gpured beside nothing but the floor
  --jobs N         cases that are compiled and checked at once; timing is always done alone
  --quick          tiny sizes and no default peer: checks the results, but its times mean nothing";

const DEFAULT_PEER: &str = "target/peer/libpeer.so";

/// The cases of one suite whose names hold some text.
struct Filter {
    suite: String,
    text: String,
}

impl Filter {
    fn parse(filter: &str, suites: &[&str]) -> Result<Self> {
        let (suite, text) = filter.split_once('/').unwrap_or((filter, ""));
        if !suites.contains(&suite) {
            return Err(format!("`{suite}` is no option, nor one of the suites {suites:?}").into());
        }
        Ok(Self { suite: suite.into(), text: text.into() })
    }

    fn matches(&self, suite: &str, case: &str) -> bool {
        self.suite == suite && case.contains(&self.text)
    }
}

#[derive(Default)]
pub struct Options {
    pub quick: bool,
    pub no_peers: bool,
    pub list: bool,
    pub jobs: usize,
    seeds: Option<Range<u64>>,
    pub peer: Option<PathBuf>,
    pub recorded: Option<PathBuf>,
    pub csv: Option<PathBuf>,
    chosen: Vec<Filter>,
    skipped: Vec<Filter>,
    /// The text of the file that `--cases` names.
    listed: Option<String>,
}

impl Options {
    /// `None` once the usage has been printed.
    pub fn parse(suites: &[&str]) -> Result<Option<Self>> {
        let mut options = Self { jobs: std::thread::available_parallelism()?.get().min(16), ..Self::default() };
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
                "--no-peers" => options.no_peers = true,
                "--list" => options.list = true,
                "--seeds" => {
                    let range = value()?;
                    let (first, end) =
                        range.split_once("..").ok_or_else(|| format!("`{range}` is no range, as 0..500 is"))?;
                    options.seeds = Some(first.parse()?..end.parse()?);
                }
                "--jobs" => options.jobs = value()?.parse::<std::num::NonZero<usize>>()?.get(),
                "--peer" => options.peer = Some(value()?.into()),
                "--recorded" => options.recorded = Some(value()?.into()),
                "--csv" => options.csv = Some(value()?.into()),
                "--cases" => {
                    let path = value()?;
                    options.listed = Some(std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?);
                }
                "--skip" => options.skipped.push(Filter::parse(&value()?, suites)?),
                filter => options.chosen.push(Filter::parse(filter, suites)?),
            }
        }
        if options.peer.is_none() && !options.quick && Path::new(DEFAULT_PEER).exists() {
            options.peer = Some(DEFAULT_PEER.into());
        }
        Ok(Some(options))
    }

    pub fn seeds(&self) -> Range<u64> {
        self.seeds.clone().unwrap_or(0..if self.quick { 8 } else { 96 })
    }

    pub fn selects(&self, suite: &str, case: &str) -> bool {
        let any_matches = |filters: &[Filter]| filters.iter().any(|filter| filter.matches(suite, case));
        let is_listed = |listed: &String| listed.lines().any(|line| line.split_once('/') == Some((suite, case)));
        let wants_all = self.chosen.is_empty() && self.listed.is_none();
        (wants_all || any_matches(&self.chosen) || self.listed.iter().any(is_listed)) && !any_matches(&self.skipped)
    }
}
