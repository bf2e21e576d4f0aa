//! What a thread of the kernel for columns loads at once.

use super::columns::MAX_NODE_BYTES;
use super::order::Order;
use super::problem::Problem;
use crate::algorithm::loads::{Lines, VECTOR_BYTES};
use crate::algorithm::nearness::{self, places};
use crate::algorithm::{alignment, floor_power};
use crate::schedule::List;

/// It is `width` of the `columns` of a matrix, or else `pack` rows of one.
pub struct Bundling {
    pub columns: usize,
    pub width: usize,
    pub pack: usize,
    pub lines: Lines,
}

impl Bundling {
    pub fn new(problem: &Problem<'_>, order: &Order<'_>) -> Self {
        Self::down(problem, order).unwrap_or_else(|| {
            let (own, rank) = (Self::across(problem, order, 1), nearness::continuing(&order.outer));
            let may_span = rank > 1 && places(order.outer[..rank].iter().copied()) <= order.near_groups;
            let is_better = |wider: &Self| wider.width > alignment(own.columns, own.width);
            may_span.then(|| Self::across(problem, order, rank)).filter(is_better).unwrap_or(own)
        })
    }

    /// `None` unless the rows of a short line lie nearer in memory than the columns do.
    fn down(problem: &Problem<'_>, order: &Order<'_>) -> Option<Self> {
        let (line, others) = problem.space.inner.split_first().filter(|(_, others)| !others.is_empty())?;
        let lines = Lines::new(&problem.operands, line, 0, others.iter().chain(order.outer.iter().copied()));
        let by_loads = lines.vector_pack(1)?.min(lines.items_in(problem.tuning.columns.bundle_loads));
        let pack = alignment(line.extent, floor_power(by_loads.min(problem.workload.unroll_limit(1))));
        let serves = pack > 1 && problem.list == List::None && problem.pitch(line) < problem.pitch(order.outer[0]);
        serves.then_some(Self { columns: order.outer[0].extent, width: 1, pack, lines })
    }

    /// The columns are the places of the first `rank` outer dimensions.
    fn across(problem: &Problem<'_>, order: &Order<'_>, rank: usize) -> Self {
        let (columns, others) = (places(order.outer[..rank].iter().copied()), order.outer[rank..].iter().copied());
        let lines_from = |start_multiple| {
            Lines::new(&problem.operands, order.outer[0], start_multiple, others.clone().chain(&problem.space.inner))
        };
        let lines = lines_from(columns);
        let width = widest(problem, &lines, columns).min(width_by_stores(problem, order));
        // The last bundle of a row ends where the row does.
        Self { columns, width, pack: 1, lines: lines_from(columns % width) }
    }
}

/// The most columns of a bundle with which a warp's stores still fill their sectors, where that matters.
fn width_by_stores(problem: &Problem<'_>, order: &Order<'_>) -> usize {
    let (first, out_bytes) = (order.outer[0], problem.workload.out_bytes.max(1));
    if problem.space.length > problem.tuning.columns.stored_length {
        return usize::MAX;
    }
    match first.output_stride {
        1 if order.outer.len() == 1 => floor_power(VECTOR_BYTES / out_bytes),
        1 => alignment(first.extent, floor_power(VECTOR_BYTES / out_bytes)),
        stride if stride.saturating_mul(out_bytes) < problem.tuning.order.stored_bytes => 1,
        _ => usize::MAX,
    }
}

/// The most that its loads, its registers and its code allow.
fn widest(problem: &Problem<'_>, lines: &Lines, columns: usize) -> usize {
    let (workload, tuning) = (problem.workload, &problem.tuning.columns);
    let node_bytes = workload.node_bytes;
    let loads =
        if columns < tuning.narrow && problem.space.length > *tuning.depth.end() { 1 } else { tuning.bundle_loads };
    let by_loads = lines.vector_pack(1).unwrap_or(1).min(lines.items_in(loads));
    let by_registers = if node_bytes <= tuning.bundled_node_bytes {
        tuning.bundle_bytes / node_bytes
    } else {
        4 / lines.item_bytes().max(1)
    };
    let by_code = workload.unroll_limit(*tuning.depth.start());
    floor_power(
        [by_loads, by_registers, MAX_NODE_BYTES / node_bytes, by_code, columns]
            .into_iter()
            .fold(tuning.bundle_columns, usize::min),
    )
}
