//! One call with its types erased: what it reads, how the items fall into groups, and where it runs.

mod bindings;
mod grouping;
mod groups;
mod streaming;
mod walk;

#[cfg(feature = "arrow-60")]
pub use bindings::Site;
pub use bindings::{Bindings, Leaf, Origin, PerLeaf};
pub use grouping::Grouping;
pub use groups::{Cuts, Groups, Subtrees, offsets_of};
pub use streaming::{Meter, admit_streaming, is_streamed, piece_items};
pub use walk::{Dimension, Dimensions, Walk};

/// What becomes of a result when it reaches its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Overwrite,
    Accumulate,
}

/// A call that has passed every check that the host can make.
pub struct Job<'a> {
    pub bindings: Bindings<'a>,
    pub groups: Groups<'a>,
}
