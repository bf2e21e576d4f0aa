//! Reductions by unsorted keys. benches/peers/keys.py has the cases of rows.

mod cpu;
pub mod draw;
mod pairs;
mod pricing;
mod rows;

use crate::data::Data;
use crate::trial::Case;

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    let pricing = Case::new("TPC-H query 1 at scale factor 10", pricing::query_1);
    [pairs::cases(), rows::cases(), vec![pricing], cpu::cases()].into_iter().flatten().collect()
}
