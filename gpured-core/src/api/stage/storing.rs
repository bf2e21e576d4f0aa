use crate::algorithm::map::Collect;
use crate::api::call;
use crate::api::destination::Destination;
use crate::api::input::{Input, Unfiltered, Updating};
use crate::api::inspect::Inspection;
use crate::error::Result;
use crate::job::{
    Bindings, Body, BoundStage, CppType, Cursor, HeldCode, HeldStage, Parts, Stage, StageItems, Store, WithoutHoles,
    Work,
};
use crate::memory::{Device, Shape};
use crate::sealed::Sealed;
use gpured_lang::Cx;
use std::any::Any;
use std::fmt;
use std::marker::PhantomData;

/// The input that [`Input::storing`] and [`Input::writing_back`] make.
#[must_use = "an adaptor does nothing until a verb reads it"]
pub struct Storing<'a, I, D> {
    input: I,
    store: Whose<'a, I>,
    destination: PhantomData<fn() -> D>,
}

enum Whose<'a, I> {
    Own(Store<'a>),
    /// That which the input reads in place.
    Inputs(fn(&I) -> &Store<'_>),
}

impl<'a, I: Input, D: Destination<I::Item>> Storing<'a, I, D> {
    pub(crate) fn new(input: I, destination: D) -> Self
    where
        D: 'a,
    {
        Self { input, store: Whose::Own(destination.into_store()), destination: PhantomData }
    }

    pub(crate) fn in_place(input: I) -> Self
    where
        I: Updating<Destination = D>,
    {
        Self { input, store: Whose::Inputs(I::store), destination: PhantomData }
    }

    fn store(&self) -> &Store<'_> {
        match &self.store {
            Whose::Own(store) => store,
            Whose::Inputs(store_of) => store_of(&self.input),
        }
    }

    /// Stores the items unless that is done, on `device` if there is one.
    pub(crate) fn run(&self, device: Option<&Device>) -> Result<()> {
        if self.store().is_written() {
            return Ok(());
        }
        Store::write_once(&[self.store()], |mut outputs| call::write::<I, D::Parts>(&self.input, device, &mut outputs))
    }
}

impl<I, D> Sealed for Storing<'_, I, D> {}

impl<I: Unfiltered, D: Destination<I::Item>> Unfiltered for Storing<'_, I, D> {}

/// Unless it is held, its operands are the arrays that it has stored to.
impl<I: Unfiltered, D: Destination<I::Item>> Input for Storing<'_, I, D> {
    type Item = I::Item;
    type Presence = WithoutHoles;
    const OPERANDS: usize = D::Parts::COUNT;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        if bindings.holds_next() {
            return self.input.bind(bindings).inspect(|_| bindings.hold(HeldStage::Store(self.store())));
        }
        let call = Collect::new(&self.input, self.store().arrays()?)?;
        let shape = call.job().bindings.operands[0].layout.shape;
        bindings.device.admit(call.job().bindings.device.chosen())?;
        bindings.stages.push(BoundStage {
            reads_streamed: call.job().reads_streamed(),
            needs_host: call.job().needs_host(),
            ..BoundStage::new(self, shape)
        });
        self.store().add_operands(bindings, shape, "the destination")
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        if !body.holds_next() {
            return D::Parts::emit_operands(cx, body);
        }
        let item = (self.input.emit(cx, body), CppType::of::<I::Item>(cx));
        body.hold(item, false, Work::Store(D::Parts::list()));
        HeldCode::ITEM.into()
    }

    #[inline(always)]
    #[allow(unsafe_code, reason = "it is part of the CPU's inner loops")]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<I::Item> {
        // SAFETY: the CPU collects a stage, so its operands are the parts of its items.
        Some(unsafe { D::Parts::load(cursor, operand) })
    }
}

impl<I: Unfiltered, D: Destination<I::Item>> Stage for Storing<'_, I, D> {
    fn collect_on(&self, device: &Device, _: usize, _: &[StageItems]) -> Result<StageItems> {
        self.run(Some(device)).map(|()| None)
    }

    fn plan(&self, _: &Device, _: usize, inspection: &mut dyn Any) -> Result<()> {
        if self.store().is_written() {
            return Ok(());
        }
        Inspection::of(inspection).collection::<I, D::Parts>(&Collect::new(&self.input, self.store().arrays()?)?)
    }
}

impl<I: fmt::Debug, D> fmt::Debug for Storing<'_, I, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Storing").field("input", &self.input).finish_non_exhaustive()
    }
}
