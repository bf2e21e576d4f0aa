//! Runs a job on a GPU.

use super::arguments::Shared;
use super::inputs::Inputs;
use super::kernels::Family;
use super::outputs::Outputs;
use super::plan::{Access, Plan, Template, plan};
use super::preamble::Preamble;
use super::program::{Program, Recipe};
use super::source;
use crate::array::Array;
use crate::driver::{Gpu, Kernel, Properties, Queue, Scratch, lock};
use crate::error::{Error, Result};
use crate::job::{Groups, Job, Mode};
use smallvec::SmallVec;

/// The source of each kernel that `job` would launch: on its own GPU if it has one, else on a typical one.
pub fn sources(job: &Job<'_>, recipe: &Recipe<'_>) -> Result<Vec<String>> {
    let gpu = job.bindings.site.device().gpu.as_ref();
    let program = Program::new(recipe)?;
    let properties = gpu.map_or(Properties::TYPICAL, |gpu| gpu.stream.context.model.properties);
    let plans = plan(job, program.workload, properties)?;
    Ok(plans.iter().map(|plan| source::reduction(&program, &plan.variant).text).collect())
}

/// Loads the kernels that `job` would launch.
pub fn prepare(gpu: &Gpu, job: &Job<'_>, recipe: &Recipe<'_>) -> Result<()> {
    let (context, queue) = (&gpu.stream.context, gpu.stream.enter()?);
    let family = Family::of(recipe, &job.bindings.captures.key)?;
    for plan in plan(job, family.program.workload, context.model.properties)? {
        family.kernel(&queue, &plan.variant)?;
    }
    Preamble::prepare(&queue, job)
}

/// Queues `job`, which has at least one group. It waits only for results that go to the host.
///
/// # Safety
/// `recipe` describes the operator and the input that `job` was bound from. `arrays` are writable, on the host or on
/// `gpu`, have the recipe's parts as their types and an item for each group, and are initialised if it accumulates.
pub unsafe fn run(gpu: &Gpu, job: &Job<'_>, recipe: &Recipe<'_>, arrays: &[Array<'_>]) -> Result<()> {
    let (context, bindings) = (&gpu.stream.context, &job.bindings);
    let family = Family::of(recipe, &bindings.captures.key)?;
    let program = &family.program;
    if program.refuses_empty && matches!(&job.groups, Groups::Regular(walks) if walks[0].length == 0) {
        return Err(Error::Empty { group: 0 });
    }
    let plans = plan(job, program.workload, context.model.properties)?;
    // Early, since a subscriber that ran while the outputs are half ready could panic, or wait for the device's lock.
    #[cfg(feature = "tracing")]
    for plan in &plans {
        event!(TRACE, operator = program.name, plan.blocks, plan.threads, ?plan.variant, "launching");
    }
    let queue = gpu.stream.enter()?;
    let kernels: SmallVec<[Kernel; 2]> =
        plans.iter().map(|plan| family.kernel(&queue, &plan.variant)).collect::<Result<_>>()?;

    let variant = &plans[0].variant;
    let reads_padding = plans.iter().any(|plan| plan.variant.leaves.iter().any(Access::reads_padding));
    let mut inputs = Inputs::new(&queue, bindings, reads_padding)?;
    let mut preamble = Preamble::new(&queue, job, variant.env_in_memory, &mut inputs)?;
    let signals = match variant.template {
        Template::Rows => job.groups.count() == 1,
        template => matches!(template, Template::Segments { short: false, .. }),
    };
    let mut outputs = Outputs::new(gpu, &queue, arrays, recipe.mode, signals)?;

    let (mut in_turn, mut of_graph) = (lock(&gpu.scratch), Scratch::default());
    let scratch = if queue.is_capturing { &mut of_graph } else { &mut *in_turn };
    let most = |need: fn(&Plan<'_>) -> usize| plans.iter().map(need).max().unwrap_or(0);
    let partials =
        scratch.partials(&queue, most(|plan| plan.partial_nodes).saturating_mul(program.workload.node_bytes))?;
    let tickets = scratch.tickets(&queue, most(|plan| plan.tickets))?;
    let placed = preamble.place(&queue, scratch, &mut inputs)?;

    let own_failures = can_fail_by_itself(&queue, job, program, recipe.mode, arrays);
    let launched = outputs.begin(gpu, &queue, recipe.mode, own_failures, !inputs.upstream.is_empty()).and_then(|()| {
        preamble.survey(&queue, scratch)?;
        let shared = Shared {
            leaves: &bindings.leaves,
            env: &bindings.captures.bytes,
            bases: &inputs.bases,
            list: placed.list,
            outputs: &outputs,
            upstream: std::array::from_fn(|index| inputs.upstream.get(index).copied().unwrap_or(0)),
            first_site: family.first_site,
            partials,
            tickets,
            env_in_memory: placed.env,
        };
        let addresses = placed.segments.as_ref().map_or(&[][..], |addresses| addresses);
        plans.iter().zip(kernels).try_for_each(|(plan, kernel)| {
            // SAFETY: the kernel was compiled for this plan. The job's layouts are checked against its arrays, a survey
            // gates offsets that are not, the scratch is sized by the plans, and the caller vouches for the outputs.
            unsafe { queue.launch(kernel, plan.blocks, plan.threads, &shared.arguments(plan, addresses)) }
        })
    });
    drop(in_turn);
    launched.inspect_err(|_| outputs.abandon(&queue))?;
    // SAFETY: the kernels are launched, and the caller vouches for the arrays.
    unsafe { outputs.finish(gpu, &queue) }
}

/// Whether the kernels may write a failure to `outputs` that no input has passed on.
fn can_fail_by_itself(queue: &Queue<'_>, job: &Job<'_>, program: &Program, mode: Mode, outputs: &[Array<'_>]) -> bool {
    let may_be_empty = program.filters || matches!(job.groups, Groups::Ragged { .. });
    let may_have_failed = |array: &Array<'_>| {
        array.allocation().map_or(array.is_on_gpu(), |allocation| allocation.status(queue).is_some())
    };
    let shares_failures = mode == Mode::Accumulate && outputs.len() > 1 && outputs.iter().any(may_have_failed);
    !program.panic_sites.is_empty() || may_be_empty && program.refuses_empty || shares_failures
}
