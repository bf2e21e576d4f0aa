//! The general kernels of a scan: `walk` for groups up to one length, and `tiles` for the others.

use super::{Problem, tiles, walk};
use crate::error::Result;
use crate::schedule::Schedule;

/// The longest group that a warp takes alone.
pub fn longest_walked(problem: &Problem<'_, '_>) -> usize {
    *problem.tuning.walk.longest.start()
}

pub fn add_periods<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a, '_>) -> Result<()> {
    let (is_short, lists_all) = (problem.sequences.period <= longest_walked(problem), problem.target.lists_all());
    let walks = problem.prefixes.earlier.is_none() && (is_short || lists_all);
    if walks {
        walk::add_periods(schedule, problem)?;
    }
    if !walks || lists_all { tiles::add_periods(schedule, problem) } else { Ok(()) }
}
