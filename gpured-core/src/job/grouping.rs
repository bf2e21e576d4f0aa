//! From the grouping that a user asks for to the groups that the back ends run.

use super::bindings::{Bindings, Leaf};
use super::groups::{Cuts, Groups};
use super::walk::Walk;
use crate::error::{Error, Result, expect_length};
use crate::layout::{Layout, Misfit, Shape, Strides};
use smallvec::SmallVec;

/// A grouping as the user gave it.
#[derive(Clone)]
pub enum Grouping<'a> {
    Whole,
    /// Each item alone.
    Singles,
    Axes(SmallVec<[usize; 4]>),
    Chunks(usize),
    Segments(Result<Cuts<'a>, Misfit>),
    Stack,
    Each,
}

impl<'a> Grouping<'a> {
    /// Checks the grouping against the input. `outputs` is the length of the destination, if there is one.
    pub fn resolve(&self, bindings: &mut Bindings<'a>, outputs: Option<usize>) -> Result<Groups<'a>> {
        let leaves = &bindings.leaves[..];
        match *self {
            Self::Whole => Ok(Groups::regular([Walk::whole(leaves)])),
            Self::Singles => Ok(Groups::regular([Walk::over_axes(leaves, |_| false)])),
            Self::Axes(ref axes) => along_axes(leaves, axes),
            Self::Chunks(length) => chunks(Walk::whole(leaves), length),
            Self::Segments(cuts) => segments(bindings, cuts?),
            Self::Stack => stack(bindings, outputs),
            Self::Each => Ok(each(bindings)),
        }
    }
}

fn along_axes<'a>(leaves: &[Leaf<'_>], axes: &[usize]) -> Result<Groups<'a>> {
    let shape = leaves[0].layout.shape;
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
    Ok(Groups::regular([Walk::over_axes(leaves, |axis| axes.contains(&axis))]))
}

fn chunks<'a>(whole: Walk, length: usize) -> Result<Groups<'a>> {
    if length == 0 {
        return Err(Error::Shape { reason: "chunks must have at least 1 item, not 0".into() });
    }
    let (full, rest) = (whole.length / length, whole.length % length);
    let last = Walk { first_output: full, ..whole.chunks(full * length, rest.min(1), rest) };
    Ok(Groups::regular([whole.chunks(0, full, length), last]))
}

fn segments<'a>(bindings: &mut Bindings<'a>, cuts: Cuts<'a>) -> Result<Groups<'a>> {
    let walk = Walk::whole(&bindings.leaves);
    let (device, count) = match cuts {
        Cuts::Unchecked(offsets) => (offsets.array.device(), offsets.array.len.saturating_sub(1)),
        Cuts::Checked(offsets) => (offsets.fit(walk.length).map(|()| offsets.device.as_ref())?, offsets.segments),
        Cuts::Vectors | Cuts::Subtrees(_) => unreachable!("no offsets give these cuts"),
    };
    bindings.site.admit(device)?;
    Ok(Groups::Ragged { walk, cuts, count })
}

/// A stack is a matrix reduced along axis 0, whose rows the list locates.
fn stack<'a>(bindings: &mut Bindings<'a>, outputs: Option<usize>) -> Result<Groups<'a>> {
    let vectors = bindings.list().unwrap_or_default();
    let width = vectors.first().map(|vector| vector.len).or(outputs).unwrap_or(0);
    if let Some(place) = vectors.iter().position(|vector| vector.len != width) {
        expect_length(format_args!("vector {place} of the stack"), width, vectors[place].len)?;
    }
    let (shape, strides) = (Shape::checked(&[vectors.len(), width])?, Strides::new(&[0, 1])?);
    bindings.leaves[0].layout = Layout { offset: 0, shape, strides };
    Ok(Groups::regular([Walk::over_axes(&bindings.leaves, |axis| axis == 0)]))
}

fn each<'a>(bindings: &Bindings<'a>) -> Groups<'a> {
    let vectors = bindings.list().unwrap_or_default();
    let mut walk = Walk::whole(&bindings.leaves);
    walk.length = vectors.iter().map(|vector| vector.len).fold(0, usize::saturating_add);
    walk.inner[0].extent = walk.length;
    Groups::Ragged { walk, cuts: Cuts::Vectors, count: vectors.len() }
}
