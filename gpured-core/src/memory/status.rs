//! From the record of a failure that a kernel wrote to the [`Error`] for it.

use crate::error::{Error, Lack, Result};
use gpured_driver::lock;
use gpured_kernels::{
    FAILURE_EMPTY_GROUP, FAILURE_ITEM_ALONE, FAILURE_LARGE_KEY, FAILURE_NEGATIVE_KEY, FAILURE_NO_QUANTILE,
    FAILURE_NUMBER_BITS, FAILURE_PANIC, FAILURE_SIGNED_OFFSET, FAILURE_UNSIGNED_OFFSET, Status,
};
use gpured_lang::PanicSite;
use std::sync::Mutex;

/// A status of these bytes stands for a call that the host could not finish queueing.
pub const ABANDONED: u8 = 0xff;

/// The panic sites of all kernels. Failures travel from buffer to buffer, so their numbers must not depend on a kernel.
static SITES: Mutex<Vec<PanicSite>> = Mutex::new(Vec::new());

/// Numbers `sites`, and gives the first one's number.
pub fn register(sites: &[PanicSite]) -> u64 {
    let mut all = lock(&SITES);
    all.extend_from_slice(sites);
    (all.len() - sites.len()) as u64
}

pub fn outcome(Status { code, details }: Status) -> Result<()> {
    let ([value, min, max], [low, high, groups]) = (details, details);
    let number = (code & ((1 << FAILURE_NUMBER_BITS) - 1)) as usize;
    let offset = |value| Error::Offset { index: number, value, min: min as usize, max: max as usize };
    let (key, bad_key) = (u128::from(high) << 64 | u128::from(low), |value| Error::Key {
        index: number,
        value,
        groups: groups as usize,
    });
    Err(match code >> FAILURE_NUMBER_BITS {
        0 => return Ok(()),
        FAILURE_PANIC => {
            let PanicSite { file, line, message } = lock(&SITES)[number].clone();
            Error::Panicked { file, line, message }
        }
        FAILURE_EMPTY_GROUP => Lack::Group.at(number),
        FAILURE_ITEM_ALONE => Lack::Item.at(number),
        FAILURE_NO_QUANTILE => Lack::Quantile.at(number),
        FAILURE_UNSIGNED_OFFSET => offset(value.into()),
        FAILURE_SIGNED_OFFSET => offset((value as i64).into()),
        FAILURE_LARGE_KEY => bad_key(key.to_string()),
        FAILURE_NEGATIVE_KEY => bad_key((key as i128).to_string()),
        _ => {
            Error::Cuda { call: "cuLaunchKernel", message: "the call that was to write this buffer did not run".into() }
        }
    })
}
