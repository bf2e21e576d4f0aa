use super::plumbing::Cursor;
use super::{Input, Unfiltered};
use crate::cuda::Body;
use crate::error::Result;
use crate::job::{Bindings, Origin};
use crate::lang::Cx;
use crate::layout::{Layout, Shape};

adaptor! {
    /// The input that [`Input::enumerate`] makes.
    Enumerate<I> { input: I; }
}

impl<I: Unfiltered> Unfiltered for Enumerate<I> {}

impl<I: Input> Input for Enumerate<I> {
    type Item = (u64, I::Item);
    type Presence = I::Presence;
    const LEAVES: usize = I::LEAVES + 1;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        let shape = self.input.bind(bindings)?;
        bindings.add_leaf(Origin::Counter, Layout { offset: 0, shape, strides: shape.row_major(1) }, None)
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        let (item, index) = (self.input.emit(cx, body), body.leaf::<u64>(cx));
        body.pair::<u64, I::Item>(cx, index, item)
    }

    #[inline(always)]
    unsafe fn item(&self, cursor: impl Cursor, leaf: usize) -> Option<Self::Item> {
        // SAFETY: the counter follows the inner input's leaves.
        unsafe { Some((cursor.place(leaf + I::LEAVES, 1), self.input.item(cursor, leaf)?)) }
    }
}
