//! Kernels that are loaded into each context on first use.

use super::context::Context;
use super::lock;
use super::nvrtc::hold_off_exit;
use super::stream::{Kernel, Queue};
use crate::error::{Error, Result};
use std::ffi::CString;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

pub struct Source {
    /// The kernel's name, which profilers show.
    pub name: String,
    pub text: String,
}

/// A few kernels by context and key. Each has a lock of its own, so that compiling one holds up only the calls that
/// need it.
pub struct Shelf<K, C = Context>(Mutex<Vec<(Weak<C>, K, Place)>>);

type Place = Arc<Mutex<Option<Kernel>>>;

impl<K: Clone + PartialEq> Shelf<K> {
    pub fn kernel(&self, queue: &Queue<'_>, key: &K, source: impl FnOnce() -> Source) -> Result<Kernel> {
        self.get(&queue.stream.context, key, || load(queue, &source()))
    }
}

impl<K: Clone + PartialEq, C> Shelf<K, C> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    fn get(&self, context: &Arc<C>, key: &K, load: impl FnOnce() -> Result<Kernel>) -> Result<Kernel> {
        let mut places = lock(&self.0);
        // A `Weak` keeps its address from being used again, so a new context never finds the kernels of a dead one.
        let found = places.iter().find(|(owner, known, _)| owner.as_ptr() == Arc::as_ptr(context) && known == key);
        let place = found.map(|(.., place)| place.clone()).unwrap_or_else(|| {
            let place = Place::default();
            places.retain(|(owner, ..)| owner.strong_count() > 0);
            places.push((Arc::downgrade(context), key.clone(), place.clone()));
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
    use super::{Kernel, Shelf, lock};
    use std::sync::Arc;
    use std::sync::mpsc::channel;
    use std::time::Duration;

    #[test]
    fn a_compilation_holds_up_no_other_kernel() {
        let (shelf, context, kernel) = (&Shelf::new(), &Arc::new(()), || Ok(Kernel(std::ptr::null_mut())));
        let (done, other_is_done) = channel();
        std::thread::scope(|scope| {
            let slow = shelf.get(context, &"slow", || {
                scope.spawn(move || done.send(shelf.get(context, &"other", kernel).is_ok()));
                assert_eq!(other_is_done.recv_timeout(Duration::from_secs(60)), Ok(true));
                kernel()
            });
            assert!(slow.is_ok());
        });
    }

    #[test]
    fn each_context_has_its_own_kernels_while_it_lives() {
        let (shelf, lasting) = (Shelf::new(), Arc::new(()));
        let get = |context: &Arc<()>, handle: usize| {
            shelf.get(context, &"key", || Ok(Kernel(std::ptr::without_provenance_mut(handle)))).unwrap().0.addr()
        };
        assert_eq!(get(&lasting, 1), 1);
        (2..10).for_each(|handle| assert_eq!(get(&Arc::new(()), handle), handle));
        assert_eq!((get(&lasting, 10), lock(&shelf.0).len()), (1, 2));
    }
}
