//! The device representation and the portable form of values.

use std::{cmp::Ordering, fmt::Debug};

use gpured::prelude::*;

use crate::compare::same;

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Reordered {
    small: u8,
    large: u64,
    flag: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
#[repr(C, packed)]
struct Packed(u8, u32);

#[derive(Clone, Copy, Debug, PartialEq, Value)]
#[repr(align(32))]
struct Aligned(u16);

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Unit;

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Choice {
    Nothing,
    Two(u8, Unit),
    Named { at: usize },
}

fn stored<T: Value + PartialEq + Debug>(value: T) -> (String, Vec<u8>) {
    let (mut signature, mut packed) = (String::new(), Vec::new());
    T::portable_signature(&mut signature);
    value.pack_portable(&mut packed);
    assert_eq!(T::unpack_portable(&mut &packed[..]), Some(value));
    assert_eq!(T::unpack_portable(&mut &packed[..packed.len() - 1]), None);
    (signature, packed)
}

#[test]
fn the_portable_form_follows_the_declaration() {
    let record = Reordered { small: 1, large: 2, flag: true };
    assert_eq!(stored(record), ("Reordered{small:u8,large:u64,flag:bool}".into(), vec![1, 2, 0, 0, 0, 0, 0, 0, 0, 1]));
    assert_eq!(
        stored(([1u16, 2], Some(3u8))),
        ("([u16;2],Option{None,Some(u8)})".into(), vec![1, 0, 2, 0, 1, 0, 0, 0, 3])
    );
    assert_eq!(
        stored(Choice::Two(9, Unit)),
        ("Choice{Nothing,Two(u8,Unit),Named{at:usize}}".into(), vec![1, 0, 0, 0, 9])
    );
    assert_eq!(
        (bool::unpack_portable(&mut &[2u8][..]), Choice::unpack_portable(&mut &[3u8, 0, 0, 0][..])),
        (None, None)
    );
}

#[test]
fn only_layouts_that_cpp_can_copy_are_mirrored() {
    let mirrored = [Reordered::MIRRORED, Aligned::MIRRORED, Packed::MIRRORED, Unit::MIRRORED, <[Choice; 2]>::MIRRORED];
    assert_eq!(mirrored, [true, true, false, false, false]);
    assert_eq!(
        [Reordered::DEVICE_SIZE, Aligned::DEVICE_SIZE, Packed::DEVICE_SIZE, Unit::DEVICE_SIZE, <[u32; 0]>::DEVICE_SIZE],
        [16, 32, 8, 1, 4]
    );
}

#[test]
fn awkward_layouts_cross_as_items_constants_and_captures() {
    type All = (Reordered, Packed, Aligned, Unit, [Choice; 3], [u32; 0], (u8, i128, Ordering));
    const ALL: All = (
        Reordered { small: 1, large: 2, flag: true },
        Packed(3, 4),
        Aligned(5),
        Unit,
        [Choice::Named { at: 6 }, Choice::Nothing, Choice::Two(7, Unit)],
        [],
        (8, -9, Ordering::Greater),
    );
    let captured = ALL;
    let function = lambda!(|item: All| (item == ALL, ALL, captured, Packed(item.0.small, item.1.1), item.4[2], item.6));
    same(function, &[ALL, (Reordered { small: 9, ..ALL.0 }, ALL.1, ALL.2, Unit, ALL.4, [], ALL.6)]);
}

#[test]
fn constants_may_be_large() {
    const SQUARES: [u32; 256] = {
        let (mut squares, mut at) = ([0; 256], 0);
        while at < 256 {
            (squares[at], at) = (at as u32 * at as u32, at + 1);
        }
        squares
    };
    static NESTED: [(Option<u8>, [f32; 65], Aligned); 5] = [(Some(1), [f32::INFINITY; 65], Aligned(2)); 5];
    same(lambda!(|x: u8| (SQUARES[x as usize], NESTED[x as usize % 5])), &[0, 3, 255]);
}
