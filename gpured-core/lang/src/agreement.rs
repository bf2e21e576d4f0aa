//! Whether two devices' results count as the same, and how to show them if they do not.

use super::types::{Class, Kind, Scalar, Type};
use super::value::{Value, encoded};
use half::{bf16, f16};

/// How far the results of some code may differ between devices, beyond the sign and payload of a NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leeway {
    /// Not at all.
    #[default]
    Exact,
    /// In the sign of a zero, which `min` and `max` of floats leave open.
    SignOfZero,
    /// By any amount: it calls the maths library, whose last bits later steps can magnify without bound.
    Unbounded,
}

/// Whether two values have the same bits, but for the signs and payloads of NaNs.
pub fn have_same_bits<T: Value>(left: &T, right: &T) -> bool {
    T::TYPE.agree(&encoded(left), &encoded(right), Leeway::Exact)
}

/// The items of an array that are shown.
const SHOWN_ITEMS: usize = 64;

impl Type {
    /// Whether two values of this type, in their device form, count as the same.
    pub fn agree(&self, left: &[u8], right: &[u8], leeway: Leeway) -> bool {
        let variant = self.variant_in(left);
        match self.kind {
            _ if leeway == Leeway::Unbounded => true,
            Kind::Scalar(scalar) if scalar.read(left) == scalar.read(right) => true,
            Kind::Scalar(scalar) if scalar.class == Class::Float => {
                let (left, right) = (float(scalar, left), float(scalar, right));
                left.is_nan() && right.is_nan() || leeway == Leeway::SignOfZero && left == right
            }
            Kind::Scalar(_) => false,
            _ => {
                variant == self.variant_in(right)
                    && self.parts(variant).iter().all(|&(at, part)| part.agree(&left[at..], &right[at..], leeway))
            }
        }
    }

    /// A value of this type, in its device form, much as `Debug` would show it.
    pub fn show(&self, bytes: &[u8]) -> String {
        let variant = self.variant_in(bytes);
        let parts = self.parts(variant);
        let shown = parts.iter().map(|&(at, part)| part.show(&bytes[at..]));
        match self.kind {
            Kind::Scalar(scalar) => show_scalar(scalar, bytes),
            Kind::Array(_, len) => {
                let rest = (len > SHOWN_ITEMS).then(|| "..".into());
                format!("[{}]", shown.take(SHOWN_ITEMS).chain(rest).collect::<Vec<_>>().join(", "))
            }
            _ => {
                let variant = &self.variants()[variant];
                match variant.fields.first() {
                    None if !variant.name.is_empty() => variant.name.into(),
                    Some(first) if !first.is_positional() => {
                        let named = variant.fields.iter().zip(shown).map(|(field, it)| format!("{}: {it}", field.name));
                        format!("{} {{ {} }}", variant.name, named.collect::<Vec<_>>().join(", "))
                    }
                    _ => format!("{}({})", variant.name, shown.collect::<Vec<_>>().join(", ")),
                }
            }
        }
    }
}

fn float(scalar: Scalar, bytes: &[u8]) -> f64 {
    let bits = scalar.read(bytes);
    match scalar.name {
        "f16" => f16::from_bits(bits as u16).into(),
        "bf16" => bf16::from_bits(bits as u16).into(),
        "f32" => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits as u64),
    }
}

fn show_scalar(scalar: Scalar, bytes: &[u8]) -> String {
    match scalar.class {
        Class::Bool => (bytes[0] != 0).to_string(),
        Class::Signed => scalar.sign_extend(scalar.read(bytes)).to_string(),
        _ if scalar.is_char() => format!("{:?}", char::from_u32(scalar.read(bytes) as u32).unwrap_or_default()),
        Class::Unsigned => scalar.read(bytes).to_string(),
        Class::Float if scalar.bits == 64 => format!("{:?}", float(scalar, bytes)),
        Class::Float => format!("{:?}", float(scalar, bytes) as f32),
    }
}
