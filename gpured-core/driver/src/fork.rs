//! The driver's threads do not survive a `fork`, so in the child a call to it would hang.

use crate::error::{Error, Result};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// For when the driver has started. A child that is forked before then can start its own.
pub fn watch() {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            IS_CHILD.store(true, Relaxed);
        }
        // SAFETY: the handler only stores a flag, which is allowed in the child of a process with threads.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

#[inline]
pub fn refuse_in_child() -> Result<()> {
    if !IS_CHILD.load(Relaxed) {
        return Ok(());
    }
    let reason = "this process was forked after its parent had opened a GPU, and CUDA does not work in such a child; \
                  fork before opening one, or start a new program";
    Err(Error::Unavailable { reason: reason.into() })
}
