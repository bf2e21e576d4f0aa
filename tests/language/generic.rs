//! Lambdas in generic host code, functions that macros make, and structs that stand for another crate's.

use std::fmt::{Debug, Display};
use std::ops::Mul;

use gpured::{device_bounds, prelude::*};
use num_traits::{Float, PrimInt};

use crate::compare::same;

#[device_bounds]
fn check_norms<T: Value + Float + Debug, Label: Display + Ord>(items: &[T], scale: T, label: Label) -> String {
    same(lambda!(|x: T| (x * scale + T::one()).abs().sqrt().max(scale)), items);
    label.to_string()
}

struct Powers<T>(Vec<T>);

#[device_bounds]
impl<T> Powers<T>
where
    T: Value + Debug + PartialEq,
    T: Mul<Output = T>,
{
    fn check<N: Value + PrimInt>(&self, count: N) {
        same(lambda!(|x: T| if count.count_ones() > 1 { x * x * x } else { x * x }), &self.0);
    }
}

#[device_bounds]
fn check_powers<T: Value + Debug + PartialEq + Mul<Output = T>>(items: &[T]) {
    Powers(items.to_vec()).check(3u8);
}

mod other {
    #[derive(Debug, PartialEq)]
    pub struct Weighted<T> {
        pub kind: u8,
        pub weight: T,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
#[gpured(remote = other::Weighted<T>)]
struct Weighted<T> {
    kind: u8,
    weight: T,
}

#[device]
impl Mul for Weighted<i32> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { kind: self.kind + other.kind, weight: self.weight * other.weight }
    }
}

/// What the refusal of a macro in a body advises.
macro_rules! power {
    ($name:ident $($factor:ident)*) => {
        #[device]
        fn $name(x: u32) -> u32 {
            1 $(* x.$factor())*
        }
    };
}

power!(bits count_ones leading_zeros);

#[test]
fn a_macro_expands_to_a_whole_function() {
    same(lambda!(bits), &[0, 7, 1 << 20]);
}

#[test]
fn a_lambda_uses_the_bounds_of_its_function() {
    assert_eq!(check_norms(&[-3.5f32, 0.0, 8.0], 0.5, "a host's type"), "a host's type");
    check_norms(&[-3.5f64, 0.0, 8.0], 1.5, String::new());
    check_powers(&[2u64, 7, 1000]);
}

#[test]
fn another_crates_structs_are_items_without_a_copy() {
    let theirs = [other::Weighted { kind: 1, weight: -3 }, other::Weighted { kind: 4, weight: 50 }];
    let ours = Weighted::from_remote(&theirs);
    assert_eq!(ours, [Weighted { kind: 1, weight: -3 }, Weighted::from(other::Weighted { kind: 4, weight: 50 })]);
    assert_eq!((ours.as_ptr().addr(), &other::Weighted::from(ours[1])), (theirs.as_ptr().addr(), &theirs[1]));
    check_powers(ours);
}
