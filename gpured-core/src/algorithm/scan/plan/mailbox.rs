//! The memory in which tiles publish for those that look back, as `turns.cuh` and `look_back.cuh` lay it out.

use crate::schedule::Schedule;
use gpured_kernels::{Address, FIRST_MESSAGE_WORD};

/// One block zeroes so many sooner than the driver does.
const MOST_TIDIED_WORDS: usize = 8 << 10;

/// One for so many tiles of warps that have `lanes` along a sequence, and the words of it that the kernel is to zero.
pub fn mailbox(schedule: &mut Schedule<'_>, tiles: usize, lanes: usize, node_bytes: usize) -> (Address, usize) {
    let words = tiles.saturating_mul(32 / lanes * node_bytes.div_ceil(4)).saturating_add(FIRST_MESSAGE_WORD);
    let bytes = words.saturating_mul(size_of::<u64>());
    if words <= MOST_TIDIED_WORDS { (schedule.zeroed(bytes), words) } else { (schedule.cleared(bytes), 0) }
}
