//! What surrounds a reduction: the cache, compiling ahead, and missing libraries.

mod ahead;
mod cache;
mod child;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod exit;
mod missing;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
