use crate::error::Result;
use crate::job::{Outputs, Parts, Store, Unsplit};
use crate::memory::{ArrayMut, Buffer, SliceMut, ViewError};
use crate::sealed::Sealed;
use gpured_lang::Value;

/// Where `reduce_into`, `accumulate_into` and `collect_into` write results of type `T`.
///
/// That is `&mut Buffer<T>`, [`Buffer::slice_mut`], `&mut [T]`, `&mut Vec<T>` or `&mut [T; N]`, with one item a group.
/// A tuple of destinations splits a tuple result into separate arrays.
///
/// ```
/// # use gpured::{ops::ArgMax, prelude::*};
/// let x = Device::auto()?.upload(&[1.0f32, 9.0, 5.0, 7.0])?;
/// let (mut at, mut best) = ([0u64; 2], [0.0f32; 2]);
/// ArgMax.reduce_into(x.chunks(2), (&mut at, &mut best))?;
/// assert_eq!((at, best), ([1, 1], [9.0, 7.0]));
/// # Ok::<(), gpured::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot take results of type `{T}`",
    note = "write to `&mut Buffer`, `buffer.slice_mut(..)` or a mutable slice of the result type, or to a tuple of those"
)]
pub trait Destination<T>: Sealed {
    #[doc(hidden)]
    type Parts: Parts<T>;

    /// Adds an array for each part.
    #[doc(hidden)]
    fn bind<'s>(self, outputs: &mut Outputs<'s>) -> Result<(), ViewError>
    where
        Self: 's;

    #[doc(hidden)]
    fn into_store<'s>(self) -> Store<'s>
    where
        Self: Sized + 's,
    {
        let mut outputs = Outputs::new();
        Store::new(self.bind(&mut outputs).map(|()| outputs))
    }
}

/// Makes destinations of types that are one array.
macro_rules! single_destinations {
    ($(impl[$($extra:tt)*] $destination:ty, |$this:ident| $array:expr;)*) => {$(
        impl<T, $($extra)*> Sealed for $destination {}

        impl<T: Value, $($extra)*> Destination<T> for $destination {
            type Parts = Unsplit;

            fn bind<'s>(self, outputs: &mut Outputs<'s>) -> Result<(), ViewError> where Self: 's {
                let $this = self;
                outputs.push($array);
                Ok(())
            }
        }
    )*};
}

single_destinations! {
    impl[] &mut Buffer<T>, |buffer| buffer.array_mut();
    impl[] SliceMut<'_, T>, |slice| slice.array?;
    impl[] &mut [T], |items| ArrayMut::host(items);
    impl[] &mut Vec<T>, |items| ArrayMut::host(items);
    impl[const N: usize] &mut [T; N], |items| ArrayMut::host(items);
}

macro_rules! split {
    ($($index:tt $D:ident $T:ident),*) => {
        impl<$($D: Sealed),*> Sealed for ($($D,)*) {}

        impl<$($T, $D: Destination<$T>),*> Destination<($($T,)*)> for ($($D,)*) {
            type Parts = ($($D::Parts,)*);

            fn bind<'s>(self, outputs: &mut Outputs<'s>) -> Result<(), ViewError> where Self: 's {
                $(self.$index.bind(outputs)?;)*
                Ok(())
            }
        }
    };
}

up_to_eight!(split);
