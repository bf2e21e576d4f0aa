//! A partial result as version 1 of the stored form has it, and the operator that made it.

use crate::common::Outcome;
use gpured::Partial;
use gpured::prelude::*;

/// What `sample` gave in version 1. It is never to be changed, and nor are `Tally` and `tally`.
pub const VERSION_1: &[u8] = include_bytes!("version-1.partial");

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub struct Tally {
    odd: bool,
    total: f32,
    ends: (u8, [i64; 2]),
    first_large: Option<u64>,
}

#[reduction(name = Tallied, lift = |x: i32, at: u64| Tally {
    odd: x % 2 != 0,
    total: x as f32 / 4.0,
    ends: (1, [x as i64, x as i64]),
    first_large: if x > 20 { Some(at) } else { None },
})]
pub fn tally(a: Tally, b: Tally) -> Tally {
    let first_large = match a.first_large {
        Some(at) => Some(at),
        None => b.first_large,
    };
    let ends = (a.ends.0 + b.ends.0, [a.ends.1[0], b.ends.1[1]]);
    Tally { odd: a.odd != b.odd, total: a.total + b.total, ends, first_large }
}

/// The items are their positions, with holes at 12..16.
pub fn part(start: i32, end: i32) -> gpured::Result<Partial<Tallied, i32>> {
    let items: Vec<i32> = (start..end).collect();
    Tallied.partial(view(&items).filter(lambda!(|x| x / 4 != 3)), start as u64)
}

pub fn sample() -> gpured::Result<Partial<Tallied, i32>> {
    part(0, 7)?.merge(part(11, 27)?)
}

pub fn assert_resumes(loaded: Partial<Tallied, i32>) -> Outcome {
    let mut whole = loaded.merge(part(7, 11)?)?;
    whole.push(&[27])?;
    assert_eq!(whole.finish()?, Tally { odd: false, total: 81.0, ends: (24, [0, 27]), first_large: Some(21) });
    Ok(())
}
