use super::Input;
use crate::error::Result;
use crate::job::{Bindings, Body, Cursor, Stage, WithHoles};
use crate::memory::Shape;
use gpured_lang::{Cx, DeviceType, Func, Value, open_option};

adaptor! {
    /// The input that [`Input::filter`] makes.
    Filter<I, F> { input: I; keep: F }
}

impl<I: Input, F: Func<I::Item, Out = bool>> Input for Filter<I, F> {
    type Item = I::Item;
    type Presence = WithHoles;
    const OPERANDS: usize = I::OPERANDS;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        self.input.bind(bindings).inspect(|_| self.keep.bind(&mut bindings.captures))
    }

    fn list_stage(&self) -> Option<&dyn Stage> {
        self.input.list_stage()
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        let item = self.input.emit(cx, body);
        body.keep_if(self.keep.emit(cx), item)
    }

    #[inline(always)]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<I::Item> {
        // SAFETY: the operands are the inner input's.
        let item = unsafe { self.input.item(cursor, operand) }?;
        if self.keep.call(item) { Some(item) } else { None }
    }
}

adaptor! {
    /// The input that [`Input::filter_map`] makes.
    FilterMap<I, F> { input: I; f: F }
}

impl<I: Input, U: Value, F: Func<I::Item, Out = Option<U>>> Input for FilterMap<I, F> {
    type Item = U;
    type Presence = WithHoles;
    const OPERANDS: usize = I::OPERANDS;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        self.input.bind(bindings).inspect(|_| self.f.bind(&mut bindings.captures))
    }

    fn list_stage(&self) -> Option<&dyn Stage> {
        self.input.list_stage()
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        let item = self.input.emit(cx, body);
        let option = body.call(&self.f.emit(cx), &[&item]);
        let (is_none, value) = open_option(<Option<U>>::TYPE, &option);
        body.stop_if(&is_none);
        value
    }

    #[inline(always)]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<U> {
        // SAFETY: the operands are the inner input's.
        self.f.call(unsafe { self.input.item(cursor, operand) }?)
    }
}
