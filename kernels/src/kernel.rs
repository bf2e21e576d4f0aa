//! Kernels, policies and records as Rust sees them, and the macros that the build script's output calls.

use bytemuck::{Pod, Zeroable};
use std::fmt;

/// A pointer to GPU memory. The default is null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Address(pub u64);

/// A struct with the same bytes in Rust and in C++.
pub trait Record: Pod {
    /// As rustc has laid it out.
    const LAYOUT: RecordLayout;
}

/// Where the fields of a [`Record`] lie.
pub struct RecordLayout {
    /// The struct's name in both languages.
    pub name: &'static str,
    /// Its size.
    pub bytes: usize,
    /// In order.
    pub fields: &'static [Field],
}

/// A field of a [`Record`].
pub struct Field {
    /// Its name in both languages.
    pub name: &'static str,
    /// In bytes.
    pub offset: usize,
    /// Its size.
    pub bytes: usize,
    /// Whether it is one [`Address`].
    pub is_address: bool,
}

impl Field {
    /// C++ that compiles only if `path` lies `offset` bytes into the struct `ty`.
    pub fn assertion(ty: &str, path: &str, offset: usize) -> String {
        format!("static_assert(GPURED_OFFSET({ty}, {path}) == {offset});\n")
    }
}

impl RecordLayout {
    /// C++ that compiles only if the struct `ty` has this layout.
    pub(crate) fn assertions(&self, ty: &str) -> String {
        let fields = self.fields.iter().map(|field| Field::assertion(ty, field.name, field.offset));
        fields.chain([format!("static_assert(sizeof({ty}) == {});\n", self.bytes)]).collect()
    }
}

/// The compile-time choices for one kernel.
pub trait Policy {
    /// Its values.
    fn values(&self) -> Values;
}

/// The values of a policy in the order of [`Template::settings`], with 1 for `true`, and then zeros.
pub type Values = [u32; 16];

/// A constant of a [`Policy`].
pub struct Setting {
    /// Its name in C++.
    pub name: &'static str,
    /// Whether it is a `bool`, and not an `int`.
    pub is_bool: bool,
}

impl Setting {
    /// `NAME = value`, as C++.
    pub fn with(&self, value: u32) -> impl fmt::Display {
        if self.is_bool { format!("{} = {}", self.name, value != 0) } else { format!("{} = {value}", self.name) }
    }
}

/// A kernel's template.
pub struct Template {
    /// Its name in `namespace gpured`.
    pub name: &'static str,
    /// The path of the header that defines it.
    pub header: &'static str,
    /// The constants of its policy.
    pub settings: &'static [Setting],
    /// Its own arguments.
    pub arguments: RecordLayout,
}

impl PartialEq for Template {
    /// Each is a `static`.
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// The arguments of a kernel, which also stand for the kernel.
pub trait Arguments: Record {
    /// Its policy.
    type Policy: Policy;

    /// Its template.
    fn template() -> &'static Template;
}

macro_rules! record {
    ($name:ident { $($field:ident: $type:tt,)* }) => {
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name {
            $(pub $field: $type,)*
        }

        impl Record for $name {
            const LAYOUT: RecordLayout = RecordLayout {
                name: stringify!($name),
                bytes: size_of::<Self>(),
                fields: &[$(Field {
                    name: stringify!($field),
                    offset: std::mem::offset_of!(Self, $field),
                    bytes: size_of::<$type>(),
                    is_address: is_type!($type, Address),
                },)*],
            };
        }
    };
}

macro_rules! policy {
    ($name:ident { $($field:ident $constant:ident: $type:tt = $default:expr,)* }) => {
        #[derive(Clone, Copy, Debug)]
        pub struct $name {
            $(pub $field: $type,)*
        }

        impl $name {
            const SETTINGS: &[Setting] = &[$(Setting { name: stringify!($constant), is_bool: is_type!($type, bool) },)*];
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Policy for $name {
            #[inline]
            fn values(&self) -> Values {
                let (own, mut all) = ([$(self.$field as u32,)*], Values::default());
                const { assert!(Self::SETTINGS.len() <= size_of::<Values>() / size_of::<u32>()) };
                all[..own.len()].copy_from_slice(&own);
                all
            }
        }
    };
}

macro_rules! kernel {
    ($name:ident $policy:ident $arguments:ident $header:literal) => {
        impl Arguments for $arguments {
            type Policy = $policy;

            fn template() -> &'static Template {
                static TEMPLATE: Template = Template {
                    name: stringify!($name),
                    header: $header,
                    settings: $policy::SETTINGS,
                    arguments: $arguments::LAYOUT,
                };
                &TEMPLATE
            }
        }
    };
}

macro_rules! is_type {
    (Address, Address) => {
        true
    };
    (bool, bool) => {
        true
    };
    ($type:tt, $other:tt) => {
        false
    };
}
