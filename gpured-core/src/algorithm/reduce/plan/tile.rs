//! How many items a thread holds at once, and in packs of what size.

use super::problem::Problem;
use crate::algorithm::loads::{Lines, Loading};
use crate::algorithm::reduce::tuning::{Only, TileClass};
use crate::algorithm::{alignment, floor_power};
use crate::job::{Dimension, PerOperand};
use crate::schedule::{Access, List};
use gpured_kernels::REGISTER_BYTES;

/// A lane holds `packs` packs of `pack` neighbouring items.
pub struct Tile {
    pub lines: Lines,
    pub pack: usize,
    pub packs: usize,
    pub loading: Loading,
    pub crosses_lines: bool,
}

impl Tile {
    /// The tile for reading `width` interleaved groups along their items. A group starts at any place in `outer`, and
    /// at a multiple of `start_multiple` items of the inner dimensions, where 0 stands for their start.
    pub fn new(
        problem: &Problem<'_>,
        along: &Dimension,
        width: usize,
        start_multiple: usize,
        outer: &[&Dimension],
    ) -> Self {
        let (inner, workload, tuning) = (&problem.space.inner, problem.workload, &problem.tuning.tiles);
        let lines = Lines::new(&problem.operands, along, start_multiple, outer.iter().copied().chain(&inner[1..]));
        let (node_bytes, staged_bytes) = (workload.node_bytes * width, &tuning.staged_bytes);
        let is_straight = inner.len() == 1 && problem.list != List::Stack;
        if is_straight
            && width == 1
            && staged_bytes.contains(&node_bytes)
            && lines.odd_item_bytes().is_some_and(|bytes| staged_bytes.contains(&bytes))
            && !workload.is_compute_bound()
        {
            return Self { lines, pack: 1, packs: tuning.staged_packs, loading: Loading::Staged, crosses_lines: false };
        }

        let mut classes = tuning.classes.iter().filter(|class| class.node_bytes.contains(&node_bytes));
        let suits = |class: &&TileClass| match class.only {
            Only::CheapJoins => workload.has_cheap_joins(),
            Only::SmallItems => width == 1 && lines.item_bytes() <= 4,
            Only::Any => true,
        };
        let class = classes.find(suits).expect("the last class fits all");
        let by_loads = floor_power(lines.items_in(tuning.pack_loads) / width).min(tuning.longest_pack);
        let wanted = lines.vector_pack(width).map_or(tuning.computed_pack, |pack| (pack * class.vectors).min(by_loads));
        let wanted = wanted.max(class.least_pack);
        // An input that loads nothing is sized as if it loaded words.
        let row_bytes = if lines.item_bytes() > 0 { lines.item_bytes() * width } else { 4 };
        let filling = floor_power(problem.tuning.thread_bytes / row_bytes).min(*class.items.end());
        let items = filling.max(wanted).max(*class.items.start()).min(workload.unroll_limit(width));

        // A pack must not leave its line.
        let pack = wanted.min(items).min(match problem.list {
            List::Stack => 1,
            _ if inner.len() > 1 => alignment(inner[0].extent | start_multiple, tuning.longest_pack),
            _ => tuning.longest_pack,
        });
        let most_packs = match pack {
            1 => tuning.most_single_packs,
            _ if workload.is_bound_by_joins(width) => tuning.most_slow_join_packs,
            _ => tuning.most_packs,
        };
        let packs = (items / pack).min(most_packs).min(floor_power(REGISTER_BYTES / node_bytes));
        Self { lines, pack, packs, loading: Loading::Direct, crosses_lines: false }
    }

    /// The same for one group, with packs that cross the ends of its lines if others would be very short.
    pub fn perhaps_crossing(problem: &Problem<'_>, outer: &[&Dimension]) -> Self {
        let (space, workload) = (problem.space, problem.workload);
        let tile = Self::new(problem, &space.inner[0], 1, space.first | space.step, outer);
        let (tuning, pack_bytes) = (&problem.tuning.tiles, tile.pack * tile.lines.item_bytes());
        let is_short = tile.pack < tuning.least_whole_pack && (1..tuning.least_whole_bytes).contains(&pack_bytes);
        if space.inner.len() == 1 || problem.list != List::None || !is_short {
            return tile;
        }
        let items = workload.unroll_limit(1).min(floor_power(tuning.crossing_items / problem.operands.len()));
        let pack = floor_power(tuning.crossing_pack.min(space.inner[0].extent + 1).min(items));
        if pack <= tile.pack {
            return tile;
        }
        let lines = Lines::new(&problem.operands, &space.inner[0], 1, outer.iter().copied().chain(&space.inner[1..]));
        Self {
            lines,
            pack,
            packs: (items / pack).min(tile.packs).min(tuning.most_packs),
            loading: Loading::Direct,
            crosses_lines: true,
        }
    }

    /// For packs of `items` items.
    pub fn accesses(&self, items: usize) -> PerOperand<Access> {
        self.lines.accesses(if self.crosses_lines { 1 } else { items }, self.loading)
    }
}
