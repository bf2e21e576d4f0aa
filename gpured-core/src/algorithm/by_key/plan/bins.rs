//! One pass that fills bins, for an operator whose operands may come in any order.

use super::Problem;
use super::sweep::Source;
use crate::algorithm::by_key::program;
use crate::algorithm::by_key::tuning::GENERATIONS;
use crate::algorithm::floor_power;
use crate::error::Result;
use crate::job::{Bindings, IterationSpace};
use crate::schedule::{Launch, Pipeline, Schedule};
use gpured_kernels::{DeliverBinsArguments, DeliverBinsPolicy, FillBinsArguments, FillBinsPolicy, THREADS};

/// The instructions that each word of a bin adds to an item.
const WORD_COST: usize = 8;

pub struct Plan<'a> {
    /// The items' and the keys'.
    both: Bindings<'a>,
    space: IterationSpace,
    /// Whether the keys come from the items' first operands, and so add none.
    shares_operands: bool,
    bin_bytes: usize,
}

impl<'a> Plan<'a> {
    /// `None` if bins cannot serve, or would be slower.
    pub fn new(problem: &Problem<'a, '_>) -> Result<Option<Self>> {
        let (keys, tuning) = (problem.keys, &problem.target.tuning(GENERATIONS).bins);
        let fits = |&bytes: &usize| bytes <= tuning.most_bytes && bytes * keys.groups <= tuning.most_global_bytes;
        let Some(bin_bytes) = problem.facts.bin_words.map(|words| 4 * words).filter(fits) else { return Ok(None) };

        let mut both = problem.job.bindings.reborrow();
        let (first_key, item_shape) = (both.operands.len(), both.operands[0].layout.shape);
        let key_shape = keys.source.bind_keys(&mut both)?;
        // Stages among the keys have been collected since they were first bound.
        both.operands.truncate(first_key);
        both.operands.extend(keys.bindings.operands.iter().copied());
        let (of_items, of_keys) = both.operands.split_at(first_key);
        let shares_operands =
            of_keys.len() <= of_items.len() && of_keys.iter().zip(of_items).all(|(key, item)| key.is_same_as(item));
        if shares_operands {
            both.operands.truncate(first_key);
        }
        let shape = if item_shape.len() > 1 { item_shape } else { key_shape };
        for operand in both.operands.iter_mut().filter(|operand| operand.layout.shape != shape) {
            // Scattered views of two shapes cannot be stepped through together.
            let Ok(layout) = operand.layout.reshape(&shape) else { return Ok(None) };
            operand.layout = layout;
        }
        Ok(Some(Self { space: IterationSpace::whole(&both.operands), both, shares_operands, bin_bytes }))
    }

    pub fn schedule<'s>(&'s self, problem: &Problem<'s, '_>) -> Result<Schedule<'s>> {
        let (keys, target, costs) = (problem.keys, problem.target, problem.facts.reduction.costs);
        let (count, groups, tuning) = (keys.len(), keys.groups, &target.tuning(GENERATIONS).bins);
        let program = program::filling(problem.recipe, problem.mode, keys, &self.both, self.shares_operands)?;
        let pipeline = Pipeline::for_step(program, self.both.view());
        let source = Source::of(pipeline, &self.space, program::of_keys(keys)?.1.cost + costs.lift);
        let sweep = source.sweep(2 * costs.combine + WORD_COST * self.bin_bytes / 4, true, target);
        let is_light = source.item_bytes() + costs.node_bytes <= tuning.light_bytes;
        let block = if is_light { tuning.threads } else { tuning.threads / 2 };
        let share = count.div_ceil(target.multiprocessors()).next_multiple_of(block * sweep.pack);

        // Clearing and reading the bins should cost less than filling them.
        let (most_bytes, global_slots) = (target.dynamic_shared_bytes(1), groups.next_multiple_of(2));
        let spare_slots = |slot_bytes: usize| (tuning.spare_shared_bytes.min(most_bytes) / slot_bytes).min(share / 4);
        let with_hole = (groups + 1).next_multiple_of(2);
        let caches = with_hole * self.bin_bytes > most_bytes || groups > share;
        let slot_bytes = self.bin_bytes + if caches { size_of::<u32>() } else { 0 };
        let copies = if caches { 1 } else { floor_power(spare_slots(slot_bytes) / with_hole).min(32) };
        let shared_slots = if caches { spare_slots(slot_bytes) / 2 * 2 } else { with_hole * copies };

        let mut schedule = problem.schedule_of(pipeline);
        let bins = schedule.cleared(global_slots * self.bin_bytes);
        let policy =
            FillBinsPolicy { block, pack: sweep.pack, packs: sweep.packs, caches, checks: keys.source.may_stray() };
        let arguments = FillBinsArguments { count, share, groups, copies, shared_slots, global_slots, bins };
        let launch =
            Launch::new(policy, arguments, count.div_ceil(share), block).with_shared(shared_slots * slot_bytes);
        schedule.push_step(pipeline, launch.reading(source.reading(sweep.pack, true, 1)))?;

        let arguments = DeliverBinsArguments { groups, slots: global_slots, bins };
        let launch = Launch::new(DeliverBinsPolicy { block: THREADS }, arguments, groups.div_ceil(THREADS), THREADS);
        schedule.push(launch.reading(source.reading(1, false, 1)))?;
        Ok(schedule)
    }
}
