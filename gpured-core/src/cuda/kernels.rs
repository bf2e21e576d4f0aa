//! The kernel of a call, found by the call's types and the plan's variant.

use super::plan::Variant;
use super::program::{Program, Recipe};
use super::source::{self, Support};
use crate::driver::{Kernel, Queue, Shelf, lock, status};
use crate::error::Result;
use crate::job::Mode;
use smallvec::SmallVec;
use std::any::TypeId;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex};

type ProgramKey = (TypeId, Mode, SmallVec<[TypeId; 4]>);

/// A program does not depend on the GPU, so all share it.
static FAMILIES: Mutex<HashMap<ProgramKey, Arc<Family>, BuildHasherDefault<DefaultHasher>>> =
    Mutex::new(HashMap::with_hasher(BuildHasherDefault::new()));

/// A program, and the variants of it that have been asked for.
pub struct Family {
    pub program: Program,
    /// The process-wide number of the program's first panic site.
    pub first_site: u64,
    variants: Shelf<Variant>,
}

impl Family {
    /// `steps` is what decides the source beyond the recipe's types.
    pub fn of(recipe: &Recipe<'_>, steps: &[TypeId]) -> Result<Arc<Self>> {
        let key = (recipe.types, recipe.mode, SmallVec::from_slice(steps));
        if let Some(family) = lock(&FAMILIES).get(&key) {
            return Ok(family.clone());
        }
        // Outside the lock, since it evaluates the user's constants.
        let program = Program::new(recipe)?;
        let family =
            || Arc::new(Self { first_site: status::register(&program.panic_sites), program, variants: Shelf::new() });
        Ok(lock(&FAMILIES).entry(key).or_insert_with(family).clone())
    }

    pub fn kernel(&self, queue: &Queue<'_>, variant: &Variant) -> Result<Kernel> {
        self.variants.kernel(queue, variant, || source::reduction(&self.program, variant))
    }
}

impl Support {
    pub fn kernel(self, queue: &Queue<'_>) -> Result<Kernel> {
        static SUPPORT: Shelf<Support> = Shelf::new();
        SUPPORT.kernel(queue, &self, || self.source())
    }
}
