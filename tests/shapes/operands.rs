//! The operator sees nodes of the tree and nothing else, even in lanes whose results are thrown away.

use crate::common::*;
use crate::probe::*;
use gpured::{prelude::*, stack};

/// A node is the positions that it spans. An idle lane's panic would go unseen, so anything but two siblings spins.
#[reduction(lift = |_item: u32, at: u64| (at as u32, 1))]
pub fn span(left: (u32, u32), right: (u32, u32)) -> (u32, u32) {
    let is_whole = left.1.count_ones() == 1 && left.0 & left.1.wrapping_mul(2).wrapping_sub(1) == 0;
    let fits = right.0 == left.0.wrapping_add(left.1) && right.1 != 0 && right.1 <= left.1;
    let mut spin = if is_whole && fits { 0 } else { 1u64 };
    let mut turns = 0u32;
    while spin != 0 {
        (spin, turns) = (spin.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1), turns.wrapping_add(1));
    }
    (left.0 ^ turns, left.1.wrapping_add(right.1))
}

#[test]
fn no_grouping_combines_anything_but_siblings() -> Outcome {
    let x = Device::auto()?.filled(300_000, 0u32)?;
    let all_span = |roots: Buffer<(u32, u32)>, length: usize| {
        roots.to_vec().map(|roots| assert_same(&roots, &vec![(0, length as u32); roots.len()], length))
    };
    for length in awkward_lengths(x.len()) {
        assert_eq!(Span.reduce(x.slice(..length))?, (0, length as u32));
    }
    for (height, width) in [(2049, 3), (2049, 13), (2049, 141), (37, 8001)] {
        let matrix = x.slice(..height * width).shape([height, width]);
        all_span(Span.reduce(matrix.axis(0))?, height)?;
        all_span(Span.reduce(matrix.axis(1))?, width)?;
    }
    all_span(Span.reduce(stack([x.slice(..9); 77]))?, 77)?;
    let lengths = awkward_lengths(20_000);
    let offsets: Vec<usize> = (0..=lengths.len()).map(|count| lengths[..count].iter().sum()).collect();
    let want: Vec<_> = lengths.iter().map(|&length| (0, length as u32)).collect();
    assert_eq!(Span.reduce(x.segments(&offsets))?.to_vec()?, want);
    Ok(())
}
