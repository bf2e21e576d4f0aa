use crate::job::{Groups, Leaf, Walk};
use crate::{Error, Result};

pub(super) fn resolve<'a>(leaves: &[Leaf<'_>], axes: &[usize]) -> Result<Groups<'a>> {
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
