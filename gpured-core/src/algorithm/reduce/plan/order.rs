//! The order in which threads take groups: as their items lie in memory, and where results are many, as those lie too.

use super::problem::Problem;
use crate::algorithm::nearness::places;
use crate::job::DimensionOrder;

/// As `layers/order.cuh` takes it.
pub struct Order<'a> {
    pub outer: DimensionOrder<'a>,
    /// The groups of the first of those, which lie near each other in memory.
    pub near_groups: usize,
    pub rise: usize,
    /// The rows of those whose results are neighbours, as far as that matters.
    pub stored_rows: usize,
}

impl<'a> Order<'a> {
    /// The `near` dimensions come first, and span so many `bytes` with the items that are read together. The `others` are
    /// in the order of the outputs.
    #[inline]
    pub fn new(problem: &Problem<'a>, near: DimensionOrder<'a>, others: DimensionOrder<'a>, bytes: usize) -> Self {
        if others.len() + near.len() <= 1 {
            let outer: DimensionOrder<'a> = near.into_iter().chain(others).collect();
            return Self { near_groups: places(outer.iter().copied()), outer, rise: 1, stored_rows: 1 };
        }
        Self::of_several(problem, near, others, bytes)
    }

    fn of_several(
        problem: &Problem<'a>,
        mut near: DimensionOrder<'a>,
        mut far: DimensionOrder<'a>,
        mut bytes: usize,
    ) -> Self {
        let tuning = &problem.tuning.order;
        let writes_much = writes_much(problem);
        let stored = (tuning.stored_bytes / problem.workload.out_bytes.max(1)).max(1);
        let piece_bytes = tuning.piece_bytes;
        while !writes_much || bytes < piece_bytes {
            let nearest = far.iter().enumerate().min_by_key(|(_, dimension)| problem.pitch(dimension).wrapping_sub(1));
            let Some((index, &next)) = nearest else { break };
            let pitch = problem.pitch(next);
            let rises = writes_much && index == 0 && next.output_stride < stored && next.extent >= stored;
            if rises || pitch == 0 || pitch > bytes.saturating_mul(2).max(piece_bytes) {
                break;
            }
            near.push(far.remove(index));
            bytes = pitch.saturating_mul(next.extent);
        }

        let stored_rows = places(far.iter().copied().take_while(|it| writes_much && it.output_stride < stored));
        let rise = if writes_much {
            match stored_rows {
                few if few <= 2 * stored => few,
                _ => stored.div_ceil(far[0].output_stride.max(1)).next_power_of_two(),
            }
        } else {
            // Groups that repeat the same items then share one read of them.
            far.sort_by_key(|dimension| problem.pitch(dimension));
            far.first().filter(|first| problem.pitch(first) == 0).map_or(1, |it| it.extent.min(tuning.most_repeats))
        };
        let near_groups = places(near.iter().copied());
        let most_threads = problem.space.groups.saturating_add(near_groups.saturating_mul(rise));
        let can_rise = near_groups > tuning.few_near_groups && most_threads <= i32::MAX as usize;
        near.extend(far);
        Self { outer: near, near_groups, rise: if can_rise { rise } else { 1 }, stored_rows }
    }

    /// The threads or teams that it takes to reach all of `count`, in rows of `near`.
    pub fn padded(&self, count: usize, near: usize) -> usize {
        if self.rise == 1 { count } else { count.next_multiple_of(near * self.rise) }
    }
}

/// Whether the groups are so short that it matters how their results are stored.
pub fn writes_much(problem: &Problem<'_>) -> bool {
    let item_bytes: usize = problem.operands.iter().map(|operand| operand.size).sum();
    problem.space.length.saturating_mul(item_bytes) <= problem.tuning.order.short_group_bytes
}
