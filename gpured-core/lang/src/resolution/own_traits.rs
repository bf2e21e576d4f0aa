//! Tells a user's `#[device]` traits `Index` and `IndexMut` from those of `std`.
//!
//! Each macro keeps one of two expansions of an `impl`. The user's trait comes with a macro of its own name, which hides
//! the one that keeps the standard expansion.

#![allow(missing_docs, non_snake_case)]

#[macro_export]
macro_rules! keep_first {
    ({ $($first:tt)* } $second:tt) => { $($first)* };
}

#[macro_export]
macro_rules! keep_second {
    ($first:tt { $($second:tt)* }) => { $($second)* };
}

pub use keep_first as standard;

pub mod Index {
    pub use keep_second as Index;
}

pub mod IndexMut {
    pub use keep_second as IndexMut;
}
