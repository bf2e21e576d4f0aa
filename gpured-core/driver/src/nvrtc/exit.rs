//! The end of the process tears NVRTC down, which crashes a thread that is compiling. So the end waits for those.
//!
//! An `atexit` handler would come too late, as NVRTC adds its own while it compiles. The destructors of the main
//! thread's locals run before them all.

use crate::error::{Error, Result};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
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

/// The process whose main thread will wait, or 0. A forked child has no thread that would release the lock.
static WATCHED: AtomicU32 = AtomicU32::new(0);

pub fn is_watched() -> bool {
    WATCHED.load(Relaxed) == std::process::id()
}

/// A program's main thread may never call gpured. Only glibc runs that thread's destructors.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[used]
// SAFETY: the loader calls each function in this section once, and this one needs nothing that `main` sets up.
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = finish_compiling_before_exit;

/// It takes effect on the main thread of a Linux process.
pub extern "C" fn finish_compiling_before_exit() {
    thread_local!(static WATCH: Watch = const { Watch });
    // The main thread has its process's number.
    let process = std::process::id();
    if cfg!(target_env = "gnu") && thread_number() == Some(process) && WATCH.try_with(|_| ()).is_ok() {
        WATCHED.store(process, Relaxed);
    }
}

/// For when another thread ends the process. It then waits before the handlers that NVRTC has added so far.
pub fn watch_other_threads() {
    // SAFETY: the handler lasts as long as the code that adds it.
    #[cfg(unix)]
    unsafe {
        libc::atexit(wait_for_compilations)
    };
}

extern "C" fn wait_for_compilations() {
    if is_watched() {
        *ENDER.write().unwrap_or_else(PoisonError::into_inner) = Some(thread::current().id());
    }
}

struct Watch;

impl Drop for Watch {
    fn drop(&mut self) {
        wait_for_compilations();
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
