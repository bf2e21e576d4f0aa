//! glam's vectors: their fields and `new`.

use glam::*;

use super::{Gpu, Inherent, Method};
use crate::{Argument, Binder, DeviceType, Field, Flow, Type, Use, Value, Writer};

/// A SIMD vector has no fields in Rust, but the layout of its array.
macro_rules! vector {
    ($vector:ident, $part:ty, $($name:ident $at:literal)*) => {
        value! {
            [] $vector, Self = Type::record::<Self>(stringify!($vector), &[
                $(Field { name: stringify!($name), ty: <$part>::TYPE, host_offset: $at * size_of::<$part>() }),*
            ]), any = Some(Self::ZERO);

            #[inline]
            fn encode_for_device(&self, device_bytes: &mut [u8]) {
                self.to_array().encode_for_device(device_bytes);
            }

            #[inline]
            unsafe fn decode_from_device(device_bytes: *const u8) -> Self {
                // SAFETY: the caller gives the fields, one after the other.
                Self::from_array(unsafe { Value::decode_from_device(device_bytes) })
            }
        }

        method! {
            new [Args] Inherent, $vector, Args => $vector =
                |writer: &mut Writer<'_>, call: &Use| writer.build(call.result, 0, call.operands.clone())
        }
    };
}

macro_rules! vectors {
    ($($part:ty: $two:ident $three:ident $four:ident;)*) => {$(
        vector!($two, $part, x 0 y 1);
        vector!($three, $part, x 0 y 1 z 2);
        vector!($four, $part, x 0 y 1 z 2 w 3);
    )*};
}

vector!(Vec3A, f32, x 0 y 1 z 2);
vectors! {
    f32: Vec2 Vec3 Vec4;
    f64: DVec2 DVec3 DVec4;
    i8: I8Vec2 I8Vec3 I8Vec4;
    u8: U8Vec2 U8Vec3 U8Vec4;
    i16: I16Vec2 I16Vec3 I16Vec4;
    u16: U16Vec2 U16Vec3 U16Vec4;
    i32: IVec2 IVec3 IVec4;
    u32: UVec2 UVec3 UVec4;
    i64: I64Vec2 I64Vec3 I64Vec4;
    u64: U64Vec2 U64Vec3 U64Vec4;
    isize: ISizeVec2 ISizeVec3 ISizeVec4;
    usize: USizeVec2 USizeVec3 USizeVec4;
}
