//! The stored form of a forest, which docs/beyond-one-gpu.md lays out. Every release must read version 1.

use super::forest::{Combine, Forest, Subtree, subtrees};
use crate::error::{Error, Result};
use crate::memory::MAX_ITEMS;
use gpured_lang::Value;

const MAGIC: &[u8] = b"gpured";
const VERSION: u16 = 1;
const CHECKSUM_BYTES: usize = 4;

/// The magic, the version, the length of the whole, and their checksum. All versions start so.
const HEADER_BYTES: usize = MAGIC.len() + 2 + 8 + CHECKSUM_BYTES;

pub fn encode<A: Value>(forest: &Forest<A>) -> Vec<u8> {
    let (mut body, signature) = (Vec::new(), signature::<A>());
    (signature.len() as u64).pack_portable(&mut body);
    body.extend(signature.bytes());
    body.extend(forest.end().to_le_bytes());
    for range in forest.ranges() {
        body.extend([range.start, range.end].into_iter().flat_map(u64::to_le_bytes));
        for subtree in forest.subtrees_in(range) {
            body.push(subtree.root.is_some().into());
            subtree.root.iter().for_each(|root| root.pack_portable(&mut body));
        }
    }
    let length = (HEADER_BYTES + body.len() + CHECKSUM_BYTES) as u64;
    let header = [MAGIC, &VERSION.to_le_bytes(), &length.to_le_bytes()].concat();
    [&header[..], &checksum(&header), &body, &checksum(&body)].concat()
}

/// Reads accumulators of type `A`, or of the `Original` type that `upgrade` converts.
pub fn decode<A: Value, Original: Value>(
    bytes: &[u8],
    upgrade: impl Fn(Original) -> A,
    combine: Combine<'_, A>,
) -> Result<Forest<A>> {
    let invalid = || damaged("its checksums are right, but its contents are not valid");
    let mut body = open(bytes)?;
    let found = u64::unpack_portable(&mut body).and_then(|len| body.split_off(..len as usize)).ok_or_else(invalid)?;
    let expected = signature::<A>();
    let read = if found == expected.as_bytes() {
        read_subtrees(body, &A::unpack_portable)
    } else if found == signature::<Original>().as_bytes() {
        read_subtrees(body, &|bytes| Original::unpack_portable(bytes).map(&upgrade))
    } else {
        return Err(Error::AccumulatorMismatch { expected, found: String::from_utf8_lossy(found).into() });
    };
    let (subtrees, end) = read.ok_or_else(invalid)?;
    Ok(Forest::new(subtrees, end, combine))
}

/// Checks the frame, and gives the body.
fn open(bytes: &[u8]) -> Result<&[u8]> {
    let at_least = |needed: usize| match bytes.len() {
        found if found < needed => Err(Error::Truncated { needed, found }),
        _ => Ok(()),
    };
    if !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
        return Err(damaged("it does not start with `gpured`"));
    }
    at_least(HEADER_BYTES)?;
    let (header, rest) = bytes.split_at(HEADER_BYTES);
    let mut fields = &verified(header).ok_or_else(|| damaged("its header has the wrong checksum"))?[MAGIC.len()..];
    let (version, length) = <(u16, usize)>::unpack_portable(&mut fields).expect("the header has room for both");
    if version != VERSION {
        let reason = format!("the partial result is stored in version {version}, and this gpured reads {VERSION}");
        return Err(Error::Unsupported { reason });
    }
    at_least(length)?;
    if bytes.len() > length {
        return Err(damaged(&format!("it has {} bytes, but ends after {length}", bytes.len())));
    }
    verified(rest).ok_or_else(|| damaged("its contents have the wrong checksum"))
}

fn read_subtrees<A>(mut bytes: &[u8], unpack: &dyn Fn(&mut &[u8]) -> Option<A>) -> Option<(Vec<Subtree<A>>, u64)> {
    let whole_end = u64::unpack_portable(&mut bytes).filter(|&end| end <= MAX_ITEMS as u64)?;
    let (mut read, mut reached) = (Vec::new(), 0);
    while !bytes.is_empty() {
        let start = u64::unpack_portable(&mut bytes).filter(|&start| start >= reached)?;
        reached = u64::unpack_portable(&mut bytes).filter(|&end| start < end && end <= whole_end)?;
        for positions in subtrees(start..reached, 1 << 63) {
            let root = if bool::unpack_portable(&mut bytes)? { Some(unpack(&mut bytes)?) } else { None };
            read.push(Subtree { positions, root });
        }
    }
    Some((read, whole_end))
}

fn signature<A: Value>() -> String {
    let mut signature = String::new();
    A::portable_signature(&mut signature);
    signature
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    crc32fast::hash(bytes).to_le_bytes()
}

/// The bytes before the checksum at the end, if it is right.
fn verified(bytes: &[u8]) -> Option<&[u8]> {
    bytes.split_last_chunk().filter(|(contents, sum)| checksum(contents) == **sum).map(|(contents, _)| contents)
}

fn damaged(reason: &str) -> Error {
    Error::Damaged { reason: reason.into() }
}
