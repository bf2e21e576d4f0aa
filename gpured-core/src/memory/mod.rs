//! Devices, and the items that they hold.

mod allocation;
#[allow(unsafe_code, reason = "it erases the type of memory, some of which is foreign")]
mod array;
mod borrowed_outputs;
mod buffer;
mod device;
mod gpu;
mod groups;
mod layout;
mod offsets;
mod pinned;
pub mod status;

pub use allocation::Allocation;
pub use array::{Array, ArrayMut, Backing, Element, HostCopy, Owner, Progress, UseRecord, Vectors, captured};
pub use buffer::{Buffer, SliceMut};
pub use device::Device;
pub use gpu::{Counters, Gpu};
pub use groups::{Groups, Numbers, SortedPlaces};
pub use layout::{Layout, MAX_ITEMS, Shape, Strides, ViewError, items_in_all};
pub use offsets::{CheckedCopy, OffsetArray, OffsetType, Offsets, OffsetsOnGpu};
pub use pinned::Pinned;
