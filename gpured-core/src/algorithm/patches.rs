//! Blocks of items on the host, cut into patches of two dimensions. A loop over a patch is fast however short its lines are.

use super::host::{Line, Place};
use smallvec::SmallVec;

/// One dimension of a block.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub extent: usize,
    pub line: &'a Line,
    /// What a step along it adds to the slot that an item goes to, and to the item's position.
    pub slot_step: usize,
    pub position_step: usize,
    /// Loops run along the sides where this is least.
    pub cost: usize,
}

/// Where an item lies, the slot that it goes to, and its position.
#[derive(Clone)]
pub struct Corner {
    pub place: Place,
    pub slot: usize,
    pub position: u64,
}

impl Corner {
    pub fn advance(&mut self, side: &Side<'_>, steps: isize) {
        for (at, stride) in self.place.iter_mut().zip(&side.line.strides) {
            *at = at.wrapping_add_signed(stride.wrapping_mul(steps) as i64);
        }
        self.slot = self.slot.wrapping_add_signed(side.slot_step as isize * steps);
        self.position = self.position.wrapping_add_signed((side.position_step as isize * steps) as i64);
    }
}

pub type Sides<'a> = SmallVec<[Side<'a>; 6]>;

pub struct Patch<'a> {
    pub corner: &'a Corner,
    /// The loop along this is the inner one.
    pub along: Side<'a>,
    pub across: Side<'a>,
}

type Visit<'v, E> = &'v mut dyn FnMut(&Patch<'_>) -> Result<(), E>;

/// Visits patches that have each item of the block at `corner` once. It has at least one side, and none is empty.
pub fn for_each_patch<E>(mut corner: Corner, mut sides: Sides<'_>, visit: Visit<'_, E>) -> Result<(), E> {
    /// Shorter loops, and smaller patches, take longer to start than to run.
    const LEAST_LOOP: usize = 16;
    const LEAST_PATCH: usize = 32;
    let mut take_best = |least: usize| {
        let rank = |side: &Side<'_>| (least.saturating_sub(side.extent), side.cost);
        (0..sides.len()).min_by_key(|&index| rank(&sides[index])).map(|index| sides.remove(index))
    };
    let along = take_best(LEAST_LOOP).expect("a block has a side");
    let across = take_best(LEAST_PATCH.div_ceil(along.extent).max(2)).unwrap_or(Side { extent: 1, ..along });
    sides.sort_by_key(|side| side.cost);
    repeat(&mut corner, &sides, &mut |corner| visit(&Patch { corner, along, across }))
}

fn repeat<E>(
    corner: &mut Corner,
    sides: &[Side<'_>],
    visit: &mut dyn FnMut(&Corner) -> Result<(), E>,
) -> Result<(), E> {
    let Some((last, others)) = sides.split_last() else { return visit(corner) };
    for _ in 0..last.extent {
        repeat(corner, others, visit)?;
        corner.advance(last, 1);
    }
    corner.advance(last, -(last.extent as isize));
    Ok(())
}
