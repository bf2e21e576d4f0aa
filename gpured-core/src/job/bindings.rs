//! What a call reads, and where it runs.

use crate::array::{Array, Element, Home, Residence};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::lang::Binder;
use crate::layout::{Layout, Shape};
use smallvec::SmallVec;

/// One value for each leaf of a pipeline.
pub type PerLeaf<T> = SmallVec<[T; 4]>;

/// What the items of a leaf are.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Array(Array<'a>),
    /// Item `i` is the number `i`.
    Counter,
    /// Separate vectors. It is its pipeline's only leaf, and its layout gives the place within a vector.
    List(&'a [Array<'a>], &'static Element),
}

impl<'a> Origin<'a> {
    pub fn arrays(&self) -> &[Array<'a>] {
        match self {
            Origin::Array(array) => std::slice::from_ref(array),
            Origin::Counter => &[],
            Origin::List(vectors, _) => vectors,
        }
    }

    pub fn element(&self) -> Option<&'static Element> {
        match *self {
            Origin::Array(array) => Some(array.element),
            Origin::Counter => None,
            Origin::List(_, element) => Some(element),
        }
    }
}

/// Where a pipeline's items start out. All its leaves have one shape.
#[derive(Clone, Copy)]
pub struct Leaf<'a> {
    pub origin: Origin<'a>,
    pub layout: Layout,
}

impl<'a> Leaf<'a> {
    /// The leaf's array, if that is in host memory.
    pub fn on_host(&self) -> Option<Array<'a>> {
        match self.origin {
            Origin::Array(array) if !array.is_on_gpu() => Some(array),
            _ => None,
        }
    }
}

/// What a walk over an input and an operator gathers.
#[derive(Default)]
pub struct Bindings<'a> {
    pub leaves: SmallVec<[Leaf<'a>; 2]>,
    pub captures: Binder<'a>,
    pub site: Site<'a>,
}

impl<'a> Bindings<'a> {
    pub fn add_leaf(&mut self, origin: Origin<'a>, layout: Layout, device: Option<&'a Device>) -> Result<Shape> {
        self.site.admit(device)?;
        self.leaves.push(Leaf { origin, layout });
        Ok(layout.shape)
    }

    /// A copy that may also refer to what lives less long.
    pub fn reborrow(&self) -> Bindings<'_> {
        let Binder { bytes, align, key, tables } = &self.captures;
        let captures =
            Binder { bytes: bytes.clone(), align: *align, key: key.clone(), tables: SmallVec::from_slice(tables) };
        Bindings { leaves: SmallVec::from_slice(&self.leaves), captures, site: self.site }
    }

    /// The buffers behind the captured tables.
    pub fn tables(&self) -> impl Iterator<Item = &'a Residence> {
        self.captures.tables.iter().filter_map(|&owner| owner.downcast_ref())
    }

    /// The vectors of `stack` or `each`.
    pub fn list(&self) -> Option<&'a [Array<'a>]> {
        match self.leaves[0].origin {
            Origin::List(vectors, _) => Some(vectors),
            _ => None,
        }
    }
}

/// The device that a call runs on: the one that holds its data.
#[derive(Clone, Copy, Default)]
pub struct Site<'a>(Option<&'a Device>);

impl<'a> Site<'a> {
    #[inline]
    pub fn admit(&mut self, device: Option<&'a Device>) -> Result<()> {
        match (self.0, device) {
            (Some(first), Some(second)) if first != second => {
                Err(Error::DeviceMismatch { first: first.to_string(), second: second.to_string() })
            }
            _ => {
                self.0 = self.0.or(device);
                Ok(())
            }
        }
    }

    /// Admits the vectors of a list, in one pass, as there may be very many.
    pub fn admit_list(&mut self, vectors: &[Array<'a>]) -> Result<()> {
        vectors.iter().try_for_each(|vector| match vector.home {
            Home::Streamed(..) => Err(Error::Unsupported {
                reason: "`stack` and `each` cannot take streamed vectors; zip them, or reduce them one by one".into(),
            }),
            _ => self.admit(vector.device()),
        })
    }

    pub fn device(self) -> &'a Device {
        static CPU: Device = Device::cpu();
        self.0.unwrap_or(&CPU)
    }
}
