//! An operator and an input as the members of `Pipeline` that `layers/thread.cuh` and `deliver.cuh` list.

use super::Reducer;
use super::plan::{Costs, Folding, slot_bytes};
use crate::algorithm::loads::VECTOR_BYTES;
use crate::error::Result;
use crate::job::{Bindings, Body, CppType, InputCode, Mode, Part, Parts, Presence, Producer};
use crate::memory::Element;
use crate::schedule::{Program, ProgramCache, ProgramText, clear_padding};
use gpured_kernels::REGISTER_BYTES;
use gpured_lang::{Cx, DeviceType, OperatorCode, Type};
use std::any::TypeId;
use std::marker::PhantomData;

/// The part of a reduction that a schedule does. Streamed data and partial results take it in two parts, which meet at
/// nodes of the tree. A node is an `Option` of an accumulator, and is `None` if it has no items.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Phase {
    /// From the items to the results.
    Whole(Mode),
    /// From the items to the node at the root of each group.
    Roots,
    /// The same without the rankings, for a program whose `Facts` are `ranked` and have others.
    UnrankedRoots,
    /// From nodes, which are the job's only operand, to the results.
    Join(Mode),
    /// As `Whole`, with each scalar of an array as an item. It is for a program whose `Facts` have a `scalar`.
    Scalars(Mode),
}

impl Phase {
    pub fn mode(self) -> Mode {
        match self {
            Self::Whole(mode) | Self::Join(mode) | Self::Scalars(mode) => mode,
            Self::Roots | Self::UnrankedRoots => Mode::Overwrite,
        }
    }
}

/// Describes a call as C++, should its kernels not be compiled yet.
pub trait Recipe {
    /// With the phase and the steps chosen at run time, it decides the code.
    fn types(&self) -> TypeId;

    /// That of the items, if the operator reduces each place of an array by itself.
    fn scalar(&self) -> Option<&'static Element>;

    /// An `Option` of the accumulator.
    fn node(&self) -> &'static Element;

    /// Adds what the input reads, and then the operator's captures.
    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<()>;

    /// The input's statements go to `body`.
    fn emit_within(&self, body: Body, cx: &mut Cx, phase: Phase) -> Code;
}

impl dyn Recipe + '_ {
    pub fn emit(&self, cx: &mut Cx, phase: Phase) -> Code {
        self.emit_within(Body::default(), cx, phase)
    }
}

/// The pieces of C++ that an input, an operator and a destination emit.
pub struct Code {
    pub input: InputCode,
    pub operator: OperatorCode,
    pub item: CppType,
    pub acc: CppType,
    pub out: CppType,
    pub parts: Vec<Part>,
}

/// `Cpu` is its CPU form, if it is to run.
pub struct Typed<'a, Op, I, P, Cpu = ()> {
    pub(super) op: &'a Op,
    pub(super) input: &'a I,
    types: PhantomData<fn(P, Cpu)>,
}

impl<'a, Op, I, P, Cpu> Typed<'a, Op, I, P, Cpu> {
    pub fn new(op: &'a Op, input: &'a I) -> Self {
        Self { op, input, types: PhantomData }
    }
}

impl<I: Producer, Op: Reducer<I::Item>, P: Parts<Op::Out>, Cpu> Recipe for Typed<'_, Op, I, P, Cpu> {
    fn types(&self) -> TypeId {
        typeid::of::<(Op, I, P)>()
    }

    fn scalar(&self) -> Option<&'static Element> {
        if let Some(scalar) = Op::OF_SCALARS { Some((scalar.element)()) } else { None }
    }

    fn node(&self) -> &'static Element {
        Element::of::<Option<Op::Acc>>()
    }

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<()> {
        self.input.bind_operands(bindings)?;
        self.op.bind_captures(&mut bindings.captures);
        Ok(())
    }

    fn emit_within(&self, mut body: Body, cx: &mut Cx, phase: Phase) -> Code {
        if let (Phase::Scalars(_), Some(scalar)) = (phase, Op::OF_SCALARS) {
            return (scalar.emit)(self.op, cx, P::list());
        }
        let (item, acc, out, node) = (I::Item::TYPE, Op::Acc::TYPE, Op::Out::TYPE, self.node());
        let types = Types { item, acc, out, node, parts: P::list, filters: I::Presence::FILTERS };
        // Every phase emits the input, since its captures come first in `Env`.
        Code::new(self.input.emit_item(cx, &mut body), self.op.emit_functions(cx), &mut body, &types, cx, phase)
    }
}

/// What a [`Code`] needs of the Rust types.
struct Types {
    item: &'static Type,
    acc: &'static Type,
    out: &'static Type,
    /// An `Option` of the accumulator.
    node: &'static Element,
    parts: fn() -> Vec<Part>,
    filters: bool,
}

impl Code {
    fn new(item: String, operator: OperatorCode, body: &mut Body, types: &Types, cx: &mut Cx, phase: Phase) -> Self {
        let input = InputCode { body: std::mem::take(body), item, filters: types.filters };
        let [acc, out, item] = [types.acc, types.out, types.item].map(|ty| CppType::of_type(cx, ty));
        Self { input, operator, item, acc, out, parts: (types.parts)() }.for_phase(cx, types.node, phase)
    }

    /// Rewrites the code of a whole reduction.
    fn for_phase(mut self, cx: &mut Cx, element: &'static Element, phase: Phase) -> Self {
        let (acc, option) = (&self.acc.name, element.ty);
        match phase {
            Phase::Whole(_) | Phase::Scalars(_) => {}
            Phase::Roots | Phase::UnrankedRoots => {
                (self.out, self.parts) = (CppType::of_type(cx, option), vec![Part { path: String::new(), element }]);
                let (node, some, none) =
                    (&self.out.name, cx.option_of(option, Some("acc")), cx.option_of(option, None));
                self.operator.finish = cx.function("node", node, &[(acc, "acc")], &format!("return {some};"), 1);
                self.operator.empty = Some(cx.function("hole", node, &[], &format!("return {none};"), 1));
                self.operator.name += "_partial";
                if let Some(ranked) = self.operator.ranked.clone().filter(|_| phase == Phase::UnrankedRoots) {
                    let others = ranked.leave_others(cx, &mut self.operator, [&self.item.name, acc, node]);
                    self.acc = CppType::of_type(cx, others);
                }
            }
            Phase::Join(_) => {
                let mut body = Body::default();
                let (is_hole, item) = gpured_lang::open_option(option, &body.operand_of(cx, option));
                body.stop_if(&is_hole);
                self.input = InputCode { body, item, filters: true };
                self.skip_lift(cx);
                self.operator.name += "_join";
            }
        }
        self
    }

    /// Has the operator take accumulators as its items.
    pub fn skip_lift(&mut self, cx: &mut Cx) {
        let acc = &self.acc.name;
        self.operator.lift = cx.function("kept", acc, &[(acc, "acc"), ("u64", "at")], "return acc;", 0);
        self.operator.fold = None;
    }

    /// The program, once `cx` has all its definitions.
    pub fn finish(self, cx: &Cx, mode: Mode) -> (ProgramText, Facts) {
        let facts = facts(&self, mode, !cx.panic_sites().is_empty());
        let members = members(&self, mode, facts.costs.node_bytes);
        let Code { input, operator, out, parts, .. } = self;
        (ProgramText { name: operator.name, operand_types: input.body.operand_types, out, parts, members }, facts)
    }
}

/// What the planner needs to know of a program.
pub struct Facts {
    pub costs: Costs,
    pub filters: bool,
    /// Whether an empty group is a failure.
    pub refuses_empty: bool,
    /// That of the only operand's arrays, if they reach the operator as they are and it can take their scalars instead.
    pub scalar: Option<&'static Element>,
    pub ranked: Option<RankedFacts>,
}

/// Of an operator whose accumulator a selection can fill a part of.
pub struct RankedFacts {
    /// That of each ranking.
    pub ks: Vec<usize>,
    pub has_others: bool,
    /// Of an `Option` of the accumulator.
    pub root_bytes: usize,
}

#[inline]
pub fn of(recipe: &dyn Recipe, phase: Phase, bindings: &Bindings<'_>) -> Result<&'static (Program, Facts)> {
    static PROGRAMS: ProgramCache<(TypeId, Phase), Facts> = ProgramCache::new();
    PROGRAMS.get((recipe.types(), phase), bindings, |cx| {
        let code = recipe.emit(cx, phase);
        let is_plain = matches!(phase, Phase::Whole(_)) && code.input.body.statements.is_empty();
        let (text, facts) = code.finish(cx, phase.mode());
        (text, Facts { scalar: recipe.scalar().filter(|_| is_plain), ..facts })
    })
}

fn facts(Code { input, operator, acc, out, parts, .. }: &Code, mode: Mode, panics: bool) -> Facts {
    let refuses_empty = operator.empty.is_none() && mode == Mode::Overwrite;
    let is_unsplit = matches!(&parts[..], [part] if part.path.is_empty());
    let roots_are_results = operator.finish.is_identity && is_unsplit && !input.filters && mode == Mode::Overwrite;
    let roots_are_results = roots_are_results && !panics && !out.padding.contains(&true);
    let ranked = operator.ranked.as_ref().map(|ranked| RankedFacts {
        ks: ranked.rankings.iter().map(|ranking| ranking.k).collect(),
        has_others: !ranked.others.is_empty(),
        root_bytes: acc.align + acc.size,
    });
    let costs = Costs { roots_are_results, out_bytes: out.size, ..costs(input, operator, acc, panics) };
    Facts { costs, filters: input.filters, refuses_empty, scalar: None, ranked }
}

pub fn costs(input: &InputCode, operator: &OperatorCode, acc: &CppType, panics: bool) -> Costs {
    let with_state = (acc.size.next_multiple_of(4) + 4).next_multiple_of(acc.align);
    let folding = operator.fold.as_ref().filter(|_| acc.align <= VECTOR_BYTES).map(|fold| Folding {
        cost: input.body.cost as usize + fold.cost as usize,
        slot_bytes: slot_bytes(with_state, acc.align.max(4)),
    });
    Costs {
        node_bytes: if panics || input.filters { with_state } else { acc.size },
        out_bytes: acc.size,
        accumulator_bytes: acc.size,
        accumulator_align: acc.align,
        lift: input.body.cost as usize + operator.lift.cost as usize,
        // With holes a join may also copy either node.
        combine: operator.combine.cost as usize + usize::from(input.filters) * with_state.min(16 + with_state / 4),
        uses_positions: operator.uses_positions,
        any_order: operator.members.is_some(),
        folding,
        items_are_accumulators: operator.lift.is_identity
            && input.item == "operand0"
            && input.body.statements.is_empty(),
        roots_are_results: false,
    }
}

/// The members that `layers/thread.cuh` lists.
pub fn tree_members(input: &InputCode, operator: &OperatorCode, acc: &CppType, node_bytes: usize) -> String {
    format!(
        "using Acc = {acc_type};
static constexpr bool FILTERS = {filters};
static constexpr int NODE_BYTES = {node_bytes};
static GPURED_INLINE bool lift(u32& panic, const Env& env, Acc& acc, u64 position{parameters}) {{
{statements}  {lift};
  return true;
}}
static GPURED_INLINE void clear_padding(Acc& value) {{
{padding}}}
static GPURED_INLINE Acc combine(u32& panic, const Env& env, const Acc& left, const Acc& right) {{ return {combine}; }}
",
        acc_type = acc.name,
        filters = input.filters,
        parameters = input.body.parameters(),
        statements = input.body.statements,
        padding = clear_padding(acc),
        lift = match operator.lift.apply(&[&input.item, "position"]) {
            leaf if acc.size > REGISTER_BYTES => format!("new (gpured::InPlace{{}}, &acc) Acc({leaf})"),
            leaf => format!("acc = {leaf}"),
        },
        combine = operator.combine.apply(&["left", "right"]),
    )
}

/// The functions `finish` and `empty`, which give a `result`.
pub fn result_members(operator: &OperatorCode, result: &str) -> String {
    let empty = match &operator.empty {
        Some(empty) => format!("out = {}; return true;", empty.apply(&[])),
        None => "return false;".into(),
    };
    format!(
        "static GPURED_INLINE {result} finish(u32& panic, const Env& env, const Acc& acc) {{ return {finish}; }}
static GPURED_INLINE bool empty(u32& panic, const Env& env, {result}& out) {{ {empty} }}
",
        finish = operator.finish.apply(&["acc"]),
    )
}

fn members(Code { input, operator, acc, parts, .. }: &Code, mode: Mode, node_bytes: usize) -> String {
    let accumulates = mode == Mode::Accumulate;
    let read =
        |(i, Part { path, .. }): (usize, &Part)| format!("  gpured::read_item(out{path}, outputs[{i}], index);\n");
    let accumulate = match mode {
        Mode::Accumulate => {
            parts.iter().enumerate().map(read).collect::<String>() + "  out = combine(panic, env, out, acc);\n"
        }
        Mode::Overwrite => String::new(),
    };
    let fold = operator.fold.as_ref().map_or(String::new(), |fold| {
        let (parameters, statements) = (input.body.parameters(), &input.body.statements);
        format!(
            "static GPURED_INLINE bool fold(u32& panic, const Env& env, Acc& acc, u64 position{parameters}) {{
{statements}  {};
  return true;
}}
",
            fold.apply(&["acc", &input.item, "position"])
        )
    });
    format!(
        "{tree}{fold}static constexpr bool ACCUMULATES = {accumulates};
{results}static GPURED_INLINE void accumulate(u32& panic, const Env& env, const u64* outputs, u64 index, const Acc& acc, Out& out) {{
{accumulate}}}
",
        tree = tree_members(input, operator, acc, node_bytes),
        results = result_members(operator, "Out"),
    )
}
