use crate::support::{LENGTHS, reduced, words};
use gpured::ops::{All, Any, BitAnd, BitOr, BitXor, Count, Sum};

#[test]
fn one_flag_anywhere_decides_all_and_any() {
    let ops = (All, Any, BitAnd, BitOr, BitXor, Sum, Count);
    assert_eq!(reduced(&ops, &[true; 0]), (true, false, true, false, false, 0, 0));
    for len in LENGTHS {
        for (background, odd_one) in [(true, None), (false, None), (true, Some(len / 2)), (false, Some(len - 1))] {
            let flags: Vec<bool> = (0..len).map(|i| background != (Some(i) == odd_one)).collect();
            let set = flags.iter().filter(|&&flag| flag).count() as u64;
            let (all, any) = (set == len as u64, set > 0);
            assert_eq!(reduced(&ops, &flags), (all, any, all, any, set % 2 == 1, set, len as u64));
        }
    }
}

macro_rules! bitwise {
    ($($test:ident: $type:ty,)*) => {$(
        #[test]
        fn $test() {
            for len in [0].into_iter().chain(LENGTHS) {
                // Some bits are always set and some never, so that neither `&` nor `|` saturates.
                let items: Vec<$type> = words(len).map(|word| (word as i64 as $type | 0x11) & !0x42).collect();
                let fold = |start: $type, op: fn($type, $type) -> $type| items.iter().copied().fold(start, op);
                let expected = (fold(!0, |a, b| a & b), fold(0, |a, b| a | b), fold(0, |a, b| a ^ b));
                assert_eq!(reduced(&(BitAnd, BitOr, BitXor), &items), expected);
            }
        }
    )*};
}

bitwise! {
    bits_of_bytes: u8,
    bits_of_i32: i32,
    bits_of_u128: u128,
}
