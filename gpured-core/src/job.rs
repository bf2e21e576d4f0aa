//! One call with its types erased: what it reads, how the items fall into groups, and where it runs.

use crate::array::{Array, Element, Residence, Site};
use crate::lang::Binder;
use crate::layout::{Layout, Shape};
use crate::offsets::{OffsetArray, Offsets};
use crate::{Device, Result};
use smallvec::SmallVec;

/// One value for each leaf of a pipeline.
pub type PerLeaf<T> = SmallVec<[T; 4]>;

/// What the items of a leaf are.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Array(Array<'a>),
    /// Item `i` is the number `i`.
    Counter,
    /// Separate vectors. It is its pipeline's only leaf, and its layout gives the place within a vector.
    List(&'a [Array<'a>], &'static Element),
}

impl<'a> Origin<'a> {
    pub fn arrays(&self) -> &[Array<'a>] {
        match self {
            Origin::Array(array) => std::slice::from_ref(array),
            Origin::Counter => &[],
            Origin::List(vectors, _) => vectors,
        }
    }

    pub fn element(&self) -> Option<&'static Element> {
        match *self {
            Origin::Array(array) => Some(array.element),
            Origin::Counter => None,
            Origin::List(_, element) => Some(element),
        }
    }
}

/// Where a pipeline's items start out. All its leaves have one shape.
#[derive(Clone, Copy)]
pub struct Leaf<'a> {
    pub origin: Origin<'a>,
    pub layout: Layout,
}

/// What a walk over an input and an operator gathers.
#[derive(Default)]
pub struct Bindings<'a> {
    pub leaves: SmallVec<[Leaf<'a>; 2]>,
    pub captures: Binder<'a>,
    pub site: Site<'a>,
}

impl<'a> Bindings<'a> {
    pub fn add_leaf(&mut self, origin: Origin<'a>, layout: Layout, device: Option<&'a Device>) -> Result<Shape> {
        self.site.admit(device)?;
        self.leaves.push(Leaf { origin, layout });
        Ok(layout.shape)
    }

    /// A copy that may also refer to what lives less long.
    pub fn reborrow(&self) -> Bindings<'_> {
        let Binder { bytes, align, key, tables } = &self.captures;
        let captures =
            Binder { bytes: bytes.clone(), align: *align, key: key.clone(), tables: SmallVec::from_slice(tables) };
        Bindings { leaves: SmallVec::from_slice(&self.leaves), captures, site: self.site }
    }

    /// The buffers behind the captured tables.
    pub fn tables(&self) -> impl Iterator<Item = &'a Residence> {
        self.captures.tables.iter().filter_map(|&owner| owner.downcast_ref())
    }

    /// The vectors of `stack` or `each`.
    pub fn list(&self) -> Option<&'a [Array<'a>]> {
        match self.leaves[0].origin {
            Origin::List(vectors, _) => Some(vectors),
            _ => None,
        }
    }
}

/// A dimension that all leaves step along together. Strides count items.
#[derive(Clone, Debug, PartialEq)]
pub struct Dimension {
    pub extent: usize,
    pub strides: PerLeaf<isize>,
    pub output_stride: usize,
}

/// Fastest first, never empty, and with an extent of 1 only where that is all there is.
pub type Dimensions = SmallVec<[Dimension; 2]>;

/// Groups of one length. Item `i` of group `g` lies at `starts`, plus `g` steps through `outer`, plus
/// `first + g * step + i` steps through `inner`.
#[derive(Clone, Debug)]
pub struct Walk {
    pub starts: PerLeaf<usize>,
    pub outer: Dimensions,
    pub inner: Dimensions,
    pub groups: usize,
    pub length: usize,
    /// This and `step` are 0 unless `inner` has several dimensions.
    pub first: usize,
    pub step: usize,
    pub first_output: usize,
}

impl Walk {
    /// Reduces the axes for which `reduced` holds, and keeps the others.
    pub fn over_axes(leaves: &[Leaf<'_>], reduced: impl Fn(usize) -> bool) -> Self {
        let (outer, inner) = (merged(leaves, |axis| !reduced(axis)), merged(leaves, &reduced));
        let items = |dimensions: &Dimensions| dimensions.iter().map(|dimension| dimension.extent).product();
        Self {
            starts: leaves.iter().map(|leaf| leaf.layout.offset).collect(),
            groups: items(&outer),
            length: items(&inner),
            outer,
            inner,
            first: 0,
            step: 0,
            first_output: 0,
        }
    }

    /// All the items as one group.
    pub fn whole(leaves: &[Leaf<'_>]) -> Self {
        Self::over_axes(leaves, |_| true)
    }

    /// `groups` neighbouring runs of `length` items of this one group, from item `first` on.
    pub fn chunks(&self, first: usize, groups: usize, length: usize) -> Self {
        let mut walk = Self { groups, length, ..self.clone() };
        walk.outer[0].extent = groups;
        if let [line] = &mut walk.inner[..] {
            line.extent = length;
            for ((start, across), &along) in walk.starts.iter_mut().zip(&mut walk.outer[0].strides).zip(&line.strides) {
                *start = start.wrapping_add_signed(along.wrapping_mul(first as isize));
                *across = if groups > 1 { along * length as isize } else { 0 };
            }
        } else {
            (walk.first, walk.step) = (first, length);
        }
        walk
    }

    /// The outer dimension that is cheapest to read along, if it beats the inner one.
    pub fn nearest_outer(&self, leaves: &[Leaf<'_>]) -> Option<usize> {
        /// Memory is fetched in pieces of about this size, however little of one is used.
        const SECTOR: usize = 32;
        let fetched = |dimension: &Dimension| -> usize {
            let sizes = leaves.iter().map(|leaf| leaf.origin.element().map_or(0, |element| element.size));
            let gaps = sizes.zip(&dimension.strides).map(|(size, stride)| (size, size * stride.unsigned_abs()));
            gaps.map(|(size, gap)| gap.clamp(size, size + SECTOR)).sum()
        };
        if self.groups < 2 || self.step != 0 {
            return None;
        }
        let nearest = (0..self.outer.len()).min_by_key(|&outer| fetched(&self.outer[outer]))?;
        let has_no_line = self.length == 1 || matches!(leaves[0].origin, Origin::List(..));
        (has_no_line || fetched(&self.outer[nearest]) < fetched(&self.inner[0])).then_some(nearest)
    }
}

/// The chosen axes, with neighbours made one wherever every leaf allows it.
fn merged(leaves: &[Leaf<'_>], chosen: impl Fn(usize) -> bool) -> Dimensions {
    let shape = &leaves[0].layout.shape;
    let (mut dimensions, mut items, is_empty) = (Dimensions::new(), 1, shape.items() == 0);
    for axis in (0..shape.len()).rev().filter(|&axis| chosen(axis) && shape[axis] != 1) {
        let strides: PerLeaf<isize> =
            leaves.iter().map(|leaf| if is_empty { 1 } else { leaf.layout.strides[axis] }).collect();
        let continues = |last: &Dimension| {
            last.strides.iter().zip(&strides).all(|(fast, &slow)| fast.checked_mul(last.extent as isize) == Some(slow))
        };
        match dimensions.last_mut() {
            Some(last) if is_empty || continues(last) => last.extent *= shape[axis],
            _ => dimensions.push(Dimension { extent: shape[axis], strides, output_stride: items }),
        }
        items *= shape[axis];
    }
    if dimensions.is_empty() {
        dimensions.push(Dimension { extent: 1, strides: PerLeaf::from_elem(0, leaves.len()), output_stride: 1 });
    }
    dimensions
}

/// Where ragged groups begin and end.
#[derive(Clone, Copy)]
pub enum Cuts<'a> {
    Unchecked(OffsetArray<'a>),
    /// They end within the input.
    Checked(&'a Offsets),
    /// Each vector of the list is a group.
    Vectors,
    Subtrees(Subtrees<'a>),
}

/// Segments that are nodes of one tree: positions run on through them, and each starts at a position that is a
/// multiple of a power of two no less than its length.
#[derive(Clone, Copy)]
pub struct Subtrees<'a> {
    /// At least two, and within the input.
    pub offsets: &'a [u64],
    /// That of the input's first item, modulo 2^64.
    pub first_position: u64,
}

impl<'a> Subtrees<'a> {
    pub fn of(self, walk: Walk) -> Groups<'a> {
        Groups::Ragged { walk, cuts: Cuts::Subtrees(self), count: self.offsets.len() - 1 }
    }
}

/// The offsets at which `vectors` would lie, one after another.
pub fn offsets_of(vectors: &[Array<'_>]) -> impl Iterator<Item = u64> {
    let ends = vectors.iter().scan(0, |end, vector| {
        *end += vector.len as u64;
        Some(*end)
    });
    std::iter::once(0).chain(ends)
}

pub enum Groups<'a> {
    /// None of the walks has 0 groups.
    Regular(SmallVec<[Walk; 1]>),
    /// `count` pieces of the walk's one group.
    Ragged { walk: Walk, cuts: Cuts<'a>, count: usize },
}

impl Groups<'_> {
    pub fn regular(walks: impl IntoIterator<Item = Walk>) -> Self {
        Self::Regular(walks.into_iter().filter(|walk| walk.groups > 0).collect())
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Regular(walks) => walks.iter().map(|walk| walk.groups).sum(),
            Self::Ragged { count, .. } => *count,
        }
    }
}

/// What becomes of a result when it reaches its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Overwrite,
    Accumulate,
}

/// A call that has passed every check that the host can make.
pub struct Job<'a> {
    pub bindings: Bindings<'a>,
    pub groups: Groups<'a>,
}
