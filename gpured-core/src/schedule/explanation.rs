//! A schedule in words.

use super::builder::Schedule;
use super::launch::{Access, Launch, List};
use super::pipeline::Pipeline;
use super::region::Symbolic;
use super::source;
use crate::error::Result;
use crate::memory::Device;
use gpured_kernels::{Address, Field};
use std::fmt;

/// What a call would do on a GPU: its launches, its passes over the input, and its scratch memory.
///
/// [`Operator::explain`](crate::Operator::explain) and [`Input::explain_collect`](crate::Input::explain_collect) make
/// one. Printing it also shows each kernel with the choices made for it. That text is for people to read, and both it
/// and the numbers may change in any release.
///
/// ```
/// # use gpured::{ops::Sum, prelude::*};
/// let (x, y) = (vec![1.0f32; 1 << 20], vec![2.0f32; 1 << 20]);
/// let dot = Sum.explain(view(&x).zip(&y).map(lambda!(|(p, q)| p * q)))?;
/// assert_eq!((dot.launches(), dot.passes()), (1, 1));
/// println!("{dot}");
/// # Ok::<(), gpured::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Explanation {
    gpu: String,
    launches: Vec<String>,
    passes: usize,
    scratch_bytes: usize,
}

impl Explanation {
    /// `device` holds the call's data.
    pub(crate) fn new(device: &Device, mut schedule: Schedule<'_>) -> Result<Self> {
        let statuses = match device.gpu() {
            Some(gpu) => schedule.statuses(&gpu.stream.enter()?),
            None => Default::default(),
        };
        if schedule.must_gather(statuses.len()) {
            schedule.gather_failures(&statuses);
        }
        let operand = schedule.pipeline.map(|pipeline| pipeline.bindings.operands[0]);
        let list = operand.and_then(|operand| operand.origin.list());
        let (vectors, in_vectors) = list.map_or((0, 0), |vectors| (vectors.len(), vectors.items()));
        let items = operand.map_or(0, |operand| operand.layout.shape.items()).max(in_vectors);
        let scalars =
            schedule.pipeline.and_then(|it| Some(operand?.origin.element()?.size / it.bindings.scalar_bytes?));
        let items = items.saturating_mul(scalars.unwrap_or(1));
        let read: usize = schedule.launches.iter().flat_map(|launch| &launch.traversal).map(|it| it.items).sum();
        let table_bytes = size_of::<u64>() * (schedule.table.len() + vectors);
        let regions = [schedule.scratch_bytes, schedule.zeroed_bytes, schedule.cleared_bytes, table_bytes];
        Ok(Self {
            gpu: if device.is_gpu() { device.to_string() } else { "an H100, if the data were there".into() },
            launches: schedule.launches.iter().map(|launch| describe(schedule.pipeline_of(launch), launch)).collect(),
            passes: read.div_ceil(items.max(1)),
            scratch_bytes: regions.into_iter().fold(0, usize::saturating_add),
        })
    }

    /// Adds the `next` schedule of the call.
    pub(crate) fn add(&mut self, next: Self) {
        self.launches.extend(next.launches);
        self.passes += next.passes;
        self.add_buffer(next.scratch_bytes);
    }

    pub(crate) fn add_buffer(&mut self, bytes: usize) {
        self.scratch_bytes = self.scratch_bytes.saturating_add(bytes);
    }

    /// The number of kernels that the call launches.
    pub fn launches(&self) -> usize {
        self.launches.len()
    }

    /// How many times those read the input's items, or copies of them.
    pub fn passes(&self) -> usize {
        self.passes
    }

    /// The bytes of GPU memory that the call works in, beside its inputs and its results.
    pub fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (launches, passes) =
            (counted(self.launches(), "launch", "launches"), counted(self.passes, "pass", "passes"));
        write!(f, "{launches}, {passes} and {} bytes of scratch on {}", self.scratch_bytes, self.gpu)?;
        self.launches.iter().zip(1..).try_for_each(|(launch, number)| write!(f, "\n{number}. {launch}"))
    }
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn describe(pipeline: Option<&Pipeline<'_>>, launch: &Launch<'_>) -> String {
    let (kernel, blocks) = (launch.variant.template, counted(launch.blocks, "block", "blocks"));
    let mut text = format!("{}: {blocks} of {} threads", source::kernel_name(pipeline, launch), launch.threads);
    if launch.shared_bytes > 0 {
        text += &format!(" and {} shared bytes", launch.shared_bytes);
    }
    let mut line = |label: &str, entries: Vec<String>| text += &format!("\n   {label:<10} {}", entries.join(", "));

    if let (Some(pipeline), Some(form), Some(traversal)) = (pipeline, &launch.variant.form, &launch.traversal) {
        if traversal.items > 0 || launch.step.is_some() {
            let operands = form.accesses.iter().zip(&pipeline.program.operand_types);
            line("reads", operands.map(|(access, item)| describe_access(access, item, form.list)).collect());
        }
        let flags = [(form.wide_indices, "64-bit indices"), (form.outlined, "functions not inlined")];
        let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, words)| words.into());
        let resident = counted(form.resident_blocks, "block", "blocks");
        line("compiled", [format!("for {resident} a multiprocessor")].into_iter().chain(flags).collect());
    }
    let settings = kernel.settings.iter().zip(&launch.variant.policy);
    line("policy", settings.map(|(setting, &value)| setting.with(value).to_string()).collect());
    let words = |field: &Field| &launch.arguments[field.offset / size_of::<u64>()..][..field.bytes / size_of::<u64>()];
    let arguments = kernel.arguments.fields.iter().map(|field| match words(field) {
        &[word] if field.is_address => format!("{} = {}", field.name, Symbolic(Address(word))),
        [word] => format!("{} = {word}", field.name),
        words => format!("{} = {words:?}", field.name),
    });
    line("arguments", arguments.collect());
    text
}

fn describe_access(access: &Access, item: &str, list: List) -> String {
    let Access::Array { spacing, align, staged, .. } = access else { return "a counter".into() };
    format!(
        "{item}{} ({}, aligned to {align}{})",
        if list == List::None { "" } else { " vectors" },
        format!("{spacing:?}").to_lowercase(),
        if *staged { ", through shared memory" } else { "" },
    )
}
