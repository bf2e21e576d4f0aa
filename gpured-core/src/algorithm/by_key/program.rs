//! The pipelines of a reduction by key, as the members of `Pipeline` that the headers in `by_key/` list.

use crate::algorithm::reduce::program::{Code, Facts as Reduction};
use crate::algorithm::reduce::{Phase, Recipe};
use crate::error::Result;
use crate::job::{Bindings, Body, CppType, InputCode, Keys, Mode};
use crate::schedule::{Program, ProgramCache, ProgramText};
use gpured_lang::{Cx, Member, OperatorCode};
use std::any::TypeId;

/// What the planner needs to know of keys.
#[derive(Clone, Copy)]
pub struct KeyFacts {
    pub bytes: usize,
    pub filters: bool,
    /// Whether they are their only operand's items.
    pub is_copy: bool,
    pub cost: usize,
}

/// Reads `keys` alone.
pub fn of_keys(keys: &Keys<'_>) -> Result<&'static (Program, KeyFacts)> {
    static PROGRAMS: ProgramCache<TypeId, KeyFacts> = ProgramCache::new();
    PROGRAMS.get(keys.source.types(), &keys.bindings, |cx| {
        let (input, key) = keys.source.emit_keys(cx);
        let InputCode { body, filters, .. } = &input;
        let is_copy = body.operand_types.len() == 1 && body.cost == 0 && !filters && input.item == "operand0";
        let facts = KeyFacts { bytes: key.size, filters: *filters, is_copy, cost: body.cost as usize };
        let members = key_members(&input, &key, &body.parameters());
        (for_steps("keys", input.body.operand_types, key, members), facts)
    })
}

/// Reads keys of so many `bytes` as they are.
pub fn stored_keys(bytes: usize) -> Result<&'static Program> {
    static PROGRAMS: ProgramCache<usize, ()> = ProgramCache::new();
    let found = PROGRAMS.get(bytes, &Bindings::default(), |_| {
        let (key, mut body) = (bare(format!("u{}", 8 * bytes), bytes), Body::default());
        body.operand_types.push(key.name.clone());
        let input = InputCode { body, item: "operand0".into(), filters: false };
        let members = key_members(&input, &key, &input.body.parameters());
        (for_steps("keys", input.body.operand_types, key, members), ())
    });
    found.map(|(program, ())| program)
}

/// A type of the kernels' own.
fn bare(name: String, size: usize) -> CppType {
    CppType { name, size, align: 1, padding: Vec::new() }
}

pub fn for_steps(name: &str, operand_types: Vec<String>, out: CppType, members: String) -> ProgramText {
    ProgramText { name: name.into(), operand_types, out, parts: Vec::new(), members }
}

pub fn key_members(InputCode { body, item, .. }: &InputCode, key: &CppType, parameters: &str) -> String {
    format!(
        "using Key = {key};
static GPURED_INLINE bool key(u32& panic, const Env& env, Key& key{parameters}) {{
{statements}  key = {item};
  return true;
}}
",
        key = key.name,
        statements = body.statements,
    )
}

/// Moves items of so many `bytes` as they are.
pub fn copying(bytes: usize) -> Result<&'static Program> {
    plain(bytes, false)
}

/// Moves each item's place, in so many `bytes`. Its operand is a counter.
pub fn numbering(bytes: usize) -> Result<&'static Program> {
    plain(bytes, true)
}

fn plain(bytes: usize, counts: bool) -> Result<&'static Program> {
    static PROGRAMS: ProgramCache<(usize, bool), ()> = ProgramCache::new();
    let found = PROGRAMS.get((bytes, counts), &Bindings::default(), |_| {
        let name = if counts { format!("u{}", 8 * bytes) } else { format!("gpured::Words<{bytes}, 16>") };
        let (out, mut body) = (bare(name, bytes), Body::default());
        body.operand_types.push(if counts { "u64".into() } else { out.name.clone() });
        let members = make_members(&body, "  out = operand0;\n", true);
        (for_steps(if counts { "places" } else { "items" }, body.operand_types, out, members), ())
    });
    found.map(|(program, ())| program)
}

fn make_members(body: &Body, ending: &str, is_copy: bool) -> String {
    format!(
        "static constexpr bool IS_A_COPY = {is_copy};
static GPURED_INLINE bool make(u32& panic, const Env& env, Out& out, u64 position{parameters}) {{
{statements}{ending}  return true;
}}
",
        parameters = body.parameters(),
        statements = body.statements,
    )
}

/// What a partition moves for each item: the item, or its accumulator if that is smaller or needs the position.
#[derive(Clone)]
pub struct Payload {
    is_lifted: bool,
    pub ty: CppType,
    /// Whether it is the item of the only operand.
    pub is_copy: bool,
    /// The instructions that make it.
    pub cost: usize,
}

impl Payload {
    fn of(Code { input, operator, item, acc, .. }: &Code) -> Self {
        let is_lifted = operator.uses_positions || acc.size < item.size;
        let mut ty = if is_lifted { acc.clone() } else { item.clone() };
        if input.filters {
            (ty.name, ty.size) = (format!("gpured::Perhaps<{}>", ty.name), (ty.size + 1).next_multiple_of(ty.align));
        }
        let cost = input.body.cost as usize + if is_lifted { operator.lift.cost as usize } else { 0 };
        Self { is_lifted, ty, is_copy: !is_lifted && input.body.statements.is_empty(), cost }
    }
}

/// What the planner needs to know of an operator and its items.
pub struct Facts {
    pub reduction: Reduction,
    pub payload: Payload,
    /// The 32-bit words of a bin, if bins can serve.
    pub bin_words: Option<usize>,
}

/// The part that a program has in a reduction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// From the items where they lie to the results.
    Gather(Mode),
    /// From an item to its payload.
    Move,
    /// From the payloads to the results.
    Join(Mode),
}

pub fn of(recipe: &dyn Recipe, role: Role, bindings: &Bindings<'_>) -> Result<&'static (Program, Facts)> {
    static PROGRAMS: ProgramCache<(TypeId, Role), Facts> = ProgramCache::new();
    PROGRAMS.get((recipe.types(), role), bindings, |cx| {
        let mode = if let Role::Gather(mode) | Role::Join(mode) = role { mode } else { Mode::Overwrite };
        let mut code = recipe.emit(cx, Phase::Whole(mode));
        let (payload, bin_words) = (Payload::of(&code), Cells::of(&code.operator).map(|cells| cells.words));
        let moving = (role == Role::Move).then(|| moving(&code, &payload));
        if let Role::Join(_) = role {
            read_payloads(&mut code, &payload, cx);
        }
        let (text, reduction) = code.finish(cx, mode);
        (moving.unwrap_or(text), Facts { reduction, payload, bin_words })
    })
}

fn moving(Code { input, operator, .. }: &Code, payload: &Payload) -> ProgramText {
    let value = if payload.is_lifted { operator.lift.apply(&[&input.item, "position"]) } else { input.item.clone() };
    let ending = match input.filters {
        true => format!("  out.value = {value};\n  out.is_present = true;\n"),
        false => format!("  out = {value};\n"),
    };
    let out = CppType { padding: Vec::new(), ..payload.ty.clone() };
    for_steps(
        &operator.name,
        input.body.operand_types.clone(),
        out,
        make_members(&input.body, &ending, payload.is_copy),
    )
}

fn read_payloads(code: &mut Code, payload: &Payload, cx: &mut Cx) {
    let (mut body, filters) = (Body::default(), code.input.filters);
    body.operand_types.push(payload.ty.name.clone());
    if filters {
        body.stop_if("!operand0.is_present");
    }
    code.input = InputCode { body, item: if filters { "operand0.value" } else { "operand0" }.into(), filters };
    if payload.is_lifted {
        code.skip_lift(cx);
    }
}

/// Reads items and `keys` together, for bins. `both` has the keys' captures after the items', and unless they `share`
/// the items' first operands also their own.
pub fn filling(
    recipe: &dyn Recipe,
    mode: Mode,
    keys: &Keys<'_>,
    both: &Bindings<'_>,
    share: bool,
) -> Result<&'static Program> {
    static PROGRAMS: ProgramCache<(TypeId, TypeId, Mode, bool), ()> = ProgramCache::new();
    let found = PROGRAMS.get((recipe.types(), keys.source.types(), mode, share), both, |cx| {
        let mut code = recipe.emit(cx, Phase::Whole(mode));
        let (input, key) = keys.source.emit_keys(cx);
        // Both functions take every operand, and each names its own.
        let (of_items, own) = (&mut code.input.body.operand_types, &input.body.operand_types);
        let unnamed = |types: &[String]| types.iter().map(|ty| format!(", const {ty}&")).collect::<String>();
        let parameters = match share {
            true => input.body.parameters() + &unnamed(&of_items[own.len()..]),
            false => unnamed(of_items) + &input.body.parameters(),
        };
        of_items.extend(own.iter().filter(|_| !share).cloned());
        let cells = Cells::of(&code.operator).expect("the planner has seen that bins serve");
        let (mut text, _) = code.finish(cx, mode);
        text.members += &(key_members(&input, &key, &parameters) + &cells.members);
        (text, ())
    });
    found.map(|(program, ())| program)
}

/// A bin, as `by_key/cells.cuh` lays it out.
struct Cells {
    words: usize,
    members: String,
}

impl Cells {
    /// `None` unless each member is a sum, or fits the widest word that every GPU can compare and swap.
    fn of(operator: &OperatorCode) -> Option<Self> {
        let (members, mut words, mut visits) = (operator.members.as_ref()?, 0, String::new());
        for Member { path, type_name, bytes, combine, summed_bytes } in members {
            visits += &format!(
                "  visit(gpured::Member<{words}, {summed}>{{}}, [](auto& acc) -> auto& {{ return acc{path}; }}, \
                 [&](const {type_name}& left, const {type_name}& right) {{ return {combine}; }});\n",
                summed = summed_bytes.unwrap_or(0),
                combine = combine.apply(&["left", "right"]),
            );
            words += match (summed_bytes, bytes) {
                (Some(_), _) => bytes / 4,
                (None, ..=4) => 2,
                (None, ..=8) => 4,
                (None, _) => return None,
            };
        }
        let has_only_sums = members.iter().all(|member| member.summed_bytes.is_some());
        let (zero_is_empty, flags_presence) =
            (has_only_sums && !operator.has_own_empty, has_only_sums && operator.has_own_empty);
        words += usize::from(flags_presence);
        let members = format!(
            "static constexpr int BIN_WORDS = {words};
static constexpr bool FLAGS_PRESENCE = {flags_presence}, ZERO_IS_EMPTY = {zero_is_empty};
template <class Visit> static GPURED_INLINE void for_each_member(u32& panic, const Env& env, Visit visit) {{
{visits}}}
"
        );
        Some(Self { words, members })
    }
}
