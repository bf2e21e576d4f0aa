//! Tells the derives of `std` from those of other crates with the same names.
//!
//! `derive(Value)` applies each to a packed sample, `struct Sample<T>(PhantomData<T>)`. Those of `std` then require
//! `T: Copy`, since they copy the fields of a packed struct. So they leave `Sample<Uncopied>` without the trait.

use std::marker::PhantomData;

use super::builtins::traits;

/// Has every trait that is looked for, but not `Copy`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Uncopied;

/// `Derive::<Trait, Sample<Uncopied>>::IS_STD` tells whether the sample has the derive of `std`.
pub struct Derive<Trait, Sample>(PhantomData<(Trait, Sample)>);

/// What `IS_STD` finds where the sample lacks the trait.
pub trait StdDerive {
    /// True.
    const IS_STD: bool = true;
}

impl<Trait, Sample> StdDerive for Derive<Trait, Sample> {}

macro_rules! other_derives {
    ($($name:ident)*) => {$(
        impl<Sample: $name> Derive<traits::$name, Sample> {
            /// False.
            pub const IS_STD: bool = false;
        }
    )*};
}

other_derives!(Clone PartialEq PartialOrd Ord);

/// Makes a bound of a constant: `Verdict<true>` alone is [`Upheld`].
pub struct Verdict<const HOLDS: bool>;

/// See [`Verdict`].
pub trait Upheld {}

impl Upheld for Verdict<true> {}
