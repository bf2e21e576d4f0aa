use std::fmt;

/// The result of a call to gpured.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
///
/// Match on the variants and their numbers; the wording of the messages may change. `Debug` gives the variant's name
/// and the message, since that is what `unwrap` and a `main` that returns an error print.
///
/// ```
/// # use gpured::{Error, ops::Max, prelude::*};
/// let error = Max.reduce(&[0i32; 0]).unwrap_err();
/// assert!(matches!(error, Error::Empty { group: 0, .. }));
/// assert!(format!("{error:?}").starts_with("Empty: group 0 has no items"));
/// ```
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A group has no items, and the operator has no answer for that.
    #[error("{}", lack.message(*group))]
    #[non_exhaustive]
    Empty {
        /// The place of such a group among the outputs; 0 for an ungrouped input. For a scan or `with` it is that of an
        /// item that has nothing before it, or is in no group.
        group: usize,
        #[doc(hidden)]
        lack: Lack,
    },

    /// An operator or a closure panicked on the GPU. The device still works.
    #[error("panicked on the GPU at {file}:{line}: {message}")]
    #[non_exhaustive]
    Panicked {
        /// The Rust source file.
        file: &'static str,
        /// The line in that file.
        line: u32,
        /// What went wrong there.
        message: String,
    },

    /// With `GPURED_CHECK=1`, the CPU got another result than the GPU.
    #[error("GPURED_CHECK: for group {group}, `{operator}` gives {gpu} on the GPU, but {cpu} on the CPU")]
    #[non_exhaustive]
    Disagreement {
        /// The operator's name, or `collect`.
        operator: String,
        /// The first place among the outputs where they differ.
        group: usize,
        /// The GPU's result.
        gpu: String,
        /// The CPU's.
        cpu: String,
    },

    /// A slice or a strided view reaches outside its input.
    #[error("the range {start}..{end} does not lie within 0..{len}")]
    #[non_exhaustive]
    OutOfRange {
        /// The first index reached.
        start: i128,
        /// One past the last index reached.
        end: i128,
        /// The length of the input.
        len: usize,
    },

    /// Two lengths that must agree do not.
    #[error("{what} has length {found}, where {expected} is needed")]
    #[non_exhaustive]
    LengthMismatch {
        /// What has the wrong length.
        what: String,
        /// The length it should have.
        expected: usize,
        /// The length it has.
        found: usize,
    },

    /// A shape, strides, an axis, a chunk length, bins, a quantile or a cast do not fit the input.
    #[error("{reason}")]
    #[non_exhaustive]
    Shape {
        /// What does not fit, with the numbers.
        reason: String,
    },

    /// An offset is negative, lies below the one before it, or passes the end of the input.
    #[error("offset {index} is {value}, but must lie in {min}..={max}: offsets never fall, and stay within the input")]
    #[non_exhaustive]
    Offset {
        /// The offset's place among the offsets.
        index: usize,
        /// Its value.
        value: i128,
        /// The offset before it, or 0.
        min: usize,
        /// The length of the input.
        max: usize,
    },

    /// A key is negative, or not below the number of groups.
    #[error("key {index} is {value}, but must lie in 0..{groups}; `filter` leaves a key's item out of all groups")]
    #[non_exhaustive]
    Key {
        /// The key's place among the keys.
        index: usize,
        /// Its value in decimal, since no one type holds all integers.
        value: String,
        /// The number of groups.
        groups: usize,
    },

    /// One call was given data of two devices.
    #[error("one call cannot use data of two devices: {first} and {second}")]
    #[non_exhaustive]
    DeviceMismatch {
        /// The name of one device.
        first: String,
        /// The name of the other.
        second: String,
    },

    /// Some of the items before a partial result's end were never merged into it.
    #[error("the partial result has a gap: the items {start}..{end} are missing")]
    #[non_exhaustive]
    Gap {
        /// The first missing position.
        start: u64,
        /// The position after the gap.
        end: u64,
    },

    /// Two partial results that were to be merged share items.
    #[error("the partial results overlap: both have the items {start}..{end}")]
    #[non_exhaustive]
    Overlap {
        /// The first shared position.
        start: u64,
        /// The position after the overlap.
        end: u64,
    },

    /// A stored partial result was made by an operator with another type of accumulator.
    #[error("the partial result has accumulators of type {found}, but the operator's are {expected}")]
    #[non_exhaustive]
    AccumulatorMismatch {
        /// The operator's type.
        expected: String,
        /// The stored type.
        found: String,
    },

    /// A stored partial result or kernel bundle is cut short.
    #[error("the stored {what} is cut short: it has {found} bytes, and needs at least {needed}")]
    #[non_exhaustive]
    Truncated {
        /// What was to be read.
        what: &'static str,
        /// The bytes of the whole, or of its header if that is cut too.
        needed: usize,
        /// The bytes that there are.
        found: usize,
    },

    /// A stored partial result or kernel bundle has been changed, or the bytes never were one.
    #[error("the stored {what} is damaged: {reason}")]
    #[non_exhaustive]
    Damaged {
        /// What was to be read.
        what: &'static str,
        /// How that shows.
        reason: String,
    },

    /// A rank failed in a collective call. Every rank gets the same error.
    #[error("rank {rank} failed: {message}")]
    #[non_exhaustive]
    Rank {
        /// The lowest rank that failed.
        rank: usize,
        /// Its error or its panic.
        message: String,
    },

    /// The device that was asked for is missing or unusable, or it needs a kernel that nothing can compile.
    #[error("{reason}")]
    #[non_exhaustive]
    Unavailable {
        /// What is missing, and how to get it.
        reason: String,
    },

    /// There is not enough memory. The device still works.
    #[error("cannot allocate {requested} bytes on {device}{}", room(*.free, *.total))]
    #[non_exhaustive]
    OutOfMemory {
        /// The name of the device.
        device: String,
        /// The bytes asked for.
        requested: u128,
        /// The bytes not in use, where known.
        free: Option<usize>,
        /// The bytes that the device has, where known.
        total: Option<usize>,
    },

    /// Something is larger than gpured can handle.
    #[error("{what} is {size}, and the limit is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// What is too large.
        what: &'static str,
        /// How large it is.
        size: u128,
        /// How large it may be.
        limit: u128,
    },

    /// The call cannot be made in this form or at this time.
    #[error("{reason}")]
    #[non_exhaustive]
    Unsupported {
        /// Why not, and what to do instead.
        reason: String,
    },

    /// The CUDA driver or NVRTC reported a fault.
    #[error("{call} failed: {message}")]
    #[non_exhaustive]
    Cuda {
        /// The function that failed.
        call: &'static str,
        /// Its own description of the fault.
        message: String,
    },
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        macro_rules! name {
            ($($variant:ident)*) => { match self { $(Self::$variant { .. } => stringify!($variant),)* } };
        }
        let name = name!(
            Empty Panicked Disagreement OutOfRange LengthMismatch Shape Offset Key DeviceMismatch Gap Overlap
            AccumulatorMismatch Truncated Damaged Rank Unavailable OutOfMemory TooLarge Unsupported Cuda
        );
        write!(f, "{name}: {self}")
    }
}

#[doc(hidden)]
impl From<gpured_driver::Error> for Error {
    fn from(error: gpured_driver::Error) -> Self {
        use gpured_driver::Error::*;
        match error {
            Unavailable { reason } => Self::Unavailable { reason },
            OutOfMemory { device, requested, free, total } => Self::OutOfMemory { device, requested, free, total },
            Unsupported { reason } => Self::Unsupported { reason },
            Cuda { call, message } => Self::Cuda { call, message },
        }
    }
}

fn room(free: Option<usize>, total: Option<usize>) -> String {
    free.zip(total).map(|(free, total)| format!(", which has {free} of {total} bytes free")).unwrap_or_default()
}

/// Fails unless `found` is `expected`.
pub(crate) fn expect_length(what: impl fmt::Display, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::LengthMismatch { what: what.to_string(), expected, found }) }
}

fn host_is_full(len: usize, item_bytes: usize) -> Error {
    Error::OutOfMemory {
        device: "the host".into(),
        requested: len as u128 * item_bytes as u128,
        free: None,
        total: None,
    }
}

/// What has no answer in an [`Error::Empty`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lack {
    Group,
    Item,
    Quantile,
}

impl Lack {
    pub(crate) fn at(self, group: usize) -> Error {
        Error::Empty { group, lack: self }
    }

    fn message(self, place: usize) -> String {
        let remedy = "the operator has no identity; give it an answer with `.or(value)`";
        match self {
            Self::Group => format!("group {place} has no items and {remedy}"),
            Self::Item => format!("item {place} is in no group, or its prefix has no items, and {remedy}"),
            Self::Quantile => format!("group {place} has no items, and so no quantile"),
        }
    }
}

/// An empty vector with room for `len` items, or an error where `Vec` would abort.
pub(crate) fn reserve<T>(len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| host_is_full(len, size_of::<T>()))?;
    Ok(items)
}

/// `len` copies of `value`, or an error where `Vec` would abort.
pub(crate) fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    let mut items = reserve(len)?;
    items.resize(len, value);
    Ok(items)
}

/// Fails if `size` is above `limit`.
#[inline]
pub(crate) fn expect_at_most(what: &'static str, size: usize, limit: usize) -> Result<()> {
    if size <= limit { Ok(()) } else { Err(Error::TooLarge { what, size: size as u128, limit: limit as u128 }) }
}
