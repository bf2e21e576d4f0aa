//! Shapes and strides, with all their arithmetic checked.

use crate::error::Error;
use std::fmt;
use std::ops::{Bound, Deref, DerefMut, Range, RangeBounds};

pub const MAX_RANK: usize = 8;

/// The most items a view may have, so that every index fits an `isize`.
pub const MAX_ITEMS: usize = isize::MAX as usize;

/// The items of so many `groups` of one `length`, unless they are more than [`MAX_ITEMS`]. `what` names them in the error.
pub fn items_in_all(what: &'static str, groups: usize, length: usize) -> Result<usize, Error> {
    let (size, limit) = (groups as u128 * length as u128, MAX_ITEMS as u128);
    if size > limit { Err(Error::TooLarge { what, size, limit }) } else { Ok(size as usize) }
}

/// One number a dimension, slowest first. It is `Copy`, so that views are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PerAxis<T> {
    rank: usize,
    values: [T; MAX_RANK],
}

pub type Shape = PerAxis<usize>;
pub type Strides = PerAxis<isize>;

impl<T: Copy + Default> PerAxis<T> {
    pub fn new(values: &[T]) -> Result<Self, ViewError> {
        let mut all = [T::default(); MAX_RANK];
        all.get_mut(..values.len()).ok_or(ViewError::Rank(values.len()))?.copy_from_slice(values);
        Ok(Self { rank: values.len(), values: all })
    }

    #[inline]
    pub fn one(value: T) -> Self {
        let mut values = [T::default(); MAX_RANK];
        values[0] = value;
        Self { rank: 1, values }
    }
}

impl<T> Deref for PerAxis<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        &self.values[..self.rank]
    }
}

impl<T> DerefMut for PerAxis<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values[..self.rank]
    }
}

impl<T: fmt::Debug> fmt::Debug for PerAxis<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}

impl Shape {
    /// A shape in which the product of any of the extents is at most `MAX_ITEMS`.
    pub fn checked(extents: &[usize]) -> Result<Self, ViewError> {
        let shape = Self::new(extents)?;
        let product = extents.iter().try_fold(1usize, |product, &extent| product.checked_mul(extent.max(1)));
        if product.is_some_and(|product| product <= MAX_ITEMS) { Ok(shape) } else { Err(ViewError::Huge(shape)) }
    }

    #[inline]
    pub fn items(&self) -> usize {
        self.iter().product()
    }

    /// The strides of items that lie `step` apart in row-major order.
    pub fn row_major(&self, step: isize) -> Strides {
        let mut strides = Strides { rank: self.rank, values: [0; MAX_RANK] };
        let mut next = step;
        for (stride, &extent) in strides.iter_mut().zip(self.iter()).rev() {
            // Only a stride that is never taken can wrap: the others stay within the items that `step` was checked on.
            (*stride, next) = (next, next.wrapping_mul(extent as isize));
        }
        strides
    }
}

/// An [`Error`] that a view keeps until a verb reports it.
#[derive(Clone, Copy, Debug)]
pub enum ViewError {
    Rank(usize),
    Huge(Shape),
    Range {
        start: i128,
        end: i128,
        len: usize,
    },
    Items {
        shape: Shape,
        len: usize,
    },
    StrideCount {
        shape: Shape,
        strides: usize,
    },
    Broadcast {
        from: Shape,
        to: Shape,
    },
    Scattered {
        method: &'static str,
        shape: Shape,
        strides: Strides,
    },
    NoAxis,
    /// Memory of another library that cannot be used as it is.
    Foreign(&'static str),
    Misaligned {
        address: u64,
        align: usize,
    },
    CastLength {
        len: usize,
        from: usize,
        to: usize,
    },
    CastAlignment {
        excess: usize,
        align: usize,
    },
}

impl From<ViewError> for Error {
    fn from(error: ViewError) -> Self {
        let reason = match error {
            ViewError::Range { start, end, len } => return Error::OutOfRange { start, end, len },
            ViewError::Rank(rank) => format!("a view has at most {MAX_RANK} dimensions, not {rank}"),
            ViewError::Huge(shape) => format!("the shape {shape:?} has more than {MAX_ITEMS} items"),
            ViewError::Items { shape, len } => {
                format!("the shape {shape:?} has {} items, but the input has {len}", shape.items())
            }
            ViewError::StrideCount { shape, strides } => {
                format!("the shape {shape:?} needs {} strides, not {strides}", shape.len())
            }
            ViewError::Broadcast { from, to } => format!("the shape {from:?} cannot be broadcast to {to:?}"),
            ViewError::Scattered { method, shape, strides } => format!(
                "{method} cannot take the scattered items of a view of shape {shape:?} and strides {strides:?}; \
                 `collect` them first"
            ),
            ViewError::NoAxis => "a view of 0 dimensions cannot be sliced".into(),
            ViewError::Foreign(reason) => return Error::Unsupported { reason: reason.into() },
            ViewError::Misaligned { address, align } => {
                format!("the items need an address aligned to {align} bytes, not {address:#x}")
            }
            ViewError::CastLength { len, from, to } => {
                format!("{len} items of {from} bytes do not divide into items of {to} bytes")
            }
            ViewError::CastAlignment { excess, align } => {
                format!("the cast needs items aligned to {align} bytes, but the view starts {excess} past that")
            }
        };
        Error::Shape { reason }
    }
}

/// `range` as indices within `0..len`.
#[inline]
pub fn within(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>, ViewError> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start as i128,
        Bound::Excluded(&start) => start as i128 + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end as i128 + 1,
        Bound::Excluded(&end) => end as i128,
        Bound::Unbounded => len as i128,
    };
    if start <= end && end <= len as i128 {
        Ok(start as usize..end as usize)
    } else {
        Err(ViewError::Range { start, end, len })
    }
}

/// Where a view's items lie in the array under it. Every item lies within that array, and a dimension that is never
/// stepped along has a stride that nothing relies on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub offset: usize,
    pub shape: Shape,
    pub strides: Strides,
}

impl Layout {
    #[inline]
    pub fn flat(len: usize) -> Result<Self, ViewError> {
        let shape = Shape::one(len);
        if len > MAX_ITEMS {
            Err(ViewError::Huge(shape))
        } else {
            Ok(Self { offset: 0, shape, strides: Strides::one(1) })
        }
    }

    pub fn row_major(shape: Shape) -> Self {
        Self { offset: 0, shape, strides: shape.row_major(1) }
    }

    /// The distance between neighbouring items, if it is the same throughout.
    pub fn step(&self, method: &'static str) -> Result<isize, ViewError> {
        let moving = || self.shape.iter().zip(self.strides.iter()).enumerate().filter(|(_, (extent, _))| **extent > 1);
        let Some((_, (_, &step))) = moving().next_back().filter(|_| self.shape.items() > 0) else { return Ok(1) };
        let even = self.shape.row_major(step);
        if moving().all(|(axis, (_, &stride))| stride == even[axis]) { Ok(step) } else { Err(self.scattered(method)) }
    }

    /// The items as a range of the array, if they are one.
    #[inline]
    pub fn contiguous(&self, method: &'static str) -> Result<Range<usize>, ViewError> {
        if self.strides[..] == [1] || self.step(method)? == 1 {
            Ok(self.offset..self.offset + self.shape.items())
        } else {
            Err(self.scattered(method))
        }
    }

    fn scattered(&self, method: &'static str) -> ViewError {
        ViewError::Scattered { method, shape: self.shape, strides: self.strides }
    }

    /// The part of the array between the lowest item and the highest.
    pub fn reach(&self) -> Range<usize> {
        let (start, end) = reach(self.offset, &self.shape, &self.strides);
        start as usize..end as usize
    }

    #[inline]
    pub fn slice(mut self, range: impl RangeBounds<usize>) -> Result<Self, ViewError> {
        let range = within(range, *self.shape.first().ok_or(ViewError::NoAxis)?)?;
        self.shape[0] = range.len();
        if self.shape.items() > 0 {
            self.offset = self.offset.wrapping_add_signed(range.start as isize * self.strides[0]);
        }
        Ok(self)
    }

    pub fn reshape(self, extents: &[usize]) -> Result<Self, ViewError> {
        let (shape, len) = (Shape::checked(extents)?, self.shape.items());
        if shape.items() != len {
            return Err(ViewError::Items { shape, len });
        }
        Ok(Self { offset: self.offset, shape, strides: shape.row_major(self.step("`shape`")?) })
    }

    pub fn restride(self, offset: usize, extents: &[usize], strides: &[isize]) -> Result<Self, ViewError> {
        let (shape, len, step) = (Shape::checked(extents)?, self.shape.items(), self.step("`strided`")?);
        if strides.len() != shape.len() {
            return Err(ViewError::StrideCount { shape, strides: strides.len() });
        }
        let (start, end) = reach(offset, &shape, strides);
        if start < 0 || end > len as i128 {
            return Err(ViewError::Range { start, end, len });
        }
        let mut strides = Strides::new(strides)?;
        strides.iter_mut().for_each(|stride| *stride = stride.wrapping_mul(step));
        let shift = if shape.items() == 0 { 0 } else { offset as isize * step };
        Ok(Self { offset: self.offset.wrapping_add_signed(shift), shape, strides })
    }

    pub fn broadcast(self, extents: &[usize]) -> Result<Self, ViewError> {
        let shape = Shape::checked(extents)?;
        let refusal = ViewError::Broadcast { from: self.shape, to: shape };
        let added = shape.len().checked_sub(self.shape.len()).ok_or(refusal)?;
        let mut strides = shape.row_major(0);
        for (axis, &extent) in self.shape.iter().enumerate() {
            if extent == shape[added + axis] {
                strides[added + axis] = self.strides[axis];
            } else if extent != 1 {
                return Err(refusal);
            }
        }
        Ok(Self { offset: self.offset, shape, strides })
    }
}

/// The lowest index that a view reaches, and one past the highest. The extents multiply to less than 2^63, so the
/// sums fit.
fn reach(offset: usize, shape: &Shape, strides: &[isize]) -> (i128, i128) {
    let offset = offset as i128;
    if shape.items() == 0 {
        return (offset, offset);
    }
    let spans = shape.iter().zip(strides).map(|(&extent, &stride)| (extent as i128 - 1) * stride as i128);
    spans.fold((offset, offset + 1), |(start, end), span| (start + span.min(0), end + span.max(0)))
}
