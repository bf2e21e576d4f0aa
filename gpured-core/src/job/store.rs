//! Arrays that a pipeline owns, and writes its items to once.

use super::bindings::{Bindings, Origin};
use super::parts::Outputs;
use crate::error::{Error, Result, expect_length};
use crate::memory::{ArrayMut, Layout, Shape, ViewError};
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

const UNTOUCHED: u8 = 0;
/// It stays so if the writing fails.
const CLAIMED: u8 = 1;
const WRITTEN: u8 = 2;

pub struct Store<'a> {
    arrays: Result<Vec<ArrayMut<'a>>, ViewError>,
    state: AtomicU8,
}

impl<'a> Store<'a> {
    pub fn new(arrays: Result<Outputs<'a>, ViewError>) -> Self {
        Self { arrays: arrays.map(Outputs::into_vec), state: UNTOUCHED.into() }
    }

    pub fn arrays(&self) -> Result<&[ArrayMut<'a>]> {
        Ok(self.arrays.as_deref().map_err(|&error| error)?)
    }

    /// Adds an operand of this `shape` for each array. `what` they are names them in an error.
    pub fn add_operands(&'a self, bindings: &mut Bindings<'a>, shape: Shape, what: &str) -> Result<Shape> {
        for array in self.arrays()? {
            expect_length(what, shape.items(), array.len())?;
            bindings.add_operand(Origin::Array(array.as_array()), Layout::row_major(shape), array.device())?;
        }
        Ok(shape)
    }

    pub fn is_untouched(&self) -> bool {
        self.state.load(SeqCst) == UNTOUCHED
    }

    pub fn is_written(&self) -> bool {
        self.state.load(SeqCst) == WRITTEN
    }

    /// Has `write` fill the arrays of all the `stores`, in order. It may read an item there before it writes that item.
    pub fn write_once(stores: &[&'a Self], write: impl FnOnce(Vec<ArrayMut<'a>>) -> Result<()>) -> Result<()> {
        let mut outputs = Vec::new();
        for store in stores {
            if store.state.compare_exchange(UNTOUCHED, CLAIMED, SeqCst, SeqCst).is_err() {
                let reason = "a pipeline stores its items once, and another verb is doing that or has failed at it";
                return Err(Error::Unsupported { reason: reason.into() });
            }
            // SAFETY: only this call has claimed the arrays. A store is owned by the stage or the verb that writes it,
            // which also owns every input that reads the old items, and others read it only once it is written.
            outputs.extend(store.arrays()?.iter().map(|array| unsafe { array.alias() }));
        }
        write(outputs)?;
        stores.iter().for_each(|store| store.state.store(WRITTEN, SeqCst));
        Ok(())
    }
}
