//! From the grouping that a user asks for to the groups that algorithms take.

use super::bindings::{Bindings, Operand};
use super::groups::{Boundaries, Groups, Subtrees};
use super::space::IterationSpace;
use crate::error::{Error, Result, expect_length};
use crate::memory::{Layout, Shape, Strides, ViewError};
use smallvec::SmallVec;

/// A grouping as the user gave it.
#[derive(Clone)]
pub enum Grouping<'a> {
    Whole,
    Axes(SmallVec<[usize; 4]>),
    Chunks(usize),
    Segments(Result<Boundaries<'a>, ViewError>),
    Stack,
    Each,
    /// The subtrees of a partial result.
    Subtrees(Subtrees<'a>),
}

impl<'a> Grouping<'a> {
    /// Checks the grouping against the input. `outputs` is the length of the destination, if there is one.
    pub fn resolve(&self, bindings: &mut Bindings<'a>, outputs: Option<usize>) -> Result<Groups<'a>> {
        let operands = &bindings.operands[..];
        match *self {
            Self::Whole => Ok(Groups::regular([IterationSpace::whole(operands)])),
            Self::Axes(ref axes) => along_axes(operands, axes),
            Self::Chunks(length) => chunks(IterationSpace::whole(operands), length),
            Self::Segments(boundaries) => segments(bindings, boundaries?),
            Self::Stack => stack(bindings, outputs),
            Self::Each => Ok(each(bindings)),
            Self::Subtrees(subtrees) => Ok(subtrees.of(IterationSpace::whole(operands))),
        }
    }
}

fn along_axes<'a>(operands: &[Operand<'_>], axes: &[usize]) -> Result<Groups<'a>> {
    let shape = operands[0].layout.shape;
    for (place, axis) in axes.iter().enumerate() {
        let reason = if *axis >= shape.len() {
            format!("there is no axis {axis} in the shape {shape:?}, whose number of axes is {}", shape.len())
        } else if axes[..place].contains(axis) {
            format!("axis {axis} is named twice in {axes:?}")
        } else {
            continue;
        };
        return Err(Error::Shape { reason });
    }
    Ok(Groups::regular([IterationSpace::over_axes(operands, |axis| axes.contains(&axis))]))
}

fn chunks<'a>(whole: IterationSpace, length: usize) -> Result<Groups<'a>> {
    if length == 0 {
        return Err(Error::Shape { reason: "chunks must have at least 1 item, not 0".into() });
    }
    let (full, rest) = (whole.length / length, whole.length % length);
    let last = IterationSpace { first_output: full, ..whole.chunks(full * length, rest.min(1), rest) };
    Ok(Groups::regular([whole.chunks(0, full, length), last]))
}

fn segments<'a>(bindings: &mut Bindings<'a>, boundaries: Boundaries<'a>) -> Result<Groups<'a>> {
    let space = IterationSpace::whole(&bindings.operands);
    let (device, count) = match boundaries {
        Boundaries::Unchecked(offsets) => (offsets.array.device(), offsets.array.len().saturating_sub(1)),
        Boundaries::Checked(offsets) => {
            (offsets.fit(space.length).map(|()| offsets.device.as_ref())?, offsets.segments)
        }
        Boundaries::Vectors | Boundaries::Subtrees(_) => unreachable!("no offsets give these boundaries"),
    };
    bindings.device.admit(device)?;
    Ok(Groups::Ragged { space, boundaries, count })
}

/// A stack is a matrix reduced along axis 0, whose rows the list locates.
fn stack<'a>(bindings: &mut Bindings<'a>, outputs: Option<usize>) -> Result<Groups<'a>> {
    let vectors = bindings.list().unwrap_or_default();
    let width = vectors.first().map(|vector| vector.len()).or(outputs).unwrap_or(0);
    if let Some(place) = vectors.iter().position(|vector| vector.len() != width) {
        expect_length(format_args!("vector {place} of the stack"), width, vectors[place].len())?;
    }
    let (shape, strides) = (Shape::checked(&[vectors.len(), width])?, Strides::new(&[0, 1])?);
    bindings.operands[0].layout = Layout { offset: 0, shape, strides };
    Ok(Groups::regular([IterationSpace::over_axes(&bindings.operands, |axis| axis == 0)]))
}

fn each<'a>(bindings: &Bindings<'a>) -> Groups<'a> {
    let vectors = bindings.list().unwrap_or_default();
    let mut space = IterationSpace::whole(&bindings.operands);
    space.length = vectors.iter().map(|vector| vector.len()).fold(0, usize::saturating_add);
    space.inner[0].extent = space.length;
    Groups::Ragged { space, boundaries: Boundaries::Vectors, count: vectors.len() }
}
