//! Puts together the whole text of a kernel: its header, the user's code, its policy, and an entry point.

use super::launch::{Access, Form, Launch, Traversal, Variant};
use super::parameters::{Assertions, Placement};
use super::pipeline::Pipeline;
use gpured_driver::KernelSource;
use gpured_kernels::{LANGUAGE, Reporting, expand};

/// What profilers show, such as `gpured_sum_short_rows`. `pipeline` is the one that the launch runs.
pub fn kernel_name(pipeline: Option<&Pipeline<'_>>, launch: &Launch<'_>) -> String {
    let mut name = String::from("gpured");
    if let Some(pipeline) = pipeline {
        name = format!("{name}_{}", pipeline.program.name);
    }
    for letter in launch.variant.template.name.chars() {
        name.extend(letter.is_ascii_uppercase().then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    name
}

/// `pipeline` is the one that the launch runs.
pub fn of(pipeline: Option<&Pipeline<'_>>, launch: &Launch<'_>) -> KernelSource {
    let (name, kernel, policy) = (kernel_name(pipeline, launch), launch.variant.template, policy(&launch.variant));
    let template = kernel.name;
    let text = match (pipeline, &launch.variant.form, &launch.traversal) {
        (Some(pipeline), Some(form), Some(traversal)) => format!(
            "{headers}{definitions}
{pipeline}
{policy}
using Kernel = gpured::{template}<Pipeline, Policy>;
using Parameters = gpured::Parameters<Pipeline, Kernel::Arguments>;
{assertions}
extern \"C\" __global__ void __launch_bounds__({threads}, {blocks}) {cluster}{name}(const GPURED_GRID_CONSTANT Parameters p) {{
  gpured::run_pipeline<Kernel>(p);
}}
",
            headers = expand(&[LANGUAGE, kernel.header]),
            definitions = pipeline.program.definitions,
            assertions = assertions(pipeline, traversal, &launch.arguments),
            pipeline = pipeline_struct(pipeline, form),
            threads = form.most_threads,
            blocks = form.resident_blocks,
            cluster = if form.is_clustered { "GPURED_CLUSTER(Policy::CLUSTER) " } else { "" },
        ),
        _ => format!(
            "{headers}{policy}
using Kernel = gpured::{template}<Policy>;

extern \"C\" __global__ void __launch_bounds__(gpured::THREADS) {name}(const GPURED_GRID_CONSTANT Kernel::Arguments p) {{
  gpured::await_earlier_kernels();
  Kernel::run(p);
}}
",
            headers = expand(&[kernel.header]),
        ),
    };
    KernelSource { name, text, has_dynamic_shared: launch.shared_bytes > 0 }
}

fn policy(Variant { template: kernel, policy, .. }: &Variant) -> String {
    let constants = kernel.settings.iter().zip(policy).map(|(setting, &value)| {
        format!("static constexpr {} {};\n", if setting.is_bool { "bool" } else { "int" }, setting.with(value))
    });
    format!("struct Policy {{\n{}}};\n", constants.collect::<String>())
}

fn pipeline_struct(pipeline: &Pipeline<'_>, form: &Form) -> String {
    let Form { accesses, list, outer_rank, inner_rank, wide_indices, outlined, .. } = form;
    let operand = |(index, (access, item)): (usize, (&Access, &String))| match access {
        Access::Array { spacing, align, padded, staged } => {
            format!("gpured::Array<{index}, {item}, gpured::Spacing::{spacing:?}, {align}, {padded}, {staged}>")
        }
        Access::Counter { spacing } => format!("gpured::Counter<{index}, gpured::Spacing::{spacing:?}>"),
    };
    let operands: Vec<_> = accesses.iter().zip(&pipeline.program.operand_types).enumerate().map(operand).collect();
    format!(
        "struct Pipeline {{
using Operands = gpured::OperandList<{operands}>;
static constexpr gpured::List LIST = gpured::List::{list:?};
static constexpr int OUTER_RANK = {outer_rank}, INNER_RANK = {inner_rank};
static constexpr bool WIDE_INDICES = {wide_indices}, ENV_IN_MEMORY = {env_in_memory}, OUTLINED = {outlined};
{members}}};
",
        operands = operands.join(", "),
        env_in_memory = pipeline.has_env_in_memory(),
        members = pipeline.program.members,
    )
}

fn assertions(pipeline: &Pipeline<'_>, traversal: &Traversal<'_>, arguments: &[u64]) -> String {
    let (bases, outputs) = (vec![0; traversal.space.starts.len()], vec![0; pipeline.program.places()]);
    let nowhere = Placement {
        bases: &bases,
        list: 0,
        outputs: &outputs,
        sinks: &outputs,
        reporting: Reporting::default(),
        env: 0,
        env_bytes: None,
    };
    let mut assertions = Assertions::default();
    nowhere.write(pipeline, traversal, arguments, &mut assertions);
    assertions.finish()
}
