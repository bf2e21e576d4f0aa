//! The CSV file, with one line a comparison. scripts/bench_results.py reads it.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use crate::error::Result;
use crate::row::Row;

const HEADER: &str = "case,unit,gpured,host,against,kind,value,ratio,target,only_gpured_overlaps";

pub struct Csv(File);

impl Csv {
    pub fn create(path: &Path) -> Result<Self> {
        let mut file = File::create(path).map_err(|error| format!("{}: {error}", path.display()))?;
        writeln!(file, "{HEADER}")?;
        Ok(Self(file))
    }

    pub fn add(&mut self, row: &Row) -> Result {
        let optional = |number: Option<f64>| number.map_or(String::new(), |number| format!("{number:.3}"));
        let (value, unit) = row.measured.unzip();
        let start = format!("\"{}\",{},{},{}", row.case, unit.unwrap_or(""), optional(value), optional(row.host_time));
        for other in &row.comparisons {
            let (name, kind) = (&other.name, format!("{:?}", other.kind).to_lowercase());
            let numbers = format!("{:.3},{:.4},{}", other.value, row.ratio(other), optional(other.target));
            writeln!(
                self.0,
                "{start},{name},{kind},{numbers},{}",
                if other.only_gpured_overlaps { "yes" } else { "" }
            )?;
        }
        // A failed case gets a line, so that no summary can leave it out unnoticed.
        if row.failure.is_some() {
            writeln!(self.0, "{start},,failure,,,,")?;
        } else if row.comparisons.is_empty() {
            writeln!(self.0, "{start},,,,,,")?;
        }
        Ok(())
    }
}
