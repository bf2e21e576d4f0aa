//! The record of a failure found on the device, as `layers/status.cuh` writes it.

use super::lock;
use crate::error::{Error, Result};
use crate::lang::PanicSite;
use std::sync::Mutex;

/// A code, and three details.
pub type Status = [u64; 4];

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

pub fn outcome([code, value, min, max]: Status) -> Result<()> {
    let number = (code & ((1 << 56) - 1)) as usize;
    let offset = |value| Error::Offset { index: number, value, min: min as usize, max: max as usize };
    Err(match code >> 56 {
        0 => return Ok(()),
        1 => {
            let PanicSite { file, line, message } = lock(&SITES)[number].clone();
            Error::Panicked { file, line, message }
        }
        2 => Error::Empty { group: number },
        3 => offset(value.into()),
        4 => offset((value as i64).into()),
        _ => {
            Error::Cuda { call: "cuLaunchKernel", message: "the call that was to write this buffer did not run".into() }
        }
    })
}
