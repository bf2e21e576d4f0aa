//! An operator and an input as C++: the part of a kernel's source that does not depend on sizes and strides.

use super::body::Body;
use super::plan::{REGISTER_BYTES, Workload};
use crate::array::Element;
use crate::error::{Error, Result};
use crate::job::Mode;
use crate::lang::{Cx, Operand, PanicSite, Stages, Value};
use std::any::TypeId;

/// How to describe a call, should its kernel not be compiled yet.
pub struct Recipe<'a> {
    /// With `mode` and the key of the captures, it decides the source.
    pub types: TypeId,
    pub mode: Mode,
    pub emit: &'a dyn Fn(&mut Cx) -> Pipeline,
}

/// The pieces of C++ that an input, an operator and a destination emit.
pub struct Pipeline {
    pub body: Body,
    /// The expression for the item, after `body`.
    pub item: String,
    pub filters: bool,
    pub stages: Stages,
    pub acc: &'static Element,
    pub acc_type: CppType,
    pub out_type: CppType,
    /// The field of the result that goes to each output.
    pub parts: Vec<String>,
}

pub struct CppType {
    pub name: String,
    /// Which of its bytes belong to no field.
    padding: Vec<bool>,
}

impl CppType {
    pub fn of<T: Value>(cx: &mut Cx) -> Self {
        Self { name: cx.type_name::<T>(), padding: <T as Operand>::TYPE.padding() }
    }
}

pub struct Program {
    pub name: String,
    /// The user's types and functions.
    pub definitions: String,
    /// `namespace pipeline`, through which the templates reach them.
    pub glue: String,
    pub leaf_types: Vec<String>,
    pub panic_sites: Vec<PanicSite>,
    pub workload: Workload,
    pub filters: bool,
    /// Whether an empty group is a failure.
    pub refuses_empty: bool,
}

impl Program {
    pub fn new(recipe: &Recipe<'_>) -> Result<Self> {
        let mut cx = Cx::default();
        let pipeline = (recipe.emit)(&mut cx);
        if let Some(reason) = cx.refusal() {
            return Err(Error::Unsupported { reason: reason.into() });
        }
        let (stages, acc, panics) = (&pipeline.stages, pipeline.acc, !cx.panic_sites().is_empty());
        let with_state = (acc.size.next_multiple_of(4) + 4).next_multiple_of(acc.align);
        Ok(Self {
            name: stages.name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect(),
            definitions: cx.source(),
            glue: glue(&pipeline, recipe.mode, panics),
            panic_sites: cx.panic_sites().to_vec(),
            workload: Workload {
                node_bytes: if panics || pipeline.filters { with_state } else { acc.size },
                lift_cost: pipeline.body.cost as usize + stages.lift.cost as usize,
                // With holes a join may also copy either node.
                combine_cost: stages.combine.cost as usize + usize::from(pipeline.filters) * with_state,
            },
            filters: pipeline.filters,
            refuses_empty: stages.empty.is_none() && recipe.mode == Mode::Overwrite,
            leaf_types: pipeline.body.leaf_types,
        })
    }
}

fn glue(pipeline: &Pipeline, mode: Mode, panics: bool) -> String {
    let Pipeline { body, item, filters, stages, acc_type, out_type, parts, .. } = pipeline;
    let leaves: String =
        body.leaf_types.iter().enumerate().map(|(i, leaf)| format!(", const {leaf}& leaf{i}")).collect();
    let each_part = |line: fn(usize, &str) -> String| parts.iter().enumerate().map(|(i, part)| line(i, part)).collect();
    let write: String =
        each_part(|i, part| format!("  gpured::store_widest(outputs[{i}] + index * sizeof(out{part}), out{part});\n"));
    let accumulates = mode == Mode::Accumulate;
    let accumulate = if accumulates {
        let read: String = each_part(|i, part| format!("  gpured::read_item(out{part}, outputs[{i}], index);\n"));
        format!("{read}  out = combine(panic, env, out, acc);\n")
    } else {
        String::new()
    };
    let empty = match &stages.empty {
        Some(empty) => format!("out = {}; return true;", empty.apply(&[])),
        None => "return false;".into(),
    };
    format!(
        "namespace pipeline {{
using Acc = {acc_type};
using Out = {out_type};
constexpr bool FILTERS = {filters}, PANICS = {panics}, ACCUMULATES = {accumulates}, SPLITS = {splits};
constexpr int OUTPUTS = {outputs};
GPURED_INLINE bool lift(u32& panic, const Env& env, Acc& acc, u64 position{leaves}) {{
{statements}  acc = {lift};
  return true;
}}
GPURED_INLINE void clear_padding(Acc& value) {{
{acc_padding}}}
GPURED_INLINE void clear_out_padding(Out& value) {{
{out_padding}}}
GPURED_INLINE Acc combine(u32& panic, const Env& env, const Acc& left, const Acc& right) {{ return {combine}; }}
GPURED_INLINE Out finish(u32& panic, const Env& env, const Acc& acc) {{ return {finish}; }}
GPURED_INLINE bool empty(u32& panic, const Env& env, Out& out) {{ {empty} }}
GPURED_INLINE void accumulate(u32& panic, const Env& env, const u64* outputs, u64 index, const Acc& acc, Out& out) {{
{accumulate}}}
GPURED_INLINE void write(const u64* outputs, u64 index, const Out& out) {{
{write}}}
}}  // namespace pipeline
",
        acc_type = acc_type.name,
        out_type = out_type.name,
        acc_padding = clear_padding(&acc_type.padding),
        out_padding = clear_padding(&out_type.padding),
        splits = !parts[0].is_empty(),
        outputs = parts.len(),
        statements = body.statements,
        lift = stages.lift.apply(&[item, "position"]),
        combine = stages.combine.apply(&["left", "right"]),
        finish = stages.finish.apply(&["acc"]),
    )
}

/// Statements that zero each run of padding in `value`, if it is small enough to live in registers.
fn clear_padding(padding: &[bool]) -> String {
    let (mut statements, mut start) = (String::new(), 0);
    for run in padding.chunk_by(bool::eq).filter(|_| padding.len() <= REGISTER_BYTES) {
        if run[0] {
            statements += &format!("  gpured::clear_bytes<{start}, {}>(value);\n", run.len());
        }
        start += run.len();
    }
    statements
}
