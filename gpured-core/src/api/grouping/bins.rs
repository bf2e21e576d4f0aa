//! Bins of one width, as keys.

use super::Keying;
use crate::api::input::Input;
use crate::error::{Error, Result};
use crate::job::{Bindings, Body, Cursor, Cutter, Producer, WithHoles};
use crate::memory::Shape;
use crate::sealed::Sealed;
use gpured_lang::{Cx, Value};
use half::{bf16, f16};
use num_traits::{AsPrimitive, Float};
use std::any::TypeId;
use std::fmt::{self, Debug};
use std::ops::RangeInclusive;

/// The items of [`Input::bins`]: floats, and integers of up to 64 bits.
#[diagnostic::on_unimplemented(
    message = "`bins` takes floats and integers of up to 64 bits, not `{Self}`",
    note = "to bin one field of an item, use `by_key` with a `map` to its bin"
)]
pub trait BinItem: Value + Debug + Sealed {
    /// The type of the edges.
    #[doc(hidden)]
    type Edge: Edge;

    /// Whether it is an integer that an edge may be unable to hold.
    #[doc(hidden)]
    const IS_WIDE: bool = false;

    #[doc(hidden)]
    fn to_wide(self) -> i128 {
        unreachable!("it is not wide")
    }

    /// The distance from `origin`, which is 0 unless it is wide.
    #[doc(hidden)]
    fn to_edge(self, origin: u64) -> Self::Edge;
}

pub trait Edge: Value + Float + AsPrimitive<u32> + Debug {
    fn of(number: u32) -> Self;
}

macro_rules! bin_items {
    ($($edge:ident: $($item:ty),*;)*) => {$(
        impl Edge for $edge {
            #[inline]
            fn of(number: u32) -> Self {
                number as $edge
            }
        }

        $(impl BinItem for $item {
            type Edge = $edge;

            #[inline]
            fn to_edge(self, _: u64) -> $edge {
                self.as_()
            }
        })*
    )*};
}

bin_items! {
    f32: f16, bf16, f32;
    f64: f64, u8, u16, u32, i8, i16, i32;
}

macro_rules! wide_bin_items {
    ($($item:ty),*) => {$(
        impl BinItem for $item {
            type Edge = f64;
            const IS_WIDE: bool = true;

            #[inline]
            fn to_wide(self) -> i128 {
                self as i128
            }

            #[inline]
            fn to_edge(self, origin: u64) -> f64 {
                self.wrapping_sub(origin as Self) as f64
            }
        }
    )*};
}

wide_bin_items!(u64, usize, i64, isize);

impl Sealed for f16 {}
impl Sealed for bf16 {}
impl Sealed for f32 {}
impl Sealed for f64 {}

/// The keys that [`Input::bins`] makes.
#[derive(Clone)]
pub struct Bins<I: Input<Item: BinItem>> {
    input: I,
    count: usize,
    range: RangeInclusive<I::Item>,
    span: Span,
    edges: Edges<<I::Item as BinItem>::Edge>,
}

/// An `f64` holds the integers below this, and their differences.
const EXACT: u128 = 1 << 52;

/// A range of wide integers, modulo 2^64, which tells exactly whether an item lies in it.
#[derive(Clone, Copy, Default)]
struct Span {
    low: u64,
    length: u64,
    /// Items and edges count from here. It is 0 unless they are more exact as distances from `low`.
    origin: u64,
}

impl Span {
    fn of<T: BinItem>(range: &RangeInclusive<T>) -> Self {
        if !T::IS_WIDE {
            return Self::default();
        }
        let (low, high) = (range.start().to_wide(), range.end().to_wide());
        let is_far = low.unsigned_abs().max(high.unsigned_abs()) >= EXACT && low <= high && !(low..=high).contains(&0);
        Self { low: low as u64, length: (high - low) as u64, origin: if is_far { low as u64 } else { 0 } }
    }
}

/// Tells the kernels for narrow bins from the others.
struct Narrow;

#[derive(Clone, Copy)]
struct Edges<F> {
    low: F,
    high: F,
    width: F,
    inverse_width: F,
    count: u32,
}

impl<F: Edge> Edges<F> {
    /// The most that neighbouring floats in the range can lie apart.
    fn spacing(&self) -> F {
        self.low.abs().max(self.high.abs()) * F::epsilon()
    }

    /// Whether a guess, which is off by less than 5 spacings, may miss by half a bin.
    fn are_narrow(&self) -> bool {
        self.width < self.spacing() * F::of(16)
    }

    /// `by_key/edges.cuh` finds the same bin on a GPU. The edges rise, so the guess is off by a step or two at most.
    #[inline(always)]
    fn bin_of(&self, x: F) -> Option<u32> {
        let edge = |bin: u32| self.low + F::of(bin) * self.width;
        let mut bin = (x >= self.low && x <= self.high)
            .then(|| ((x - self.low) * self.inverse_width).as_().min(self.count - 1))?;
        while x < edge(bin) {
            bin -= 1;
        }
        while bin + 1 < self.count && x >= edge(bin + 1) {
            bin += 1;
        }
        Some(bin)
    }
}

impl<I: Input<Item: BinItem>> Bins<I> {
    pub(crate) fn new(input: I, count: usize, range: RangeInclusive<I::Item>) -> Self {
        let span = Span::of(&range);
        let (low, high) = (range.start().to_edge(span.origin), range.end().to_edge(span.origin));
        let width = (high - low) / Edge::of(count as u32);
        Self {
            input,
            count,
            range,
            span,
            edges: Edges { low, high, width, inverse_width: width.recip(), count: count as u32 },
        }
    }

    fn check(&self) -> Result<()> {
        let (Edges { low, high, width, .. }, Self { count, range, .. }) = (self.edges, self);
        let edge_type = std::any::type_name_of_val(&low);
        let reason = if *count == 0 {
            "there must be at least 1 bin, not 0".into()
        } else if !(high - low).is_finite() {
            format!("the range of the bins, {range:?}, has no finite width in {edge_type}")
        } else if low >= high {
            format!("the range of the bins, {range:?}, is empty: its start must lie below its end")
        } else if width < self.edges.spacing().max(Float::min_positive_value()) {
            format!("{count} bins over {range:?} are {width:?} wide, which is too narrow for edges in {edge_type}")
        } else {
            return Ok(());
        };
        Err(Error::Shape { reason })
    }
}

impl<I: Input<Item: BinItem>> Producer for Bins<I> {
    type Item = u32;
    type Presence = WithHoles;
    const OPERANDS: usize = I::OPERANDS;
    const IS_IN_RANGE: bool = true;

    fn bind_operands<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        self.check()?;
        let (shape, Edges { low, high, width, inverse_width, count }) = (self.input.bind(bindings)?, self.edges);
        [low, high, width, inverse_width].iter().for_each(|number| bindings.captures.push(number));
        bindings.captures.push(&count);
        if I::Item::IS_WIDE {
            [self.span.low, self.span.length, self.span.origin]
                .iter()
                .for_each(|number| bindings.captures.push(number));
        }
        bindings.captures.key.push(if self.edges.are_narrow() { TypeId::of::<Narrow>() } else { TypeId::of::<()>() });
        Ok(shape)
    }

    fn emit_item(&self, cx: &mut Cx, body: &mut Body) -> String {
        let (item, edge) = (self.input.emit(cx, body), cx.type_name::<<I::Item as BinItem>::Edge>());
        let numbers = [(); 4].map(|()| cx.argument::<<I::Item as BinItem>::Edge>()).join(", ");
        let (count, are_narrow) = (cx.argument::<u32>(), self.edges.are_narrow());
        let number = if I::Item::IS_WIDE {
            let [low, length, origin] = [(); 3].map(|()| cx.argument::<u64>());
            body.stop_if(&format!("u64({item}) - {low} > {length}"));
            format!("{}(u64({item}) - {origin})", cx.type_name::<I::Item>())
        } else {
            format!("rs::widen({item})")
        };
        let bin = body.variable(&format!("gpured::bin_of<{are_narrow}>({edge}({number}), {numbers}, {count})"));
        body.stop_if(&format!("{bin} == {count}"));
        body.cost += 16;
        bin
    }

    #[inline(always)]
    #[allow(unsafe_code, reason = "it is part of the CPU's inner loops")]
    unsafe fn produce(&self, cursor: impl Cursor) -> Option<u32> {
        // SAFETY: the operands are the input's.
        let item = unsafe { self.input.item(cursor, 0) }?;
        if I::Item::IS_WIDE && (item.to_wide() as u64).wrapping_sub(self.span.low) > self.span.length {
            return None;
        }
        self.edges.bin_of(item.to_edge(self.span.origin))
    }
}

impl<I: Input<Item: BinItem>> Sealed for Bins<I> {}

impl<I: Input<Item: BinItem>> Keying for Bins<I> {
    type Cpu = crate::algorithm::by_key::Keyed;

    fn cutter(&self) -> Option<Cutter<'_>> {
        Some(Cutter::Keys(self, self.count))
    }
}

impl<I: Input<Item: BinItem>> Debug for Bins<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bins").field("count", &self.count).field("range", &self.range).finish_non_exhaustive()
    }
}
