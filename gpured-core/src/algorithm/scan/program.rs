//! A fused scan as the members of `Pipeline` that `layers/thread.cuh` and `scan/items.cuh` list.

use super::Fused;
use crate::algorithm::reduce::plan::Costs;
use crate::algorithm::reduce::program::{costs, result_members, tree_members};
use crate::error::Result;
use crate::job::{Body, InlinedStage, Job, Prefixes};
use crate::schedule::{Program, ProgramCache, ProgramText};
use gpured_lang::Cx;
use std::any::TypeId;
use std::ops::Range;

/// What the planner needs to know of a program.
pub struct Facts {
    pub costs: Costs,
    /// The instructions from a prefix to its output, roughly.
    pub deliver: usize,
    pub filters: bool,
    pub has_empty_answer: bool,
    /// The operands of the scan's own input.
    pub scanned: Range<usize>,
}

/// `job` has the scan of `fused` inlined.
pub fn of(fused: &Fused<'_>, job: &Job<'_>, prefixes: Prefixes<'_>) -> Result<&'static (Program, Facts)> {
    static PROGRAMS: ProgramCache<(TypeId, TypeId, bool), Facts> = ProgramCache::new();
    let continues = prefixes.earlier.is_some();
    PROGRAMS.get((fused.pipeline.code_id(), fused.split.id, continues), &job.bindings, |cx| emit(fused, continues, cx))
}

fn emit(fused: &Fused<'_>, continues: bool, cx: &mut Cx) -> (ProgramText, Facts) {
    let mut body = Body::inlining_a_stage();
    let (item, out) = fused.pipeline.emit_any(cx, &mut body);
    let InlinedStage { mut input, operands, operator, acc, result } =
        *body.inlined.take().expect("the pipeline has a stage");
    // Holes stand for the earlier items.
    let filters = input.filters;
    input.filters |= continues;
    input.body.operand_types.clone_from(&body.operand_types);

    let costs = costs(&input, &operator, &acc, !cx.panic_sites().is_empty());
    let members = format!(
        "{tree}using Scanned = {scanned};
static constexpr int FIRST_SCANNED = {first}, END_SCANNED = {end};
{results}static GPURED_INLINE bool make(u32& panic, const Env& env, Out& out, const Scanned& {variable}{parameters}) {{
{statements}  out = {item};
  return true;
}}
",
        tree = tree_members(&input, &operator, &acc, costs.node_bytes),
        scanned = result.name,
        first = operands.start,
        end = operands.end,
        results = result_members(&operator, "Scanned"),
        variable = InlinedStage::VARIABLE,
        parameters = body.parameters(),
        statements = body.statements,
    );
    let deliver = body.cost as usize + operator.finish.cost as usize + out.size.div_ceil(16);
    let facts = Facts { costs, deliver, filters, has_empty_answer: operator.empty.is_some(), scanned: operands };
    let (name, parts) = (operator.name, (fused.split.list)());
    (ProgramText { name, operand_types: body.operand_types, out, parts, members }, facts)
}
