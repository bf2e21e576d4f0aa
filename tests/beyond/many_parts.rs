//! The work of merging many parts, counted in bytes that the merging thread allocates.

use crate::common::Outcome;
use crate::probe::Random;
use gpured::ops::Sum;
use gpured::{Partial, prelude::*};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get().wrapping_add(layout.size()));
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Shuffled parts leave thousands of separate ranges, and a merge that walked them would also copy them.
#[test]
fn a_merge_does_not_copy_the_parts_before_it() -> Outcome {
    const PARTS: usize = 30_000;
    let items: Vec<f32> = (1..=3 * PARTS).map(|i| 1.0 / i as f32).collect();
    let mut random = Random(1);
    for whole_comes_first in [true, false] {
        let mut starts: Vec<usize> = (0..items.len()).step_by(3).collect();
        let (mut whole, mut allocated) = (Partial::new(Sum), 0);
        while !starts.is_empty() {
            let start = starts.swap_remove(random.below(starts.len()));
            let part = Sum.partial(&items[start..start + 3], start as u64)?;
            let before = ALLOCATED.get();
            whole = if whole_comes_first { whole.merge(part) } else { part.merge(whole) }?;
            allocated += ALLOCATED.get() - before;
            assert!(allocated <= 1024 * PARTS, "{allocated} bytes with {} parts to go", starts.len());
        }
        assert_eq!(whole.to_bytes(), Sum.partial(&items, 0)?.to_bytes());
    }
    Ok(())
}
