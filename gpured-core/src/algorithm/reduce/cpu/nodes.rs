//! Nodes whose type is erased, so that the upper levels of the tree are compiled once, and not for each accumulator.

use super::steps::Bytes;
use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// A stack of nodes of one type, which is `Copy`, `Send` and `Sync`. The room above its top serves as scratch.
pub struct Stack {
    start: NonNull<u8>,
    len: usize,
    capacity: usize,
    node: Layout,
}

// SAFETY: it owns its memory, and its nodes are `Send`.
unsafe impl Send for Stack {}

/// Some nodes of a stack or a slice.
#[derive(Clone, Copy)]
pub struct Nodes<'a> {
    start: *const u8,
    len: usize,
    borrow: PhantomData<&'a ()>,
}

impl<'a> Nodes<'a> {
    pub const NONE: Self = Self { start: std::ptr::null(), len: 0, borrow: PhantomData };

    pub fn of<N>(nodes: &'a [N]) -> Self {
        Self { start: nodes.as_ptr().cast(), len: nodes.len(), borrow: PhantomData }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// # Safety
    /// They are `N`s, and not [`Self::NONE`].
    #[inline]
    pub unsafe fn typed<N>(self) -> &'a [N] {
        // SAFETY: the caller's promise.
        unsafe { from_raw_parts(self.start.cast(), self.len) }
    }
}

impl Stack {
    pub fn new(node: Layout) -> Self {
        Self { start: NonNull::dangling(), len: 0, capacity: 0, node }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn pop(&mut self, count: usize) {
        self.len = self.len.checked_sub(count).expect("it has so many");
    }

    #[inline]
    pub fn nodes(&self, first: usize, len: usize) -> Nodes<'_> {
        assert!(first <= self.len && len <= self.len - first);
        Nodes { start: self.address(first), len, borrow: PhantomData }
    }

    #[inline]
    pub fn top(&self, count: usize) -> Nodes<'_> {
        self.nodes(self.len.wrapping_sub(count), count)
    }

    /// Pushes copies of `len` nodes of `other`, from `first` on.
    pub fn extend(&mut self, other: &Self, first: usize, len: usize) {
        assert!(other.node == self.node);
        let (from, to) = (other.nodes(first, len), self.reserve(len));
        // SAFETY: both have so many nodes, and two stacks share no memory.
        unsafe { to.copy_from_nonoverlapping(from.start, len * self.node.size()) };
        self.len += len;
    }

    /// Room for so many nodes above the top.
    #[inline]
    pub fn room(&mut self, count: usize) -> &mut Bytes {
        // SAFETY: the memory is there.
        unsafe { from_raw_parts_mut(self.reserve(count).cast(), count * self.node.size()) }
    }

    /// # Safety
    /// The first `count` nodes of its room are written.
    #[inline]
    pub unsafe fn keep(&mut self, count: usize) {
        self.len += count;
    }

    /// `count` nodes from `left` on, and as many from `right` on, which come after those.
    #[inline]
    pub fn pair(&mut self, left: usize, right: usize, count: usize) -> (&mut Bytes, &Bytes) {
        assert!(left <= right && count <= right - left);
        let (right, bytes) = (self.nodes(right, count).start, count * self.node.size());
        // SAFETY: it has both runs, which do not overlap.
        unsafe { (from_raw_parts_mut(self.address(left).cast(), bytes), from_raw_parts(right.cast(), bytes)) }
    }

    #[inline]
    fn address(&self, index: usize) -> *mut u8 {
        self.start.as_ptr().wrapping_add(index * self.node.size())
    }

    #[inline]
    fn reserve(&mut self, count: usize) -> *mut u8 {
        if self.capacity - self.len < count.max(1) {
            self.grow(count);
        }
        self.address(self.len)
    }

    #[cold]
    fn grow(&mut self, count: usize) {
        let capacity = self.len.saturating_add(count).max(2 * self.capacity).max(4);
        // SAFETY: the layout has at least one byte.
        let start = NonNull::new(unsafe { alloc::alloc(self.layout(capacity)) });
        let start = start.unwrap_or_else(|| alloc::handle_alloc_error(self.layout(capacity)));
        // SAFETY: both have the bytes of `len` nodes.
        unsafe { start.copy_from_nonoverlapping(self.start, self.len * self.node.size()) };
        *self = Self { start, capacity, ..*self };
    }

    fn layout(&self, capacity: usize) -> Layout {
        let bytes = capacity.saturating_mul(self.node.size()).max(1);
        Layout::from_size_align(bytes, self.node.align()).expect("no more nodes are kept than fit in memory")
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        if self.capacity > 0 {
            // SAFETY: `grow` allocated it so.
            unsafe { alloc::dealloc(self.start.as_ptr(), self.layout(self.capacity)) };
        }
    }
}
