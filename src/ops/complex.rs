//! `Sum` and `Product` of num-complex's floats.

use num_complex::{Complex32, Complex64};

use super::totals::{Factor, Term, Widen};
use crate::device;

macro_rules! totals {
    ($($complex:ident)*) => {$(
        #[device]
        impl Widen for $complex {
            type Wide = Self;
            type Scalar = Self;

            #[inline]
            fn widened(self) -> Self {
                self
            }
        }

        #[device]
        impl Term for $complex {
            const ZERO: Self = Self::new(0.0, 0.0);

            #[inline]
            fn plus(self, other: Self) -> Self {
                self + other
            }
        }

        #[device]
        impl Factor for $complex {
            const ONE: Self = Self::new(1.0, 0.0);

            #[inline]
            fn times(self, other: Self) -> Self {
                self * other
            }
        }
    )*};
}

totals!(Complex32 Complex64);
