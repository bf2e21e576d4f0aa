//! The end of the process tears NVRTC down, which crashes a thread that is compiling. So the end waits for those.
//!
//! An `atexit` handler would come too late, as NVRTC adds its own while it compiles. The destructors of the main
//! thread's locals run before them all.

use crate::error::{Error, Result};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};
use std::thread::{self, ThreadId};

/// The thread that is ending the process. What it compiles in its remaining destructors races with nothing.
static ENDER: RwLock<Option<ThreadId>> = RwLock::new(None);

/// Held while NVRTC is in use, and while the driver loads a kernel. A thread never holds two.
pub fn hold_off_exit() -> Result<RwLockReadGuard<'static, Option<ThreadId>>> {
    let ender = ENDER.read().unwrap_or_else(PoisonError::into_inner);
    if ender.is_some_and(|ender| ender != thread::current().id()) {
        return Err(Error::Unavailable { reason: "no kernel can be loaded, as the process is ending".into() });
    }
    Ok(ender)
}

/// It takes effect on the main thread of a Linux process.
pub fn finish_compiling_before_exit() {
    thread_local!(static WATCH: Watch = Watch { process: std::process::id() });
    let _ = WATCH.try_with(|_| ());
}

struct Watch {
    process: u32,
}

impl Drop for Watch {
    fn drop(&mut self) {
        // The main thread has its process's number. In a forked child none has, and none would release the lock.
        if thread_number() == Some(self.process) {
            *ENDER.write().unwrap_or_else(PoisonError::into_inner) = Some(thread::current().id());
        }
    }
}

#[cfg(target_os = "linux")]
fn thread_number() -> Option<u32> {
    // SAFETY: this call takes no arguments, and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) }.try_into().ok()
}

#[cfg(not(target_os = "linux"))]
fn thread_number() -> Option<u32> {
    None
}
