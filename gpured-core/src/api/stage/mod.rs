//! Stages: adaptors whose items depend on the rest of their group, or that store them on the way.

mod joined;
mod scan;
mod source;
#[allow(unsafe_code, reason = "its `item` is part of the CPU's inner loops")]
mod spread;
mod storing;
mod with;

pub use scan::Scan;
pub use source::StageSource;
pub use storing::Storing;
pub use with::With;
