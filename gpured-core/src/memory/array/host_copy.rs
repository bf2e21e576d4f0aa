//! Copies on the host of arrays whose type is erased, on which the CPU repeats a GPU's call.

use super::{Array, ArrayMut, Element, Owner};
use crate::error::{Result, reserve};
use std::ops::Range;

pub struct HostCopy {
    /// Its capacity holds the items.
    _room: Vec<u8>,
    array: Array<'static>,
}

impl HostCopy {
    /// A copy of `array`, in which only the items of `range` are filled in.
    ///
    /// # Safety
    /// The others are never read.
    pub unsafe fn of_part(array: Array<'_>, range: Range<usize>) -> Result<Self> {
        let &Element { host_size, host_align, .. } = array.element;
        let mut room = reserve::<u8>(array.len * host_size + host_align)?;
        let address = room.as_mut_ptr().expose_provenance().next_multiple_of(host_align) as u64;
        let copy = Array { address, len: array.len, element: array.element, owner: Owner::Host };
        let (from, mut to) = (array.part(range.clone()), ArrayMut::over(copy.part(range)));
        if from.is_on_gpu() {
            from.download(&mut to)?;
        } else {
            // SAFETY: both hold that many items, and the target is new.
            unsafe { from.pointer::<u8>().copy_to_nonoverlapping(to.pointer(), from.len * host_size) };
        }
        Ok(Self { _room: room, array: copy })
    }

    pub fn of(array: Array<'_>) -> Result<Self> {
        // SAFETY: there are no other items.
        unsafe { Self::of_part(array, 0..array.len) }
    }

    pub fn array(&self) -> Array<'_> {
        self.array
    }

    pub fn array_mut(&mut self) -> ArrayMut<'_> {
        ArrayMut::over(self.array)
    }
}

impl Array<'_> {
    /// Writes the device form of item `index` of a host array to `to`, and leaves the padding there alone.
    pub fn encode_item(&self, index: usize, to: &mut [u8]) {
        assert!(!self.is_on_gpu() && index < self.len);
        // SAFETY: the array has that item.
        unsafe { (self.element.encode)(self.pointer::<u8>().add(index * self.element.host_size), to) }
    }
}
