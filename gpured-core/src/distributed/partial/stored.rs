//! The stored form of a forest, which docs/beyond-one-gpu.md lays out. Every release must read version 1.

use super::forest::{Combine, Forest, Subtree, subtrees};
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::memory::MAX_ITEMS;
use gpured_lang::Value;

const FRAME: Frame = Frame { what: "partial result", magic: b"gpured", version: 1 };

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
    FRAME.around(&body)
}

/// Reads accumulators of type `A`, or of the `Original` type that `upgrade` converts.
pub fn decode<A: Value, Original: Value>(
    bytes: &[u8],
    upgrade: impl Fn(Original) -> A,
    combine: Combine<'_, A>,
) -> Result<Forest<A>> {
    let invalid = || FRAME.invalid();
    let mut body = FRAME.open(bytes)?;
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
