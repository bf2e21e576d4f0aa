//! A chain as the steps that `stages/stages.cuh` lists.

use super::Ending;
use super::rows::Measured;
use crate::algorithm::reduce::Phase;
use crate::algorithm::reduce::plan::Costs;
use crate::algorithm::reduce::program::{Code, costs, result_members, tree_members};
use crate::error::Result;
use crate::job::{Bindings, Body, CppType, HeldCode, InputCode, Mode, Part, TreeCode, Work};
use crate::schedule::{Program, ProgramCache, ProgramText, clear_padding, stores};
use gpured_lang::Cx;
use std::any::TypeId;
use std::ops::Range;

/// What the planner needs to know of a program.
#[derive(Default)]
pub struct Facts {
    /// For each item, roughly.
    pub instructions: usize,
    /// The most that a step keeps of an item, the largest that one stores, and the nodes of all together.
    pub held_bytes: usize,
    pub stored_bytes: usize,
    pub node_bytes: usize,
    /// Those that each step loads.
    pub operands: Vec<Range<usize>>,
    /// Whether a scan may come to a prefix that has no answer, which the kernel could not pass on.
    pub lacks_an_answer: bool,
    pub reduction: Option<Reduction>,
}

/// That which ends a chain.
pub struct Reduction {
    pub costs: Costs,
    pub filters: bool,
    pub refuses_empty: bool,
    /// Its outputs come before those of the stages.
    pub outputs: usize,
}

pub fn of(ending: Ending<'_>, bindings: &Bindings<'_>) -> Result<&'static (Program, Facts)> {
    static PROGRAMS: ProgramCache<(TypeId, Option<TypeId>, Mode), Facts> = ProgramCache::new();
    let key = match ending {
        Ending::Collect { pipeline, split } => (pipeline.code_id(), Some(split.id), Mode::Overwrite),
        Ending::Reduce { recipe, mode, .. } => (recipe.types(), None, mode),
    };
    PROGRAMS.get(key, bindings, |cx| emit(ending, cx))
}

/// An input that is its one operand, for a `lift` that takes an item.
fn given(item: &CppType, filters: bool) -> InputCode {
    let mut body = Body::default();
    body.operand_types.push(item.name.clone());
    InputCode { body, item: "operand0".into(), filters }
}

fn apart(parts: &[Part]) -> impl Iterator<Item = Part> {
    parts.iter().map(|part| Part { path: Part::APART.into(), element: part.element })
}

fn emit(ending: Ending<'_>, cx: &mut Cx) -> (ProgramText, Facts) {
    let (mut body, mut facts) = (Body::holding_stages(), Facts::default());
    let mut text = match ending {
        Ending::Collect { pipeline, split } => {
            let ((item, out), parts) = (pipeline.emit_any(cx, &mut body), (split.list)());
            let (name, operand_types, members) = ("collect".into(), Vec::new(), String::new());
            let text = ProgramText { name, operand_types, out: out.clone(), parts: apart(&parts).collect(), members };
            body.hold((item, out), false, Work::Store(parts));
            text
        }
        Ending::Reduce { recipe, mode, .. } => {
            let code = recipe.emit_within(body, cx, Phase::Whole(mode));
            let InputCode { item, filters, .. } = code.input;
            body = code.input.body;
            body.hold((item, code.item.clone()), filters, Work::Reduce);
            let (text, found) = Code { input: given(&code.item, filters), ..code }.finish(cx, mode);
            facts.weigh_tree(found.costs, 1);
            facts.reduction = Some(Reduction {
                costs: found.costs,
                filters,
                refuses_empty: found.refuses_empty,
                outputs: text.parts.len(),
            });
            text
        }
    };
    text.operand_types.clone_from(&body.operand_types);

    let (steps, panics) = (body.held.take().expect("it holds stages"), !cx.panic_sites().is_empty());
    let (mut structs, mut names) = (Vec::new(), Vec::new());
    for (number, step) in steps.iter().enumerate() {
        let is_last = number + 1 == steps.len();
        let work = match &step.work {
            Work::With(tree) | Work::Scan(tree) => {
                let verb = if matches!(step.work, Work::With(_)) { "with" } else { "scan" };
                names.push(format!("{verb}_{}", tree.operator.name));
                tree_work(step, tree, number, panics, &mut facts)
            }
            Work::Store(parts) if is_last => store_work(step, parts, 0, &mut facts),
            Work::Store(parts) => {
                names.push("store".into());
                text.parts.extend(apart(parts));
                store_work(step, parts, text.parts.len() - parts.len(), &mut facts)
            }
            Work::Reduce => {
                "static constexpr auto KIND = gpured::StepKind::Reduce;\nusing Operator = Pipeline;\n".into()
            }
        };
        facts.instructions += step.input.body.cost as usize;
        facts.held_bytes = facts.held_bytes.max(if is_last { 0 } else { step.item.size });
        facts.operands.push(step.operands.clone());
        structs.push(step_struct(&steps, number, &body.parameters(), &work));
    }
    // Each names the next, and so follows it.
    text.members.extend(structs.into_iter().rev());
    names.push(text.name);
    (ProgramText { name: names.join("_"), ..text }, facts)
}

impl Facts {
    /// Whether its reduction may come to an empty one among the `rows`, and have no answer.
    pub fn can_refuse(&self, rows: &Measured<'_>) -> bool {
        self.reduction.as_ref().is_some_and(|it| it.refuses_empty && (it.filters || rows.segments.is_some()))
    }

    fn weigh_tree(&mut self, costs: Costs, joins: usize) {
        self.instructions += costs.lift + joins * costs.combine.max(1);
        self.node_bytes += costs.node_bytes;
    }
}

fn tree_work(step: &HeldCode, tree: &TreeCode, number: usize, panics: bool, facts: &mut Facts) -> String {
    /// The unrolled copies of a scan's operator for each item.
    const SCAN_JOINS: usize = 10;
    let (input, is_scan) = (given(&step.item, step.input.filters), matches!(step.work, Work::Scan(_)));
    let costs = costs(&input, &tree.operator, &tree.acc, panics);
    facts.weigh_tree(costs, if is_scan { SCAN_JOINS } else { 1 });
    if is_scan {
        facts.instructions += tree.operator.finish.cost as usize;
        facts.held_bytes = facts.held_bytes.max(costs.node_bytes);
        facts.lacks_an_answer |= input.filters && tree.operator.empty.is_none();
    }
    format!(
        "static constexpr auto KIND = gpured::StepKind::{kind};
using Operator = Step{number};
using Result = {result};
static constexpr bool PANICS = {panics}, OUTLINED = false;
{tree}{results}",
        kind = if is_scan { "Scan" } else { "With" },
        result = tree.result.name,
        tree = tree_members(&input, &tree.operator, &tree.acc, costs.node_bytes),
        results = result_members(&tree.operator, "Result"),
    )
}

fn store_work(step: &HeldCode, parts: &[Part], first: usize, facts: &mut Facts) -> String {
    facts.stored_bytes = facts.stored_bytes.max(step.item.size);
    format!(
        "static constexpr auto KIND = gpured::StepKind::Store;
static constexpr int FIRST_OUTPUT = {first};
static constexpr bool SPLITS = {splits};
static GPURED_INLINE void clear_item_padding(Item& value) {{
{padding}}}
static GPURED_INLINE void write(const u64* outputs, u64 index, const Item& out) {{
{stores}}}
",
        splits = !parts[0].path.is_empty(),
        padding = clear_padding(&step.item),
        stores = stores(parts, first),
    )
}

/// `work` has the members for what step `number` does with its items.
fn step_struct(steps: &[HeldCode], number: usize, parameters: &str, work: &str) -> String {
    let (HeldCode { input, operands, item, .. }, before) = (&steps[number], &steps[..number]);
    format!(
        "struct Step{number} {{
using Env = ::Env;
using Item = {item};
using Next = {next};
static constexpr int FIRST_OPERAND = {first}, END_OPERAND = {end};
static constexpr bool IS_LAST = {is_last}, IS_FIRST_TREE = {is_first_tree};
static constexpr bool FOLLOWS_HOLES = {follows_holes}, MAKES_HOLES = {filters};
template <class Held, class Staged>
static GPURED_INLINE bool make(u32& panic, const Env& env, Item& item, const Held& {held}, const Staged& {staged}{parameters}) {{
{statements}  item = {made};
  return true;
}}
{work}}};
",
        item = item.name,
        next = if number + 1 < steps.len() { format!("Step{}", number + 1) } else { "void".into() },
        first = operands.start,
        end = operands.end,
        is_last = number + 1 == steps.len(),
        is_first_tree = before.iter().all(|step| matches!(step.work, Work::Store(_))),
        follows_holes = before.last().is_some_and(|step| step.input.filters && matches!(step.work, Work::With(_))),
        filters = input.filters,
        held = HeldCode::ITEM,
        staged = HeldCode::RESULT,
        statements = input.body.statements,
        made = input.item,
    )
}
