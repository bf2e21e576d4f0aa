use super::{Input, Unfiltered};
use crate::error::Result;
use crate::job::{Bindings, Body, Cursor, Stage};
use crate::memory::Shape;
use gpured_lang::{Cx, Func};

adaptor! {
    /// The input that [`Input::map`] makes.
    Map<I, F> { input: I; f: F }
}

impl<I: Unfiltered, F: Func<I::Item>> Unfiltered for Map<I, F> {}

impl<I: Input, F: Func<I::Item>> Input for Map<I, F> {
    type Item = F::Out;
    type Presence = I::Presence;
    const OPERANDS: usize = I::OPERANDS;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        self.input.bind(bindings).inspect(|_| self.f.bind(&mut bindings.captures))
    }

    fn list_stage(&self) -> Option<&dyn Stage> {
        self.input.list_stage()
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        let item = self.input.emit(cx, body);
        body.map(self.f.emit(cx), item)
    }

    #[inline(always)]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<F::Out> {
        // SAFETY: the operands are the inner input's.
        Some(self.f.call(unsafe { self.input.item(cursor, operand) }?))
    }
}
