//! Read-only lists that device code can index.

use std::{any::Any, fmt, ops::Index};

use super::{Argument, Binder, DeviceType, Type, Value};

/// A buffer's items as a lambda or an operator sees them: read-only, bounds-checked and `Copy`.
///
/// `buffer.table()` makes one. Capture it in a lambda, or pass it to a `#[device]` function or an operator. In a kernel,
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
    owner: &'a (dyn Any + Send + Sync),
}

/// A table of items in host memory. Calls that capture it find `owner` in [`Binder::tables`].
pub fn host_table<'a, T: Value>(items: &'a [T], owner: &'a (dyn Any + Send + Sync)) -> Table<'a, T> {
    Table { host_items: Some(items), address: items.as_ptr() as u64, len: items.len(), owner }
}

/// A table of items in GPU memory. Calls that capture it find `owner` in [`Binder::tables`].
///
/// # Safety
///
/// `address` is aligned to `T::DEVICE_ALIGN` and holds `len` items in their device representation, unchanged for `'a`.
pub unsafe fn gpu_table<'a, T: Value>(address: u64, len: usize, owner: &'a (dyn Any + Send + Sync)) -> Table<'a, T> {
    Table { host_items: None, address, len, owner }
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
        self.items().get(index).copied()
    }

    #[inline]
    #[track_caller]
    fn items(&self) -> &'a [T] {
        self.host_items
            .expect("this table is in GPU memory, so only code on that GPU can read it; use `to_vec` instead")
    }
}

impl<T: Value> Index<usize> for Table<'_, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        &self.items()[index]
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
    const TYPE: &'static Type = &Type::table(T::TYPE);
}

impl<T: Value> Argument for Table<'_, T> {
    fn bind_argument<'s>(&'s self, binder: &mut Binder<'s>) {
        binder.push(&self.address);
        binder.push(&self.len);
        binder.tables.push(self.owner);
    }
}
