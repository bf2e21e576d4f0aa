//! How a call's results are split among the arrays that it writes.

use crate::memory::ArrayMut;
use gpured_lang::Value;
use smallvec::SmallVec;

/// The arrays that a call writes, each with one item a result.
pub type Outputs<'a> = SmallVec<[ArrayMut<'a>; 2]>;

/// How a result of type `T` is split among arrays: not at all, or a tuple field by field.
pub trait Parts<T>: 'static {
    const COUNT: usize;

    /// The C++ field path of each part, such as `._1._0`.
    fn paths() -> Vec<String>;

    /// Whether `arrays` are on the host, and have the parts' types and `len` items each.
    fn fit_on_host(arrays: &[ArrayMut<'_>], len: usize) -> bool;

    /// # Safety
    /// `arrays` fit on the host, and no other thread uses their item `index`.
    unsafe fn write(arrays: &[ArrayMut<'_>], index: usize, result: T);

    /// # Safety
    /// As for `write`, and the items are initialised.
    unsafe fn read(arrays: &[ArrayMut<'_>], index: usize) -> T;
}

/// One array takes the whole result.
pub struct Unsplit;

impl<T: Value> Parts<T> for Unsplit {
    const COUNT: usize = 1;

    fn paths() -> Vec<String> {
        vec![String::new()]
    }

    fn fit_on_host(arrays: &[ArrayMut<'_>], len: usize) -> bool {
        matches!(arrays, [only] if !only.is_on_gpu() && only.element().is::<T>() && only.len() == len)
    }

    #[inline]
    unsafe fn write(arrays: &[ArrayMut<'_>], index: usize, result: T) {
        // SAFETY: the caller's promise.
        unsafe { arrays[0].pointer::<T>().add(index).write(result) }
    }

    #[inline]
    unsafe fn read(arrays: &[ArrayMut<'_>], index: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { arrays[0].pointer::<T>().add(index).read() }
    }
}

macro_rules! split {
    ($($index:tt $P:ident $T:ident),*) => {
        impl<$($T, $P: Parts<$T>),*> Parts<($($T,)*)> for ($($P,)*) {
            const COUNT: usize = 0 $(+ $P::COUNT)*;

            fn paths() -> Vec<String> {
                below_fields(&[$($P::paths()),*])
            }

            fn fit_on_host(mut arrays: &[ArrayMut<'_>], len: usize) -> bool {
                $($P::fit_on_host(take(&mut arrays, $P::COUNT), len) &&)* arrays.is_empty()
            }

            #[inline]
            unsafe fn write(mut arrays: &[ArrayMut<'_>], index: usize, result: ($($T,)*)) {
                // SAFETY: the caller's promise, part by part.
                unsafe { $($P::write(take(&mut arrays, $P::COUNT), index, result.$index);)* }
            }

            #[inline]
            unsafe fn read(mut arrays: &[ArrayMut<'_>], index: usize) -> ($($T,)*) {
                // SAFETY: the caller's promise, part by part.
                unsafe { ($($P::read(take(&mut arrays, $P::COUNT), index),)*) }
            }
        }
    };
}

up_to_eight!(split);

/// The paths of a tuple's parts, from those within each of its fields.
fn below_fields(fields: &[Vec<String>]) -> Vec<String> {
    let paths =
        fields.iter().enumerate().flat_map(|(index, paths)| paths.iter().map(move |path| format!("._{index}{path}")));
    paths.collect()
}

#[inline]
fn take<'s, 'a>(arrays: &mut &'s [ArrayMut<'a>], count: usize) -> &'s [ArrayMut<'a>] {
    let taken;
    (taken, *arrays) = arrays.split_at(count);
    taken
}
