//! The separate vectors of a list.

use super::{Array, Backing, Element, Owner};
use crate::error::{Error, Result, expect_at_most};
use crate::memory::{Allocation, Device, MAX_ITEMS};

/// Arrays of one type. There may be very many, so they are stored by field, and the pass that lists them also notes
/// whatever a call asks about all of them.
#[derive(Clone)]
pub struct Vectors<'a> {
    element: &'static Element,
    addresses: Vec<u64>,
    offsets: Vec<u64>,
    /// `None` stands for the next of the `other_owners`.
    buffers: Vec<Option<&'a Backing>>,
    other_owners: Vec<Owner<'a>>,
    /// The first, and the first that differs from it.
    devices: [Option<&'a Device>; 2],
    /// The addresses of those on a GPU, or-ed together.
    pub address_bits: u64,
    /// Whether [`Array::is_padded`] holds for all.
    pub are_padded: bool,
    /// Whether some are on the host, or in another library's memory.
    has_strangers: bool,
    has_raw_padding: bool,
    /// It cannot change while they are borrowed.
    pub can_have_failed: bool,
}

impl<'a> Vectors<'a> {
    pub fn with_capacity(element: &'static Element, capacity: usize) -> Self {
        let mut offsets = Vec::with_capacity(capacity + 1);
        offsets.push(0);
        Self {
            element,
            addresses: Vec::with_capacity(capacity),
            offsets,
            buffers: Vec::with_capacity(capacity),
            other_owners: Vec::new(),
            devices: [None; 2],
            address_bits: 0,
            are_padded: true,
            has_strangers: false,
            has_raw_padding: false,
            can_have_failed: false,
        }
    }

    /// # Panics
    /// If `vector` has another type.
    #[inline(always)]
    pub fn push(&mut self, vector: Array<'a>) {
        if !std::ptr::eq(vector.element, self.element) {
            assert!(vector.element.is_same_as(std::mem::replace(&mut self.element, vector.element)));
        }
        self.addresses.push(vector.address);
        self.offsets.push((self.items() as u64).saturating_add(vector.len as u64));
        if let Owner::Buffer(backing) = vector.owner {
            self.buffers.push(Some(backing));
        } else {
            self.buffers.push(None);
            self.other_owners.push(vector.owner);
        }
        match (self.devices, vector.device()) {
            ([None, _], device) => self.devices[0] = device,
            ([first, None], device) if device != first => self.devices[1] = device,
            _ => {}
        }
        self.address_bits |= if vector.is_on_gpu() { vector.address } else { 0 };
        self.are_padded &= vector.is_padded();
        self.has_strangers |= vector.allocation().is_none();
        self.has_raw_padding |= vector.allocation().is_some_and(Allocation::has_raw_padding);
        self.can_have_failed |= vector.allocation().is_some_and(Allocation::is_fallible);
    }

    /// Fails unless one call can take them, whatever their devices.
    pub fn check(&self) -> Result<()> {
        if self.other_owners.iter().any(|owner| matches!(owner, Owner::Streamed(..))) {
            let reason = "`stack` and `each` cannot take streamed vectors; zip them, or reduce them one by one";
            return Err(Error::Unsupported { reason: reason.into() });
        }
        expect_at_most("the number of items in a list's vectors", self.items(), MAX_ITEMS)
    }

    /// If a call can admit these, it can admit those of all.
    pub fn devices(&self) -> [Option<&'a Device>; 2] {
        self.devices
    }

    pub fn element(&self) -> &'static Element {
        self.element
    }

    pub fn len(&self) -> usize {
        self.addresses.len()
    }

    /// Those of all together.
    #[inline]
    pub fn items(&self) -> usize {
        self.offsets[self.offsets.len() - 1] as usize
    }

    /// That of each, in the memory where it is.
    pub fn addresses(&self) -> &[u64] {
        &self.addresses
    }

    /// Where each would start if they lay end to end, and then where the last would end.
    pub fn offsets(&self) -> &[u64] {
        &self.offsets
    }

    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize)
    }

    /// Whether all are in buffers on a GPU, and a kernel that `reads_padding` or not can read them as they are.
    pub fn are_ready(&self, reads_padding: bool) -> bool {
        !(self.has_strangers || reads_padding && self.has_raw_padding)
    }

    /// The memory of those that are in buffers on a GPU.
    pub fn allocations(&self) -> impl Iterator<Item = &'a Allocation> {
        self.buffers.iter().filter_map(|&backing| backing?.allocation.as_ref())
    }

    pub fn iter(&self) -> impl Iterator<Item = Array<'a>> {
        let mut others = self.other_owners.iter().copied();
        let owners = self.buffers.iter().map_while(move |backing| backing.map(Owner::Buffer).or_else(|| others.next()));
        let array = |((&address, len), owner)| Array { address, len, element: self.element, owner };
        self.addresses.iter().zip(self.lengths()).zip(owners).map(array)
    }
}
