//! From keys of any type to as few bits as keep their order.
//!
//! A key's integers make *pieces*: numbers of 64 bits that order as the key does. Less its least value, a piece takes
//! only the bits of its range, and those are packed into *words*, by which the keys are sorted.

use gpured_kernels::KeyField;
use gpured_lang::{Integer, Type};

/// Up to so many integers are a piece each, so that each drops the bits that it does not use.
const MOST_SINGLE_PIECES: usize = 8;

/// An integer of at most 64 bits in its piece.
pub struct Field {
    pub offset: usize,
    pub bytes: usize,
    /// Its sign bit if it has one, which when flipped makes it order as an unsigned number.
    pub flip: u64,
    /// Its lowest bit in the piece.
    pub within: usize,
}

/// The fields of each piece, the most significant first. There is at least one piece.
pub fn pieces(key: &Type) -> Vec<Vec<Field>> {
    let halves = |whole: Integer| match whole.bytes {
        16 => vec![
            Integer { offset: whole.offset + 8, bytes: 8, ..whole },
            Integer { bytes: 8, is_signed: false, ..whole },
        ],
        _ => vec![whole],
    };
    let integers: Vec<_> = key.integers().into_iter().flat_map(halves).collect();
    let mut pieces: Vec<Vec<Field>> = vec![Vec::new()];
    for &Integer { offset, bytes, is_signed } in &integers {
        let taken: usize = pieces[pieces.len() - 1].iter().map(|field| field.bytes).sum();
        if taken > 0 && (integers.len() <= MOST_SINGLE_PIECES || taken + bytes > size_of::<u64>()) {
            pieces.push(Vec::new());
        }
        let piece = pieces.last_mut().expect("there is one");
        piece.iter_mut().for_each(|earlier| earlier.within += 8 * bytes);
        piece.push(Field { offset, bytes, flip: u64::from(is_signed) << (8 * bytes - 1), within: 0 });
    }
    pieces
}

/// Where a piece lies among the words.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub word: usize,
    pub shift: usize,
    pub mask: u64,
    pub least: u64,
}

pub struct Packing {
    pub slots: Vec<Slot>,
    /// The bits of each word, the least significant word first.
    pub word_bits: Vec<usize>,
    /// What a hole has in the last word, which lies above every key. It has 0 in the others.
    pub hole: Option<u64>,
}

impl Packing {
    /// For pieces whose least and greatest values are `ranges`.
    pub fn new(ranges: &[(u64, u64)], has_holes: bool) -> Self {
        let mut word_bits = vec![0];
        let mut place = |bits: usize| {
            if word_bits[word_bits.len() - 1] + bits > 64 {
                word_bits.push(0);
            }
            let word = word_bits.len() - 1;
            word_bits[word] += bits;
            (word, (word_bits[word] - bits) % 64)
        };
        let slot = |&(least, greatest): &(u64, u64)| {
            let mask = u64::MAX.checked_shr((greatest - least).leading_zeros()).unwrap_or(0);
            let (word, shift) = place(mask.count_ones() as usize);
            Slot { word, shift, mask, least }
        };
        let mut slots: Vec<_> = ranges.iter().rev().map(slot).collect();
        slots.reverse();
        let hole = has_holes.then(|| 1 << place(1).1);
        word_bits[0] = word_bits[0].max(1);
        Self { slots, word_bits, hole }
    }

    /// The size in which every word is stored.
    pub fn word_bytes(&self) -> usize {
        if let [only] = self.word_bits[..] { only.div_ceil(8).next_power_of_two() } else { size_of::<u64>() }
    }

    /// What rebuilds the keys of these `pieces`.
    pub fn fields(&self, pieces: &[Vec<Field>]) -> Vec<KeyField> {
        let of_piece = |(piece, &Slot { word, shift, mask, least }): (&Vec<Field>, &Slot)| -> Vec<_> {
            let placed = |&Field { offset, bytes, flip, within }| KeyField {
                offset,
                bytes,
                word,
                shift,
                mask,
                least,
                within,
                flip,
            };
            piece.iter().map(placed).collect()
        };
        pieces.iter().zip(&self.slots).flat_map(of_piece).collect()
    }
}
