//! Lays out the `Parameters` struct of `layers/pipeline.cuh`, whose arrays are as long as a launch needs.
//!
//! One function gives both the words for a launch and the offsets that the kernel's source asserts.

use super::launch::Traversal;
use super::pipeline::Pipeline;
use crate::job::{Dimension, DimensionOrder, PerOperand};
use gpured_kernels::{Field, Reporting};
use smallvec::SmallVec;

pub type Words = SmallVec<[u64; 96]>;

/// Takes the fields of the struct in order.
pub trait FieldWriter {
    /// `path` is a C++ member access, in which `#` stands for `index`.
    fn put(&mut self, path: &'static str, index: usize, words: impl IntoIterator<Item = u64>);

    fn words(&self) -> usize;
}

impl FieldWriter for Words {
    /// Most fields are one word, for which `extend` takes several times as long.
    #[inline(always)]
    fn put(&mut self, _: &'static str, _: usize, words: impl IntoIterator<Item = u64>) {
        words.into_iter().for_each(|word| self.push(word));
    }

    #[inline]
    fn words(&self) -> usize {
        self.len()
    }
}

/// C++ that compiles only if `Parameters` has the fields that it was given, at their offsets.
#[derive(Default)]
pub struct Assertions {
    text: String,
    words: usize,
}

impl Assertions {
    pub fn finish(self) -> String {
        format!("{}static_assert(sizeof(Parameters) == {});\n", self.text, 8 * self.words)
    }
}

impl FieldWriter for Assertions {
    fn put(&mut self, path: &'static str, index: usize, words: impl IntoIterator<Item = u64>) {
        if path != PADDING {
            self.text += &Field::assertion("Parameters", &path.replace('#', &index.to_string()), 8 * self.words);
        }
        self.words += words.into_iter().count();
    }

    fn words(&self) -> usize {
        self.words
    }
}

const PADDING: &str = "";

/// The paths of the fields of a `Dimension` of `Space`.
macro_rules! dimension_paths {
    ($array:literal) => {
        [
            concat!("common.space.", $array, "[#].extent"),
            concat!("common.space.", $array, "[#].reciprocal"),
            concat!("common.space.", $array, "[#].strides"),
            concat!("common.space.", $array, "[#].output_stride"),
        ]
    };
}

/// Where the executor has put what all the launches of a pipeline share.
pub struct Placement<'a> {
    /// The address of item 0 of each operand.
    pub bases: &'a [u64],
    pub list: u64,
    pub outputs: &'a [u64],
    pub sinks: &'a [u64],
    pub reporting: Reporting,
    pub env: u64,
    /// What stands in for the pipeline's captures.
    pub env_bytes: Option<&'a [u8]>,
}

impl Placement<'_> {
    /// `arguments` are the kernel's own.
    #[inline]
    pub fn write(
        &self,
        pipeline: &Pipeline<'_>,
        traversal: &Traversal<'_>,
        arguments: &[u64],
        to: &mut impl FieldWriter,
    ) {
        let Traversal { space, outer, inner, least_rank, .. } = traversal;
        let operands = pipeline.bindings.operands.iter();
        let units: PerOperand<u64> =
            match traversal.intermediate.map(|it| it.item_bytes).or(pipeline.bindings.scalar_bytes) {
                Some(bytes) => PerOperand::from_elem(bytes as u64, 1),
                None => operands.map(|operand| operand.origin.element().map_or(1, |of| of.size as u64)).collect(),
            };
        let starts = self.bases.iter().zip(&space.starts).zip(&units);
        let origin = starts.map(|((base, &start), &unit)| base.wrapping_add(unit.wrapping_mul(start as u64)));
        to.put("common.space.origin", 0, origin);
        write_dimensions(dimension_paths!("outer"), outer, *least_rank, &units, to);
        write_dimensions(dimension_paths!("inner"), inner, *least_rank, &units, to);
        to.put("common.space.list", 0, [self.list]);
        to.put("common.outputs", 0, self.outputs.iter().copied());
        to.put("common.sinks", 0, self.sinks.iter().copied());
        to.put("common.first_output", 0, [space.first_output as u64]);
        to.put("common.reporting", 0, bytemuck::cast_slice(&[self.reporting]).iter().copied());
        to.put("arguments", 0, arguments.iter().copied());
        to.put("env_in_memory", 0, [self.env]);
        to.put(PADDING, 0, std::iter::repeat_n(0, to.words() % 2));
        let env = if pipeline.has_env_in_memory() { &[] } else { self.env_bytes.unwrap_or(pipeline.bindings.env) };
        to.put("env_bytes", 0, env_words(env));
    }
}

#[inline]
fn write_dimensions(
    paths: [&'static str; 4],
    dimensions: &[&Dimension],
    least_rank: usize,
    units: &[u64],
    to: &mut impl FieldWriter,
) {
    if dimensions.len() < least_rank {
        let single = Dimension { extent: 1, strides: PerOperand::from_elem(0, units.len()), output_stride: 0 };
        let mut filled = DimensionOrder::from_slice(dimensions);
        filled.resize(least_rank, &single);
        return write_dimensions(paths, &filled, least_rank, units, to);
    }
    for (index, Dimension { extent, strides, output_stride }) in dimensions.iter().enumerate() {
        to.put(paths[0], index, [*extent as u64]);
        to.put(paths[1], index, [(u64::MAX / *extent.max(&1) as u64).wrapping_add(1)]);
        to.put(paths[2], index, strides.iter().zip(units).map(|(&stride, &unit)| unit.wrapping_mul(stride as u64)));
        to.put(paths[3], index, [*output_stride as u64]);
    }
}

/// The `Env` struct, padded to a multiple of 16 bytes that is never 0.
pub fn env_words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    (0..bytes.len().max(1).next_multiple_of(16)).step_by(8).map(|start| {
        let (mut word, rest) = ([0; 8], bytes.get(start..).unwrap_or_default());
        word.iter_mut().zip(rest).for_each(|(to, &from)| *to = from);
        u64::from_ne_bytes(word)
    })
}
