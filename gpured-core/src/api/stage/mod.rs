//! Stages: adaptors whose items depend on the rest of their group.

mod scan;
mod source;

pub use scan::Scan;
pub use source::StageSource;
