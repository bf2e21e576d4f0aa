//! Puts together the whole text of a kernel.

use super::plan::{Access, Template, Variant};
use super::program::Program;
use crate::driver::Source;
use crate::offsets::OffsetType;
use gpured_kernels::{LANGUAGE, groupings, layers, support};

pub fn reduction(program: &Program, variant: &Variant) -> Source {
    let (suffix, templates): (_, &[&str]) = match variant.template {
        Template::Transposed => ("transposed", &[groupings::TRANSPOSED]),
        Template::Rows | Template::Nodes => ("rows", &[layers::WARP, layers::BLOCK, groupings::ROWS]),
        Template::ShortRows => ("short_rows", &[layers::WARP, groupings::SHORT_ROWS]),
        Template::Columns => ("columns", &[groupings::COLUMNS]),
        Template::Segments { .. } => ("segments", &[layers::WARP, layers::SEGMENT, layers::BATCH, groupings::SEGMENTS]),
    };
    let name = format!("gpured_{}_{suffix}", program.name);
    let blocks = variant.resident_blocks;
    let entry = format!(
        "extern \"C\" __global__ void __launch_bounds__(gpured::THREADS, {blocks}) {name}(GPURED_PARAMS p) {{
  if (!gpured::inputs_are_sound(p.call)) return;
  gpured::reduce(p.call, p.work, p.env());
  gpured::clear_stale_sinks(p.call);
}}
"
    );
    let configuration = configuration(program, variant);
    let given: [&str; 6] =
        [&program.definitions, &program.glue, layers::PACK, layers::LEAF, &configuration, layers::CALL];
    let lower_layers = [layers::THREAD, layers::SEQUENCE, layers::OUTPUT];
    Source { name, text: [&COMMON[..], &given, &lower_layers, templates, &[&entry]].concat().join("\n") }
}

const COMMON: [&str; 4] = [LANGUAGE, layers::PLATFORM, layers::STATUS, layers::GRID];

/// The constants that specialise the templates.
fn configuration(program: &Program, variant: &Variant) -> String {
    let Variant { list, outer_rank, inner_rank, wide_indices, env_in_memory, outlined, compact, .. } = variant;
    let Variant { width, lanes, pack, packs, partial_packs, depth, passes, fixed_length, .. } = variant;
    let (short, listed) = match variant.template {
        Template::Segments { short, listed } => (short, listed),
        _ => (false, false),
    };
    let leaves =
        variant.leaves.iter().zip(&program.leaf_types).enumerate().map(|(index, (access, item))| match access {
            Access::Array { spacing, align, padded, staged } => {
                format!("Array<{index}, {item}, Spacing::{spacing:?}, {align}, {padded}, {staged}>")
            }
            Access::Counter { spacing } => format!("Counter<{index}, Spacing::{spacing:?}>"),
        });
    format!(
        "#define GPURED_OPERATOR {operator}
namespace gpured {{
using Leaves = LeafList<{leaves}>;
using Offset = {offset};
constexpr List LIST = List::{list:?};
constexpr int OUTER_RANK = {outer_rank}, INNER_RANK = {inner_rank};
constexpr bool WIDE_INDICES = {wide_indices}, ENV_IN_MEMORY = {env_in_memory}, COMPACT = {compact};
constexpr int WIDTH = {width}, LANES = {lanes}, PACK = {pack}, PACKS = {packs};
constexpr int PARTIAL_PACKS = {partial_packs}, DEPTH = {depth}, PASSES = {passes}, FIXED_LENGTH = {fixed_length};
constexpr bool HAS_SHORT = {short}, HAS_LISTED = {listed}, READS_NODES = {reads_nodes};
constexpr int NODE_BYTES = {node_bytes};
}}  // namespace gpured
",
        operator = if *outlined { "__device__ __noinline__" } else { "GPURED_INLINE" },
        leaves = leaves.collect::<Vec<_>>().join(", "),
        offset = if variant.wide_offsets { "u64" } else { "u32" },
        reads_nodes = variant.template == Template::Nodes,
        node_bytes = program.workload.node_bytes,
    )
}

/// The kernels that do not depend on an operator.
#[derive(Clone, Copy, PartialEq)]
pub enum Support {
    Survey(OffsetType),
    /// Over keys of this many bytes.
    Runs(usize),
    FirstFailure,
}

impl Support {
    pub fn source(self) -> Source {
        let (name, alias, templates): (_, _, &[&str]) = match self {
            Self::Survey(integer) => {
                let alias = format!("using Offset = {integer:?};").replace("= U", "= u").replace("= I", "= i");
                ("gpured_survey_offsets", alias, &[layers::SEGMENT, support::SURVEY])
            }
            Self::Runs(bytes) => ("gpured_find_runs", format!("using Key = u{};", 8 * bytes), &[support::RUNS]),
            Self::FirstFailure => ("gpured_first_failure", String::new(), &[support::FIRST_FAILURE]),
        };
        Source { name: name.into(), text: [&COMMON[..], &[&alias], templates].concat().join("\n") }
    }
}

/// A sample of each kernel that does not depend on an operator, for tests to compile.
pub fn support_sources() -> Vec<String> {
    let kernels =
        [Support::Survey(OffsetType::I32), Support::Survey(OffsetType::U64), Support::Runs(1), Support::Runs(16)];
    kernels.into_iter().chain([Support::FirstFailure]).map(|kernel| kernel.source().text).collect()
}
