//! The printed table and the CSV file.

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use crate::error::Result;

pub const FLOOR: &str = "floor";

/// How many rows a list of the worst has.
const WORST: usize = 10;

pub struct Comparison {
    pub name: String,
    pub value: f64,
    /// The greatest ratio of gpured's value to this one that counts as met.
    pub target: Option<f64>,
}

#[derive(Default)]
pub struct Row {
    pub case: String,
    /// gpured's value, and its unit.
    pub measured: Option<(f64, &'static str)>,
    pub comparisons: Vec<Comparison>,
    pub failure: Option<String>,
}

impl Row {
    fn ratio(&self, other: &Comparison) -> f64 {
        self.measured.map_or(f64::NAN, |(value, _)| value / other.value)
    }

    /// The greatest of its ratios over their targets, which is above 1 for a miss.
    fn excess(&self) -> Option<f64> {
        self.comparisons.iter().filter_map(|other| Some(self.ratio(other) / other.target?)).reduce(f64::max)
    }

    fn over_floor(&self) -> Option<f64> {
        self.comparisons.iter().find(|other| other.name == FLOOR).map(|floor| self.ratio(floor))
    }

    fn missed(&self) -> bool {
        self.excess().is_some_and(|excess| excess > 1.0)
    }

    /// Whether a faster peer has the same target, and so says all that `other` would.
    fn outdone(&self, other: &Comparison) -> bool {
        let rivals = |peer: &Comparison| peer.name != FLOOR && peer.target.is_some() && peer.target == other.target;
        rivals(other) && self.comparisons.iter().any(|peer| rivals(peer) && peer.value < other.value)
    }
}

fn rounded(value: f64) -> String {
    format!("{value:.*}", usize::from(value < 1000.0))
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.case.split_once('/').map_or(self.case.as_str(), |(_, name)| name);
        write!(f, "{} {:31}", if self.missed() { '!' } else { ' ' }, if f.alternate() { &self.case } else { name })?;
        if let Some((value, unit)) = self.measured {
            write!(f, " {:>6} {unit}", rounded(value))?;
        }
        for other in self.comparisons.iter().filter(|other| !self.outdone(other)) {
            let ratio = self.ratio(other);
            write!(f, " | {} {} x{ratio:.2}", other.name, rounded(other.value))?;
            if let Some(target) = other.target {
                write!(f, "{}{target:.2}", if ratio > target { '>' } else { '<' })?;
            }
        }
        self.failure.iter().try_for_each(|failure| write!(f, " FAILED: {failure:.400}"))
    }
}

fn worst(rows: &[Row]) -> Vec<&Row> {
    let mut rows: Vec<_> = rows.iter().filter_map(|row| Some((row.excess()?, row))).collect();
    rows.sort_by(|a, b| b.0.total_cmp(&a.0));
    rows.into_iter().take(WORST).map(|(_, row)| row).collect()
}

fn tally(rows: &[Row]) -> String {
    let judged = rows.iter().filter(|row| row.excess().is_some()).count();
    let missed = rows.iter().filter(|row| row.missed()).count();
    let logs: Vec<f64> = rows.iter().filter_map(Row::over_floor).map(f64::ln).collect();
    let mut text = format!("{} cases, {missed} of {judged} miss a target", rows.len());
    if !logs.is_empty() {
        text += &format!(", geometric mean x{:.3} of the floor", (logs.iter().sum::<f64>() / logs.len() as f64).exp());
    }
    text
}

pub struct Report {
    csv: Option<File>,
    rows: Vec<Row>,
    suite_start: usize,
    worst_only: bool,
}

impl Report {
    pub fn new(csv: Option<&Path>) -> Result<Self> {
        let create = |path: &Path| File::create(path).map_err(|error| format!("{}: {error}", path.display()));
        let mut csv = csv.map(create).transpose()?;
        if let Some(csv) = &mut csv {
            writeln!(csv, "case,unit,gpured,against,value,ratio,target")?;
        }
        println!(
            "Each row: gpured's value | another's, x the ratio of the two, <met or >missed target. ! marks a miss."
        );
        Ok(Self { csv, rows: Vec::new(), suite_start: 0, worst_only: false })
    }

    pub fn begin(&mut self, suite: &str, worst_only: bool) {
        (self.suite_start, self.worst_only) = (self.rows.len(), worst_only);
        println!("\n{suite}{}", if worst_only { " (the worst)" } else { "" });
    }

    pub fn add(&mut self, row: Row) -> Result {
        if !self.worst_only || row.failure.is_some() || row.over_floor().is_none() {
            println!("{row}");
        }
        if let (Some(csv), Some((value, unit))) = (&mut self.csv, row.measured) {
            let start = format!("\"{}\",{unit},{value:.2}", row.case);
            for other in &row.comparisons {
                let target = other.target.map_or(String::new(), |target| format!("{target:.3}"));
                writeln!(csv, "{start},{},{:.2},{:.4},{target}", other.name, other.value, row.ratio(other))?;
            }
            if row.comparisons.is_empty() {
                writeln!(csv, "{start},,,,")?;
            }
        }
        self.rows.push(row);
        Ok(())
    }

    pub fn end(&self, took: Duration) {
        let rows = &self.rows[self.suite_start..];
        if self.worst_only {
            worst(rows).into_iter().filter(|row| row.over_floor().is_some()).for_each(|row| println!("{row}"));
        }
        println!("  = {}; {:.1} s", tally(rows), took.as_secs_f64());
    }

    /// Fails if a case did. A missed target is no failure.
    pub fn finish(self) -> Result {
        println!("\nIn all: {}", tally(&self.rows));
        worst(&self.rows).into_iter().filter(|row| row.missed()).for_each(|row| println!("{row:#}"));
        let failed: Vec<_> = self.rows.iter().filter(|row| row.failure.is_some()).collect();
        failed.iter().take(WORST).for_each(|row| println!("{row:#}"));
        match (self.rows.len(), failed.len()) {
            (0, _) => Err("no case has such a name".into()),
            (_, 0) => Ok(()),
            (_, failed) => Err(format!("{failed} cases failed").into()),
        }
    }
}
