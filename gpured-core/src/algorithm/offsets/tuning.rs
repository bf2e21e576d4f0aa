use crate::algorithm::target::Generations;

pub struct Tuning {
    /// The segments that a thread loads before it looks at the first.
    pub depth: usize,
    /// The smallest chunk has 2^this items.
    pub least_chunk_log2: usize,
    /// The input is cut into at most 2^this chunks, which bounds the scratch. It is from 10 to `CHUNK_BITS`.
    pub most_chunks_log2: usize,
    /// From this mean length on every segment is a task, which saves the kernel its code for short ones.
    pub all_listed_from: usize,
}

const HOPPER: Tuning = Tuning { depth: 8, least_chunk_log2: 12, most_chunks_log2: 14, all_listed_from: 512 };

pub const GENERATIONS: Generations<Tuning> = &[(90, HOPPER)];
