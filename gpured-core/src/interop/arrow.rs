//! Arrow's primitive arrays and lists of them.

use crate::api::input::{Input, view};
use crate::error::{Error, Result};
use crate::job::{Bindings, Body, CallDevice, Cursor, Origin, WithHoles};
use crate::memory::{Array, Buffer, Device, Layout, Shape};
use crate::sealed::Sealed;
use arrow_array::cast::AsArray;
use arrow_array::{Array as _, ArrowPrimitiveType, GenericListArray, OffsetSizeTrait, PrimitiveArray};
use gpured_lang::{Cx, Value};
use std::borrow::Cow;
use std::ops::Range;

/// An Arrow array whose nulls are holes, as those of [`filter`](Input::filter) are. `&column` is an [`Input`].
///
/// It needs the feature `arrow-60`. A column is on the CPU until it is [uploaded](Self::upload).
///
/// ```
/// # use gpured::{ArrowColumn, ops::ArgMin, prelude::*};
/// let array = arrow_array::Int32Array::from(vec![Some(7), None, Some(3)]);
/// let column = ArrowColumn::new(&array);
/// assert_eq!(ArgMin.reduce(&column)?, (2, 3));
/// assert_eq!(ArgMin.reduce(&column.upload(&Device::auto()?)?)?, (2, 3));
/// # Ok::<(), gpured::Error>(())
/// ```
#[derive(Debug)]
pub struct ArrowColumn<'a, T> {
    memory: Memory<'a, T>,
    /// The bit of the validity map that stands for item 0.
    first_bit: usize,
    /// The items outside this are holes: those of the lists that a slice leaves out.
    within: Range<usize>,
}

/// The items, and their validity map, which is empty if there are no nulls.
#[derive(Debug)]
enum Memory<'a, T> {
    Arrow(&'a [T], Cow<'a, [u8]>),
    Gpu(Buffer<T>, Buffer<u8>),
}

impl<'a, T: Value> ArrowColumn<'a, T> {
    /// Borrows `array`.
    pub fn new<A: ArrowPrimitiveType<Native = T>>(array: &'a PrimitiveArray<A>) -> Self {
        let (validity, first_bit) = array.nulls().map_or((&[][..], 0), |nulls| {
            (&nulls.validity()[nulls.offset() / 8..(nulls.offset() + nulls.len()).div_ceil(8)], nulls.offset() % 8)
        });
        Self { memory: Memory::Arrow(items_of(array), validity.into()), first_bit, within: 0..array.len() }
    }

    /// Borrows the items of `lists`, for `.segments(lists.value_offsets())` to group. A null list has no items, nor
    /// has one that a slice leaves out.
    ///
    /// ```
    /// # use gpured::{ArrowColumn, ops::Sum, prelude::*};
    /// use arrow_array::{ListArray, types::Int32Type};
    /// let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(4), None, Some(5)]), None]);
    /// let items = ArrowColumn::list_items::<Int32Type>(&lists)?;
    /// assert_eq!(Sum.reduce(items.segments(lists.value_offsets()))?.to_vec()?, [9, 0]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Unsupported`] if the items are not of type `A`.
    pub fn list_items<A: ArrowPrimitiveType<Native = T>>(
        lists: &'a GenericListArray<impl OffsetSizeTrait>,
    ) -> Result<Self> {
        let items = lists.values().as_primitive_opt::<A>().ok_or_else(|| Error::Unsupported {
            reason: format!("the lists hold items of type {}, not {}", lists.value_type(), A::DATA_TYPE),
        })?;
        let (mut column, offsets) = (Self::new(items), lists.value_offsets());
        column.within = offsets[0].as_usize()..offsets[lists.len()].as_usize();
        if let Memory::Arrow(_, validity) = &mut column.memory {
            // Arrow lets a null list span items.
            let nulls = (0..lists.len()).filter(|&list| lists.is_null(list));
            for item in nulls.flat_map(|list| offsets[list].as_usize()..offsets[list + 1].as_usize()) {
                let (validity, bit) = (validity.to_mut(), column.first_bit + item);
                validity.resize((column.first_bit + items.len()).div_ceil(8), u8::MAX);
                validity[bit / 8] &= !(1 << (bit % 8));
            }
        }
        Ok(column)
    }

    /// This column on `device`. For a GPU that is a copy.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`], and [`Error::DeviceMismatch`] if it is on another GPU already.
    pub fn upload(self, device: &Device) -> Result<Self> {
        match &self.memory {
            Memory::Arrow(items, validity) if device.is_gpu() => {
                Ok(Self { memory: Memory::Gpu(device.upload(items)?, device.upload(validity)?), ..self })
            }
            _ => {
                let mut common = CallDevice::default();
                [self.device(), device].into_iter().try_for_each(|device| common.admit(Some(device)))?;
                Ok(self)
            }
        }
    }

    /// The map's address is a capture, which nothing uploads, so a column on the host keeps its calls there.
    fn device(&self) -> &Device {
        match &self.memory {
            Memory::Arrow(..) => CallDevice::default().get(),
            Memory::Gpu(items, _) => items.device(),
        }
    }
}

fn items_of<A: ArrowPrimitiveType>(array: &PrimitiveArray<A>) -> &[A::Native] {
    array.values()
}

impl<T> Sealed for &ArrowColumn<'_, T> {}

/// Its operands are the items and the numbers of their bits.
impl<T: Value> Input for &ArrowColumn<'_, T> {
    type Item = T;
    type Presence = WithHoles;
    const OPERANDS: usize = 2;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        let (items, validity) = match &self.memory {
            Memory::Arrow(items, validity) => (Array::host(items), Array::host(validity)),
            Memory::Gpu(items, validity) => (items.array(), validity.array()),
        };
        if validity.len() == 0 {
            bindings.captures.push(&0u64);
        } else {
            validity.capture(&mut bindings.captures);
        }
        [self.first_bit + self.within.start, self.within.len()]
            .iter()
            .for_each(|number| bindings.captures.push(number));
        let layout = Layout::flat(items.len())?;
        bindings.add_operand(Origin::Array(items), layout, Some(self.device()))?;
        bindings.add_operand(Origin::Counter, Layout { offset: self.first_bit, ..layout }, None)
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        let (item, bit, map) = (body.operand::<T>(cx), body.operand::<u64>(cx), cx.argument::<u64>());
        let [first, count] = [(); 2].map(|()| cx.argument::<usize>());
        body.stop_if(&format!("{bit} - {first} >= {count}"));
        body.stop_if(&format!(
            "{map} && !(gpured::load_input(reinterpret_cast<const u8*>({map}) + {bit} / 8) >> {bit} % 8 & 1)"
        ));
        item
    }

    #[inline(always)]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<T> {
        // SAFETY: the counter follows the items' operand, which is that of any view of `T`s.
        let (bit, item) = unsafe { (cursor.place(operand + 1, 1) as usize, view::<T>(&[]).item(cursor, operand)) };
        let byte = match &self.memory {
            Memory::Arrow(_, validity) => validity.get(bit / 8).copied(),
            // A column without nulls has no map for `GPURED_CHECK` to copy.
            Memory::Gpu(_, validity) if validity.is_empty() => None,
            Memory::Gpu(_, validity) => validity.table().get(bit / 8),
        };
        item.filter(|_| {
            self.within.contains(&(bit - self.first_bit)) && byte.is_none_or(|byte| byte >> (bit % 8) & 1 == 1)
        })
    }
}
