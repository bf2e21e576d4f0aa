//! Read-only lists that device code can index.

use std::{any::TypeId, cell::RefCell, fmt, marker::PhantomData, mem::MaybeUninit, ops::Index, ptr, slice};

use super::{Argument, Binder, DeviceType, Type, Value};

/// Items in memory as a lambda or an operator sees them: read-only, bounds-checked and `Copy`.
///
/// `buffer.table()` and `view.table()` make one. Capture it in a lambda, or pass it to a `#[device]` function or an operator. In a kernel,
/// an index past the end fails the call with `Error::Panicked`.
///
/// # Panics
///
/// On the host, reading an item panics if the table is in GPU memory.
#[derive(Clone, Copy)]
pub struct Table<'a, T> {
    host_items: Option<&'a [T]>,
    address: u64,
    len: usize,
    memory: TableMemory<'a>,
}

/// Room for what the crate above knows of a table's memory.
#[derive(Clone, Copy)]
pub struct TableMemory<'a>(pub MaybeUninit<[usize; 7]>, pub PhantomData<&'a ()>);

/// Tells tables apart: the address on a GPU, the length, and the type of the items.
pub type TableKey = (u64, usize, TypeId);

/// A table of items in host memory. Calls that capture it find `memory` in [`Binder::tables`].
pub fn host_table<'a, T: Value>(items: &'a [T], memory: TableMemory<'a>) -> Table<'a, T> {
    Table { host_items: Some(items), address: items.as_ptr() as u64, len: items.len(), memory }
}

/// A table of items in GPU memory. Calls that capture it find `memory` in [`Binder::tables`].
///
/// # Safety
///
/// `address` is aligned to `T::DEVICE_ALIGN` and holds `len` items in their device representation, unchanged for `'a`.
pub unsafe fn gpu_table<'a, T: Value>(address: u64, len: usize, memory: TableMemory<'a>) -> Table<'a, T> {
    Table { host_items: None, address, len, memory }
}

impl<'a, T: Value> Table<'a, T> {
    /// The number of items.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The item at `index`, or `None` past the end.
    #[inline]
    #[track_caller]
    pub fn get(&self, index: usize) -> Option<T> {
        self.as_slice().get(index).copied()
    }

    /// The items, for ranges, iterators, searches and functions that take a slice.
    ///
    /// # Panics
    /// On the host, if the items are on a GPU.
    #[inline]
    #[track_caller]
    pub fn as_slice(&self) -> &'a [T] {
        if let Some(items) = self.host_items {
            return items;
        }
        let copy = host_copy((self.address, self.len, TypeId::of::<T>()));
        // SAFETY: `with_host_copies` was promised a copy of this table that outlasts what is read from it.
        unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(copy), self.len) }
    }
}

thread_local! {
    /// Tables on a GPU, each with the address of its copy.
    static HOST_COPIES: RefCell<Vec<(TableKey, u64)>> = const { RefCell::new(Vec::new()) };
}

/// Runs `work`, during which this thread reads each of these tables from the address beside it.
///
/// # Safety
///
/// Each address holds all the items of its table, for as long as any reference to one is in use.
pub unsafe fn with_host_copies(copies: &[(TableKey, u64)], work: impl FnOnce()) {
    HOST_COPIES.set(copies.into());
    work();
    HOST_COPIES.take();
}

#[cold]
#[track_caller]
fn host_copy(table: TableKey) -> usize {
    let copy = HOST_COPIES.with_borrow(|copies| copies.iter().find(|pair| pair.0 == table).map(|pair| pair.1 as usize));
    copy.expect("this table is in GPU memory, so only code on that GPU can read it; use `to_vec` instead")
}

impl<T: Value> Index<usize> for Table<'_, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        &self.as_slice()[index]
    }
}

impl<T> fmt::Debug for Table<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("len", &self.len).field("on_gpu", &self.host_items.is_none()).finish()
    }
}

// SAFETY: the device sees the address and the length, which `bind_argument` passes.
unsafe impl<T: Value> DeviceType for Table<'_, T> {
    type Plain = Table<'static, T>;
    type Passed = ();
    const TYPE: &'static Type = &Type::table(T::TYPE);
}

impl<T: Value> Argument for Table<'_, T> {
    fn bind_argument<'s>(&'s self, binder: &mut Binder<'s>) {
        binder.push_address(self.address, self.memory);
        binder.push(&self.len);
    }
}
