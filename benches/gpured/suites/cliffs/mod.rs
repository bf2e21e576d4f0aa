//! Single calls that are known to take many times their floor. benches/peers/cliffs.py has the same cases.

mod accumulators;
mod collect;
mod counts;
mod groupings;
mod layouts;
mod new_shapes;

use crate::data::Data;
use crate::trial::Case;

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    let parts = [accumulators::cases(), layouts::cases(), collect::cases(), groupings::cases(), new_shapes::cases()];
    parts.into_iter().flatten().collect()
}
