//! The order in which the CPU takes the groups of a space, and their items.

use crate::algorithm::host::{Addressing, Line, Place};
use crate::job::{Bindings, Dimension, DimensionOrder, IterationSpace};
use crate::memory::Array;

/// Groups this short are cheaper to reduce side by side, whatever their strides.
const SHORT_GROUP: usize = 64;

pub struct Route<'a> {
    pub space: &'a IterationSpace,
    /// Within a group.
    pub along: Line,
    /// From a group to its neighbour.
    pub across: Line,
    /// Whether neighbouring groups are reduced side by side.
    pub reads_across: bool,
    addressing: Addressing,
    outer: DimensionOrder<'a>,
    stack: Option<&'a [Array<'a>]>,
}

impl<'a> Route<'a> {
    pub fn new(bindings: &Bindings<'_>, space: &'a IterationSpace, stack: Option<&'a [Array<'a>]>) -> Self {
        let (addressing, nearest) = (Addressing::new(bindings, space), space.nearest_outer(&bindings.operands));
        let outer = space.outer_from(nearest.unwrap_or(0));
        let reads_across = nearest.is_some() || space.groups > 1 && space.step == 0 && space.length <= SHORT_GROUP;
        let (along, across) = (addressing.line(&space.inner[0]), addressing.line(outer[0]));
        Self { space, along, across, reads_across, addressing, outer, stack }
    }

    /// Where the first group starts.
    pub fn origin(&self) -> &Place {
        &self.addressing.origin
    }

    /// The dimension along which neighbouring groups lie.
    pub fn columns(&self) -> &Dimension {
        self.outer[0]
    }

    /// Where group `index` starts, and its place among the outputs.
    pub fn group(&self, index: usize) -> (Place, usize) {
        self.addressing.locate(self.origin(), &self.outer, index)
    }

    /// The same for `index` steps through only some of the outer `dimensions`.
    pub fn locate(&self, dimensions: &[&Dimension], index: usize) -> (Place, usize) {
        self.addressing.locate(self.origin(), dimensions, index)
    }

    /// Where item `index` of the inner dimensions lies, for the group that starts at `group`.
    pub fn item(&self, group: &Place, index: usize) -> Place {
        match self.stack {
            Some(vectors) => Place::from_slice(&[group[0] + vectors[index].address()]),
            None => self.addressing.locate(group, &self.space.inner, index).0,
        }
    }

    /// Whether the `count` items from `index` on lie on one line.
    pub fn is_straight(&self, index: usize, count: usize) -> bool {
        match &self.space.inner[..] {
            _ if self.stack.is_some() => count == 1,
            [first, _, ..] => index % first.extent + count <= first.extent,
            _ => true,
        }
    }
}
