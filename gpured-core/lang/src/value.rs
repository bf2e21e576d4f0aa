//! The traits of types that exist on the device.

use std::marker::PhantomData;

use super::forms::{Passed, all_references, hash};
use super::{Binder, Type, portable};

/// A plain value that can live on a device: an item, an accumulator, a result or a captured variable.
///
/// Integers, their `NonZero`s, `bool`, `char`, `f32`, `f64`, `half`'s `f16` and `bf16`, and `Ordering` are values. So are tuples
/// (of up to 12), arrays, `Option`s, `Result`s, `Wrapping`s, `Saturating`s and `Reverse`s of values. For your own structs and
/// enums write `#[derive(Clone, Copy, Value)]`; they need no `#[repr(C)]`.
///
/// # Safety
///
/// Implement it with the derive only. Its hidden items describe the type's memory, and kernels trust them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used on the GPU",
    label = "not a `Value`",
    note = "use numbers, `bool`, tuples, arrays and `Option`, or put `#[derive(Clone, Copy, Value)]` on your own type",
    note = "a type parameter needs the bound `Value`, and another crate's struct a copy with `#[gpured(remote = ..)]`",
    note = "if its fields are private, pass the numbers that it stands for, such as a `Duration`'s `as_nanos()`"
)]
pub unsafe trait Value: Copy + Send + Sync + 'static + Argument + DeviceType<Plain = Self, Passed = ()> {
    /// The size of the device representation; at least 1.
    #[doc(hidden)]
    const DEVICE_SIZE: usize = Self::TYPE.size;
    #[doc(hidden)]
    const DEVICE_ALIGN: usize = Self::TYPE.align;
    /// Whether Rust's layout is the device's, so that slices are copied as they are.
    #[doc(hidden)]
    const MIRRORED: bool = Self::TYPE.mirrored;

    /// Writes the fields into the first `DEVICE_SIZE` bytes, and leaves padding alone.
    #[doc(hidden)]
    fn encode_for_device(&self, device_bytes: &mut [u8]);

    /// # Safety
    ///
    /// `device_bytes` points at the device representation of a value. It need not be aligned, nor its padding set.
    #[doc(hidden)]
    unsafe fn decode_from_device(device_bytes: *const u8) -> Self;

    /// Appends the portable form: little-endian, unpadded, in declaration order, with a 32-bit variant index.
    #[doc(hidden)]
    fn pack_portable(&self, out: &mut Vec<u8>) {
        portable::pack(Self::TYPE, &encoded(self), out);
    }

    /// Takes one value off the front of `bytes`; `None` if they are cut short or hold a bad `bool`, `char` or variant.
    #[doc(hidden)]
    fn unpack_portable(bytes: &mut &[u8]) -> Option<Self> {
        let mut device_bytes = vec![0; Self::DEVICE_SIZE];
        portable::unpack(Self::TYPE, bytes, &mut device_bytes)?;
        // SAFETY: `unpack` wrote every field, and checked each `bool`, `char` and variant index.
        Some(unsafe { Self::decode_from_device(device_bytes.as_ptr()) })
    }

    /// Appends the type's structure, such as `Affine{mul:u32,add:u32}`.
    #[doc(hidden)]
    fn portable_signature(out: &mut String) {
        out.push_str(&portable::signature(Self::TYPE));
    }
}

pub(super) fn encoded<T: Value>(value: &T) -> Vec<u8> {
    let mut device_bytes = vec![0; T::DEVICE_SIZE];
    value.encode_for_device(&mut device_bytes);
    device_bytes
}

/// The variant of an enum with this index, and zeros in its fields.
pub fn zeroed_variant<T: Value>(index: usize) -> Option<T> {
    // A variant index has four bytes in the portable form, and one on the device.
    let mut portable = vec![0; 4 * T::DEVICE_SIZE];
    portable[0] = u8::try_from(index).ok()?;
    T::unpack_portable(&mut &portable[..])
}

/// The type of an expression in device code: a value or a table, perhaps behind references.
///
/// # Safety
///
/// `TYPE` describes `Plain`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used on the GPU",
    label = "not a `Value`",
    note = "use numbers, `bool`, tuples, arrays and `Option`, or put `#[derive(Clone, Copy, Value)]` on your own type",
    note = "a type parameter needs the bound `Value`, and another crate's struct a copy with `#[gpured(remote = ..)]`",
    note = "if its fields are private, pass the numbers that it stands for, such as a `Duration`'s `as_nanos()`",
    note = "a method that only the host calls belongs in an `impl` block without `#[device]`"
)]
pub unsafe trait DeviceType {
    /// The same type without its references, which the device does not tell from their targets.
    type Plain;
    /// Its outer references, around `()`.
    type Passed: Passed;
    /// A hash of where it holds references, as in `(&A, B)`; 0 if nowhere.
    const INNER_REFERENCES: u64 = 0;
    /// Its device representation.
    const TYPE: &'static Type;

    /// Some value, if one can be made.
    fn sample() -> Option<Self>
    where
        Self: Sized,
    {
        None
    }

    /// For an enum, some value of the variant with this index, if one can be made.
    fn sample_of_variant(_index: usize) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }
}

/// What a lambda can capture, and an operator take as a parameter.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to the GPU",
    label = "not a `Value`",
    note = "pass numbers, tuples, arrays or `#[derive(Value)]` types; for a list, upload it and pass `buffer.table()`"
)]
pub trait Argument: DeviceType + Copy + Sync {
    /// Appends it to the arguments of a kernel.
    fn bind_argument<'s>(&'s self, binder: &mut Binder<'s>);
}

// SAFETY: `Plain` and `TYPE` are the target's.
unsafe impl<T: DeviceType> DeviceType for &T {
    type Plain = T::Plain;
    type Passed = &'static T::Passed;
    const INNER_REFERENCES: u64 = T::INNER_REFERENCES;
    const TYPE: &'static Type = T::TYPE;

    fn sample() -> Option<Self> {
        Some(Box::leak(Box::new(T::sample()?)))
    }
}

// SAFETY: `Plain` and `TYPE` are the target's.
unsafe impl<T: DeviceType> DeviceType for &mut T {
    type Plain = T::Plain;
    type Passed = &'static mut T::Passed;
    const INNER_REFERENCES: u64 = T::INNER_REFERENCES;
    const TYPE: &'static Type = T::TYPE;

    fn sample() -> Option<Self> {
        Some(Box::leak(Box::new(T::sample()?)))
    }
}

/// The [`DeviceType::Plain`] of a reference to `[T]`.
pub struct Slice<T>(PhantomData<T>);

macro_rules! slices {
    ($($slice:ty, $passed:ty;)*) => {$(
        // SAFETY: a slice is never read from the host's memory, nor written to it.
        unsafe impl<T: DeviceType> DeviceType for $slice {
            type Plain = Slice<T::Plain>;
            type Passed = $passed;
            const INNER_REFERENCES: u64 = hash(&[all_references::<T>()]);
            const TYPE: &'static Type = &Type::slice(T::TYPE);
        }
    )*};
}

slices! {
    &[T], &'static ();
    &mut [T], &'static mut ();
    Slice<T>, ();
}

#[diagnostic::do_not_recommend]
impl<T: Argument> Argument for &T {
    fn bind_argument<'s>(&'s self, binder: &mut Binder<'s>) {
        T::bind_argument(self, binder);
    }
}
