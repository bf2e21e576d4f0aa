use super::{Input, Unfiltered};
use crate::error::Result;
use crate::job::{Bindings, Body, Cursor, Origin};
use crate::memory::{Layout, Shape};
use gpured_lang::Cx;

adaptor! {
    /// The input that [`Input::enumerate`] makes.
    Enumerate<I> { input: I; }
}

impl<I: Unfiltered> Unfiltered for Enumerate<I> {}

impl<I: Input> Input for Enumerate<I> {
    type Item = (u64, I::Item);
    type Presence = I::Presence;
    const OPERANDS: usize = I::OPERANDS + 1;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        let shape = self.input.bind(bindings)?;
        bindings.add_operand(Origin::Counter, Layout::row_major(shape), None)
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        let (item, index) = (self.input.emit(cx, body), body.operand::<u64>(cx));
        body.tuple::<Self::Item>(cx, &[index, item])
    }

    #[inline(always)]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<Self::Item> {
        // SAFETY: the counter follows the inner input's operands.
        unsafe { Some((cursor.place(operand + I::OPERANDS, 1), self.input.item(cursor, operand)?)) }
    }
}
