//! Every operator, method and cast of every integer type, and of `bool`.

use half::{bf16, f16};
use num_traits::{AsPrimitive, FromPrimitive, NumCast, One, PrimInt, ToPrimitive, Zero};

use crate::samples::{Bits, operations, random};

macro_rules! integer {
    ($ty:ident, |$a:ident, $b:ident, $c:ident, $n:ident| $($own:expr),*) => {
        #[test]
        fn $ty() {
            let (min, max, half) = ($ty::MIN, $ty::MAX, $ty::BITS / 2);
            let edges = [0, 1, 2, 3, 7, 10, 100, !0, !1, !9, min, min + 1, max, max - 1, max / 2, max / 2 + 1, 1 << half, (1 << half) - 1];
            // Lies just past a tie when it is rounded to an f32.
            let sticky = (1u128 << ($ty::BITS - 2) | 1 << $ty::BITS.saturating_sub(26) | 1) as $ty;
            let values: Vec<_> = edges.into_iter().chain([sticky]).chain(random(13).map(|bits| bits as $ty)).collect();
            operations!($ty, &values, |$a, $b, $c, $n|
                $a + $b, $a - $b, $a * $b, $a / $b, $a % $b, $a & $b, $a | $b, $a ^ $b, !$a, $a << $n, $a >> $n, $a << $b, $a >> $b,
                $a == $b, $a != $b, $a < $b, $a <= $b, $a > $b, $a >= $b, $a.cmp(&$b), $a.partial_cmp(&$b),
                { let mut x = $a; x += $b; x -= $c; x }, { let mut x = $a; x *= $b; x /= $c; x }, { let mut x = $a; x %= $b; x <<= $n; x },
                { let mut x = $a; x &= $b; x |= $c; x ^= $b; x >>= $n; x },
                $a.min($b), $a.max($b), $a.clamp($b, $c), $a.abs_diff($b), $a.midpoint($b), $a.pow($n), $a.isqrt(),
                $a.ilog($b), $a.ilog2(), $a.ilog10(), $a.checked_ilog2(), $a.checked_ilog10(),
                $a.div_euclid($b), $a.rem_euclid($b), $a.unbounded_shl($n), $a.unbounded_shr($n),
                $a.wrapping_add($b), $a.wrapping_sub($b), $a.wrapping_mul($b), $a.wrapping_div($b), $a.wrapping_rem($b),
                $a.wrapping_neg(), $a.wrapping_pow($n), $a.wrapping_shl($n), $a.wrapping_shr($n),
                $a.wrapping_div_euclid($b), $a.wrapping_rem_euclid($b),
                $a.checked_add($b), $a.checked_sub($b), $a.checked_mul($b), $a.checked_div($b), $a.checked_rem($b),
                $a.checked_neg(), $a.checked_pow($n), $a.checked_shl($n), $a.checked_shr($n),
                $a.checked_div_euclid($b), $a.checked_rem_euclid($b),
                $a.overflowing_add($b), $a.overflowing_sub($b), $a.overflowing_mul($b), $a.overflowing_div($b),
                $a.overflowing_rem($b), $a.overflowing_neg(), $a.overflowing_pow($n), $a.overflowing_shl($n),
                $a.overflowing_shr($n), $a.overflowing_div_euclid($b), $a.overflowing_rem_euclid($b),
                $a.saturating_add($b), $a.saturating_sub($b), $a.saturating_mul($b), $a.saturating_div($b), $a.saturating_pow($n),
                $a.count_ones(), $a.count_zeros(), $a.leading_zeros(), $a.leading_ones(), $a.trailing_zeros(), $a.trailing_ones(),
                $a.rotate_left($n), $a.rotate_right($n), $a.swap_bytes(), $a.reverse_bits(), $a.to_be(), $a.to_le(),
                $ty::from_be($a), $ty::from_le($a), $ty::from_be_bytes($a.to_le_bytes()), $ty::from_le_bytes($a.to_be_bytes()),
                $ty::from_ne_bytes($a.to_ne_bytes()),
                $a.signed_shl($n), $a.signed_shr($n), $a.unsigned_shl($n), $a.unsigned_shr($n), $a.is_zero(), $a.is_one(),
                $a as u8, $a as u16, $a as u32, $a as u64, $a as u128, $a as usize, $a as i8, $a as i16, $a as i32, $a as i64,
                $a as i128, $a as isize, $a as f32, $a as f64, <$ty as AsPrimitive<i16>>::as_($a),
                $a.to_u8(), $a.to_u16(), $a.to_u32(), $a.to_u64(), $a.to_usize(), $a.to_i8(), $a.to_i16(), $a.to_i32(),
                $a.to_i64(), $a.to_isize(), $a.to_f32(), $a.to_f64(), <f16 as NumCast>::from($a), <bf16 as NumCast>::from($a),
                $ty::from_u32($n), $ty::from_i32($n as i32), $ty::from_i64($a as i64), $ty::from_u64($a as u64),
                $ty::from_usize($a as usize), <$ty as From<bool>>::from($a < $b),
                // Ranges that the writer knows, and so drops checks for.
                ($a & 15) + ($b & 15) * 7, ($a % 11) * ($b >> ($ty::BITS - 3)), $a / 3 - $b.min(5), [$a, $b, $c][($a % 4) as usize],
                $($own),*
            );
        }
    };
}

macro_rules! unsigned {
    ($($ty:ident)*) => {$(
        integer!($ty, |a, b, c, n|
            a.cast_signed(), a.is_power_of_two(), a.next_power_of_two(), a.checked_next_power_of_two(), a.div_ceil(b),
            a.next_multiple_of(b), a.is_multiple_of(b), a.wrapping_add_signed(b.cast_signed())
        );
    )*};
}

macro_rules! signed {
    ($($ty:ident)*) => {$(
        integer!($ty, |a, b, c, n|
            -a, a.abs(), a.signum(), a.is_positive(), a.is_negative(), a.unsigned_abs(), a.cast_unsigned(), a.wrapping_abs(),
            a.checked_abs(), a.overflowing_abs(), a.saturating_abs(), a.saturating_neg(),
            a.wrapping_neg() as i128, a.wrapping_mul(-1) as i128, (!a).wrapping_add(1) as i128, a.wrapping_neg() < b,
            (a as i64).wrapping_neg() as i16 as i32, (if a < 0 { a.wrapping_neg() } else { a }) as i128,
            a.wrapping_add_unsigned(b.cast_unsigned()), a.wrapping_sub_unsigned(b.cast_unsigned())
        );
    )*};
}

unsigned!(u8 u16 u32 u64 u128 usize);
signed!(i8 i16 i32 i64 i128 isize);

#[test]
fn bool() {
    operations!(
        bool,
        &[false, true, true],
        |a, b, c, n| !a,
        a & b,
        a | b,
        a ^ b,
        a && b,
        a || b,
        a == b,
        a < b,
        a >= b,
        a.cmp(&b),
        a.min(b),
        a.max(b),
        a.clamp(b, c),
        a as i8,
        a as u128,
        a.then_some(n),
        a.then(|| 7 / n),
        <f32 as From<bool>>::from(a),
    );
}
