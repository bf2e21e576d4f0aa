//! Rust against its translation: under g++ with UBSan, and on the device that `Device::auto()` gives.

mod compare;
mod floats;
mod flow;
mod generic;
mod indexing;
mod integers;
#[forbid(unsafe_code)]
mod items;
mod iterators;
mod names;
mod references;
mod resolution;
mod samples;
mod sites;
mod slices;
mod snapshots;
mod std_types;
mod values;
