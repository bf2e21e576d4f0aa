//! Uses each macro where the crate is called `reducer`, and through a re-export.
#![deny(warnings)]

use reducer::prelude::*;

mod facade {
    pub use reducer as inner;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Value)]
#[gpured(crate = reducer)]
struct Key(u32);

#[device(crate = ::reducer)]
trait Doubled {
    fn doubled(self) -> Self;
}

#[device(crate = facade::inner)]
impl Doubled for Key {
    fn doubled(self) -> Self {
        assert!(self.0 < 100);
        Self(self.0 * 2)
    }
}

#[reduction(identity = Key(0), crate = crate::facade::inner, name = Largest)]
fn larger(a: Key, b: Key) -> Key {
    a.max(b)
}

macro_rules! keys {
    () => {
        lambda!(crate = $crate::facade::inner, |x: u32| Key(x).doubled())
    };
}

fn main() -> Result<(), reducer::Error> {
    let items = Device::auto()?.upload(&[1, 4, 2])?;
    print!("{:?} {}", Largest.reduce(items.map(keys!()))?, Largest.cuda_sources(items.map(keys!()))?[0].contains("doubled"));
    Ok(())
}
