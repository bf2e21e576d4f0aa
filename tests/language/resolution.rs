//! The device calls what rustc chose, or refuses. tests/ui has the refusals that are compile errors.

use std::cmp::Ordering;
use std::ops::{Deref, Sub};

use gpured::{Func, prelude::*};
use half::f16;

use crate::compare::same;
use crate::sites::unit;

#[track_caller]
fn refused<A>(function: impl Func<A>, reason: &str) {
    let refusal = unit(function).0.refusal().map(String::from);
    assert!(refusal.as_ref().is_some_and(|refusal| refusal.contains(reason)), "{refusal:?}");
}

mod marked {
    use gpured::device;

    #[device]
    pub trait Odd: Copy {
        fn add(self, other: Self) -> Self;

        fn sqrt(self) -> Self {
            self
        }

        fn abs(&self) -> Self {
            self.add(*self)
        }

        fn is_zero(&self) -> bool {
            true
        }

        fn len(&self) -> usize {
            99
        }
    }

    #[device]
    impl Odd for f32 {
        fn add(self, other: f32) -> f32 {
            (self + other) % 97.0
        }
    }

    #[device]
    impl Odd for [u8; 2] {
        fn add(self, other: Self) -> Self {
            [self[0], other[1]]
        }
    }

    #[device]
    pub trait Other {
        fn len(&self) -> usize {
            7
        }
    }

    #[device]
    impl Other for [u8; 2] {}

    #[device]
    pub fn root<T: Odd>(x: T) -> T {
        x.sqrt()
    }
}

#[test]
fn a_device_trait_wins_where_it_does_in_rust() {
    use marked::Odd;
    let function = lambda!(|(x, pair): (f32, [u8; 2])| {
        let borrowed = &x;
        let on_floats = [x.add(90.0), x.sqrt(), x.abs(), borrowed.abs(), borrowed.sqrt(), marked::root(x)];
        (on_floats, [f32::sqrt(x), <f32 as Odd>::sqrt(x)], x.is_zero(), pair.len(), pair.abs())
    });
    assert_eq!(function.call((16.0, [1, 2])), ([9.0, 4.0, 16.0, 32.0, 4.0, 16.0], [4.0, 16.0], true, 99, [1, 2]));
    same(function, &[(16.0, [1, 2]), (-4.0, [0, 9])]);
}

#[test]
fn a_device_trait_out_of_scope_hides_nothing() {
    use std::ops::Add;

    use num_traits::Zero;
    let built_in = lambda!(|(x, pair): (f32, [u8; 2])| (x.add(90.0), x.sqrt(), x.is_zero(), pair.len()));
    assert_eq!(built_in.call((16.0, [1, 2])), (106.0, 4.0, false, 2));
    same(built_in, &[(16.0, [1, 2])]);
    same(lambda!(|pair: [u8; 2]| <[u8; 2] as marked::Other>::len(&pair)), &[[1, 2]]);
}

#[device]
trait Scale<By> {
    fn scale(self, by: By) -> u32;
}

#[device]
impl Scale<u8> for u32 {
    fn scale(self, by: u8) -> u32 {
        self ^ u32::from(by)
    }
}

#[device]
impl Scale<bool> for u32 {
    fn scale(self, by: bool) -> u32 {
        if by { self } else { 0 }
    }
}

#[test]
fn arguments_choose_among_the_impls_of_a_generic_trait() {
    same(lambda!(|x: u32| (x.scale(3u8), x.scale(x > 1))), &[0, 5]);
}

#[device]
trait Generic: Copy {
    fn converted<T: From<u8>>(self) -> T;

    fn or<T: Copy + PartialOrd>(&self, first: &T, second: &T) -> &Self;

    fn first<const N: usize>(self, items: &[u8; N]) -> &u8 {
        &items[0]
    }
}

#[device]
impl Generic for u8 {
    fn converted<T: From<u8>>(self) -> T {
        T::from(self)
    }

    fn or<T: Copy + PartialOrd>(&self, first: &T, second: &T) -> &Self {
        if first < second { self } else { &7 }
    }
}

#[test]
fn a_generic_method_keeps_its_parameters_and_its_borrows() {
    let outlives = |x| *{
        let (first, second) = (1, 2);
        u8::or::<i8>(x, &first, &second)
    };
    assert_eq!(outlives(&3), 3);
    same(lambda!(|x: u8| (x.converted::<u32>(), *x.or(&x, &4), *x.first(&[x, 1]))), &[3, 5]);
}

#[device]
fn bounded<F: num_traits::float::FloatCore, S: num_traits::Signed + Copy, W: num_traits::WrappingAdd>(
    (f, s, w): (F, S, W),
) -> (F, S, W) {
    (f.abs().max(f.floor()), s.abs(), w.wrapping_add(&w))
}

#[test]
fn built_in_methods_are_found_through_references_bounds_and_open_literals() {
    let function = lambda!(|(x, mut n, h): (f32, i32, f16)| {
        let (unique, start) = (&mut n, 3);
        *unique = unique.wrapping_abs().max(start.min(4));
        let halves = [h, h].iter().map(|it| it.to_f32()).sum::<f32>();
        (
            bounded((x, n, n)),
            halves,
            [n, 2].iter().filter(|it| it.is_positive()).fold(0, |all, it| it.wrapping_add(all)),
        )
    });
    same(function, &[(-1.5, -7, f16::ONE)]);
}

#[test]
fn a_standard_trait_may_come_before_an_inherent_method() {
    use num_traits::{Float, Signed};
    same(lambda!(|(n, x): (i32, f32)| ([n].iter().fold(0, |_, it| it.abs()), 2.0.max(x))), &[(-3, 1.0)]);
}

/// Its two orders disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Value)]
#[allow(clippy::derive_ord_xor_partial_ord, reason = "that is under test")]
struct Cost(u32);

#[device]
#[allow(clippy::derive_ord_xor_partial_ord, reason = "that is under test")]
impl Ord for Cost {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

#[reduction]
fn best(a: Cost, b: Cost) -> Cost {
    a.max(b)
}

#[test]
fn extremes_follow_the_order_that_std_uses() -> Result<(), gpured::Error> {
    let items = [Cost(1), Cost(5)];
    assert_eq!(Best.reduce(&Device::auto()?.upload(&items)?)?, Best.reduce(&Device::cpu().upload(&items)?)?);
    let function = lambda!(|(a, b): (Cost, Cost)| {
        (
            a.max(b),
            a.min(b),
            std::cmp::max(a, b),
            (a, 0).max((b, 1)),
            Some(a).min(Some(b)),
            a.cmp(&b),
            Cost(3).clamp(a, b),
        )
    });
    same(function, &[(Cost(1), Cost(5)), (Cost(5), Cost(1)), (Cost(4), Cost(5)), (Cost(2), Cost(2))]);
    Ok(())
}

#[derive(Clone, Copy, Debug, Value)]
struct Point(i32);

macro_rules! subtractions {
    ($($left:ty, $right:ty: $tag:literal;)*) => {$(
        #[device]
        impl Sub<$right> for $left {
            type Output = Point;

            fn sub(self, other: $right) -> Point {
                Point(self.0 - other.0 + $tag)
            }
        }
    )*};
}

subtractions! {
    Point, Point: 100;
    &Point, &Point: 200;
    Point, &Point: 300;
}

#[device]
impl From<&Point> for i64 {
    fn from(point: &Point) -> i64 {
        point.0.into()
    }
}

#[device]
fn difference<T: Sub<Output = Point>>(a: T, b: T) -> Point {
    a - b
}

#[device]
fn borrowed_difference<T>(a: &T, b: &T) -> Point
where
    for<'a> &'a T: Sub<&'a T, Output = Point>,
{
    a - b
}

#[test]
fn references_have_their_own_operators() {
    let function = lambda!(|(a, b): (Point, Point)| {
        let (x, y) = (&a, &b);
        ([a - b, x - y, a - y, x.sub(y), Sub::sub(a, y), difference(a, b), borrowed_difference(x, y)], i64::from(x))
    });
    assert_eq!(function.call((Point(0), Point(0))).0.map(|it| it.0), [100, 200, 300, 200, 300, 100, 200]);
    same(function, &[(Point(5), Point(3))]);
    refused(lambda!(|a: Point| difference(&a, &a)), "gets a reference for a type parameter");
}

mod wrapper {
    use super::*;

    #[derive(Clone, Copy, Debug, Value)]
    pub struct Inner {
        pub count: u32,
    }

    #[derive(Clone, Copy, Debug, Value)]
    pub struct Outer {
        count: u32,
        pub(super) inner: Inner,
    }

    pub const OUTER: Outer = Outer { count: 1, inner: Inner { count: 2 } };

    impl Deref for Outer {
        type Target = Inner;

        fn deref(&self) -> &Inner {
            &self.inner
        }
    }

    #[device]
    pub fn own_count(outer: Outer) -> u32 {
        outer.count
    }
}

#[test]
fn a_private_field_does_not_stand_for_one_behind_deref() {
    refused(lambda!(|outer: wrapper::Outer| outer.count), "through `Deref`");
    same(lambda!(|outer: wrapper::Outer| (wrapper::own_count(outer), outer.inner.count)), &[wrapper::OUTER]);
}

#[derive(Copy, Debug, Value)]
struct Counted(u32);

#[allow(clippy::non_canonical_clone_impl, reason = "that is under test")]
impl Clone for Counted {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct DerivedEarlier(u32);

#[test]
#[allow(clippy::clone_on_copy, reason = "that is under test")]
fn only_a_derived_clone_is_a_copy() {
    refused(lambda!(|x: Counted| x.clone()), "the `Clone` of `Counted(u32)`");
    refused(lambda!(|x: Option<(Counted, u8)>| x.as_ref().cloned()), "the `Clone` of");
    refused(lambda!(|x: [Counted; 2]| x.iter().cloned().fold(0, |all, it| all ^ it.0)), "the `Clone` of");
    refused(lambda!(|(mut all, x): ([Counted; 2], Counted)| (all.fill(x), all)), "the `Clone` of");
    same(lambda!(|(x, y): (Counted, DerivedEarlier)| ([x; 2], y.clone() == y)), &[(Counted(1), DerivedEarlier(2))]);
}

#[derive(Clone, Copy, Debug, Value)]
struct Meters(u32);

#[device]
impl From<u32> for Meters {
    fn from(meters: u32) -> Self {
        Self(meters)
    }
}

#[device]
trait Rounded {
    fn rounded(self) -> u32;
}

#[device]
impl Rounded for Meters {
    fn rounded(self) -> u32 {
        self.0
    }
}

impl Meters {
    fn from(millimeters: u32) -> Self {
        Self(millimeters / 1000)
    }

    fn rounded(self) -> u32 {
        self.0 / 10 * 10
    }
}

#[test]
fn a_path_to_an_unmarked_function_is_refused() {
    trait Modular {
        fn add(self, other: Self) -> Self;
    }

    impl Modular for u64 {
        fn add(self, other: Self) -> Self {
            (self + other) % 97
        }
    }

    refused(lambda!(|x: u32| Meters::from(x)), "Meters::from`, which needs `#[device]`");
    refused(lambda!(|x: Meters| Meters::rounded(x)), "Meters::rounded`, which needs `#[device]`");
    refused(lambda!(|x: u64| <u64 as Modular>::add(x, x)), "Modular>::add`, which needs `#[device]`");
    same(lambda!(|x: u32| <Meters as Rounded>::rounded(<Meters as From<u32>>::from(x))), &[1234]);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Value)]
struct Grade(u8);

#[allow(dead_code, reason = "only their names are under test")]
impl Grade {
    fn max() -> Self {
        Self(100)
    }

    fn min(&self, _: &Self) -> Self {
        Self(0)
    }
}

#[test]
fn an_unmarked_function_that_rustc_passes_over_does_no_harm() {
    same(lambda!(|(a, b): (Grade, Grade)| (a.max(b), a.min(b))), &[(Grade(1), Grade(2))]);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Value)]
struct Rank(u8);

#[device]
impl Rank {
    fn max(&self, _: Self) -> Self {
        Self(9)
    }

    fn add(&self, _: Self) -> Self {
        Self(8)
    }
}

#[device]
impl std::ops::Add for Rank {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[test]
fn a_standard_trait_may_come_before_a_marked_method() {
    let unimported = lambda!(|(a, b): (Rank, Rank)| [a.max(b), Rank::max(&a, b), a.add(b)]);
    assert_eq!(unimported.call((Rank(1), Rank(2))), [Rank(2), Rank(9), Rank(8)]);
    same(unimported, &[(Rank(1), Rank(2))]);
    {
        use std::ops::Add;
        let imported = lambda!(|(a, b): (Rank, Rank)| a.add(b));
        assert_eq!(imported.call((Rank(1), Rank(2))), Rank(3));
        same(imported, &[(Rank(1), Rank(2))]);
    }
}

#[test]
fn a_variant_may_be_named_through_its_type() {
    same(lambda!(|x: u8| <Option<u8>>::Some(x)), &[3]);
}

#[test]
fn an_unmarked_function_does_not_pass_for_the_marked_one_that_it_shadows() {
    fn difference(a: Point, _: Point) -> Point {
        a
    }

    refused(lambda!(|a: Point| difference(a, a)), "difference`, which needs `#[device]`");
}

#[derive(Clone, Copy, Value)]
enum Coin {
    Small,
}

impl std::iter::Sum<Coin> for u32 {
    fn sum<I: Iterator<Item = Coin>>(coins: I) -> u32 {
        coins.map(|Coin::Small| 5).sum()
    }
}

#[test]
fn a_number_does_not_sum_other_items_by_itself() {
    refused(lambda!(|coins: [Coin; 2]| coins.into_iter().sum::<u32>()), "`sum` on line");
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Side<T> {
    Left(T, T),
    Right(T, T),
    Up { by: T },
    Down { by: T },
    Here,
    There,
}

#[test]
#[allow(non_upper_case_globals, reason = "that is under test")]
fn a_variant_does_not_pass_for_another_whose_name_it_takes() {
    use Ordering::Greater as Less;
    use Side::{Left as Right, Up as Down};
    const Here: Side<u8> = Side::There;
    const Up: Side<u8> = Side::Up { by: 0 };

    refused(lambda!(|x: u8| Right(x, x)), "`Right` is not a variant by the name");
    refused(lambda!(|by: u8| Down { by }), "`Down` is not");
    refused(lambda!(|x: Option<Side<u8>>| matches!(&x, None | Some(Side::Here | Down { .. }))), "`Down` is not");
    refused(lambda!(|x: u8| matches!(x.cmp(&1), Less)), "`Less` is not");
    refused(lambda!(|x: Side<u8>| matches!(x, Here)), "`Here` is not");
    refused(lambda!(|x: Side<u8>| matches!(x, Up)), "write the constant `Up` in upper case");
}

#[derive(Clone, Copy, Debug, Value)]
enum Either {
    First(u8, u8),
    Second(u8, u8),
}

#[test]
fn alternatives_that_always_fit_have_their_variants_checked() {
    use Either::{First, Second};
    let function = lambda!(|all: [Either; 2]| {
        let (First(mut total, _) | Second(_, mut total)): Either = all[0];
        for First(x, _) | Second(_, x) in all {
            total ^= x;
        }
        (total, all.map(|(First(x, _) | Second(_, x))| x))
    });
    same(function, &[[First(1, 2), Second(4, 8)]]);
    {
        use Either::{First as Second, Second as First};
        refused(lambda!(|all: [Either; 2]| all.map(|(First(x, _) | Second(_, x))| x)), "`First` is not");
    }
}

#[test]
fn variants_may_be_imported() {
    use Side::*;
    let function = lambda!(|mut side: Side<u8>| match &mut side {
        Left(x, _) | Right(_, x) => Up { by: *x },
        Up { by } | Down { by } => Left(*by, 1),
        other @ (Here | There) => *other,
    });
    same(function, &[Left(1, 2), Right(3, 4), Up { by: 5 }, Down { by: 6 }, Here, There]);
}

#[device]
impl From<Option<u8>> for Point {
    fn from(x: Option<u8>) -> Self {
        Self(x.unwrap_or(0).into())
    }
}

impl From<Option<&u8>> for Point {
    fn from(_: Option<&u8>) -> Self {
        Self(-1)
    }
}

#[device]
impl From<(&u8, u8)> for Point {
    fn from((x, y): (&u8, u8)) -> Self {
        Self((x ^ y).into())
    }
}

#[device]
fn point_of<T: Into<Point>>(x: T) -> Point {
    x.into()
}

#[test]
fn references_inside_an_operand_choose_the_impl() {
    refused(lambda!(|x: u8| Point::from(Some(&x))), "has references inside an operand");
    refused(lambda!(|x: u8| point_of(Some(&x))), "has references inside an operand");
    same(lambda!(|x: u8| [Point::from(Some(x)), point_of(Some(x)), Point::from((&x, 1))]), &[7]);
}
