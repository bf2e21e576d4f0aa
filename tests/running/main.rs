//! What surrounds a reduction: the cache, compiling ahead, and missing libraries.

mod ahead;
mod cache;
mod child;
mod missing;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
