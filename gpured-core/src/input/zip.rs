use super::plumbing::{Cursor, WithoutHoles};
use super::{Input, Unfiltered};
use crate::cuda::Body;
use crate::error::{Error, Result, expect_length};
use crate::job::{Bindings, Leaf};
use crate::lang::Cx;
use crate::layout::Shape;

adaptor! {
    /// The input that [`Input::zip`] makes.
    Zip<L, R> { left: L, right: R; }
}

impl<L: Unfiltered, R: Unfiltered> Unfiltered for Zip<L, R> {}

impl<L: Unfiltered, R: Unfiltered> Input for Zip<L, R> {
    type Item = (L::Item, R::Item);
    type Presence = WithoutHoles;
    const LEAVES: usize = L::LEAVES + R::LEAVES;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        let first = bindings.leaves.len();
        let (left, right) = (self.left.bind(bindings)?, self.right.bind(bindings)?);
        common_shape(left, right, &mut bindings.leaves[first..])
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        let (left, right) = (self.left.emit(cx, body), self.right.emit(cx, body));
        body.pair::<L::Item, R::Item>(cx, left, right)
    }

    #[inline(always)]
    unsafe fn item(&self, cursor: impl Cursor, leaf: usize) -> Option<Self::Item> {
        // SAFETY: the right input's leaves follow the left one's.
        unsafe { Some((self.left.item(cursor, leaf)?, self.right.item(cursor, leaf + L::LEAVES)?)) }
    }
}

/// Gives the leaves of both sides one shape.
fn common_shape(left: Shape, right: Shape, leaves: &mut [Leaf<'_>]) -> Result<Shape> {
    if left == right {
        return Ok(left);
    }
    if left.len() != 1 && right.len() != 1 {
        return Err(Error::Shape { reason: format!("cannot zip inputs of shapes {left:?} and {right:?}") });
    }
    expect_length("the second input of `zip`", left.items(), right.items())?;
    let shape = if left.len() == 1 { right } else { left };
    for leaf in leaves.iter_mut().filter(|leaf| leaf.layout.shape != shape) {
        leaf.layout = leaf.layout.reshape(&shape)?;
    }
    Ok(shape)
}
