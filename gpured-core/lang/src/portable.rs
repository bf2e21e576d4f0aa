//! The form in which values are stored: the same for every compiler and release.

use super::types::{Kind, Type, Variant};

pub(super) fn pack(ty: &Type, device_bytes: &[u8], out: &mut Vec<u8>) {
    let variant = ty.variant_in(device_bytes);
    match ty.kind {
        Kind::Scalar(_) => out.extend(&device_bytes[..ty.size]),
        Kind::Enum(..) => out.extend((variant as u32).to_le_bytes()),
        _ => {}
    }
    for (offset, part) in ty.parts(variant) {
        pack(part, &device_bytes[offset..], out);
    }
}

/// Moves one packed value from `packed` to `device_bytes`, checking that it is valid.
pub(super) fn unpack(ty: &Type, packed: &mut &[u8], device_bytes: &mut [u8]) -> Option<()> {
    match ty.kind {
        Kind::Scalar(scalar) => {
            let bytes = packed.split_off(..ty.size).filter(|bytes| scalar.admits(scalar.read(bytes)))?;
            device_bytes[..ty.size].copy_from_slice(bytes);
        }
        Kind::Enum(_, variants) => {
            let index = u32::from_le_bytes(packed.split_off(..4)?.try_into().ok()?);
            device_bytes[0] = u8::try_from(index).ok().filter(|&index| usize::from(index) < variants.len())?;
        }
        _ if ty.is_non_zero() && packed.get(..ty.size)?.iter().all(|&byte| byte == 0) => return None,
        _ => {}
    }
    let parts = ty.parts(ty.variant_in(device_bytes));
    parts.into_iter().try_for_each(|(offset, part)| unpack(part, packed, &mut device_bytes[offset..]))
}

pub(super) fn signature(ty: &Type) -> String {
    match &ty.kind {
        Kind::Scalar(scalar) => scalar.name.into(),
        Kind::Array(item, len) => format!("[{};{len}]", signature(item)),
        Kind::Record(record) => variant_signature(record),
        Kind::Enum(name, variants) => {
            format!("{name}{{{}}}", variants.iter().map(variant_signature).collect::<Vec<_>>().join(","))
        }
        Kind::Table(item) => format!("Table<{}>", signature(item)),
        Kind::Slice(item) => format!("[{}]", signature(item)),
        Kind::Iterator(item) => format!("Iterator<{}>", signature(item)),
    }
}

fn variant_signature(Variant { name, fields, .. }: &Variant) -> String {
    let types = fields.iter().map(|field| signature(field.ty));
    match fields.first() {
        None if !name.is_empty() => (*name).into(),
        Some(first) if !first.is_positional() => {
            let named: Vec<_> = fields.iter().zip(types).map(|(field, ty)| format!("{}:{ty}", field.name)).collect();
            format!("{name}{{{}}}", named.join(","))
        }
        _ => format!("{name}({})", types.collect::<Vec<_>>().join(",")),
    }
}
