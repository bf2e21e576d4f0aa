//! Reading keys on the CPU, and sorting them.

use crate::algorithm::host::{Dense, GRAIN, Moved, Walk};
use crate::error::{Error, Result, filled};
use crate::job::{BadKey, Bindings, CppType, InputCode, KeySource, Keys, Producer};
use crate::memory::{Buffer, Groups, Numbers, Shape, SortedPlaces};
use gpured_lang::{Cx, Value};
use rayon::prelude::*;
use std::any::TypeId;
use std::fmt::Display;

/// An integer or a `bool`. It has no supertraits of `std`, since the public `Key` would pass those on.
pub trait Integer: Value {
    /// `None` unless it fits. A `bool` counts as 0 or 1.
    fn key_number(key: Self) -> Option<u32>;

    fn key_in_decimal(key: Self) -> String;
}

impl<T: Value + Display + TryInto<u32>> Integer for T {
    #[inline(always)]
    fn key_number(key: Self) -> Option<u32> {
        key.try_into().ok()
    }

    fn key_in_decimal(key: Self) -> String {
        Self::key_number(key).map_or_else(|| key.to_string(), |number| number.to_string())
    }
}

impl<I: Producer<Item: Integer>> KeySource for I {
    fn bind_keys<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        self.bind_operands(bindings)
    }

    fn types(&self) -> TypeId {
        typeid::of::<I>()
    }

    fn may_stray(&self) -> bool {
        !I::IS_IN_RANGE
    }

    fn emit_keys(&self, cx: &mut Cx) -> (InputCode, CppType) {
        (InputCode::of(self, cx), CppType::of::<I::Item>(cx))
    }

    unsafe fn read_keys(&self, first: &[u64], strides: Option<&[isize]>, groups: u32, keys: &mut [u32]) -> BadKey {
        // SAFETY: the caller's promise.
        unsafe {
            match strides {
                None => narrow(|i| self.produce(Dense(first, i)), groups, keys),
                Some(strides) => narrow(|i| self.produce(Moved(Dense(first, 0), strides, i)), groups, keys),
            }
        }
    }
}

/// The first loop does not stop at a bad key, so that it becomes vector instructions.
#[inline(always)]
fn narrow<K: Integer>(key: impl Fn(usize) -> Option<K>, groups: u32, keys: &mut [u32]) -> BadKey {
    let (number, mut any_bad) = (|key: K| K::key_number(key).unwrap_or(u32::MAX), 0);
    for (index, narrowed) in keys.iter_mut().enumerate() {
        let found = key(index).map(number);
        any_bad |= u32::from(found.is_some_and(|number| number >= groups));
        *narrowed = found.unwrap_or(groups);
    }
    let bad = |index| Some((index, key(index).filter(|&key| number(key) >= groups)?));
    let (index, key) = (0..keys.len()).take_while(|_| any_bad != 0).find_map(bad)?;
    Some((index, K::key_in_decimal(key)))
}

pub struct KeyReader<'a> {
    source: &'a dyn KeySource,
    walk: Walk<'a>,
    pub len: usize,
    pub groups: usize,
}

impl<'a> KeyReader<'a> {
    pub fn new(keys: &'a Keys<'_>) -> Self {
        assert!(!keys.bindings.device.get().is_gpu());
        Self { source: keys.source, walk: Walk::new(&keys.bindings, &keys.space), len: keys.len(), groups: keys.groups }
    }

    /// Fills `keys` with those from `start` on, and with the number of groups for a hole.
    pub fn read(&self, start: usize, keys: &mut [u32]) -> Result<()> {
        assert!(start + keys.len() <= self.len);
        let strides = (!self.walk.line.dense).then_some(&self.walk.line.strides[..]);
        for (first, run) in self.walk.prefetched_runs(start..start + keys.len()) {
            let part = &mut keys[run.start - start..run.end - start];
            // SAFETY: the source was bound to these checked layouts, whose data is on the host.
            if let Some((index, value)) = unsafe { self.source.read_keys(&first, strides, self.groups as u32, part) } {
                return Err(Error::Key { index: run.start + index, value, groups: self.groups });
            }
        }
        Ok(())
    }
}

/// Checks and sorts `keys`, which are on the host.
pub fn sort(keys: &Keys<'_>) -> Result<Groups> {
    let (reader, mut narrowed) = (KeyReader::new(keys), filled(keys.len(), 0)?);
    let outcomes = narrowed.par_chunks_mut(GRAIN).enumerate().map(|(chunk, keys)| reader.read(chunk * GRAIN, keys));
    outcomes.find_first(Result::is_err).unwrap_or(Ok(()))?;

    // Each count stands two places on. Summed, it is the next group's start, and counting up makes that its end.
    let (mut offsets, mut order) = (filled(keys.groups + 3, 0u64)?, filled(keys.len(), 0)?);
    narrowed.iter().for_each(|&key| offsets[key as usize + 2] += 1);
    (1..offsets.len()).for_each(|group| offsets[group] += offsets[group - 1]);
    for (place, &key) in narrowed.iter().enumerate() {
        let next = &mut offsets[key as usize + 1];
        order[*next as usize] = place as u64;
        *next += 1;
    }
    offsets.truncate(keys.groups + 1);
    let (order, offsets) = (Numbers::U64(Buffer::on_cpu(order)), Numbers::U64(Buffer::on_cpu(offsets)));
    let (device, members) =
        (keys.bindings.device.chosen().cloned(), Some(SortedPlaces { order, offsets, reaching: None }));
    Ok(Groups { device, members, ..Groups::of_keys(narrowed, keys.groups) })
}
