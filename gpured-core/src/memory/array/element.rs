use gpured_lang::{DeviceType, Type, Value};
use std::any::TypeId;

/// What untyped code needs to know of an item type.
pub struct Element {
    pub ty: &'static Type,
    pub host_size: usize,
    pub host_align: usize,
    /// On the GPU, as is `align`.
    pub size: usize,
    pub align: usize,
    /// Whether the items have the same bytes on the host and on the GPU.
    pub mirrored: bool,
    type_id: fn() -> TypeId,
    /// Writes the device form of the item at a host address.
    pub(super) encode: unsafe fn(*const u8, &mut [u8]),
    /// Writes the item in a device form to a host address.
    pub(super) decode: unsafe fn(*const u8, *mut u8),
}

impl Element {
    pub fn of<T: Value>() -> &'static Self {
        &const {
            Self {
                ty: <T as DeviceType>::TYPE,
                host_size: size_of::<T>(),
                host_align: align_of::<T>(),
                size: T::DEVICE_SIZE,
                align: T::DEVICE_ALIGN,
                mirrored: T::MIRRORED,
                type_id: TypeId::of::<T>,
                // SAFETY: callers pass the address of a `T`.
                encode: |item, bytes| unsafe { (*item.cast::<T>()).encode_for_device(bytes) },
                // SAFETY: callers pass the device form of a `T`, and room for one.
                decode: |bytes, item| unsafe { item.cast::<T>().write(T::decode_from_device(bytes)) },
            }
        }
    }

    /// The unsigned integer of 1, 2, 4 or 8 `bytes`.
    pub fn unsigned(bytes: usize) -> &'static Self {
        [Self::of::<u8>(), Self::of::<u16>(), Self::of::<u32>(), Self::of::<u64>()][bytes.ilog2() as usize]
    }

    #[inline]
    pub fn is_same_as(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.type_id)() == (other.type_id)()
    }

    pub fn id(&self) -> TypeId {
        (self.type_id)()
    }

    pub fn is<T: Value>(&self) -> bool {
        (self.type_id)() == TypeId::of::<T>()
    }
}
