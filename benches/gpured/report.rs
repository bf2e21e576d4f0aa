//! The printed table, with a summary of each suite and of the run.

use std::path::Path;
use std::time::Duration;

use crate::csv::Csv;
use crate::error::Result;
use crate::row::{Kind, LEGEND, Row};

/// How many rows a list of the worst has.
const WORST: usize = 10;

/// The rows that come closest to missing a target, or miss it by most.
fn worst<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Vec<&'a Row> {
    let mut rows: Vec<_> = rows.into_iter().filter_map(|row| Some((row.excess()?, row))).collect();
    rows.sort_by(|a, b| b.0.total_cmp(&a.0));
    rows.into_iter().take(WORST).map(|(_, row)| row).collect()
}

fn geometric_mean(ratios: impl Iterator<Item = f64>) -> Option<f64> {
    let logs: Vec<f64> = ratios.map(f64::ln).collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

/// Each suite weighs the same in a mean, so that a sweep of many like cases cannot drown the others.
fn print_summary(suites: &[Vec<Row>]) {
    let rows = || suites.iter().flatten();
    let (judged, missed) = (rows().filter_map(Row::excess).count(), rows().filter(|row| row.missed()).count());
    println!("  = {} cases, {missed} of {judged} miss a target", rows().count());
    for (kind, name) in [(Kind::Floor, "the floor"), (Kind::Peer, "the best peer")] {
        let suite_mean = |suite: &Vec<Row>| geometric_mean(suite.iter().filter_map(|row| row.over(kind)));
        let mean = geometric_mean(suites.iter().filter_map(suite_mean));
        let worst = rows().filter_map(|row| Some((row.over(kind)?, row))).max_by(|a, b| a.0.total_cmp(&b.0));
        if let (Some(mean), Some((ratio, row))) = (mean, worst) {
            println!("  = over {name}: geometric mean x{mean:.3}, worst x{ratio:.2} ({})", row.case);
        }
    }
}

fn print_spread(rows: &[Row]) {
    let mut ratios: Vec<f64> = rows.iter().filter_map(|row| row.over(Kind::Floor)).collect();
    ratios.sort_by(f64::total_cmp);
    if let [Some(median), Some(most)] = [50, 95].map(|percent| ratios.get(ratios.len() * percent / 100)) {
        println!("  = over the floor: median x{median:.2}, 95% within x{most:.2}");
    }
}

pub struct Report {
    csv: Option<Csv>,
    finished_suites: Vec<Vec<Row>>,
    rows: Vec<Row>,
    worst_only: bool,
}

impl Report {
    pub fn new(csv: Option<&Path>) -> Result<Self> {
        let csv = csv.map(Csv::create).transpose()?;
        println!("{LEGEND}");
        Ok(Self { csv, finished_suites: Vec::new(), rows: Vec::new(), worst_only: false })
    }

    pub fn begin(&mut self, suite: &str, worst_only: bool) {
        self.worst_only = worst_only;
        println!("\n{suite}{}", if worst_only { " (the worst)" } else { "" });
    }

    pub fn add(&mut self, row: Row) -> Result {
        if !self.worst_only || row.failure.is_some() || row.over(Kind::Floor).is_none() {
            println!("{row}");
        }
        self.csv.iter_mut().try_for_each(|csv| csv.add(&row))?;
        self.rows.push(row);
        Ok(())
    }

    pub fn end(&mut self, took: Duration) {
        let rows = std::mem::take(&mut self.rows);
        if self.worst_only {
            worst(&rows).into_iter().filter(|row| row.over(Kind::Floor).is_some()).for_each(|row| println!("{row}"));
        }
        print_summary(std::slice::from_ref(&rows));
        if self.worst_only {
            print_spread(&rows);
        }
        println!("  = {:.1} s", took.as_secs_f64());
        self.finished_suites.push(rows);
    }

    /// Fails if a case did. A missed target is no failure.
    pub fn finish(self) -> Result {
        let rows = || self.finished_suites.iter().flatten();
        println!("\nIn all, with each suite weighing the same");
        print_summary(&self.finished_suites);
        worst(rows()).into_iter().filter(|row| row.missed()).for_each(|row| println!("{row:#}"));
        let failed: Vec<_> = rows().filter(|row| row.failure.is_some()).collect();
        failed.iter().take(WORST).for_each(|row| println!("{row:#}"));
        match (rows().count(), failed.len()) {
            (0, _) => Err("no case has such a name".into()),
            (_, 0) => Ok(()),
            (_, failed) => Err(format!("{failed} cases failed").into()),
        }
    }
}
