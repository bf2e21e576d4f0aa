//! Targets that several suites share.

use crate::data::MIB;

/// The greatest ratio of gpured's time to a peer's that counts as level with it.
pub const PEER_TARGET: f64 = 1.02;

/// The most scratch that f32 sums over an input of this size may take.
pub fn scratch_limit(input_bytes: usize) -> usize {
    (input_bytes / 50).max(MIB)
}
