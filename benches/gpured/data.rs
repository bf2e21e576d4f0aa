//! The inputs. Each item is a function of its index, so a device makes its own, and the host can tell any of them.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use gpured::prelude::*;
use half::f16;

use crate::error::Result;

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;
pub const GIB: usize = 1 << 30;

/// How many times smaller the inputs of a quick run are.
const QUICK_DIVISOR: usize = 4096;

/// Room for two of the largest inputs, and for a slice that starts a little further in.
pub fn arena_bytes(quick: bool) -> usize {
    (2 * GIB + MIB) / if quick { QUICK_DIVISOR } else { 1 }
}

#[device]
fn mix(z: u64) -> u64 {
    (z ^ (z >> 29)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

#[device]
pub fn scramble(index: u64) -> u64 {
    mix(mix(index + 1))
}

/// Mixed signs and magnitudes, so that another grouping rounds differently.
#[device]
pub fn noise(index: u64) -> f32 {
    let z = scramble(index);
    ((z >> 40) as f32 / 8_388_608.0 - 1.0) * (1u32 << ((z >> 8) % 12)) as f32
}

/// A type that has an arena.
pub trait Item: Value {
    fn at(index: u64) -> Self;
    fn generate(device: &Device, indices: Range<usize>) -> Result<Buffer<Self>>;
    fn arena(arenas: &Arenas) -> &Arena<Self>;
}

type Arena<T> = OnceLock<std::result::Result<Buffer<T>, String>>;

macro_rules! items {
    ($($arena:ident: $item:ty = |$index:ident| $formula:expr;)*) => {
        #[derive(Default)]
        pub struct Arenas {
            $($arena: Arena<$item>,)*
        }

        $(impl Item for $item {
            fn at($index: u64) -> Self {
                $formula
            }

            fn generate(device: &Device, indices: Range<usize>) -> Result<Buffer<Self>> {
                let start = indices.start as u64;
                let item = lambda!(|k: u64| {
                    let $index = start + k;
                    $formula
                });
                Ok(device.range(indices.len() as u64).map(item).collect()?)
            }

            fn arena(arenas: &Arenas) -> &Arena<Self> {
                &arenas.$arena
            }
        })*
    };
}

// benches/peers/cub.cu makes the same items, of the types that it needs.
items! {
    singles: f32 = |index| noise(index);
    halves: f16 = |index| f16::from_f32(noise(index));
    doubles: f64 = |index| (scramble(index) >> 11) as f64 / 4_503_599_627_370_496.0 - 1.0;
    bytes: u8 = |index| (scramble(index) >> 56) as u8;
    words: u32 = |index| (scramble(index) >> 32) as u32;
    hashes: u64 = |index| scramble(index);
    steps: [f32; 2] = |index| [(scramble(index) & 255) as f32 / 256.0, noise(index)];
}

/// A stream and scratch of one suite's own, with one large buffer for each item type that the suite's cases slice.
pub struct Data {
    pub device: Device,
    pub quick: bool,
    /// Of the cases that are drawn.
    pub seeds: Range<u64>,
    arenas: Arenas,
}

impl Data {
    pub fn new(quick: bool, seeds: Range<u64>) -> Result<Self> {
        Ok(Self { device: Device::auto()?.with_new_stream()?, quick, seeds, arenas: Arenas::default() })
    }

    pub fn arena<T: Item>(&self) -> Result<&Buffer<T>> {
        let len = arena_bytes(self.quick) / size_of::<T>();
        let arena = T::arena(&self.arenas).get_or_init(|| T::generate(&self.device, 0..len).map_err(|e| e.to_string()));
        arena.as_ref().map_err(|error| format!("cannot make the input: {error}").into())
    }

    /// A buffer whose items the host works out, which needs no kernel.
    pub fn upload<T: Value>(&self, len: usize, item_at: impl Fn(u64) -> T) -> Result<Buffer<T>> {
        Ok(self.device.upload(&(0..len as u64).map(item_at).collect::<Vec<T>>())?)
    }

    /// A number of items, which a quick run makes smaller.
    pub fn count(&self, full: usize) -> usize {
        if self.quick { full.div_ceil(QUICK_DIVISOR) } else { full }
    }

    /// One side of a shape, which a quick run makes smaller.
    pub fn side(&self, full: usize) -> usize {
        if self.quick { full.min(40) } else { full }
    }

    pub fn slots(&self, len: usize, item_bytes: usize) -> Slots {
        Slots::new(self.quick, len, item_bytes)
    }
}

/// Inputs of one length in an arena. Calls take them in turn, so that none finds its input in the cache.
#[derive(Clone, Copy)]
pub struct Slots {
    pub len: usize,
    step: usize,
    count: usize,
}

impl Slots {
    pub fn new(quick: bool, len: usize, item_bytes: usize) -> Self {
        let step = len.next_multiple_of(if quick { 256 } else { 64 * KIB });
        Self { len, step, count: ((arena_bytes(quick) / item_bytes - 1) / step).max(1) }
    }

    /// Fewer slots, for a case that makes a buffer of its own for them.
    pub fn at_most(self, count: usize) -> Self {
        Self { count: self.count.min(count), ..self }
    }

    /// The length of a buffer that holds every slot.
    pub fn end(self) -> usize {
        self.count * self.step
    }

    pub fn first(self) -> Range<usize> {
        0..self.len
    }

    pub fn next(self) -> Range<usize> {
        static TURN: AtomicUsize = AtomicUsize::new(0);
        let start = TURN.fetch_add(1, Ordering::Relaxed) % self.count * self.step;
        start..start + self.len
    }
}
