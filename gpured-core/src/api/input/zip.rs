use super::{Input, Unfiltered};
use crate::error::{Error, Result, expect_length};
use crate::job::{Bindings, Body, Cursor, Operand, WithoutHoles};
use crate::memory::Shape;
use gpured_lang::Cx;

adaptor! {
    /// The input that [`Input::zip`] makes.
    Zip<L, R> { left: L, right: R; }
}

impl<L: Unfiltered, R: Unfiltered> Unfiltered for Zip<L, R> {}

impl<L: Unfiltered, R: Unfiltered> Input for Zip<L, R> {
    type Item = (L::Item, R::Item);
    type Presence = WithoutHoles;
    const OPERANDS: usize = L::OPERANDS + R::OPERANDS;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        let first = bindings.operands.len();
        let (left, right) = (self.left.bind(bindings)?, self.right.bind(bindings)?);
        common_shape(left, right, &mut bindings.operands[first..])
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        let (left, right) = (self.left.emit(cx, body), self.right.emit(cx, body));
        body.pair::<L::Item, R::Item>(cx, left, right)
    }

    #[inline(always)]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<Self::Item> {
        // SAFETY: the right input's operands follow the left one's.
        unsafe { Some((self.left.item(cursor, operand)?, self.right.item(cursor, operand + L::OPERANDS)?)) }
    }
}

/// Gives the operands of both sides one shape.
fn common_shape(left: Shape, right: Shape, operands: &mut [Operand<'_>]) -> Result<Shape> {
    if left == right {
        return Ok(left);
    }
    if left.len() != 1 && right.len() != 1 {
        return Err(Error::Shape { reason: format!("cannot zip inputs of shapes {left:?} and {right:?}") });
    }
    expect_length("the second input of `zip`", left.items(), right.items())?;
    let shape = if left.len() == 1 { right } else { left };
    for operand in operands.iter_mut().filter(|operand| operand.layout.shape != shape) {
        operand.layout = operand.layout.reshape(&shape)?;
    }
    Ok(shape)
}
