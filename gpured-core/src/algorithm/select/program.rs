//! A selection as the members of `Pipeline` that `select/group.cuh` lists.

use super::Neighbours;
use crate::algorithm::reduce::{self, Phase};
use crate::error::Result;
use crate::job::{Bindings, CppType, InputCode, Part, Parts, Producer, Unsplit};
use crate::memory::Element;
use crate::schedule::{Program, ProgramCache, ProgramText};
use gpured_lang::{Cx, DeviceType, Func, Ranking, Value, open_option};
use std::any::TypeId;
use std::marker::PhantomData;

/// What the planner needs to know of a program.
pub struct Facts {
    /// In a kernel, which widens the smallest.
    pub key_bytes: usize,
    pub key_bits: usize,
    /// For each item, roughly.
    pub instructions: usize,
}

/// Describes a call as C++, should its kernels not be compiled yet.
pub trait Recipe {
    fn types(&self) -> TypeId;
    fn emit(&self, cx: &mut Cx) -> (ProgramText, Facts);
}

pub fn of(recipe: &dyn Recipe, bindings: &Bindings<'_>) -> Result<&'static (Program, Facts)> {
    static PROGRAMS: ProgramCache<TypeId, Facts> = ProgramCache::new();
    PROGRAMS.get(recipe.types(), bindings, |cx| recipe.emit(cx))
}

/// The member `interpolate`, with the type and the parts of its result.
pub type Interpolation = (String, CppType, Vec<Part>);

pub fn interpolation<K: Value, G: Func<Neighbours<K>>>(interpolate: &G, cx: &mut Cx) -> Interpolation {
    let (function, tuple) = (interpolate.emit(cx), cx.type_name::<Neighbours<K>>());
    let neighbours = cx.record(&tuple, &["low", "high", "fraction", "has_top"].map(String::from));
    let member = format!(
        "static GPURED_INLINE Out interpolate(u32& panic, const Env& env, Key low, Key high, double fraction, bool has_top) {{
  return {};
}}
",
        function.apply(&[&neighbours])
    );
    (member, CppType::of::<G::Out>(cx), <Unsplit as Parts<G::Out>>::list())
}

/// `G` is the type of the function that interpolates, if there is one.
pub struct Typed<'a, I, F, G> {
    input: &'a I,
    key: &'a F,
    interpolation: Option<&'a dyn Fn(&mut Cx) -> Interpolation>,
    function: PhantomData<G>,
}

impl<'a, I, F, G> Typed<'a, I, F, G> {
    pub fn new(input: &'a I, key: &'a F, interpolation: Option<&'a dyn Fn(&mut Cx) -> Interpolation>) -> Self {
        Self { input, key, interpolation, function: PhantomData }
    }
}

impl<I: Producer, F: Func<I::Item>, G> Recipe for Typed<'_, I, F, G> {
    fn types(&self) -> TypeId {
        typeid::of::<(I, F, G)>()
    }

    fn emit(&self, cx: &mut Cx) -> (ProgramText, Facts) {
        let (input, key_of) = (InputCode::of(self.input, cx), self.key.emit(cx));
        let (item, key, ranks) = (CppType::of::<I::Item>(cx), CppType::of::<F::Out>(cx), self.interpolation.is_none());
        let (interpolate, out, parts) = self.interpolation.map(|emit| emit(cx)).unwrap_or_else(|| {
            let elements = [Element::of::<u64>(), Element::of::<I::Item>(), Element::of::<u64>()];
            (String::new(), item.clone(), elements.map(|element| Part { path: Part::APART.into(), element }).into())
        });
        let results = if ranks { IN_OUTPUTS.into() } else { interpolate };
        let key_of = Key { ty: &key.name, bytes: key.size, expression: key_of.apply(&["item"]), cost: key_of.cost };
        let (members, facts) = members(&input, &item.name, key_of, ranks);
        let name = if ranks { "best" } else { "quantile" }.into();
        (ProgramText { name, operand_types: input.body.operand_types, out, parts, members: members + &results }, facts)
    }
}

/// The program that fills one `ranking` of the roots of a reduction.
pub fn of_ranking(
    recipe: &dyn reduce::Recipe,
    ranking: usize,
    bindings: &Bindings<'_>,
) -> Result<&'static (Program, Facts)> {
    static PROGRAMS: ProgramCache<(TypeId, usize), Facts> = ProgramCache::new();
    PROGRAMS.get((recipe.types(), ranking), bindings, |cx| {
        let reduce::program::Code { mut input, operator, out, .. } = recipe.emit(cx, Phase::Roots);
        let Ranking { number, number_type, number_bytes, paths: [places, values, count], .. } =
            operator.ranked.expect("it has rankings").rankings.swap_remove(ranking);
        input.item = input.body.call(&number, &[&input.item]);
        let key = Key { ty: "rs::Unsigned<Item>", bytes: number_bytes, expression: "gpured::ranking_key(item)".into(), cost: 4 };
        let ((members, facts), (_, acc)) = (members(&input, &number_type, key, true), open_option(<Option<()>>::TYPE, "root(outputs, group)"));
        let members = format!(
            "{members}static GPURED_INLINE Out& root(const u64* outputs, u64 group) {{ return reinterpret_cast<Out*>(outputs[0])[group]; }}
static GPURED_INLINE u64& place(const u64* outputs, u64 group, u64 k, u64 rank) {{ return {acc}{places}.items[rank]; }}
static GPURED_INLINE Item& value(const u64* outputs, u64 group, u64 k, u64 rank) {{ return {acc}{values}.items[rank]; }}
static GPURED_INLINE void set_count(const u64* outputs, u64 group, u64 count) {{ root(outputs, group).tag = count > 0, {acc}{count} = count; }}
"
        );
        (ProgramText { name: "ranking".into(), operand_types: input.body.operand_types, out, parts: Vec::new(), members }, facts)
    })
}

/// The members that put the best items into three outputs.
const IN_OUTPUTS: &str = "\
static GPURED_INLINE u64& place(const u64* outputs, u64 group, u64 k, u64 rank) { return reinterpret_cast<u64*>(outputs[0])[group * k + rank]; }
static GPURED_INLINE Item& value(const u64* outputs, u64 group, u64 k, u64 rank) { return reinterpret_cast<Item*>(outputs[1])[group * k + rank]; }
static GPURED_INLINE void set_count(const u64* outputs, u64 group, u64 count) { reinterpret_cast<u64*>(outputs[2])[group] = count; }
";

/// The way from an `item` to its key, in C++.
struct Key<'a> {
    ty: &'a str,
    bytes: usize,
    expression: String,
    cost: u32,
}

/// Those that make items and keys.
fn members(
    InputCode { body, item: made, filters }: &InputCode,
    item: &str,
    key: Key<'_>,
    ranks: bool,
) -> (String, Facts) {
    let Key { ty, bytes, expression, cost } = key;
    let members = format!(
        "using Item = {item};
using Key = {ty};
static constexpr bool FILTERS = {filters}, RANKS = {ranks};
static GPURED_INLINE bool make(u32& panic, const Env& env, Item& item{parameters}) {{
{statements}  item = {made};
  return true;
}}
static GPURED_INLINE Key key(u32& panic, const Env& env, const Item& item) {{ return {expression}; }}
",
        parameters = body.parameters(),
        statements = body.statements,
    );
    (members, Facts { key_bytes: bytes.max(4), key_bits: 8 * bytes, instructions: (body.cost + cost) as usize })
}
