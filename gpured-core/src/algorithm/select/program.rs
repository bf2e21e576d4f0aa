//! A selection as the members of `Pipeline` that `select/group.cuh` lists.

use super::Neighbours;
use crate::error::Result;
use crate::job::{Bindings, CppType, InputCode, Part, Parts, Producer, Unsplit};
use crate::memory::Element;
use crate::schedule::{Program, ProgramCache, ProgramText};
use gpured_lang::{Cx, Func, Value};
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
        let (InputCode { body, item: made, filters }, key_of) = (InputCode::of(self.input, cx), self.key.emit(cx));
        let (item, key, ranks) = (CppType::of::<I::Item>(cx), CppType::of::<F::Out>(cx), self.interpolation.is_none());
        let (interpolate, out, parts) = self.interpolation.map(|emit| emit(cx)).unwrap_or_else(|| {
            let elements = [Element::of::<u64>(), Element::of::<I::Item>(), Element::of::<u64>()];
            (String::new(), item.clone(), elements.map(|element| Part { path: Part::APART.into(), element }).into())
        });
        let members = format!(
            "using Item = {item_type};
using Key = {key_type};
static constexpr bool FILTERS = {filters}, RANKS = {ranks};
static GPURED_INLINE bool make(u32& panic, const Env& env, Item& item{parameters}) {{
{statements}  item = {made};
  return true;
}}
static GPURED_INLINE Key key(u32& panic, const Env& env, const Item& item) {{ return {key_of}; }}
{interpolate}",
            item_type = item.name,
            key_type = key.name,
            parameters = body.parameters(),
            statements = body.statements,
            key_of = key_of.apply(&["item"]),
        );
        let facts = Facts {
            key_bytes: key.size.max(4),
            key_bits: 8 * key.size,
            instructions: (body.cost + key_of.cost) as usize,
        };
        let name = if ranks { "best" } else { "quantile" }.into();
        (ProgramText { name, operand_types: body.operand_types, out, parts, members }, facts)
    }
}
