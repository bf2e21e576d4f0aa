//! [`Value`] for the types of `std` and `half`.

use std::cmp::{Ordering, Reverse};
use std::num::{NonZero, Saturating, Wrapping};
use std::{marker::PhantomData, mem::offset_of};

use half::{bf16, f16};

use super::types::{Class, Field, Type, Variant};
use super::{Argument, Binder, DeviceType, Value, zeroed_variant};

const _: () = assert!(usize::BITS == 64 && cfg!(target_endian = "little"), "gpured needs a 64-bit little-endian host");

/// Implements `DeviceType`, `Argument` and `Value` for a type whose type parameters are its contents.
macro_rules! value {
    (
        [$($part:ident)* $(; $len:ident)?] $ty:ty, $plain:ty = $description:expr, any = $any:expr
        $(, variants = $sample:expr)?;
        $($methods:tt)*
    ) => {
        // SAFETY: each use below describes its own type, and the generated C++ asserts the layout.
        unsafe impl<$($part: DeviceType,)* $(const $len: usize)?> DeviceType for $ty {
            type Plain = $plain;
            type Passed = ();
            const INNER_REFERENCES: u64 = crate::forms::hash(&[$(crate::forms::all_references::<$part>()),*]);
            const TYPE: &'static Type = &$description;

            fn sample() -> Option<Self> {
                $any
            }

            $(fn sample_of_variant(index: usize) -> Option<Self> {
                $sample(index)
            })?
        }

        #[diagnostic::do_not_recommend]
        impl<$($part: Value,)* $(const $len: usize)?> Argument for $ty {
            #[inline]
            fn bind_argument<'s>(&'s self, binder: &mut Binder<'s>) {
                binder.push(self);
            }
        }

        // SAFETY: each use below reads and writes at the offsets that its description gives.
        unsafe impl<$($part: Value,)* $(const $len: usize)?> Value for $ty {
            $($methods)*
        }
    };
}

macro_rules! numbers {
    ($($class:ident: $($ty:ident)*;)*) => {$($(
        value! {
            [] $ty, Self = Type::scalar(stringify!($ty), Class::$class, size_of::<$ty>()), any = zeroed_variant(0);

            #[inline]
            fn encode_for_device(&self, device_bytes: &mut [u8]) {
                device_bytes[..Self::DEVICE_SIZE].copy_from_slice(&self.to_le_bytes());
            }

            #[inline]
            unsafe fn decode_from_device(device_bytes: *const u8) -> Self {
                // SAFETY: the caller gives the bytes of a number.
                unsafe { device_bytes.cast::<Self>().read_unaligned() }
            }
        }
    )*)*};
}

numbers! {
    Unsigned: u8 u16 u32 u64 u128 usize;
    Signed: i8 i16 i32 i64 i128 isize;
    Float: f16 bf16 f32 f64;
}

value! {
    [] bool, Self = Type::scalar("bool", Class::Bool, 1), any = Some(false);

    #[inline]
    fn encode_for_device(&self, device_bytes: &mut [u8]) {
        device_bytes[0] = (*self).into();
    }

    #[inline]
    unsafe fn decode_from_device(device_bytes: *const u8) -> Self {
        // SAFETY: the caller gives one byte.
        unsafe { *device_bytes != 0 }
    }
}

value! {
    [] char, Self = Type::scalar("char", Class::Unsigned, 4), any = Some('a');

    #[inline]
    fn encode_for_device(&self, device_bytes: &mut [u8]) {
        u32::from(*self).encode_for_device(device_bytes);
    }

    #[inline]
    unsafe fn decode_from_device(device_bytes: *const u8) -> Self {
        // SAFETY: the caller gives four bytes.
        Self::from_u32(unsafe { u32::decode_from_device(device_bytes) }).unwrap_or_default()
    }
}

value! {
    [T; N] [T; N], [T::Plain; N] = Type::array(T::TYPE, N),
        any = (0..N).map_while(|_| T::sample()).collect::<Vec<_>>().try_into().ok();

    #[inline]
    fn encode_for_device(&self, device_bytes: &mut [u8]) {
        for (at, item) in self.iter().enumerate() {
            item.encode_for_device(&mut device_bytes[at * T::DEVICE_SIZE..]);
        }
    }

    #[inline]
    unsafe fn decode_from_device(device_bytes: *const u8) -> Self {
        // SAFETY: the caller gives `N` items, one after the other.
        std::array::from_fn(|at| unsafe { T::decode_from_device(device_bytes.add(at * T::DEVICE_SIZE)) })
    }
}

value! {
    [T] Option<T>, Option<T::Plain> = Type::enumeration("Option", const {
        &[
            Variant { name: "None", discriminant: 0, fields: &[] },
            Variant { name: "Some", discriminant: 1, fields: &[Field { name: "0", ty: T::TYPE, host_offset: 0 }] },
        ]
    }), any = Some(None), variants = |index| (index == 0).then_some(None);

    #[inline]
    fn encode_for_device(&self, device_bytes: &mut [u8]) {
        device_bytes[0] = self.is_some().into();
        if let Some(value) = self {
            value.encode_for_device(&mut device_bytes[T::DEVICE_ALIGN..]);
        }
    }

    #[inline]
    unsafe fn decode_from_device(device_bytes: *const u8) -> Self {
        // SAFETY: the caller gives a variant index and, if that is `Some`, the value at the next aligned offset.
        unsafe { (*device_bytes != 0).then(|| T::decode_from_device(device_bytes.add(T::DEVICE_ALIGN))) }
    }
}

value! {
    [T E] Result<T, E>, Result<T::Plain, E::Plain> = Type::enumeration("Result", const {
        &[
            Variant { name: "Ok", discriminant: 0, fields: &[Field { name: "0", ty: T::TYPE, host_offset: 0 }] },
            Variant { name: "Err", discriminant: 1, fields: &[Field { name: "0", ty: E::TYPE, host_offset: 0 }] },
        ]
    }), any = T::sample().map(Ok), variants = |index| if index == 0 { T::sample().map(Ok) } else { E::sample().map(Err) };

    #[inline]
    fn encode_for_device(&self, device_bytes: &mut [u8]) {
        device_bytes[0] = self.is_err().into();
        match self {
            Ok(value) => value.encode_for_device(&mut device_bytes[const { Self::TYPE.offset(0, 0) }..]),
            Err(error) => error.encode_for_device(&mut device_bytes[const { Self::TYPE.offset(1, 0) }..]),
        }
    }

    #[inline]
    unsafe fn decode_from_device(device_bytes: *const u8) -> Self {
        // SAFETY: the caller gives a variant index, and that variant's field at its offset.
        unsafe {
            match *device_bytes {
                0 => Ok(T::decode_from_device(device_bytes.add(const { Self::TYPE.offset(0, 0) }))),
                _ => Err(E::decode_from_device(device_bytes.add(const { Self::TYPE.offset(1, 0) }))),
            }
        }
    }
}

macro_rules! wrappers {
    ($($wrapper:ident)*) => {$(
        value! {
            [T] $wrapper<T>, $wrapper<T::Plain> = Type::record::<Self::Plain>(stringify!($wrapper), const {
                &[Field { name: "0", ty: T::TYPE, host_offset: 0 }]
            }), any = T::sample().map($wrapper);

            #[inline]
            fn encode_for_device(&self, device_bytes: &mut [u8]) {
                self.0.encode_for_device(device_bytes);
            }

            #[inline]
            unsafe fn decode_from_device(device_bytes: *const u8) -> Self {
                // SAFETY: the caller gives the one field.
                Self(unsafe { T::decode_from_device(device_bytes) })
            }
        }
    )*};
}

wrappers!(Wrapping Saturating Reverse);

macro_rules! non_zero {
    ($($ty:ty)*) => {$(
        value! {
            // It claims no layout of Rust's, so that no memory that a device wrote is ever taken for one as it is.
            [] NonZero<$ty>, Self = Type::record::<()>("NonZero", &[Field { name: "0", ty: <$ty>::TYPE, host_offset: 0 }]),
                any = Some(Self::MAX);

            #[inline]
            fn encode_for_device(&self, device_bytes: &mut [u8]) {
                self.get().encode_for_device(device_bytes);
            }

            #[inline]
            unsafe fn decode_from_device(device_bytes: *const u8) -> Self {
                // SAFETY: the caller gives the number.
                Self::new(unsafe { <$ty>::decode_from_device(device_bytes) }).unwrap_or(Self::MAX)
            }
        }
    )*};
}

non_zero!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// The errors of conversions, which the device knows only to have happened. So none is a [`Value`].
macro_rules! errors {
    ($($name:literal $error:ty = $sample:expr;)*) => {$(
        // SAFETY: it is never read from the host's memory, nor written to it.
        unsafe impl DeviceType for $error {
            type Plain = Self;
            type Passed = ();
            const TYPE: &'static Type = &Type::record::<()>($name, &[]);

            fn sample() -> Option<Self> {
                $sample
            }
        }
    )*};
}

errors! {
    "TryFromIntError" std::num::TryFromIntError = u8::try_from(-1).err();
    "TryFromSliceError" std::array::TryFromSliceError = <[u8; 1]>::try_from(&[][..]).err();
    "Infallible" std::convert::Infallible = None;
}

value! {
    [] Ordering, Self = Type::enumeration("Ordering", &[
        Variant { name: "Less", discriminant: -1, fields: &[] },
        Variant { name: "Equal", discriminant: 0, fields: &[] },
        Variant { name: "Greater", discriminant: 1, fields: &[] },
    ]), any = Some(Ordering::Less), variants = zeroed_variant;

    #[inline]
    fn encode_for_device(&self, device_bytes: &mut [u8]) {
        device_bytes[0] = (*self as i8 + 1) as u8;
    }

    #[inline]
    unsafe fn decode_from_device(device_bytes: *const u8) -> Self {
        // SAFETY: the caller gives one byte.
        unsafe { *device_bytes }.cmp(&1)
    }
}

value! {
    [T] PhantomData<T>, PhantomData<T::Plain> = Type::record::<Self>("PhantomData", &[]), any = Some(PhantomData);

    fn encode_for_device(&self, _: &mut [u8]) {}

    unsafe fn decode_from_device(_: *const u8) -> Self {
        PhantomData
    }
}

value! {
    [] (), Self = Type::record::<Self>("", &[]), any = Some(());

    fn encode_for_device(&self, _: &mut [u8]) {}

    unsafe fn decode_from_device(_: *const u8) -> Self {}
}

macro_rules! tuple {
    ($($part:ident $at:tt)*) => {
        value! {
            [$($part)*] ($($part,)*), ($($part::Plain,)*) = Type::record::<Self::Plain>("", const {
                &[$(Field { name: stringify!($at), ty: $part::TYPE, host_offset: offset_of!(Self::Plain, $at) }),*]
            }), any = (|| Some(($($part::sample()?,)*)))();

            #[inline]
            fn encode_for_device(&self, device_bytes: &mut [u8]) {
                $(self.$at.encode_for_device(&mut device_bytes[const { Self::TYPE.offset(0, $at) }..]);)*
            }

            #[inline]
            unsafe fn decode_from_device(device_bytes: *const u8) -> Self {
                // SAFETY: the caller gives a tuple, which has each field at its offset.
                unsafe { ($($part::decode_from_device(device_bytes.add(const { Self::TYPE.offset(0, $at) })),)*) }
            }
        }
    };
}

for_each_tuple!(tuple);
