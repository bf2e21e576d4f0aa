//! Copies of arrays between the host and a GPU, which convert the items that the two lay out differently.

use super::{Array, ArrayMut, Element, Owner};
use crate::error::{Result, reserve};
use crate::memory::allocation::Allocation;
use crate::memory::device::Device;
use gpured_driver::{DeviceSlice, HostBytes, Queue};
use gpured_lang::Value;
use std::borrow::Cow;
use std::mem::MaybeUninit;

impl<'a> Array<'a> {
    /// Waits for the failure of the call that wrote the array, if it can have one.
    pub fn check(&self, queue: &Queue<'_>) -> Result<()> {
        self.allocation().map_or(Ok(()), |allocation| allocation.check(queue))
    }

    /// The items of an array of `T`s on the host, to which it copies them if it must.
    pub fn read<T: Value>(&self) -> Result<Cow<'a, [T]>> {
        if let Some(items) = self.host_slice() {
            return Ok(items.into());
        }
        ArrayMut::written_vec(self.len, |mut items| self.download(&mut items)).map(Cow::Owned)
    }

    /// Copies an array on a GPU to one of its type and length on the host.
    pub fn download(&self, to: &mut ArrayMut<'_>) -> Result<()> {
        assert!(self.element.is_same_as(to.element()) && self.len == to.len());
        let gpu = self.device().and_then(Device::gpu);
        let (gpu, items) = gpu.zip(self.gpu_slice()).expect("an array that is not on the host is on its GPU");
        let queue = gpu.stream.enter()?;
        self.check(&queue)?;
        // SAFETY: the items have not failed, so they are valid.
        unsafe { to.download_from(&queue, items) }
    }

    /// The bytes of a host array, if they are also its form on a GPU.
    pub fn mirrored_bytes(&self) -> Option<HostBytes<'a>> {
        assert!(!self.is_on_gpu());
        // SAFETY: these are the array's own bytes.
        self.element.mirrored.then(|| unsafe { HostBytes::from_raw(self.pointer(), self.len * self.element.size) })
    }

    /// Fills `to` with the device forms of a host array's items `first`, `first + stride` and so on.
    ///
    /// # Panics
    /// If one of those is not in the array.
    pub fn encode_line(&self, first: usize, stride: isize, to: &mut [MaybeUninit<u8>]) {
        let &Element { size, host_size, mirrored, encode, .. } = self.element;
        let Some(steps) = (to.len() / size).checked_sub(1) else { return };
        let last = stride.checked_mul(steps as isize).and_then(|span| first.checked_add_signed(span));
        assert!(
            !self.is_on_gpu() && to.len().is_multiple_of(size) && last.is_some_and(|last| first.max(last) < self.len)
        );
        let (step, mut encoded) = (if stride == 1 && mirrored { to.len() } else { size }, Vec::new());
        encoded.resize(if mirrored { 0 } else { size }, 0);
        for (place, to) in to.chunks_exact_mut(step).enumerate() {
            // SAFETY: the item lies between the first and the last, as do all those that `to` has room for.
            unsafe {
                let mut from = self.pointer::<u8>().add(first.wrapping_add_signed(place as isize * stride) * host_size);
                if !mirrored {
                    // `encode` leaves alone what belongs to no field, such as the payload of a `None`.
                    encoded.fill(0);
                    encode(from, &mut encoded);
                    from = encoded.as_ptr();
                }
                from.copy_to_nonoverlapping(to.as_mut_ptr().cast(), step);
            }
        }
    }

    /// Items of this host array that have been sent to `place` on `device`, in their device form.
    pub fn piece_at<'s>(&self, place: DeviceSlice<'s>, device: &'s Device) -> Array<'s> {
        Array::on_gpu(place, self.element, Owner::Piece(device))
    }

    /// A copy of a host array on the GPU.
    pub fn upload(&self, queue: &Queue<'_>) -> Result<Allocation> {
        let copy = Allocation::new(queue, self.len, self.element.size)?;
        self.upload_to(queue, &copy).map(|()| copy)
    }

    /// Overwrites an allocation of as many items with those of a host array, which have been read in full on return.
    pub fn upload_to(&self, queue: &Queue<'_>, allocation: &Allocation) -> Result<()> {
        if let Some(bytes) = self.mirrored_bytes() {
            return allocation.overwrite(queue, bytes);
        }
        let bytes = self.len * self.element.size;
        let mut encoded = reserve::<u8>(bytes)?;
        let encoded = &mut encoded.spare_capacity_mut()[..bytes];
        self.encode_line(0, 1, encoded);
        allocation.overwrite(queue, HostBytes::of(encoded))
    }
}

impl ArrayMut<'_> {
    /// Overwrites a host array with as many items from a GPU.
    ///
    /// # Safety
    /// `from` holds valid items of this array's type.
    pub unsafe fn download_from(&mut self, queue: &Queue<'_>, from: DeviceSlice<'_>) -> Result<()> {
        let bytes = self.len() * self.element().size;
        assert!(!self.is_on_gpu());
        // SAFETY: a mirrored array has that many bytes, which are its own, and the caller vouches for the items.
        unsafe {
            if self.element().mirrored {
                queue.download(std::slice::from_raw_parts_mut(self.pointer(), bytes), from)?;
                self.assume_written();
            } else {
                self.decode(queue.download(&mut reserve::<u8>(bytes)?.spare_capacity_mut()[..bytes], from)?);
            }
        }
        Ok(())
    }

    /// Overwrites a host array with the first items of `encoded`.
    ///
    /// # Safety
    /// They are valid items of this array's type, in their device form.
    #[inline]
    pub unsafe fn decode(&mut self, encoded: &[u8]) {
        let &Element { decode, size, host_size, .. } = self.element();
        assert!(!self.is_on_gpu() && encoded.len() >= self.len() * size);
        // SAFETY: both sides have each item, and the caller vouches for the source.
        unsafe {
            (0..self.len())
                .for_each(|i| decode(encoded.as_ptr().add(i * size), self.pointer::<u8>().add(i * host_size)));
            self.assume_written();
        }
    }
}
