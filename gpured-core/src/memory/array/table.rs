//! Arrays as tables. `Table` belongs to the crate below, and carries its array as plain words.

use super::Array;
use gpured_lang::{Binder, Table, TableMemory, Value};
use std::marker::PhantomData;
use std::mem::{MaybeUninit, transmute};

impl<'a> Array<'a> {
    fn memory(self) -> TableMemory<'a> {
        // SAFETY: any bytes are a valid `MaybeUninit`. An `Array` is `Copy`, `Send` and `Sync`, as a table is.
        TableMemory(unsafe { transmute::<Self, MaybeUninit<[usize; 7]>>(self) }, PhantomData)
    }

    /// The items of an array of `T`s.
    pub fn table<T: Value>(self) -> Table<'a, T> {
        match self.host_slice() {
            Some(items) => gpured_lang::host_table(items, self.memory()),
            // SAFETY: the array holds `len` items of this type on the GPU, for `'a`.
            None => unsafe { gpured_lang::gpu_table(self.address, self.len, self.memory()) },
        }
    }

    /// Captures its address, as a table does.
    pub fn capture(self, binder: &mut Binder<'a>) {
        binder.push_address(self.address, self.memory());
    }
}

/// The arrays behind a binder's `tables`, each with the place of its address among the captures.
pub fn captured<'a>(tables: &[(TableMemory<'a>, usize)]) -> impl Iterator<Item = (Array<'a>, usize)> {
    // SAFETY: only `Array::memory` makes these.
    tables.iter().map(|&(memory, place)| (unsafe { transmute::<MaybeUninit<[usize; 7]>, Array<'a>>(memory.0) }, place))
}
