use super::plumbing::Cursor;
use super::{Input, Unfiltered};
use crate::cuda::Body;
use crate::error::Result;
use crate::job::Bindings;
use crate::lang::{Cx, Func};
use crate::layout::Shape;

adaptor! {
    /// The input that [`Input::map`] makes.
    Map<I, F> { input: I; f: F }
}

impl<I: Unfiltered, F: Func<I::Item>> Unfiltered for Map<I, F> {}

impl<I: Input, F: Func<I::Item>> Input for Map<I, F> {
    type Item = F::Out;
    type Presence = I::Presence;
    const LEAVES: usize = I::LEAVES;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        self.input.bind(bindings).inspect(|_| self.f.bind(&mut bindings.captures))
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        let item = self.input.emit(cx, body);
        body.call(&self.f.emit(cx), &[&item])
    }

    #[inline(always)]
    unsafe fn item(&self, cursor: impl Cursor, leaf: usize) -> Option<F::Out> {
        // SAFETY: the leaves are the inner input's.
        Some(self.f.call(unsafe { self.input.item(cursor, leaf) }?))
    }
}
