//! Symbolic addresses. One has a region in its top 16 bits and an offset below them, so that it fits the place of a
//! pointer in a kernel's arguments. Null stays null.

use gpured_kernels::Address;
use std::fmt;

const OFFSET_BITS: u32 = 48;
const MAX_OFFSET: u64 = (1 << OFFSET_BITS) - 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Region {
    Null,
    Scratch,
    Zeroed,
    Cleared,
    Table,
    Input(usize),
    Output(usize),
}

impl Region {
    /// No GPU has memory for an offset that does not fit, so a call with one never launches.
    #[inline]
    pub fn at(self, offset: usize) -> Address {
        let number = match self {
            Self::Null => 0,
            Self::Scratch => 1,
            Self::Zeroed => 2,
            Self::Table => 3,
            Self::Cleared => 4,
            Self::Input(index) => 6 + 2 * index,
            Self::Output(index) => 7 + 2 * index,
        };
        Address((number as u64) << OFFSET_BITS | MAX_OFFSET.min(offset as u64))
    }

    /// The region and the offset that [`Self::at`] was given.
    #[inline]
    pub fn of(Address(bits): Address) -> (Self, u64) {
        let region = match (bits >> OFFSET_BITS) as usize {
            0 => Self::Null,
            1 => Self::Scratch,
            2 => Self::Zeroed,
            3 => Self::Table,
            4 => Self::Cleared,
            number if number % 2 == 0 => Self::Input((number - 6) / 2),
            number => Self::Output((number - 7) / 2),
        };
        (region, bits & MAX_OFFSET)
    }
}

/// Unsigned integers at a symbolic address.
#[derive(Clone, Copy, Default)]
pub struct Integers {
    pub address: Address,
    /// Of each.
    pub bytes: usize,
}

/// The address `bytes` after `address`.
pub fn past(address: Address, bytes: usize) -> Address {
    let (region, offset) = Region::of(address);
    region.at(offset as usize + bytes)
}

/// Shows a symbolic address, as in `scratch+128`.
pub struct Symbolic(pub Address);

impl fmt::Display for Symbolic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (region, offset) = Region::of(self.0);
        match region {
            Region::Null => f.write_str("null"),
            Region::Scratch => f.write_str("scratch"),
            Region::Zeroed => f.write_str("zeroed"),
            Region::Cleared => f.write_str("cleared"),
            Region::Table => f.write_str("table"),
            Region::Input(index) => write!(f, "input{index}"),
            Region::Output(index) => write!(f, "output{index}"),
        }?;
        if offset == 0 { Ok(()) } else { write!(f, "+{offset}") }
    }
}
