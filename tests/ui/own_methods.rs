#![allow(unused)]
use gpured::prelude::*;

#[derive(Clone, Copy, Value)]
struct Meters(u32);

#[device]
impl std::ops::Add for Meters {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[device]
impl std::ops::Sub for Meters {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl std::ops::Sub for &Meters {
    type Output = Meters;

    fn sub(self, other: Self) -> Meters {
        Meters(self.0.abs_diff(other.0))
    }
}

#[device]
impl From<Meters> for u32 {
    fn from(meters: Meters) -> u32 {
        meters.0
    }
}

#[device]
trait Measure: Copy {
    fn rounded(self) -> u32 {
        1
    }

    fn digits(&self) -> u32 {
        2
    }

    fn scaled<T: Into<u32>>(self, by: T) -> u32 {
        by.into()
    }
}

#[device]
impl Measure for Meters {}

impl Meters {
    fn add(&self, other: Self) -> Self {
        other
    }

    fn into(self) -> u32 {
        3
    }

    fn rounded(self) -> u32 {
        4
    }

    fn digits(self) -> u32 {
        5
    }

    fn scaled<T>(self, by: T) -> u32 {
        6
    }
}

#[device]
fn beside_an_operator(a: Meters) -> Meters {
    a.add(a)
}

#[device]
fn beside_a_conversion(a: Meters) -> u32 {
    a.into()
}

#[device]
fn beside_a_device_trait(a: Meters) -> u32 {
    a.rounded()
}

#[device]
fn before_a_device_trait(a: Meters) -> u32 {
    a.digits()
}

#[device]
fn beside_a_generic_method(a: Meters) -> u32 {
    a.scaled(1u8)
}

#[device]
fn on_references(a: &Meters) -> Meters {
    a - a
}

#[derive(Clone, Copy, PartialEq, Eq, Ord, Value)]
struct Backwards(u32);

impl PartialOrd for Backwards {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        other.0.partial_cmp(&self.0)
    }
}

#[device]
fn by_an_unmarked_order(a: Backwards) -> Backwards {
    a.max(a)
}

fn main() {}
