//! Fits a team of threads to the rows of a chain.

use super::Held;
use super::program::Facts;
use super::rows::Measured;
use super::tuning::{GENERATIONS, Tuning};
use crate::algorithm::loads::{Lines, Loading, Storage, VECTOR_BYTES};
use crate::algorithm::offsets::Located;
use crate::algorithm::{Target, alignment, floor_power, reduce};
use crate::error::Result;
use crate::job::{Dimension, GroupLayout, IterationSpace, Job};
use crate::schedule::{Launch, List, Pipeline, Reading, Schedule};
use gpured_kernels::{StagesArguments, StagesPolicy, THREADS, WARPS};

/// Of every GPU.
const MOST_BLOCK_WARPS: usize = 32;
const REGISTERS: usize = 64 << 10;
/// The part of a block's shared memory that stores may go through.
const STAGED_BYTES: usize = 32 << 10;

/// The threads that hold a row, as in `stages/team.cuh`.
#[derive(Clone, Copy)]
pub struct Team {
    pack: usize,
    packs: usize,
    has_rest: bool,
    lanes: usize,
    /// Of each of its `blocks`.
    warps: usize,
    blocks: usize,
    /// Those of an item that a thread holds or loads at once.
    item_bytes: usize,
}

fn space_of<'j>(job: &'j Job<'_>) -> &'j IterationSpace {
    let GroupLayout::Regular(spaces) = &job.groups else { unreachable!("its groups are axes") };
    &spaces[0]
}

fn lines(storage: &[Storage], space: &IterationSpace) -> Lines {
    Lines::new(storage, &space.inner[0], 0, space.inner[1..].iter().chain(&space.outer))
}

/// Whether the `operand` is an array with dense rows that it does not repeat, and so is not in the cache.
fn is_read_once(space: &IterationSpace, storage: &[Storage], operand: usize) -> bool {
    let moves = |dimension: &Dimension| dimension.extent == 1 || dimension.strides[operand] != 0;
    let is_dense = matches!(&space.inner[..], [line] if line.strides[operand] == 1);
    storage[operand].size > 0 && is_dense && space.outer.iter().all(moves)
}

impl Team {
    /// One for the `rows` of `job`, which it may split; `None` if the stages are better taken one by one.
    pub fn choose<'r>(
        job: &Job<'_>,
        rows: Measured<'r>,
        facts: &Facts,
        target: Target,
    ) -> Option<(Self, Measured<'r>)> {
        let (space, tuning, items) = (space_of(job), target.tuning(GENERATIONS), job.bindings.items());
        let storage = Storage::of(&job.bindings.operands, space);
        let loaded = facts.operands.iter().map(|step| storage[step.clone()].iter().map(|operand| operand.size).sum());
        let item_bytes = loaded.fold(facts.held_bytes.max(4), usize::max);
        if facts.lacks_an_answer
            || item_bytes.max(facts.stored_bytes) > tuning.most_item_bytes
            || facts.node_bytes > tuning.most_node_bytes
            || facts.instructions > tuning.unroll_budget
            || space.nearest_outer(&job.bindings.operands).is_some()
        {
            return None;
        }
        let thread_bytes = if rows.may_split { tuning.piece_thread_bytes } else { tuning.thread_bytes };
        let thread_items =
            floor_power((thread_bytes / item_bytes).min(tuning.unroll_budget / facts.instructions.max(1)));

        // A pack crosses the end of no row and of no line.
        let lines = lines(&storage, space);
        let ends = rows.longest | items | space.inner[0].extent | usize::from(rows.segments.is_some());
        let by_loads = lines.vector_pack(1).unwrap_or(VECTOR_BYTES / 4).min(lines.items_in(tuning.pack_loads));
        let pack = floor_power(by_loads.min(alignment(ends, thread_items)));
        // Where that leaves few items to a pack, the last of a row may be short instead.
        let staged_items = floor_power(STAGED_BYTES / THREADS / facts.stored_bytes.max(1)).min(thread_items);
        let by_stores = STAGED_BYTES / (32 * MOST_BLOCK_WARPS) / facts.stored_bytes.max(1);
        let loose = lines.vector_pack(1).unwrap_or(VECTOR_BYTES / 4);
        let loose = floor_power(loose.min(by_stores).min(staged_items).min(rows.longest.next_power_of_two()));
        let has_rest = alignment(ends, thread_items) < loose.min(tuning.least_pack) && space.inner.len() == 1;
        let (pack, thread_items) = if has_rest { (loose, staged_items) } else { (pack, thread_items) };
        let largest =
            Self { pack, packs: thread_items / pack, has_rest, lanes: 32, warps: WARPS, blocks: 1, item_bytes };
        if rows.may_split && items > largest.capacity() {
            return Some((largest, rows.split(largest.capacity())));
        }
        let team = match rows.longest <= 32 * thread_items {
            true => largest.within_a_warp(rows.longest, lines.item_bytes(), tuning),
            false => largest.over_warps(rows.longest, target, tuning)?,
        };
        // A cluster waits for its blocks at its first tree, and a row that may be split need have none.
        let team = if rows.may_split { team } else { team.thinned(rows, target, tuning) };
        let is_wasteful = rows.count.saturating_mul(team.capacity()) / tuning.most_waste > items;
        (!is_wasteful).then_some((team, rows))
    }

    fn capacity(&self) -> usize {
        self.pack * self.packs * self.lanes * self.warps * self.blocks
    }

    fn threads(&self) -> usize {
        self.lanes * self.warps * self.blocks
    }

    fn within_a_warp(self, length: usize, loaded_bytes: usize, tuning: &Tuning) -> Self {
        let row_packs = length.div_ceil(self.pack).next_power_of_two();
        // A team needs at least as many lanes as a lane has packs.
        let by_packs = (row_packs / self.packs).max(1 << row_packs.ilog2().div_ceil(2));
        let lanes =
            by_packs.max(floor_power(tuning.line_bytes / (self.pack * loaded_bytes.max(1)))).min(row_packs).min(32);
        Self { lanes, packs: row_packs / lanes, warps: 1, ..self }
    }

    fn over_warps(self, length: usize, target: Target, tuning: &Tuning) -> Option<Self> {
        let warps = length.div_ceil(32 * self.pack * self.packs);
        let blocks = warps.div_ceil(tuning.block_warps).next_power_of_two().min(target.cluster_blocks());
        Some(Self { lanes: 32, warps: warps.div_ceil(blocks), blocks, ..self })
            .filter(|team| team.warps <= MOST_BLOCK_WARPS)
    }

    /// Spreads a row over more warps for as long as the rows leave the GPU idle.
    fn thinned(mut self, rows: Measured<'_>, target: Target, tuning: &Tuning) -> Self {
        while self.lanes == 32 && self.packs > 1 && self.packs * self.pack * self.item_bytes > tuning.least_thread_bytes
        {
            let is_idle = rows.count.saturating_mul(self.threads()) < target.multiprocessors() * tuning.least_threads;
            match (Self { packs: self.packs / 2, ..self }).over_warps(rows.longest, target, tuning) {
                Some(thinner) if is_idle => self = thinner,
                _ => break,
            }
        }
        self
    }
}

/// The launches for `job`, which is that of `held` or reads what its other stages gave.
pub fn schedule<'a>(held: &Held<'a, '_>, job: &'a Job<'_>) -> Result<Schedule<'a>> {
    let &Held { rows, team, mode, program: (program, facts), target, .. } = held;
    let (space, items, tuning) = (space_of(job), job.bindings.items(), target.tuning(GENERATIONS));
    let (reduction, can_refuse) = (facts.reduction.as_ref(), facts.can_refuse(&rows));
    let results = if reduction.is_none() {
        items
    } else if rows.are_pieces {
        1
    } else {
        rows.count
    };
    let mut schedule = Schedule::of(Pipeline { program, bindings: job.bindings.view(), mode, can_refuse }, results);
    schedule.resize_outputs(reduction.map_or(0, |it| it.outputs).., items);

    let offsets = rows.segments.map(|it| Located::within(&mut schedule, it).map(Located::integers)).transpose()?;
    let (offsets, joined) = (offsets.unwrap_or_default(), reduction.filter(|_| rows.are_pieces));
    let team_warps = (team.warps * team.blocks).next_power_of_two();
    let (blocks, threads) = match team_warps {
        1 => (rows.count.div_ceil(THREADS / team.lanes), THREADS),
        _ => (rows.count.saturating_mul(team.blocks), 32 * team.warps),
    };
    let staged_packs = if team.lanes == 32 { 1 } else { team.packs };
    let storage = Storage::of(&job.bindings.operands, space);
    let policy = StagesPolicy {
        pack: team.pack,
        packs: team.packs,
        lanes: team.lanes,
        team_warps,
        cluster: team.blocks,
        is_full: team.warps.is_power_of_two()
            && offsets.bytes == 0
            && blocks * threads * team.pack * team.packs == items,
        has_rest: team.has_rest,
        staged_bytes: if team.has_rest { staged_packs * team.pack * facts.stored_bytes } else { 0 },
        offset_bytes: offsets.bytes,
        leaves_nodes: joined.is_some(),
        prefetches: team.lanes == 32
            && (facts.operands[0].end..storage.len()).any(|it| is_read_once(space, &storage, it)),
    };
    let lines = lines(&storage, space);
    let arguments = StagesArguments {
        rows: rows.count,
        period: rows.longest,
        items,
        step: if space.groups > 1 { 0 } else { rows.longest },
        offsets: offsets.address,
        nodes: schedule.scratch(joined.map_or(0, |it| rows.count * it.costs.node_bytes)),
    };
    let loads_later = team.blocks == 1 && !team.has_rest && facts.operands[1..].iter().any(|step| !step.is_empty());
    let spare_registers = tuning.spare_registers + usize::from(loads_later) * tuning.loading_registers;
    let registers = (team.pack * team.packs * team.item_bytes + 2 * facts.node_bytes) / 4 + spare_registers;
    let resident_threads = (REGISTERS / registers).min(target.blocks_per_multiprocessor() * THREADS);
    let accesses = lines.accesses(team.pack, Loading::Direct);
    let reading = Reading {
        space,
        outer: space.outer_from(0),
        inner: space.inner.iter().collect(),
        accesses: accesses.clone(),
        list: List::None,
        intermediate: None,
        items,
        outlined: false,
        resident_blocks: (resident_threads / threads.next_power_of_two().max(THREADS)).max(1),
    };
    let launch = Launch::new(policy, arguments, blocks, threads).with_shared(threads * policy.staged_bytes);
    schedule.push(launch.reading(reading).clustered(team.blocks > 1))?;
    if let Some(reduction) = joined {
        reduce::plan::add_join(&mut schedule, job, accesses, (arguments.nodes, rows.count), reduction.costs, target)?;
    }
    Ok(schedule)
}
