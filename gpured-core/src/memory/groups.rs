//! Items sorted into groups by their keys, as that is stored.

use super::array::{Array, ArrayMut};
use super::buffer::Buffer;
use super::device::Device;
use crate::error::Result;
use std::fmt;

/// Keys that have been checked and sorted once, for [`in_groups`](crate::Input::in_groups) to use many times.
///
/// It gains most where whole rows go to a key, since a call then only reads them. It takes up to 8 bytes a key (12 on the
/// CPU, or past 2^32 keys), and 4 or 8 a group.
///
/// ```
/// # use gpured::{Groups, ops::{Max, Sum}, prelude::*};
/// let device = Device::auto()?;
/// let shops = Groups::new(&device.upload(&[1u8, 0, 1])?, 2)?;
/// let sales = device.upload(&[4i32, 5, 6])?;
/// assert_eq!(Sum.reduce(sales.in_groups(&shops))?.to_vec()?, [5, 10]);
/// assert_eq!(Max.reduce(sales.in_groups(&shops))?.to_vec()?, [5, 6]);
/// # Ok::<(), gpured::Error>(())
/// ```
pub struct Groups {
    /// `None` if the keys were plain host data.
    pub(crate) device: Option<Device>,
    pub(crate) items: usize,
    pub(crate) count: usize,
    /// Each item's group, or `count` for none. `group_by` may have only these, or only `members`.
    pub(crate) keys: Option<Numbers>,
    /// Whether an item may be in no group.
    pub(crate) has_holes: bool,
    pub(crate) members: Option<SortedPlaces>,
}

/// The places of each group's items.
pub struct SortedPlaces {
    /// Those of the first group, then those of the second, and so on.
    pub order: Numbers,
    /// Where in `order` each group starts, and where the last one ends.
    pub offsets: Numbers,
    /// What the kernel for rows would otherwise first work out from `offsets`.
    pub reaching: Option<Numbers>,
}

impl Groups {
    /// The number of groups.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Each item's group, or their number for none.
    pub(crate) fn keys_to_vec(&self) -> Result<Vec<u32>> {
        let SortedPlaces { order, offsets, .. } = match (&self.keys, &self.members) {
            (Some(keys), _) => return Ok(keys.to_vec()?.into_iter().map(|key| key as u32).collect()),
            (None, members) => members.as_ref().expect("groups have keys or members"),
        };
        let (order, mut keys) = (order.to_vec()?, vec![self.count as u32; self.items]);
        for (group, ends) in offsets.to_vec()?.windows(2).enumerate() {
            order[ends[0] as usize..ends[1] as usize].iter().for_each(|&item| keys[item as usize] = group as u32);
        }
        Ok(keys)
    }

    /// `count` groups of no device, which have only their `keys`. On the host those are always `u32`s.
    pub(crate) fn of_keys(keys: Vec<u32>, count: usize) -> Self {
        let (items, has_holes) = (keys.len(), keys.contains(&(count as u32)));
        Self { device: None, items, count, keys: Some(Numbers::U32(Buffer::on_cpu(keys))), has_holes, members: None }
    }
}

impl fmt::Debug for Groups {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { count, items, device, .. } = self;
        f.debug_struct("Groups").field("count", count).field("items", items).field("device", device).finish()
    }
}

/// Unsigned integers of a size that is chosen at run time.
pub enum Numbers {
    U8(Buffer<u8>),
    U16(Buffer<u16>),
    U32(Buffer<u32>),
    U64(Buffer<u64>),
}

impl Numbers {
    /// Room on a GPU for `len` numbers of so many `bytes`.
    pub fn unwritten(device: &Device, bytes: usize, len: usize) -> Result<Self> {
        match bytes {
            1 => Buffer::unwritten(device, len).map(Self::U8),
            2 => Buffer::unwritten(device, len).map(Self::U16),
            4 => Buffer::unwritten(device, len).map(Self::U32),
            _ => Buffer::unwritten(device, len).map(Self::U64),
        }
    }

    pub fn zeros_on_cpu(bytes: usize, len: usize) -> Result<Self> {
        match bytes {
            1 => Device::cpu().filled(len, 0).map(Self::U8),
            2 => Device::cpu().filled(len, 0).map(Self::U16),
            4 => Device::cpu().filled(len, 0).map(Self::U32),
            _ => Device::cpu().filled(len, 0).map(Self::U64),
        }
    }

    pub fn array_mut(&mut self) -> ArrayMut<'_> {
        match self {
            Self::U8(numbers) => numbers.array_mut(),
            Self::U16(numbers) => numbers.array_mut(),
            Self::U32(numbers) => numbers.array_mut(),
            Self::U64(numbers) => numbers.array_mut(),
        }
    }

    pub fn array(&self) -> Array<'_> {
        match self {
            Self::U8(numbers) => numbers.array(),
            Self::U16(numbers) => numbers.array(),
            Self::U32(numbers) => numbers.array(),
            Self::U64(numbers) => numbers.array(),
        }
    }

    /// The size of one.
    pub fn bytes(&self) -> usize {
        self.array().element().size
    }

    pub fn to_vec(&self) -> Result<Vec<u64>> {
        Ok(match self {
            Self::U8(numbers) => numbers.to_vec()?.into_iter().map(u64::from).collect(),
            Self::U16(numbers) => numbers.to_vec()?.into_iter().map(u64::from).collect(),
            Self::U32(numbers) => numbers.to_vec()?.into_iter().map(u64::from).collect(),
            Self::U64(numbers) => numbers.to_vec()?,
        })
    }
}
