//! Names that could be taken for something else.

use std::ops::Add;

use gpured::prelude::*;
use num_traits::NumCast;

use crate::compare::same;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Value)]
struct Corner(u8, u8);

#[device]
impl Corner {
    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0), self.1.max(other.1))
    }

    fn add(&self, other: &Self) -> Self {
        Self(self.0 ^ other.0, self.1 | other.1)
    }

    fn clamp(&self) -> u8 {
        self.0.min(9)
    }
}

#[device]
impl Add for Corner {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(Corner::add(&self, &other).1, 0)
    }
}

#[test]
fn own_methods_hide_those_of_standard_traits_where_they_do_in_rust() {
    let function = lambda!(|(a, b): (Corner, Corner)| {
        let borrowed = &a;
        let own = (a.max(b), Corner::max(a, b), borrowed.add(&b), Corner::clamp(&b));
        (own, Ord::max(a, b), <Corner as Ord>::max(a, b), a.min(b), Add::add(a, b), a + b)
    });
    same(function, &[(Corner(1, 20), Corner(30, 4)), (Corner(5, 6), Corner(5, 2))]);
}

#[device]
trait Real: Copy {
    type Float: Real;

    fn halved(self) -> Self;

    fn widened(self) -> Self::Float;

    fn counted(count: u8) -> Self;
}

#[device]
impl Real for f32 {
    type Float = f32;

    fn halved(self) -> f32 {
        self / 2.0
    }

    fn widened(self) -> f32 {
        self
    }

    fn counted(count: u8) -> f32 {
        count.into()
    }
}

#[device]
fn halves<T: Real>(x: T) -> [T::Float; 2] {
    [x.halved().widened(), T::Float::counted(3).halved()]
}

#[test]
fn types_and_traits_may_bear_the_names_of_num_traits() {
    type Float = f32;
    let function = lambda!(|x: u32| {
        let byte: Option<u8> = NumCast::from(x);
        (halves(Float::from_bits(x)), byte)
    });
    same(function, &[7, 0x4040_0000]);
}

#[deny(unused_variables)]
#[reduction(finish = |total: u32| -> u32 { total * scale })]
fn scaled(a: u32, b: u32, scale: u32) -> u32 {
    a + b
}

#[test]
fn a_parameter_may_serve_only_an_option() {
    assert_eq!(Scaled::new(3).reduce(&Device::auto().unwrap().upload(&[1, 4]).unwrap()).unwrap(), 15);
}

#[allow(non_upper_case_globals)]
const limit: u8 = 9;

#[device]
impl Corner {
    fn find(self, most: u8) -> u8 {
        self.0.min(most)
    }
}

#[device]
fn max_by(value: u8, least: u8) -> u8 {
    value.max(least)
}

#[test]
fn a_lower_case_constant_goes_to_ones_own_function_of_a_standard_name() {
    same(lambda!(|v: u8| found(v)), &[3, 200]);
}

#[device]
fn found(v: u8) -> [u8; 3] {
    let corner = Corner(v, 0);
    [corner.find(limit), Corner::find(corner, limit), max_by(v, limit)]
}
