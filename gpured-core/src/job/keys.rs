//! The keys of a call, with their type erased.

use super::bindings::{Bindings, Origin};
use super::code::{Body, CppType, InputCode};
use super::space::IterationSpace;
use crate::error::{Result, expect_at_most};
use crate::memory::{Element, Groups, Layout, Numbers, Shape, SortedPlaces};
use gpured_lang::Cx;
use std::any::TypeId;

/// A checked key is a `u32`, and the number of groups itself stands for a hole.
pub const MAX_GROUPS: usize = u32::MAX as usize - 1;

/// A pipeline of integers that name groups.
pub trait KeySource: Sync {
    /// As [`Producer::bind_operands`](super::Producer::bind_operands).
    fn bind_keys<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape>;

    /// With the steps chosen at run time, it decides the code.
    fn types(&self) -> TypeId;

    /// The pipeline, and the type of its keys.
    fn emit_keys(&self, cx: &mut Cx) -> (InputCode, CppType);

    /// Fills `keys` with those of a line from `first` on, and with `groups` for a hole. `strides` are in bytes, and
    /// `None` where the items are adjacent. It stops at a key that names no group, and gives its place and its value.
    ///
    /// # Safety
    /// The line has that many items of each operand, in host memory.
    unsafe fn read_keys(&self, first: &[u64], strides: Option<&[isize]>, groups: u32, keys: &mut [u32]) -> BadKey;

    /// Whether a key may name no group.
    fn may_stray(&self) -> bool {
        false
    }

    /// The keys, if they are checked already.
    fn checked(&self) -> Option<&Groups> {
        None
    }
}

pub type BadKey = Option<(usize, String)>;

/// Keys with what they read.
pub struct Keys<'a> {
    pub source: &'a dyn KeySource,
    pub bindings: Bindings<'a>,
    /// All of them as one group.
    pub space: IterationSpace,
    /// That of an array with an item for each.
    pub places: IterationSpace,
    pub groups: usize,
}

impl<'a> Keys<'a> {
    pub fn new(source: &'a dyn KeySource, groups: usize) -> Result<Self> {
        expect_at_most("the number of groups", groups, MAX_GROUPS)?;
        let mut bindings = Bindings::default();
        source.bind_keys(&mut bindings)?;
        bindings.admit_tables()?;
        super::streaming::refuse(&bindings)?;
        let space = IterationSpace::whole(&bindings.operands);
        Ok(Self { source, places: IterationSpace::flat(space.length), space, bindings, groups })
    }

    pub fn len(&self) -> usize {
        self.space.length
    }

    /// The places of each group's items, if those are known.
    pub fn members(&self) -> Option<&'a SortedPlaces> {
        self.source.checked()?.members.as_ref()
    }

    /// The same keys, read from a `copy` of their bindings.
    pub fn over<'c>(&'c self, copy: Bindings<'c>) -> Keys<'c> {
        Keys {
            source: self.source,
            bindings: copy,
            space: self.space.clone(),
            places: self.places.clone(),
            groups: self.groups,
        }
    }
}

impl KeySource for Groups {
    /// Without its keys, a counter gives it their length.
    fn bind_keys<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        bindings.captures.push(&(self.count as u32));
        let origin = self.keys.as_ref().map_or(Origin::Counter, |keys| Origin::Array(keys.array()));
        bindings.captures.key.push(origin.element().unwrap_or(Element::of::<u64>()).id());
        bindings.add_operand(origin, Layout::flat(self.items)?, self.device.as_ref())
    }

    fn types(&self) -> TypeId {
        if self.has_holes { TypeId::of::<Option<Self>>() } else { TypeId::of::<Self>() }
    }

    fn emit_keys(&self, cx: &mut Cx) -> (InputCode, CppType) {
        let (mut body, hole) = (Body::default(), cx.argument::<u32>());
        let (item, ty) = match self.keys {
            Some(Numbers::U8(_)) => (body.operand::<u8>(cx), CppType::of::<u8>(cx)),
            Some(Numbers::U16(_)) => (body.operand::<u16>(cx), CppType::of::<u16>(cx)),
            Some(Numbers::U32(_)) => (body.operand::<u32>(cx), CppType::of::<u32>(cx)),
            _ => (body.operand::<u64>(cx), CppType::of::<u64>(cx)),
        };
        if self.has_holes {
            body.stop_if(&format!("{item} == {hole}"));
        }
        (InputCode { body, item, filters: self.has_holes }, ty)
    }

    unsafe fn read_keys(&self, first: &[u64], _: Option<&[isize]>, _: u32, keys: &mut [u32]) -> BadKey {
        let from = std::ptr::with_exposed_provenance::<u32>(first[0] as usize);
        // SAFETY: the caller's promise. On the host its keys are adjacent `u32`s.
        keys.copy_from_slice(unsafe { std::slice::from_raw_parts(from, keys.len()) });
        None
    }

    fn checked(&self) -> Option<&Groups> {
        Some(self)
    }
}
