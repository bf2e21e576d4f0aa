//! What surrounds a reduction: the cache, checking, compiling ahead, missing libraries, forks and full memory.

mod ahead;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod background;
mod cache;
mod check;
mod child;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod exit;
#[cfg(unix)]
mod fork;
mod full;
mod missing;
#[path = "../common/probe.rs"]
mod probe;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
