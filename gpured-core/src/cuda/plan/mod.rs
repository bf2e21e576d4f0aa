//! Picks kernels and launch shapes. It is pure, and whatever it picks, the bits of the results are the same.

mod access;
mod columns;
mod rows;
mod segments;
mod tile;
mod transposed;

pub use access::{Access, base_of};
pub use segments::{chunk_log2, chunk_log2_of, shortest_listed, survey_share, task_capacity};
pub use tile::REGISTER_BYTES;

use crate::driver::Properties;
use crate::error::{Error, Result};
use crate::job::{Dimensions, Groups, Job, PerLeaf, Walk};
use access::Operand;
use smallvec::{SmallVec, smallvec};

/// Threads a block, at most, as in `layers/platform.cuh`.
pub const THREADS: usize = 256;
const WARPS: usize = THREADS / 32;

const MAX_BLOCKS: usize = i32::MAX as usize;

/// Captures beyond this, or aligned to more than 16 bytes, go through memory, which keeps a kernel's arguments within
/// the 4 KiB of older GPUs.
const MAX_ENV_BYTES: usize = 1024;

impl Properties {
    /// An H100, for showing sources where there is no GPU.
    pub const TYPICAL: Self =
        Self { multiprocessors: 132, threads_per_multiprocessor: 2048, shared_bytes_per_multiprocessor: 228 << 10 };

    fn blocks_per_multiprocessor(&self) -> usize {
        (self.threads_per_multiprocessor / THREADS).max(1)
    }

    /// The shared memory that a thread may fill with nodes, such that four blocks fit a multiprocessor and each stays
    /// within the 48 KiB that every GPU allows.
    fn slot_bytes(&self) -> usize {
        floor_power(self.shared_bytes_per_multiprocessor / (4 * THREADS)).min(128)
    }

    /// The blocks that can run at once.
    pub fn resident_blocks(&self) -> usize {
        self.multiprocessors * self.blocks_per_multiprocessor()
    }
}

/// What an operator and its input weigh.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    pub node_bytes: usize,
    /// Instructions from the leaves' items to an accumulator, roughly.
    pub lift_cost: usize,
    pub combine_cost: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Template {
    Rows,
    ShortRows,
    Columns,
    Transposed,
    /// `Rows`, over the nodes that `Transposed` left.
    Nodes,
    /// With the code for short segments, for listed ones, or for both.
    Segments {
        short: bool,
        listed: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum List {
    None,
    Stack,
    Each,
}

/// The compile-time choices for one kernel. The templates say what each means to them.
#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    pub template: Template,
    pub leaves: PerLeaf<Access>,
    pub list: List,
    pub outer_rank: usize,
    pub inner_rank: usize,
    pub wide_indices: bool,
    pub wide_offsets: bool,
    pub env_in_memory: bool,
    /// Whether the operator is called rather than inlined.
    pub outlined: bool,
    /// Whether to do without the fast paths that would copy the operator's code many more times.
    pub compact: bool,
    /// The blocks that must fit a multiprocessor at once, which sets the registers that the compiler may use.
    pub resident_blocks: usize,
    pub width: usize,
    pub lanes: usize,
    pub pack: usize,
    pub packs: usize,
    pub partial_packs: usize,
    pub depth: usize,
    pub passes: usize,
    pub fixed_length: usize,
}

/// One launch.
#[derive(Debug)]
pub struct Plan<'a> {
    pub variant: Variant,
    pub walk: &'a Walk,
    /// The walk's outer dimensions, as the kernel takes them.
    pub outer: Dimensions,
    pub blocks: usize,
    pub threads: usize,
    /// The template's `Work` struct, after the addresses that it starts with.
    pub work: SmallVec<[usize; 10]>,
    pub partial_nodes: usize,
    pub tickets: usize,
}

/// What the planners of all templates start from.
struct Problem<'a> {
    walk: &'a Walk,
    operands: PerLeaf<Operand>,
    list: List,
    env_in_memory: bool,
    workload: Workload,
    properties: Properties,
}

impl<'a> Problem<'a> {
    /// A launch of no blocks, with every choice at its plainest.
    fn blank(&self, template: Template, outer: Dimensions) -> Plan<'a> {
        let walk = self.walk;
        let is_wide = |dimensions: &Dimensions| {
            dimensions.len() > 1 && dimensions.iter().map(|dimension| dimension.extent).product::<usize>() >> 32 != 0
        };
        let variant = Variant {
            template,
            leaves: PerLeaf::new(),
            list: self.list,
            outer_rank: outer.len(),
            inner_rank: walk.inner.len(),
            wide_indices: is_wide(&outer) || is_wide(&walk.inner),
            wide_offsets: false,
            env_in_memory: self.env_in_memory,
            outlined: self.workload.is_heavy(),
            compact: self.workload.is_bulky(),
            resident_blocks: self.workload.resident_blocks(1),
            width: 1,
            lanes: 32,
            pack: 1,
            packs: 1,
            partial_packs: 1,
            depth: 1,
            passes: 1,
            fixed_length: 0,
        };
        Plan { variant, walk, outer, blocks: 0, threads: THREADS, work: SmallVec::new(), partial_nodes: 0, tickets: 0 }
    }
}

pub type Plans<'a> = SmallVec<[Plan<'a>; 2]>;

pub fn plan<'a>(job: &'a Job<'_>, workload: Workload, properties: Properties) -> Result<Plans<'a>> {
    let leaves = &job.bindings.leaves[..];
    let problem = |walk: &'a Walk, kind| Problem {
        walk,
        operands: leaves.iter().zip(&walk.starts).map(|(leaf, &start)| Operand::new(leaf, start)).collect(),
        list: if job.bindings.list().is_some() { kind } else { List::None },
        env_in_memory: job.bindings.captures.bytes.len() > MAX_ENV_BYTES || job.bindings.captures.align > 16,
        workload,
        properties,
    };
    let regular = |walk: &'a Walk| {
        let problem = problem(walk, List::Stack);
        let nearest = walk.nearest_outer(leaves).filter(|_| walk.length > 0);
        let across = nearest
            .and_then(|nearest| rows::plan_interleaved(&problem, nearest).or_else(|| columns::plan(&problem, nearest)));
        match across {
            Some(plan) => smallvec![plan],
            None => transposed::plan(&problem).unwrap_or_else(|| smallvec![rows::plan(&problem)]),
        }
    };
    let plans: Plans<'a> = match &job.groups {
        Groups::Regular(walks) => walks.iter().flat_map(regular).collect(),
        Groups::Ragged { walk, .. } if walk.length > segments::MAX_ITEMS => {
            let (size, limit) = (walk.length as u128, segments::MAX_ITEMS as u128);
            return Err(Error::TooLarge { what: "the number of items to cut into segments on a GPU", size, limit });
        }
        Groups::Ragged { walk, cuts, count } => smallvec![segments::plan(&problem(walk, List::Each), *cuts, *count)],
    };
    match plans.iter().find(|plan| plan.blocks > MAX_BLOCKS) {
        Some(plan) => Err(Error::TooLarge {
            what: "the launch's size in blocks",
            size: plan.blocks as u128,
            limit: MAX_BLOCKS as u128,
        }),
        None => Ok(plans),
    }
}

/// The largest power of two that is at most `n`, and at least 1.
fn floor_power(n: usize) -> usize {
    1 << n.max(1).ilog2()
}

/// The largest power of two that divides `n`, up to `cap`.
fn alignment(n: usize, cap: usize) -> usize {
    1 << (n | cap).trailing_zeros()
}
