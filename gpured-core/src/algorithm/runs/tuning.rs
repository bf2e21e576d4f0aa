use crate::algorithm::target::Generations;

pub struct Tuning {
    /// The keys that a lane loads before it compares the first.
    pub depth: usize,
}

pub const GENERATIONS: Generations<Tuning> = &[(90, Tuning { depth: 8 })];
