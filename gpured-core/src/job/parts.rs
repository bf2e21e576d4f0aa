//! How a call's results are split among the arrays that it writes.

use super::code::Body;
use super::producer::Cursor;
use crate::memory::{ArrayMut, Element};
use gpured_lang::{Cx, Value};
use smallvec::SmallVec;
use std::any::TypeId;

/// The arrays that a call writes, each with one item a result.
pub type Outputs<'a> = SmallVec<[ArrayMut<'a>; 2]>;

/// What goes to one of those.
pub struct Part {
    /// The C++ path of the result's field, such as `._1._0`; empty for the whole result.
    pub path: String,
    pub element: &'static Element,
}

impl Part {
    /// The path of an output that is no part of a result, and that a kernel writes by itself.
    pub const APART: &str = "apart";
}

/// How a result of type `T` is split among arrays: not at all, or a tuple field by field.
pub trait Parts<T>: 'static {
    /// `T`, which is thus known to be a value.
    type Whole: Value;
    const COUNT: usize;

    fn list() -> Vec<Part>;

    /// The expression for a `T` whose parts are the next operands.
    fn emit_operands(cx: &mut Cx, body: &mut Body) -> String;

    /// # Safety
    /// From number `operand` on, `cursor` stands on the parts of a `T` in host memory.
    unsafe fn load(cursor: impl Cursor, operand: usize) -> T;

    /// Whether `arrays` are on the host, and have the parts' types and `len` items each.
    fn fit_on_host(arrays: &[ArrayMut<'_>], len: usize) -> bool;

    /// # Safety
    /// `arrays` fit on the host, and no other thread uses their item `index`.
    unsafe fn write(arrays: &[ArrayMut<'_>], index: usize, result: T);

    /// # Safety
    /// As for `write`, and the items are initialised.
    unsafe fn read(arrays: &[ArrayMut<'_>], index: usize) -> T;
}

/// [`Parts`] with their type erased.
#[derive(Clone, Copy)]
pub struct Split {
    pub id: TypeId,
    pub list: fn() -> Vec<Part>,
}

impl Split {
    pub fn of<T, P: Parts<T>>() -> Self {
        Self { id: TypeId::of::<P>(), list: P::list }
    }
}

/// One array takes the whole result.
pub struct Unsplit;

impl<T: Value> Parts<T> for Unsplit {
    type Whole = T;
    const COUNT: usize = 1;

    fn list() -> Vec<Part> {
        vec![Part { path: String::new(), element: Element::of::<T>() }]
    }

    fn emit_operands(cx: &mut Cx, body: &mut Body) -> String {
        body.operand::<T>(cx)
    }

    #[inline(always)]
    unsafe fn load(cursor: impl Cursor, operand: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe {
            let (origin, offset) = cursor.origin_and_offset(operand, size_of::<T>());
            std::ptr::with_exposed_provenance::<T>(origin as usize).wrapping_byte_offset(offset).read()
        }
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
            type Whole = ($($P::Whole,)*);
            const COUNT: usize = 0 $(+ $P::COUNT)*;

            fn list() -> Vec<Part> {
                below_fields(vec![$($P::list()),*])
            }

            fn emit_operands(cx: &mut Cx, body: &mut Body) -> String {
                let fields = [$($P::emit_operands(cx, body)),*];
                body.tuple::<Self::Whole>(cx, &fields)
            }

            #[inline(always)]
            unsafe fn load(cursor: impl Cursor, mut operand: usize) -> ($($T,)*) {
                // SAFETY: the caller's promise, part by part.
                unsafe { ($($P::load(cursor, advance(&mut operand, $P::COUNT)),)*) }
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

/// A tuple's parts, from those within each of its fields.
fn below_fields(fields: Vec<Vec<Part>>) -> Vec<Part> {
    let below = |(index, parts): (usize, Vec<Part>)| {
        parts.into_iter().map(move |part| Part { path: format!("._{index}{}", part.path), ..part })
    };
    fields.into_iter().enumerate().flat_map(below).collect()
}

/// The first of `count` operands, which `next` then moves past.
#[inline(always)]
pub fn advance(next: &mut usize, count: usize) -> usize {
    std::mem::replace(next, *next + count)
}

#[inline]
fn take<'s, 'a>(arrays: &mut &'s [ArrayMut<'a>], count: usize) -> &'s [ArrayMut<'a>] {
    let taken;
    (taken, *arrays) = arrays.split_at(count);
    taken
}
