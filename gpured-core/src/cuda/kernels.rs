//! The kernels that a context has loaded, found by the types of a call and the plan's variant.

use super::gpu::lock;
use super::plan::Variant;
use super::program::{Program, Recipe};
use super::source::{self, Source, Support};
use super::status;
use super::stream::Queue;
use crate::job::Mode;
use crate::{Error, Result};
use cudarc::driver::sys::CUfunction;
use smallvec::SmallVec;
use std::any::TypeId;
use std::collections::HashMap;
use std::ffi::CString;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// A loaded kernel. Its module stays loaded as long as its context.
#[derive(Clone, Copy)]
pub struct Kernel(pub CUfunction);

// SAFETY: the driver lets any thread launch a function.
unsafe impl Send for Kernel {}

#[derive(Default)]
pub struct Kernels {
    programs: Mutex<HashMap<ProgramKey, Arc<Family>>>,
    support: Shelf<Support>,
}

type ProgramKey = (TypeId, Mode, SmallVec<[TypeId; 4]>);

/// A program, and the variants of it that have been asked for.
pub struct Family {
    pub program: Program,
    /// The process-wide number of the program's first panic site.
    pub first_site: u64,
    variants: Shelf<Variant>,
}

impl Kernels {
    /// `steps` is what decides the source beyond the recipe's types.
    pub fn family(&self, recipe: &Recipe<'_>, steps: &[TypeId]) -> Result<Arc<Family>> {
        let key = (recipe.types, recipe.mode, SmallVec::from_slice(steps));
        if let Some(family) = lock(&self.programs).get(&key) {
            return Ok(family.clone());
        }
        // Outside the lock, since it evaluates the user's constants.
        let program = Program::new(recipe)?;
        let family = || {
            Arc::new(Family { first_site: status::register(&program.panic_sites), program, variants: Shelf::default() })
        };
        Ok(lock(&self.programs).entry(key).or_insert_with(family).clone())
    }
}

impl Family {
    pub fn kernel(&self, queue: &Queue<'_>, variant: &Variant) -> Result<Kernel> {
        self.variants.get(variant, || load(queue, &source::reduction(&self.program, variant)))
    }
}

impl Support {
    pub fn kernel(self, queue: &Queue<'_>) -> Result<Kernel> {
        queue.stream.context.kernels.support.get(&self, || load(queue, &self.source()))
    }
}

/// A few kernels by key. Each has a lock of its own, so that compiling one holds up only the calls that need it.
struct Shelf<K>(Mutex<Vec<(K, Place)>>);

type Place = Arc<Mutex<Option<Kernel>>>;

impl<K> Default for Shelf<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + PartialEq> Shelf<K> {
    fn get(&self, key: &K, load: impl FnOnce() -> Result<Kernel>) -> Result<Kernel> {
        let mut places = lock(&self.0);
        let place =
            places.iter().find(|(known, _)| known == key).map(|(_, place)| place.clone()).unwrap_or_else(|| {
                let place = Place::default();
                places.push((key.clone(), place.clone()));
                place
            });
        drop(places);
        let mut kernel = lock(&place);
        match *kernel {
            Some(kernel) => Ok(kernel),
            None => Ok(*kernel.insert(load()?)),
        }
    }
}

fn load(queue: &Queue<'_>, source: &Source) -> Result<Kernel> {
    let image = queue.stream.context.compiler.compile(&source.text)?;
    queue.stream.compilations.fetch_add(1, Relaxed);
    let name = CString::new(&*source.name).map_err(|nul| Error::Unsupported { reason: nul.to_string() })?;
    // SAFETY: the context is current, and the image is NVRTC's whole output for its GPU.
    unsafe { cu_get!(cuModuleGetFunction(cu_get!(cuModuleLoadData(image.as_ptr().cast()))?, name.as_ptr())) }
        .map(Kernel)
}
