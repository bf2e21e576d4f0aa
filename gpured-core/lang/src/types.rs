//! What a type looks like on the device, as constant data.

use super::{Module, Visibility};

/// The layout and structure of a type's device representation.
#[derive(Debug)]
pub struct Type {
    pub(super) size: usize,
    pub(super) align: usize,
    /// Whether Rust lays the type out in the same way.
    pub(super) mirrored: bool,
    pub(super) kind: Kind,
    pub(super) declared: Option<Declared>,
    /// Whether its discriminants are really `u128`s.
    pub(super) is_repr_u128: bool,
}

/// What `derive(Value)` saw of a type, beside its fields.
#[derive(Debug)]
pub(super) struct Declared {
    pub module: Module,
    /// That of each field of a struct.
    pub visibilities: &'static [Visibility],
    pub derives_clone: bool,
}

#[derive(Debug)]
pub(super) enum Kind {
    Scalar(Scalar),
    Array(&'static Type, usize),
    /// A struct, or a tuple if it has no name.
    Record(Variant),
    /// A one-byte variant index, then the fields of all variants side by side: a union would not stay in registers.
    Enum(&'static str, &'static [Variant]),
    Table(&'static Type),
    /// Some items of an array or a table. Only a parameter stores one.
    Slice(&'static Type),
    /// An iterator over these items. It exists only while C++ is written.
    Iterator(&'static Type),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Scalar {
    pub name: &'static str,
    pub class: Class,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
}

/// The fields of a struct, a tuple or one variant of an enum.
#[derive(Debug)]
pub struct Variant {
    /// Its name in Rust.
    pub name: &'static str,
    /// What `as` makes of it.
    pub discriminant: i128,
    /// In the order of declaration.
    pub fields: &'static [Field],
}

/// One field of a [`Variant`].
#[derive(Debug)]
pub struct Field {
    /// Its name or position in Rust.
    pub name: &'static str,
    /// Its type.
    pub ty: &'static Type,
    /// Where Rust put it; unused in enums.
    pub host_offset: usize,
}

/// An integer or `bool` within a value on the device.
#[derive(Clone, Copy, Debug)]
pub struct Integer {
    /// From the value's start, in bytes.
    pub offset: usize,
    /// Its size.
    pub bytes: usize,
    /// Whether it can be negative.
    pub is_signed: bool,
}

/// The end and the alignment of `fields` when C lays them out after `start`.
const fn extend((mut end, mut align): (usize, usize), fields: &[Field]) -> (usize, usize) {
    let mut at = 0;
    while at < fields.len() {
        let ty = fields[at].ty;
        end = end.next_multiple_of(ty.align) + ty.size;
        align = if ty.align > align { ty.align } else { align };
        at += 1;
    }
    (end, align)
}

const fn extend_variants(variants: &[Variant]) -> (usize, usize) {
    let (mut extent, mut at) = ((1, 1), 0);
    while at < variants.len() {
        extent = extend(extent, variants[at].fields);
        at += 1;
    }
    extent
}

impl Type {
    const fn new(size: usize, align: usize, mirrored: bool, kind: Kind) -> Self {
        Self { size, align, mirrored, kind, declared: None, is_repr_u128: false }
    }

    /// The same type, as one of the user's.
    pub const fn declared(self, module: Module, visibilities: &'static [Visibility], derives_clone: bool) -> Self {
        Self { declared: Some(Declared { module, visibilities, derives_clone }), ..self }
    }

    /// The same enum, with `#[repr(u128)]`.
    pub const fn repr_u128(self) -> Self {
        Self { is_repr_u128: true, ..self }
    }

    /// Whether `test` holds for it, or for a type within it.
    pub(super) fn has_any(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        let in_parts = match self.kind {
            Kind::Array(item, _) | Kind::Slice(item) => item.has_any(test),
            _ => self.variants().iter().flat_map(|it| it.fields).any(|field| field.ty.has_any(test)),
        };
        test(self) || in_parts
    }

    /// The type or a part of it, if that has a `Clone` that is not known to copy.
    pub(super) fn with_own_clone(&self) -> Option<&Self> {
        match self.kind {
            _ if self.declared.as_ref().is_some_and(|declared| !declared.derives_clone) => Some(self),
            Kind::Array(item, _) | Kind::Slice(item) | Kind::Iterator(item) => item.with_own_clone(),
            _ => self.variants().iter().flat_map(|it| it.fields).find_map(|field| field.ty.with_own_clone()),
        }
    }

    pub(super) const fn scalar(name: &'static str, class: Class, size: usize) -> Self {
        Self::new(size, size, true, Kind::Scalar(Scalar { name, class, bits: size as u32 * 8 }))
    }

    pub(super) const fn array(item: &'static Type, len: usize) -> Self {
        let size = item.size * if len == 0 { 1 } else { len };
        Self::new(size, item.align, item.mirrored && len > 0, Kind::Array(item, len))
    }

    pub(super) const fn table(item: &'static Type) -> Self {
        Self::new(16, 8, false, Kind::Table(item))
    }

    pub(super) const fn slice(item: &'static Type) -> Self {
        Self::new(16, 8, false, Kind::Slice(item))
    }

    pub(super) const fn iterator(item: &'static Type) -> Self {
        Self::new(1, 1, false, Kind::Iterator(item))
    }

    /// The struct or tuple `T`, in Rust's layout if C++ can copy that.
    pub const fn record<T>(name: &'static str, fields: &'static [Field]) -> Self {
        let (end, align) = extend((0, 1), fields);
        let (mut mirrored, mut at) = (size_of::<T>() > 0 && align_of::<T>() >= align, 0);
        while at < fields.len() {
            mirrored &= fields[at].ty.mirrored && fields[at].host_offset.is_multiple_of(fields[at].ty.align);
            at += 1;
        }
        let kind = Kind::Record(Variant { name, discriminant: 0, fields });
        if mirrored {
            return Self::new(size_of::<T>(), align_of::<T>(), mirrored, kind);
        }
        Self::new(if end == 0 { 1 } else { end.next_multiple_of(align) }, align, mirrored, kind)
    }

    /// An enum of at most 256 variants.
    pub const fn enumeration(name: &'static str, variants: &'static [Variant]) -> Self {
        let (end, align) = extend_variants(variants);
        Self::new(end.next_multiple_of(align), align, false, Kind::Enum(name, variants))
    }

    /// Its size and alignment on the device.
    pub const fn layout(&self) -> (usize, usize) {
        (self.size, self.align)
    }

    /// Where a field lies on the device. A struct is its own variant 0.
    pub const fn offset(&self, variant: usize, field: usize) -> usize {
        let (start, fields) = match &self.kind {
            Kind::Record(record) if self.mirrored => return record.fields[field].host_offset,
            Kind::Record(record) => ((0, 1), record.fields),
            Kind::Enum(_, variants) => (extend_variants(variants.split_at(variant).0), variants[variant].fields),
            _ => panic!("only structs, tuples and enums have fields"),
        };
        extend(start, fields.split_at(field).0).0.next_multiple_of(fields[field].ty.align)
    }

    /// The size of an integer or `bool`, or of each in an array of those.
    pub(super) const fn integer_bytes(&self) -> Option<usize> {
        match self.kind {
            Kind::Scalar(scalar) if matches!(scalar.class, Class::Float) || scalar.is_char() => None,
            Kind::Scalar(_) => Some(self.size),
            Kind::Array(item, 1..) => item.integer_bytes(),
            _ => None,
        }
    }

    /// Those of a type that has nothing else in its tuples and arrays, in Rust's order.
    pub fn integers(&self) -> Vec<Integer> {
        if let Kind::Scalar(scalar) = self.kind {
            return vec![Integer { offset: 0, bytes: self.size, is_signed: scalar.class == Class::Signed }];
        }
        let within = |(start, part): (usize, &Type)| {
            part.integers().into_iter().map(move |integer| Integer { offset: start + integer.offset, ..integer })
        };
        self.parts(0).into_iter().flat_map(within).collect()
    }

    pub(super) fn as_scalar(&self) -> Option<Scalar> {
        if let Kind::Scalar(scalar) = self.kind { Some(scalar) } else { None }
    }

    /// Whether it is an `Option` or a `Result`. Another enum may have any `IntoIterator`.
    pub(super) fn holds_one_or_none(&self) -> bool {
        self.declared.is_none() && matches!(self.kind, Kind::Enum("Option" | "Result", _))
    }

    pub(super) fn is_non_zero(&self) -> bool {
        self.declared.is_none() && matches!(self.kind, Kind::Record(Variant { name: "NonZero", .. }))
    }

    /// Whether any bytes are a value of it, in Rust as on the device, with each field where C has it.
    pub const fn admits_any_bytes(&self) -> bool {
        match &self.kind {
            _ if !self.mirrored => false,
            Kind::Scalar(scalar) => !matches!(scalar.class, Class::Bool) && !scalar.is_char(),
            Kind::Array(item, _) => item.admits_any_bytes(),
            Kind::Record(Variant { fields, .. }) => {
                let (mut admits, mut at) = (true, 0);
                while at < fields.len() {
                    let Field { ty, host_offset, .. } = fields[at];
                    let in_c = extend((0, 1), fields.split_at(at).0).0.next_multiple_of(ty.align);
                    admits &= ty.admits_any_bytes() && host_offset == in_c;
                    at += 1;
                }
                admits
            }
            _ => false,
        }
    }

    pub(super) fn is_enum(&self) -> bool {
        matches!(self.kind, Kind::Enum(..))
    }

    pub(super) fn variants(&self) -> &[Variant] {
        match &self.kind {
            Kind::Record(record) => std::slice::from_ref(record),
            Kind::Enum(_, variants) => variants,
            _ => &[],
        }
    }

    /// Which variant the device bytes of a value hold.
    pub(super) fn variant_in(&self, bytes: &[u8]) -> usize {
        if self.is_enum() { bytes[0].into() } else { 0 }
    }

    /// The offsets and types of an array's items or a variant's fields, in Rust's order.
    pub(super) fn parts(&self, variant: usize) -> Vec<(usize, &'static Type)> {
        match self.kind {
            Kind::Array(item, len) => (0..len).map(|at| (at * item.size, item)).collect(),
            Kind::Record(_) | Kind::Enum(..) => {
                let fields = self.variants()[variant].fields.iter().enumerate();
                fields.map(|(at, field)| (self.offset(variant, at), field.ty)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// For each byte of the device representation, whether it belongs to no field.
    pub fn padding(&self) -> Vec<bool> {
        let mut padding = vec![!matches!(self.kind, Kind::Scalar(_) | Kind::Table(_)); self.size];
        for (offset, part) in (0..self.variants().len().max(1)).flat_map(|variant| self.parts(variant)) {
            padding[offset..][..part.size].copy_from_slice(&part.padding());
        }
        padding[0] &= !matches!(self.kind, Kind::Enum(..));
        padding
    }
}

pub(super) fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

impl Field {
    pub(super) fn is_positional(&self) -> bool {
        self.name.starts_with(|c: char| c.is_ascii_digit())
    }
}

impl Scalar {
    /// On the device it is an unsigned integer.
    pub const fn is_char(self) -> bool {
        matches!(self.name.as_bytes(), b"char")
    }

    /// Whether Rust has a value with these `bits`.
    pub fn admits(self, bits: u128) -> bool {
        if self.is_char() { char::from_u32(bits as u32).is_some() } else { self.class != Class::Bool || bits <= 1 }
    }

    pub fn is_half(self) -> bool {
        self.class == Class::Float && self.bits == 16
    }

    /// The bits of the value at the start of `bytes`.
    pub fn read(self, bytes: &[u8]) -> u128 {
        little_endian(&bytes[..self.bits as usize / 8])
    }

    pub fn sign_extend(self, bits: u128) -> i128 {
        (bits << (128 - self.bits)) as i128 >> (128 - self.bits)
    }
}

#[cfg(test)]
mod tests {
    use std::num::NonZero;

    use super::{Field, Type};
    use crate::DeviceType;

    #[test]
    fn only_numbers_in_the_order_of_c_admit_any_bytes() {
        const fn byte(name: &'static str, host_offset: usize) -> Field {
            Field { name, ty: u8::TYPE, host_offset }
        }
        const REORDERED: &Type = &Type::record::<[u8; 2]>("Reordered", &[byte("a", 1), byte("b", 0)]);
        assert!(<[(f32, u32); 3]>::TYPE.admits_any_bytes());
        let others = [<[bool; 2]>::TYPE, <(u32, char)>::TYPE, <Option<u8>>::TYPE, <NonZero<u8>>::TYPE, REORDERED];
        assert_eq!(others.map(Type::admits_any_bytes), [false; 5]);
    }
}
