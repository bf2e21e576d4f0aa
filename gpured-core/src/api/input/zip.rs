use super::{Input, IntoInput, Unfiltered};
use crate::error::{Error, Result, expect_length};
use crate::job::{Bindings, Body, Cursor, Operand, WithoutHoles, advance};
use crate::memory::Shape;
use crate::sealed::Sealed;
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
        if left == right { Ok(left) } else { reshape(&mut bindings.operands[first..], common_shape(left, right, 1)?) }
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        let (left, right) = (self.left.emit(cx, body), self.right.emit(cx, body));
        body.tuple::<Self::Item>(cx, &[left, right])
    }

    #[inline(always)]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<Self::Item> {
        // SAFETY: the right input's operands follow the left one's.
        unsafe { Some((self.left.item(cursor, operand)?, self.right.item(cursor, operand + L::OPERANDS)?)) }
    }
}

/// Puts several inputs side by side, with flat tuples as items. Their shapes are as for [`Input::zip`].
///
/// ```
/// # use gpured::{ops::Sum, prelude::*, zip};
/// let (price, count) = (Device::auto()?.upload(&[2.0f32, 10.0])?, [3u8, 1]);
/// let lines = zip((&price, &count, &[0.5f32, 0.0]));
/// assert_eq!(Sum.reduce(lines.map(lambda!(|(price, count, off)| price * count as f32 * (1.0 - off))))?, 13.0);
/// # Ok::<(), gpured::Error>(())
/// ```
pub fn zip<T: IntoInputs>(inputs: T) -> ZipTuple<T::Inputs> {
    ZipTuple { inputs: inputs.into_inputs() }
}

adaptor! {
    /// The input that [`zip`] makes.
    ZipTuple<T> { inputs: T; }
}

/// What [`zip`] takes: a tuple of up to 8 inputs without holes.
#[diagnostic::on_unimplemented(message = "`zip` takes a tuple of up to 8 inputs without holes, not `{Self}`")]
pub trait IntoInputs: Sealed {
    /// The tuple of the inputs that they become.
    type Inputs;

    #[doc(hidden)]
    fn into_inputs(self) -> Self::Inputs;
}

macro_rules! tuple {
    ($($index:tt $I:ident $unused:ident),*) => {
        impl<$($I: IntoInput<Input: Unfiltered>),*> IntoInputs for ($($I,)*) {
            type Inputs = ($($I::Input,)*);

            fn into_inputs(self) -> Self::Inputs {
                ($(self.$index.into_input(),)*)
            }
        }

        impl<$($I: Unfiltered),*> Unfiltered for ZipTuple<($($I,)*)> {}

        impl<$($I: Unfiltered),*> Input for ZipTuple<($($I,)*)> {
            type Item = ($($I::Item,)*);
            type Presence = WithoutHoles;
            const OPERANDS: usize = 0 $(+ $I::OPERANDS)*;

            fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
                let first = bindings.operands.len();
                let shapes = [$(self.inputs.$index.bind(bindings)?),*];
                let shape = shapes.into_iter().enumerate().try_fold(shapes[0], |left, (place, right)| common_shape(left, right, place))?;
                reshape(&mut bindings.operands[first..], shape)
            }

            fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
                let fields = [$(self.inputs.$index.emit(cx, body)),*];
                body.tuple::<Self::Item>(cx, &fields)
            }

            #[inline(always)]
            unsafe fn item(&self, cursor: impl Cursor, mut operand: usize) -> Option<Self::Item> {
                // SAFETY: each input's operands follow those of the one before.
                unsafe { Some(($(self.inputs.$index.item(cursor, advance(&mut operand, $I::OPERANDS))?,)*)) }
            }
        }
    };
}

up_to_eight!(tuple);

/// `right` is the shape of the input at this `place` among those that are zipped.
fn common_shape(left: Shape, right: Shape, place: usize) -> Result<Shape> {
    if left == right {
        return Ok(left);
    }
    if left.len() != 1 && right.len() != 1 {
        return Err(Error::Shape { reason: format!("cannot zip inputs of shapes {left:?} and {right:?}") });
    }
    let ordinal = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"][place];
    expect_length(format_args!("the {ordinal} input of `zip`"), left.items(), right.items())?;
    Ok(if left.len() == 1 { right } else { left })
}

fn reshape(operands: &mut [Operand<'_>], shape: Shape) -> Result<Shape> {
    for operand in operands.iter_mut().filter(|operand| operand.layout.shape != shape) {
        operand.layout = operand.layout.reshape(&shape)?;
    }
    Ok(shape)
}
