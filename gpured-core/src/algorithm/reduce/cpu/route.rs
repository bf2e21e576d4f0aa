//! The order in which the CPU takes the groups of a space, and their items.

use crate::algorithm::host::{Addressing, Line, Place};
use crate::algorithm::nearness::{self, is_among, places};
use crate::job::{Bindings, Dimension, DimensionOrder, IterationSpace, Operand};
use crate::memory::Vectors;

/// Groups this short are cheaper to reduce side by side, whatever their strides.
const SHORT_GROUP: usize = 64;

/// Groups side by side that have fewer items in all take longer to find than to reduce.
const LEAST_STRIP: usize = 256;

/// Memory is slow unless each piece of this size is read at about one time.
const PIECE_BYTES: usize = 64;

/// A piece of a group spans enough lines if they are shorter than this.
const LONG_LINE: usize = 256;

pub struct Route<'a> {
    pub space: &'a IterationSpace,
    /// Within a group.
    pub along: Line,
    /// From a group to its neighbour.
    pub across: Line,
    /// Whether neighbouring groups are reduced side by side.
    pub reads_across: bool,
    /// The places of the outer dimensions that follow the columns here, but lie nearer in memory.
    pub interleaved: usize,
    /// If long lines of a group lie side by side in memory, the items of one.
    pub transposed_line: Option<usize>,
    /// Those of the inner dimensions after the first.
    further_lines: Vec<Line>,
    addressing: Addressing,
    outer: DimensionOrder<'a>,
    /// The addresses of its vectors.
    stack: Option<&'a [u64]>,
}

impl<'a> Route<'a> {
    pub fn new(bindings: &Bindings<'_>, space: &'a IterationSpace, stack: Option<&'a Vectors<'a>>) -> Self {
        let (addressing, operands) = (Addressing::new(bindings, space), &bindings.operands[..]);
        let (mut nearest, mut transposed_line) = (space.nearest_outer(operands), None);
        if space.inner.len() > 1 {
            let near = nearness::sharing_a_piece(space.inner.iter().chain(&space.outer), operands, PIECE_BYTES);
            let beyond = nearness::first_beyond(&space.inner, &near, LONG_LINE);
            transposed_line = beyond.map(|line_rank| places(&space.inner[..line_rank]));
            let near_outer = near.iter().find_map(|&it| space.outer.iter().position(|outer| is_among(outer, [it])));
            nearest = nearest.or(near_outer.filter(|_| space.step == 0 && beyond.is_none()));
        }
        let reads_across = nearest.is_some() || space.groups > 1 && space.step == 0 && space.length <= SHORT_GROUP;
        let (mut outer, mut interleaved) = (space.outer_from(nearest.unwrap_or(0)), 1);
        if reads_across && outer.len() > 1 {
            interleaved = order_for_strips(&mut outer, space.length, operands);
        }
        let (along, across) = (addressing.line(&space.inner[0]), addressing.line(outer[0]));
        let further_lines = space.inner[1..].iter().map(|dimension| addressing.line(dimension)).collect();
        Self {
            space,
            along,
            across,
            reads_across,
            interleaved,
            transposed_line,
            further_lines,
            addressing,
            outer,
            stack: stack.map(Vectors::addresses),
        }
    }

    /// Where the first group starts.
    pub fn origin(&self) -> &Place {
        &self.addressing.origin
    }

    /// Those of the inner dimensions.
    pub fn inner_lines(&self) -> impl Iterator<Item = &Line> {
        [&self.along].into_iter().chain(&self.further_lines)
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
            Some(vectors) => Place::from_slice(&[group[0] + vectors[index]]),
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

/// Puts the dimension of the columns first, and the others in the order of memory. Gives the places of the nearer ones.
fn order_for_strips(outer: &mut DimensionOrder<'_>, length: usize, operands: &[Operand<'_>]) -> usize {
    outer.sort_by_key(|dimension| nearness::memory_order(dimension, operands));
    let shortfall = |&index: &usize| LEAST_STRIP.saturating_sub(outer[index].extent * length);
    let columns = (0..outer.len()).min_by_key(shortfall).unwrap_or(0);
    outer[..=columns].rotate_right(1);
    places(outer[1..=columns].iter().copied())
}
