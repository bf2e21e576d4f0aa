//! Collects the arguments of one call.

use std::any::TypeId;

use smallvec::SmallVec;

use super::{TableMemory, Value};

/// What a call passes to its kernel. A small call fills it without allocating.
#[derive(Default)]
pub struct Binder<'s> {
    /// The `Env` struct, up to the end of its last field, with padding zeroed.
    pub bytes: SmallVec<[u8; 128]>,
    /// The largest alignment among its fields.
    pub align: usize,
    /// What decides the source, beyond the call's static type.
    pub key: SmallVec<[TypeId; 4]>,
    /// The memory of each captured table, and where among the `bytes` its address is.
    pub tables: SmallVec<[(TableMemory<'s>, usize); 2]>,
}

impl<'s> Binder<'s> {
    /// As [`Self::push`], for the address of a table.
    pub fn push_address(&mut self, address: u64, memory: TableMemory<'s>) {
        self.push(&address);
        self.tables.push((memory, self.bytes.len() - size_of::<u64>()));
    }

    /// Sets the field that the matching [`Cx::argument`](super::Cx::argument) declared.
    #[inline]
    pub fn push<T: Value>(&mut self, value: &T) {
        let start = self.bytes.len().next_multiple_of(T::DEVICE_ALIGN);
        self.align = self.align.max(T::DEVICE_ALIGN);
        self.bytes.resize(start + T::DEVICE_SIZE, 0);
        value.encode_for_device(&mut self.bytes[start..]);
    }
}
