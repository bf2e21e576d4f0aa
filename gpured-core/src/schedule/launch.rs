//! One launch of a schedule.

use crate::job::{Dimension, DimensionOrder, IterationSpace, PerOperand};
use gpured_driver::Grid;
use gpured_kernels::{Address, Arguments, Policy, THREADS, Template, Values};
use smallvec::SmallVec;

/// Each takes room for every dimension in a kernel's parameters, of which older GPUs allow 4 KiB.
const MAX_OPERANDS_OF_ANY_RANK: usize = 16;

/// How the items of a pack lie in an operand, as in `layers/operand.cuh`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    Dense,
    Repeated,
    Strided,
}

/// How a kernel loads from one operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Array {
        spacing: Spacing,
        /// That of every whole pack.
        align: usize,
        /// Whether packs may be cut out of the aligned words around them.
        padded: bool,
        /// Whether a full tile goes through shared memory.
        staged: bool,
    },
    Counter {
        spacing: Spacing,
    },
}

impl Access {
    pub fn reads_padding(&self) -> bool {
        matches!(self, Self::Array { padded: true, .. })
    }
}

/// Whether the only operand is a list of separate vectors, and how they are grouped, as in `layers/space.cuh`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum List {
    None,
    Stack,
    Each,
}

/// The one operand that a launch reads in place of its pipeline's: what an earlier launch has left.
#[derive(Clone, Copy)]
pub struct Intermediate {
    pub address: Address,
    pub item_bytes: usize,
}

impl Intermediate {
    /// The numbers from 0 up.
    pub const COUNTER: Self = Self { address: Address(0), item_bytes: 1 };
}

/// How a launch reads a pipeline's operands.
pub struct Reading<'a> {
    pub space: &'a IterationSpace,
    /// The space's dimensions, in the order in which the kernel takes them. There may be no outer ones.
    pub outer: DimensionOrder<'a>,
    pub inner: DimensionOrder<'a>,
    pub accesses: PerOperand<Access>,
    pub list: List,
    pub intermediate: Option<Intermediate>,
    /// The items of the space that it reads.
    pub items: usize,
    /// Whether the user's functions are called rather than inlined.
    pub outlined: bool,
    /// The blocks that must fit a multiprocessor at once, which sets the registers that the compiler may use.
    pub resident_blocks: usize,
}

pub struct Launch<'a> {
    pub(super) variant: Variant,
    pub(super) blocks: usize,
    pub(super) threads: usize,
    pub(super) shared_bytes: usize,
    /// Which of the schedule's steps it is; `None` if it is none.
    pub(super) step: Option<usize>,
    /// The status that an earlier launch may have left a failure in, or null.
    pub(super) gate: Address,
    /// The kernel's own arguments, with symbolic addresses.
    pub(super) arguments: SmallVec<[u64; 12]>,
    /// `None` for a kernel without a pipeline.
    pub(super) traversal: Option<Traversal<'a>>,
}

/// The compile-time choices for a launch. With the pipeline's program they decide the kernel's source.
#[derive(Clone, PartialEq)]
pub(super) struct Variant {
    pub template: &'static Template,
    pub policy: Values,
    pub form: Option<Form>,
}

/// The part of a [`Reading`] that is compiled in.
#[derive(Clone, PartialEq)]
pub(super) struct Form {
    pub accesses: PerOperand<Access>,
    pub list: List,
    pub outer_rank: usize,
    pub inner_rank: usize,
    pub wide_indices: bool,
    pub outlined: bool,
    pub most_threads: usize,
    pub resident_blocks: usize,
    /// Whether its blocks run in clusters, whose size is the policy's `CLUSTER`.
    pub is_clustered: bool,
}

/// The part of a [`Reading`] that is passed as arguments.
pub(super) struct Traversal<'a> {
    pub space: &'a IterationSpace,
    pub outer: DimensionOrder<'a>,
    pub inner: DimensionOrder<'a>,
    pub intermediate: Option<Intermediate>,
    pub items: usize,
    /// Both lists of dimensions are filled up to so many, with ones that have a single place.
    pub least_rank: usize,
}

impl<'a> Launch<'a> {
    /// A launch of the kernel that takes these `arguments`.
    #[inline]
    pub fn new<A: Arguments>(policy: A::Policy, arguments: A, blocks: usize, threads: usize) -> Self {
        let variant = Variant { template: A::template(), policy: policy.values(), form: None };
        let arguments = SmallVec::from_slice(bytemuck::cast_slice(std::slice::from_ref(&arguments)));
        Self { variant, blocks, threads, shared_bytes: 0, step: None, gate: Address(0), arguments, traversal: None }
    }

    /// The same, with so much dynamic shared memory for each block.
    pub fn with_shared(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    #[inline]
    pub(super) fn grid(&self) -> Grid {
        Grid { blocks: self.blocks as u32, threads: self.threads as u32, shared_bytes: self.shared_bytes as u32 }
    }

    /// The same, for a kernel that runs a pipeline.
    #[inline]
    pub fn reading(mut self, reading: Reading<'a>) -> Self {
        let Reading { space, outer, inner, accesses, list, intermediate, items, outlined, resident_blocks } = reading;
        let most_threads = self.threads.next_power_of_two().max(THREADS);
        let (outer_rank, inner_rank, wide_indices) =
            (outer.len().max(1), inner.len(), is_wide(&outer) || is_wide(&inner));
        self.variant.form = Some(Form {
            accesses,
            list,
            outer_rank,
            inner_rank,
            wide_indices,
            outlined,
            most_threads,
            resident_blocks,
            is_clustered: false,
        });
        self.traversal = Some(Traversal { space, outer, inner, intermediate, items, least_rank: 1 });
        self
    }

    /// The same launch of a pipeline, by a kernel that takes any number of dimensions up to `rank`, unless it has too
    /// many operands for that.
    pub fn for_any_rank(mut self, rank: usize) -> Self {
        self.fill_rank(rank);
        self
    }

    pub(super) fn fill_rank(&mut self, rank: usize) {
        let (form, traversal) = self.variant.form.as_mut().zip(self.traversal.as_mut()).expect("it runs a pipeline");
        if form.accesses.len() > MAX_OPERANDS_OF_ANY_RANK {
            return;
        }
        assert!(form.outer_rank.max(form.inner_rank) <= rank);
        (form.outer_rank, form.inner_rank, traversal.least_rank) = (rank, rank, rank);
        // An index into a single dimension is now divided too.
        form.wide_indices = passes_32_bits(&traversal.outer) || passes_32_bits(&traversal.inner);
    }

    /// The same launch of a pipeline, in clusters or not.
    pub fn clustered(mut self, is_clustered: bool) -> Self {
        self.variant.form.as_mut().expect("it runs a pipeline").is_clustered = is_clustered;
        self
    }
}

/// Whether an index into `dimensions` must be divided, and may pass 32 bits.
#[inline]
fn is_wide(dimensions: &[&Dimension]) -> bool {
    dimensions.len() > 1 && passes_32_bits(dimensions)
}

#[inline]
fn passes_32_bits(dimensions: &[&Dimension]) -> bool {
    dimensions.iter().map(|dimension| dimension.extent).product::<usize>() >> 32 != 0
}
