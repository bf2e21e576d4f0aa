//! Items that are long arrays, as the columns of a matrix. No thread then holds a whole one, and loads coalesce.

use super::Reducer;
use super::program::Code;
use crate::job::{Body, CppType, Dimension, GroupLayout, InputCode, IterationSpace, Job, Part};
use crate::memory::Element;
use gpured_lang::{Cx, Value};
use smallvec::smallvec;

/// How `Op` reduces one place of its items, which it does to each by itself. It has no captures.
pub struct Scalar<Op> {
    pub(super) element: fn() -> &'static Element,
    /// For a destination with these parts.
    pub(super) emit: fn(&Op, &mut Cx, Vec<Part>) -> Code,
}

impl<Op> Scalar<Op> {
    pub(crate) const fn new<S: Value>() -> Self
    where
        Op: Reducer<S>,
    {
        Self {
            element: Element::of::<S>,
            emit: |op, cx, parts| {
                let mut body = Body::default();
                let input = InputCode { item: body.operand::<S>(cx), body, filters: false };
                let (item, acc, out) = (CppType::of::<S>(cx), CppType::of::<Op::Acc>(cx), CppType::of::<Op::Out>(cx));
                Code { input, operator: op.emit_functions(cx), item, acc, out, parts }
            },
        }
    }
}

/// The groups of `job`, whose only operand has arrays of `scalar`, with a group for each place of those. That place is the
/// first outer dimension. `None` for groups that are not rectangular.
pub fn spaces(job: &Job<'_>, scalar: &Element) -> Option<Vec<IterationSpace>> {
    let (GroupLayout::Regular(spaces), None) = (&job.groups, job.bindings.list()) else { return None };
    let width = job.bindings.operands[0].origin.element()?.size / scalar.size;
    let scaled = |dimension: &Dimension| Dimension {
        extent: dimension.extent,
        // A stride that is taken stays within an array.
        strides: smallvec![dimension.strides[0].wrapping_mul(width as isize)],
        output_stride: dimension.output_stride.wrapping_mul(width),
    };
    let places = Dimension { extent: width, strides: smallvec![1], output_stride: 1 };
    let widened = |space: &IterationSpace| {
        let others = space.outer.iter().filter(|dimension| dimension.extent > 1).map(scaled);
        let groups = space.groups.checked_mul(width).filter(|groups| groups.checked_mul(space.length).is_some())?;
        (space.length > 0 && space.first == 0 && space.step == 0).then(|| IterationSpace {
            starts: smallvec![space.starts[0] * width],
            outer: [places.clone()].into_iter().chain(others).collect(),
            inner: space.inner.iter().map(scaled).collect(),
            groups,
            first_output: space.first_output * width,
            ..*space
        })
    };
    spaces.iter().map(widened).collect()
}
