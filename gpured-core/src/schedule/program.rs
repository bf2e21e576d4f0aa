//! A user's pipeline as C++: the part of a kernel's source that does not depend on sizes and strides.

use super::launch::Variant;
use crate::error::{Error, Result};
use crate::job::{Bindings, CppType, Part};
use crate::memory::{Element, status};
use gpured_driver::{KernelCache, lock};
use gpured_kernels::REGISTER_BYTES;
use gpured_lang::{Cx, Leeway};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use std::any::TypeId;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Mutex;

/// What an algorithm has made of a pipeline, beside the definitions in its `Cx`.
pub struct ProgramText {
    /// Part of the names of its kernels.
    pub name: String,
    pub operand_types: Vec<String>,
    pub out: CppType,
    /// There are none in a program that only steps run.
    pub parts: Vec<Part>,
    /// The members of `Pipeline` that the algorithm's kernels need beyond those of `layers/pipeline.cuh`.
    pub members: String,
}

pub struct Program {
    pub name: String,
    pub leeway: Leeway,
    /// The user's types and functions.
    pub(super) definitions: String,
    /// The members of `Pipeline` that do not depend on a launch.
    pub(super) members: String,
    pub(super) operand_types: Vec<String>,
    /// The type of each output's items.
    pub(super) outputs: Vec<&'static Element>,
    pub(super) panics: bool,
    pub(super) gathers: bool,
    /// The process-wide number of its first panic site.
    pub(super) first_site: u64,
    /// The variants of it that have been loaded.
    pub(super) kernels: KernelCache<Variant>,
}

impl Program {
    fn new(cx: &Cx, ProgramText { name, operand_types, out, parts, members }: ProgramText) -> Self {
        let panics = !cx.panic_sites().is_empty();
        let members = format!(
            "using Env = ::Env;
using Out = {out_type};
static constexpr bool PANICS = {panics}, SPLITS = {splits};
static constexpr int OUTPUTS = {outputs};
static GPURED_INLINE void clear_out_padding(Out& value) {{
{padding}}}
static GPURED_INLINE void write(const u64* outputs, u64 index, const Out& out) {{
{stores}}}
{members}",
            out_type = out.name,
            splits = parts.first().is_some_and(|part| !part.path.is_empty()),
            outputs = parts.len().max(1),
            padding = clear_padding(&out),
            stores = stores(&parts, 0),
        );
        Self {
            name: name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect(),
            leeway: cx.leeway(),
            definitions: cx.source(),
            members,
            operand_types,
            outputs: parts.iter().map(|part| part.element).collect(),
            panics,
            gathers: cx.gathers(),
            first_site: status::register(cx.panic_sites()),
            kernels: KernelCache::new(),
        }
    }

    pub fn output_count(&self) -> usize {
        self.outputs.len()
    }

    /// The outputs that its kernels' parameters have room for. C++ has no empty arrays.
    pub(super) fn places(&self) -> usize {
        self.outputs.len().max(1)
    }
}

/// Statements that store the `parts` of `out` at `index`, to the outputs from number `first` on.
pub fn stores(parts: &[Part], first: usize) -> String {
    let store = |(Part { path, .. }, output): (&Part, usize)| {
        format!("  gpured::store_widest(outputs[{output}] + index * sizeof(out{path}), out{path});\n")
    };
    parts.iter().zip(first..).filter(|(part, _)| part.path != Part::APART).map(store).collect()
}

/// Statements that zero each run of padding in `value`, if it is small enough to live in registers.
pub fn clear_padding(ty: &CppType) -> String {
    let (mut statements, mut start) = (String::new(), 0);
    for run in ty.padding.chunk_by(bool::eq).filter(|_| ty.padding.len() <= REGISTER_BYTES) {
        if run[0] {
            statements += &format!("  gpured::clear_bytes<{start}, {}>(value);\n", run.len());
        }
        start += run.len();
    }
    statements
}

/// An algorithm's programs, each with the facts `F` that its planner needs. They are found by Rust types, so that a warm
/// call builds no text, and they last as long as the process, on every GPU.
pub struct ProgramCache<K, F: 'static>(Mutex<Programs<K, F>>);

type Programs<K, F> = HashMap<(K, SmallVec<[TypeId; 4]>), &'static (Program, F), FxBuildHasher>;

impl<K: Hash + Eq, F> ProgramCache<K, F> {
    pub const fn new() -> Self {
        Self(Mutex::new(HashMap::with_hasher(FxBuildHasher)))
    }

    /// `key` and the steps that `bindings` chose at run time decide what `emit` writes.
    pub fn get(
        &self,
        key: K,
        bindings: &Bindings<'_>,
        emit: impl FnOnce(&mut Cx) -> (ProgramText, F),
    ) -> Result<&'static (Program, F)> {
        let key = (key, SmallVec::from_slice(&bindings.captures.key));
        if let Some(found) = lock(&self.0).get(&key) {
            return Ok(found);
        }
        // Outside the lock, since it evaluates the user's constants.
        let mut cx = Cx::default();
        let (text, facts) = emit(&mut cx);
        if let Some(reason) = cx.refusal() {
            return Err(Error::Unsupported { reason: reason.into() });
        }
        Ok(lock(&self.0).entry(key).or_insert_with(|| Box::leak(Box::new((Program::new(&cx, text), facts)))))
    }
}
