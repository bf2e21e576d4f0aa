//! Cuts groups of neighbouring items into pieces that fit a slot of the ring. It is pure but for fetching offsets.
//!
//! Short groups share a piece and give a node each. A long group is cut into subtrees, each a piece with one node.

use crate::algorithm::offsets;
use crate::error::Result;
use crate::job::{Boundaries, GroupLayout, Grouping, IterationSpace, Subtrees};
use crate::memory::OffsetArray;
use std::ops::Range;

/// The most segments of a piece, which bounds the memory that their offsets take on the GPU.
const MAX_SEGMENTS: usize = 1 << 20;

pub struct Piece {
    pub items: Range<usize>,
    cut: Cut,
}

/// Offsets count from the piece's first item.
enum Cut {
    Chunks { length: usize },
    Segments { offsets: Vec<u64> },
    Subtrees { offsets: Vec<u64>, first_position: u64 },
}

impl Piece {
    pub fn nodes(&self) -> usize {
        match &self.cut {
            Cut::Chunks { length } => self.items.len() / length,
            Cut::Segments { offsets } | Cut::Subtrees { offsets, .. } => offsets.len() - 1,
        }
    }

    /// Whether it starts in the middle of a group.
    pub fn carries_on(&self) -> bool {
        matches!(self.cut, Cut::Subtrees { first_position: 1.., .. })
    }

    /// Its groups, when its items are all that there are.
    pub fn grouping(&self) -> Grouping<'_> {
        match &self.cut {
            &Cut::Chunks { length } if length < self.items.len() => Grouping::Chunks(length),
            Cut::Segments { offsets } => Grouping::Segments(Ok(Boundaries::Unchecked(OffsetArray::host(offsets)))),
            Cut::Chunks { .. } | Cut::Subtrees { .. } => Grouping::Whole,
        }
    }

    /// Its groups within `whole`, the space over all the items. `shifted` is room for their offsets.
    pub fn groups<'a>(&self, whole: &IterationSpace, shifted: &'a mut Vec<u64>) -> GroupLayout<'a> {
        let offsets = match &self.cut {
            Cut::Chunks { length } => {
                return GroupLayout::regular([whole.chunks(self.items.start, self.nodes(), *length)]);
            }
            Cut::Segments { offsets } | Cut::Subtrees { offsets, .. } => offsets,
        };
        // A space of several dimensions cannot start in its middle, so there the offsets do.
        let mut space = whole.chunks(self.items.start, 1, self.items.len());
        let skipped = std::mem::take(&mut space.first);
        (space.length, space.step) = (skipped + space.length, 0);
        shifted.extend(offsets.iter().map(|offset| offset + skipped as u64));
        if let Cut::Subtrees { first_position, .. } = self.cut {
            return Subtrees { offsets: shifted, first_position: first_position.wrapping_sub(skipped as u64) }
                .of(space);
        }
        GroupLayout::Ragged {
            space,
            boundaries: Boundaries::Unchecked(OffsetArray::host(shifted)),
            count: self.nodes(),
        }
    }
}

/// How the nodes of all the pieces fall into the call's groups.
pub enum Joining {
    Chunks(usize),
    Segments(Vec<u64>),
}

pub struct Pieces {
    pub list: Vec<Piece>,
    pub joining: Joining,
}

impl Pieces {
    /// `groups` are those of a streamed job. A piece has at most `most` items, a power of two.
    pub fn new(groups: &GroupLayout<'_>, most: usize) -> Result<Self> {
        Ok(match groups {
            GroupLayout::Regular(spaces) => Self::regular(spaces, most),
            GroupLayout::Cut(_) => unreachable!("a job refuses to cut streamed data"),
            GroupLayout::Ragged { space, boundaries, .. } => {
                Self::ragged(&offsets::on_host(*boundaries, space.length)?, boundaries.first_position(), most)
            }
        })
    }

    /// The pieces that have items, with further ones for those of all the `items` that are in no group.
    pub fn covering(groups: &GroupLayout<'_>, items: usize, most: usize) -> Result<Vec<Piece>> {
        let mut grouped = Self::new(groups, most)?.list;
        grouped.retain(|piece| !piece.items.is_empty());
        let Range { start, end } =
            grouped.first().zip(grouped.last()).map_or(0..0, |(a, z)| a.items.start..z.items.end);
        let outside =
            |items| split(items, most).map(|items| Piece { items, cut: Cut::Segments { offsets: vec![0, 0] } });
        Ok(outside(0..start).chain(grouped).chain(outside(end..items)).collect())
    }

    /// Only the last group may be shorter than the first.
    fn regular(spaces: &[IterationSpace], most: usize) -> Self {
        let (mut list, mut start) = (Vec::new(), 0);
        for &IterationSpace { groups, length, .. } in spaces {
            let end = start + groups * length;
            for items in split(start..end, length * (most / length).max(1)) {
                if length > most {
                    list.extend(long_group(items, most));
                } else {
                    list.push(Piece { items, cut: Cut::Chunks { length } });
                }
            }
            start = end;
        }
        Self { list, joining: Joining::Chunks(spaces[0].length.div_ceil(most)) }
    }

    /// With a `first_position` the segments are subtrees of one group, and none is long.
    fn ragged(mut offsets: &[u64], first_position: Option<u64>, most: usize) -> Self {
        let (mut list, mut node_offsets, mut nodes) = (Vec::new(), vec![0], 0);
        while let [start, ends @ ..] = offsets
            && !ends.is_empty()
        {
            let fitting = ends.partition_point(|end| end - start <= most as u64).min(MAX_SEGMENTS);
            let taken = fitting.max(1);
            let items = *start as usize..offsets[taken] as usize;
            let nodes_each = items.len().div_ceil(most).max(1) as u64;
            node_offsets.extend((1..=taken as u64).map(|segment| nodes + segment * nodes_each));
            nodes += taken as u64 * nodes_each;
            if fitting == 0 {
                list.extend(long_group(items, most));
            } else {
                let offsets = offsets[..=taken].iter().map(|offset| offset - start).collect();
                let cut = match first_position {
                    Some(position) => Cut::Subtrees { offsets, first_position: position + start },
                    None => Cut::Segments { offsets },
                };
                list.push(Piece { items, cut });
            }
            offsets = &offsets[taken..];
        }
        Self { list, joining: Joining::Segments(node_offsets) }
    }
}

fn long_group(group: Range<usize>, most: usize) -> impl Iterator<Item = Piece> {
    let start = group.start;
    split(group, most).map(move |items| {
        let (offsets, first_position) = (vec![0, items.len() as u64], (items.start - start) as u64);
        Piece { items, cut: Cut::Subtrees { offsets, first_position } }
    })
}

pub fn split(items: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> {
    let end = items.end;
    items.step_by(step).map(move |start| start..end.min(start + step))
}
