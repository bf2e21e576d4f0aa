use crate::algorithm::target::Generations;

pub struct Tuning {
    /// The keys that a lane loads before it compares the first.
    pub depth: usize,
    /// The grid has so many blocks for each multiprocessor.
    pub resident_blocks: usize,
}

pub const GENERATIONS: Generations<Tuning> = &[(90, Tuning { depth: 16, resident_blocks: 4 })];
