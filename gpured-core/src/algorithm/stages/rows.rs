//! The rows that all the stages of a chain share, as far as the host knows them.

use super::Ending;
use crate::algorithm::offsets;
use crate::error::Result;
use crate::job::{Bindings, Boundaries, Grouping, HeldStage, Job, ResultPer, Rows};
use crate::memory::{CheckedCopy, Offsets};

#[derive(Clone, Copy)]
pub struct Measured<'a> {
    pub count: usize,
    pub longest: usize,
    /// If the rows differ in length.
    pub segments: Option<Boundaries<'a>>,
    /// Whether there is one, and no stage needs it whole.
    pub may_split: bool,
    /// Whether they are the pieces of such a one.
    pub are_pieces: bool,
}

impl<'a> Measured<'a> {
    /// `None` unless the `held` stages and their `ending` have the same rows, which cover all the `items`.
    pub fn of(held: &[HeldStage<'a>], ending: Ending<'a>, items: usize) -> Option<Self> {
        let of_stages =
            held.iter().filter_map(|&stage| if let HeldStage::Tree(rows) = stage { Some(rows) } else { None });
        let has_trees = of_stages.clone().next().is_some();
        let mut all = of_stages.chain(if let Ending::Reduce { rows, .. } = ending { Some(rows) } else { None });
        let first = all.next().unwrap_or(Some(Rows::Period(items)))?;
        if !all.all(|rows| rows.is_some_and(|rows| rows.is_same_as(first))) {
            return None;
        }
        let (count, longest, segments) = match first {
            Rows::Period(period) => (items.div_ceil(period), period, None),
            Rows::Segments(boundaries) => {
                let (count, longest) = measure(boundaries, items)?;
                (count, longest, Some(boundaries))
            }
        };
        Some(Self { count, longest, segments, may_split: !has_trees && count == 1, are_pieces: false })
    }

    /// The one row in pieces of this `length`.
    pub fn split(self, length: usize) -> Self {
        Self { count: self.longest.div_ceil(length), longest: length, segments: None, are_pieces: true, ..self }
    }

    /// One with a group for each row if those are its last axes, and otherwise with a single group.
    pub fn job<'b>(&self, bindings: Bindings<'b>) -> Result<Job<'b>> {
        let shape = bindings.operands[0].layout.shape;
        let is_row = |&axis: &usize| shape[axis..].iter().product::<usize>() == self.longest;
        let first = (0..shape.len()).find(is_row).filter(|_| self.segments.is_none()).unwrap_or(0);
        Job::new(bindings, &Grouping::Axes((first..shape.len()).collect()), &[], ResultPer::Group)
    }
}

/// The number of segments and the length of the longest; `None` if that takes a GPU's work, or they do not cover the `items`.
fn measure(boundaries: Boundaries<'_>, items: usize) -> Option<(usize, usize)> {
    let (count, ends, longest) = match boundaries {
        Boundaries::Checked(Offsets { copy: CheckedCopy::Gpu(copy), segments, .. }) => {
            (*segments, [copy.first, copy.last], copy.longest)
        }
        Boundaries::Unchecked(offsets) if offsets.array.is_on_gpu() => return None,
        _ => {
            let offsets = offsets::on_host(boundaries, items).ok()?;
            let longest = offsets.windows(2).map(|ends| ends[1] - ends[0]).max()?;
            (offsets.len() - 1, [offsets[0], offsets[offsets.len() - 1]], longest as usize)
        }
    };
    (ends == [0, items as u64]).then_some((count, longest))
}
