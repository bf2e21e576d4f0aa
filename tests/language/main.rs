//! Rust against its translation: under g++ with UBSan, and on the device that `Device::auto()` gives.

mod compare;
mod floats;
mod flow;
mod integers;
#[forbid(unsafe_code)]
mod items;
mod names;
mod resolution;
mod samples;
mod sites;
mod snapshots;
mod values;
