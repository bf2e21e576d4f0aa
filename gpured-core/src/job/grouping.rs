//! From the grouping that a user asks for to the groups that algorithms take.

use super::bindings::{Bindings, Operand};
use super::groups::{Boundaries, Cut, CutBy, GroupLayout, Subtrees};
use super::keys::{KeySource, Keys};
use super::space::IterationSpace;
use crate::error::{Error, Result, expect_length};
use crate::memory::{Layout, Shape, Strides, Vectors, ViewError, items_in_all};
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
    Cut(Along, Cutter<'a>),
}

/// What keys or segments cut into groups.
#[derive(Clone, Copy)]
pub enum Along {
    Items,
    Axis(usize),
    /// The vectors of a stack.
    Stack,
    /// They follow a grouping that has no one axis to cut.
    Nothing,
}

#[derive(Clone, Copy)]
pub enum Cutter<'a> {
    Segments(Result<Boundaries<'a>, ViewError>),
    /// With the number of groups.
    Keys(&'a dyn KeySource, usize),
    /// Of so many items.
    Windows(usize),
}

impl<'a> Grouping<'a> {
    /// What keys or segments would cut if they followed this.
    pub fn along(&self) -> Along {
        match self {
            Self::Whole => Along::Items,
            Self::Axes(axes) if axes.len() == 1 => Along::Axis(axes[0]),
            Self::Stack => Along::Stack,
            _ => Along::Nothing,
        }
    }

    /// Checks the grouping against the input. `outputs` is the length of the destination, if there is one.
    pub fn resolve(&self, bindings: &mut Bindings<'a>, outputs: Option<usize>) -> Result<GroupLayout<'a>> {
        let operands = &bindings.operands[..];
        match *self {
            Self::Whole => Ok(GroupLayout::regular([IterationSpace::whole(operands)])),
            Self::Axes(ref axes) => {
                expect_axes(operands, axes)?;
                Ok(GroupLayout::regular([IterationSpace::over_axes(operands, |axis| axes.contains(&axis))]))
            }
            Self::Chunks(length) => chunks(IterationSpace::whole(operands), length),
            Self::Segments(boundaries) => {
                let (space, boundaries) = (IterationSpace::whole(operands), boundaries?);
                Ok(GroupLayout::Ragged {
                    count: count_segments(bindings, boundaries, space.length)?,
                    space,
                    boundaries,
                })
            }
            Self::Stack => {
                lay_out_stack(bindings, outputs)?;
                Ok(GroupLayout::regular([IterationSpace::over_axes(&bindings.operands, |axis| axis == 0)]))
            }
            Self::Each => Ok(each(bindings)),
            Self::Subtrees(subtrees) => Ok(subtrees.of(IterationSpace::whole(operands))),
            Self::Cut(along, cutter) => cut(bindings, along, cutter, outputs),
        }
    }
}

fn expect_axes(operands: &[Operand<'_>], axes: &[usize]) -> Result<()> {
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
    Ok(())
}

fn chunks<'a>(whole: IterationSpace, length: usize) -> Result<GroupLayout<'a>> {
    if length == 0 {
        return Err(Error::Shape { reason: "chunks must have at least 1 item, not 0".into() });
    }
    let (full, rest) = (whole.length / length, whole.length % length);
    let last = IterationSpace { first_output: full, ..whole.chunks(full * length, rest.min(1), rest) };
    Ok(GroupLayout::regular([whole.chunks(0, full, length), last]))
}

/// The number of segments that `boundaries` make of `length` places.
fn count_segments<'a>(bindings: &mut Bindings<'a>, boundaries: Boundaries<'a>, length: usize) -> Result<usize> {
    let (device, count) = match boundaries {
        Boundaries::Unchecked(offsets) => (offsets.array.device(), offsets.array.len().saturating_sub(1)),
        Boundaries::Checked(offsets) => (offsets.fit(length).map(|()| offsets.device.as_ref())?, offsets.segments),
        Boundaries::Vectors(_) | Boundaries::Subtrees(_) => unreachable!("no offsets give these boundaries"),
    };
    bindings.device.admit(device).map(|()| count)
}

fn cut<'a>(
    bindings: &mut Bindings<'a>,
    along: Along,
    cutter: Cutter<'a>,
    outputs: Option<usize>,
) -> Result<GroupLayout<'a>> {
    let (axis, length) = match along {
        Along::Items => (None, bindings.items()),
        Along::Axis(axis) => {
            expect_axes(&bindings.operands, &[axis])?;
            (Some(axis), bindings.operands[0].layout.shape[axis])
        }
        Along::Stack => (Some(0), list_of(bindings).len()),
        Along::Nothing => {
            let reason =
                "keys, segments and windows cut an input, one `axis` of it or a `stack`, and follow no other grouping";
            return Err(Error::Unsupported { reason: reason.into() });
        }
    };
    let (by, count) = match cutter {
        Cutter::Windows(width) => return windows(bindings, axis, length, width),
        Cutter::Segments(boundaries) => (CutBy::Segments(boundaries?), count_segments(bindings, boundaries?, length)?),
        Cutter::Keys(source, groups) => {
            let keys = Keys::new(source, groups)?;
            match along {
                Along::Items => expect_key_for_each(bindings, &keys.bindings)?,
                _ => expect_length("the list of keys", length, keys.len())?,
            }
            bindings.device.admit(keys.bindings.device.chosen())?;
            (CutBy::Keys(Box::new(keys)), groups)
        }
    };
    if let Along::Stack = along {
        lay_out_stack(bindings, outputs.and_then(|outputs| outputs.checked_div(count)))?;
    }
    let (space, output_stride) = lines(&bindings.operands, axis, count)?;
    match by {
        CutBy::Segments(boundaries) if space.groups == 1 && bindings.list().is_none() => {
            Ok(GroupLayout::Ragged { space, boundaries, count })
        }
        by => Ok(GroupLayout::Cut(Cut { space, by, count, output_stride })),
    }
}

/// Fails unless the `keys` go with the `items` as under `zip`: they have one shape, or one of them is flat.
pub fn expect_key_for_each(items: &Bindings<'_>, keys: &Bindings<'_>) -> Result<()> {
    let [of_items, of_keys] = [items.operands[0].layout.shape, keys.operands[0].layout.shape];
    if of_items != of_keys && of_items.len() != 1 && of_keys.len() != 1 {
        return Err(Error::Shape {
            reason: format!("keys of shape {of_keys:?} do not fit items of shape {of_items:?}"),
        });
    }
    expect_length("the list of keys", items.items(), keys.items())
}

/// The lines along `axis`, or all the items as one, that are each cut into `count` groups, and the outputs between those.
fn lines(operands: &[Operand<'_>], axis: Option<usize>, count: usize) -> Result<(IterationSpace, usize)> {
    let (space, output_stride) = match axis {
        Some(axis) => IterationSpace::cut_along(operands, axis, count),
        None => (IterationSpace::whole(operands), 1),
    };
    items_in_all("the number of results", space.groups, count).map(|_| (space, output_stride))
}

fn windows<'a>(bindings: &Bindings<'_>, axis: Option<usize>, length: usize, width: usize) -> Result<GroupLayout<'a>> {
    if width == 0 {
        return Err(Error::Shape { reason: "windows must have at least 1 item, not 0".into() });
    } else if bindings.list().is_some() {
        return Err(Error::Unsupported {
            reason: "`windows` cannot follow `stack`; put the vectors into one buffer".into(),
        });
    }
    let count = (length + 1).saturating_sub(width);
    let (space, output_stride) = lines(&bindings.operands, axis, count)?;
    items_in_all("the number of items in all the windows together", count * space.groups, width)?;
    Ok(GroupLayout::regular([space.windows(count, width, output_stride)]))
}

/// A stack is a matrix reduced along axis 0, whose rows the list locates. `width` serves if it has none.
fn lay_out_stack(bindings: &mut Bindings<'_>, width: Option<usize>) -> Result<()> {
    let vectors = list_of(bindings);
    let width = vectors.lengths().next().or(width).unwrap_or(0);
    if let Some((place, length)) = vectors.lengths().enumerate().find(|&(_, length)| length != width) {
        expect_length(format_args!("vector {place} of the stack"), width, length)?;
    }
    let (shape, strides) = (Shape::checked(&[vectors.len(), width])?, Strides::new(&[0, 1])?);
    bindings.operands[0].layout = Layout { offset: 0, shape, strides };
    Ok(())
}

fn each<'a>(bindings: &Bindings<'a>) -> GroupLayout<'a> {
    let vectors = list_of(bindings);
    let mut space = IterationSpace::whole(&bindings.operands);
    space.length = vectors.items();
    space.inner[0].extent = space.length;
    GroupLayout::Ragged { space, boundaries: Boundaries::Vectors(vectors.offsets()), count: vectors.len() }
}

fn list_of<'a>(bindings: &Bindings<'a>) -> &'a Vectors<'a> {
    bindings.list().expect("only `stack` and `each` make these groupings")
}
