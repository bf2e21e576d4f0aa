//! The kernels that a context has loaded, found by the types of a call and the plan's variant.

use super::gpu::lock;
use super::nvrtc::hold_off_exit;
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
use std::time::Instant;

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

/// From the cache on disk, or else from the compiler.
fn load(queue: &Queue<'_>, source: &Source) -> Result<Kernel> {
    let (stream, context, _alive) = (queue.stream, &queue.stream.context, hold_off_exit()?);
    let name = CString::new(&*source.name).map_err(|nul| Error::Unsupported { reason: nul.to_string() })?;
    let load_image = |image: &[u8]| {
        // SAFETY: the context is current, and the image is NVRTC's whole output for its GPU.
        unsafe { cu_get!(cuModuleGetFunction(cu_get!(cuModuleLoadData(image.as_ptr().cast()))?, name.as_ptr())) }
            .map(Kernel)
            .inspect(|_| _ = stream.compilations.fetch_add(1, Relaxed))
    };
    let key = context.compiler.key(&source.text);
    if let Some(Ok(kernel)) = context.cache.as_ref().and_then(|cache| cache.get(&key)).as_deref().map(load_image) {
        event!(DEBUG, kernel = source.name, "loaded a kernel from the cache");
        stream.cache_hits.fetch_add(1, Relaxed);
        return Ok(kernel);
    }
    let _began = Instant::now();
    let image = context.compiler.compile(&source.text)?;
    event!(INFO, kernel = source.name, took = ?_began.elapsed(), "compiled a kernel");
    load_image(&image).inspect(|_| context.cache.iter().for_each(|cache| cache.put(&key, &image)))
}

#[cfg(test)]
mod tests {
    use super::{Kernel, Shelf};
    use std::sync::mpsc::channel;
    use std::time::Duration;

    #[test]
    fn a_compilation_holds_up_no_other_kernel() {
        let (shelf, kernel) = (&Shelf::default(), || Ok(Kernel(std::ptr::null_mut())));
        let (done, other_is_done) = channel();
        std::thread::scope(|scope| {
            let slow = shelf.get(&"slow", || {
                scope.spawn(move || done.send(shelf.get(&"other", kernel).is_ok()));
                assert_eq!(other_is_done.recv_timeout(Duration::from_secs(60)), Ok(true));
                kernel()
            });
            assert!(slow.is_ok());
        });
    }
}
