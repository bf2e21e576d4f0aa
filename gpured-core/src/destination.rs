use crate::array::Array;
use crate::buffer::{Buffer, SliceMut};
use crate::error::Result;
use crate::lang::Value;
use crate::sealed::Sealed;
use smallvec::SmallVec;

/// The arrays that a call writes, one item a group in each.
pub type Outputs<'a> = SmallVec<[Array<'a>; 2]>;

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

    /// Adds arrays that are valid for writing, and that nothing else refers to.
    #[doc(hidden)]
    fn bind<'s>(&'s mut self, outputs: &mut Outputs<'s>) -> Result<()>;
}

/// How a result is split among arrays.
pub trait Parts<T>: 'static {
    const COUNT: usize;

    /// Adds the C++ field path of each part, below `path`.
    fn paths(path: &str, paths: &mut Vec<String>);

    /// # Safety
    /// `arrays` are `COUNT` writable host arrays of the parts' types, and no other thread uses their item `index`.
    unsafe fn write(arrays: &[Array<'_>], index: usize, result: T);

    /// # Safety
    /// As for `write`, and the items are initialised.
    unsafe fn read(arrays: &[Array<'_>], index: usize) -> T;
}

/// One array takes the whole result.
pub struct Unsplit;

impl<T: Value> Parts<T> for Unsplit {
    const COUNT: usize = 1;

    fn paths(path: &str, paths: &mut Vec<String>) {
        paths.push(path.into());
    }

    #[inline]
    unsafe fn write(arrays: &[Array<'_>], index: usize, result: T) {
        // SAFETY: the caller's promise.
        unsafe { arrays[0].pointer::<T>().add(index).write(result) }
    }

    #[inline]
    unsafe fn read(arrays: &[Array<'_>], index: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { arrays[0].pointer::<T>().add(index).read() }
    }
}

/// Makes destinations of types that are one array.
macro_rules! single_destinations {
    ($(impl[$($extra:tt)*] $destination:ty, |$this:ident| $array:expr;)*) => {$(
        impl<T, $($extra)*> Sealed for $destination {}

        impl<T: Value, $($extra)*> Destination<T> for $destination {
            type Parts = Unsplit;

            fn bind<'s>(&'s mut self, outputs: &mut Outputs<'s>) -> Result<()> {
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
    impl[] &mut [T], |items| Array::host_mut(items);
    impl[] &mut Vec<T>, |items| Array::host_mut(items);
    impl[const N: usize] &mut [T; N], |items| Array::host_mut(*items);
}

macro_rules! split {
    ($($index:tt $D:ident $T:ident),*) => {
        impl<$($D: Sealed),*> Sealed for ($($D,)*) {}

        impl<$($T, $D: Destination<$T>),*> Destination<($($T,)*)> for ($($D,)*) {
            type Parts = ($($D::Parts,)*);

            fn bind<'s>(&'s mut self, outputs: &mut Outputs<'s>) -> Result<()> {
                $(self.$index.bind(outputs)?;)*
                Ok(())
            }
        }

        impl<$($T, $D: Parts<$T>),*> Parts<($($T,)*)> for ($($D,)*) {
            const COUNT: usize = 0 $(+ $D::COUNT)*;

            fn paths(path: &str, paths: &mut Vec<String>) {
                $($D::paths(&format!("{path}._{}", $index), paths);)*
            }

            #[inline]
            unsafe fn write(mut arrays: &[Array<'_>], index: usize, result: ($($T,)*)) {
                // SAFETY: the caller's promise, part by part.
                unsafe { $($D::write(take(&mut arrays, $D::COUNT), index, result.$index);)* }
            }

            #[inline]
            unsafe fn read(mut arrays: &[Array<'_>], index: usize) -> ($($T,)*) {
                // SAFETY: the caller's promise, part by part.
                unsafe { ($($D::read(take(&mut arrays, $D::COUNT), index),)*) }
            }
        }
    };
}

up_to_eight!(split);

#[inline]
fn take<'s, 'a>(arrays: &mut &'s [Array<'a>], count: usize) -> &'s [Array<'a>] {
    let taken;
    (taken, *arrays) = arrays.split_at(count);
    taken
}
