//! What programs rely on when they compile: auto traits, names that do not clash, and the ways to pass an input.

use crate::common::{Outcome, bits, noise, tree_sum};
use gpured::ops::{ArgMin, Max, Sum};
use gpured::types::{Grouped, List, Runs, Shards, SliceMut};
use gpured::{Chain, Error, Offsets, Partial, Pinned, Table, Unfiltered, View, laws, prelude::*, shards};
use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};

const _: () = {
    const fn shared<T: Debug + Send + Sync + Unpin>() {}
    const fn owned<T: Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
    const fn copied<T: Debug + Send + Sync + Copy>() {}

    owned::<(Device, Buffer<f32>, Offsets, Pinned<f32>, Partial<ArgMin, f32>, Error, laws::Violation)>();
    copied::<(View<f32>, Table<f32>, Runs<View<f32>, u8>, gpured::Counters)>();
    shared::<(Chain<f32>, SliceMut<f32>, Grouped<List<f32>>, Shards<View<f32>>)>();
};

#[test]
fn the_prelude_leaves_common_names_to_other_traits() {
    trait Codec: Sized {
        const SIZE: usize = 3;
        const ALIGN: usize = 1;

        fn encode(&self) -> usize {
            Self::SIZE
        }

        fn pack(&self) -> usize {
            Self::ALIGN
        }

        fn decode() -> Option<Self> {
            None
        }
    }
    impl Codec for u32 {}

    assert_eq!((u32::SIZE, u32::ALIGN, 5u32.encode(), 5u32.pack(), u32::decode()), (3, 1, 3, 1, None));
}

#[test]
fn references_to_inputs_and_groupings_are_sources() -> Outcome {
    let (device, host) = (Device::auto()?, noise(1001));
    let x = device.upload(&host)?;
    let (halves, doubled) = (vec![x.slice(..300), x.slice(300..)], x.map(lambda!(|v| v + v)));
    let mut pinned = device.pinned(host.len(), 0.0f32)?;
    pinned.copy_from_slice(&host);

    let by_reference = &doubled;
    let sums = [Sum.reduce(shards(&halves))?, Sum.reduce(by_reference)? / 2.0, Sum.reduce(&pinned)?];
    assert_eq!(bits(&sums), bits(&[tree_sum(&host); 3]));
    Ok(())
}

#[test]
fn adaptors_after_a_grouping_work_on_its_items() -> Outcome {
    let host = noise(1001);
    let x = Device::auto()?.upload(&host)?;
    let (before, after) = (x.filter(lambda!(|v| v < 1.0)).chunks(100), x.chunks(100).filter(lambda!(|v| v < 1.0)));
    assert_eq!(bits(&Sum.reduce(&after)?.to_vec()?), bits(&Sum.reduce(before)?.to_vec()?));
    let negated: Vec<f32> = host.chunks(100).map(|chunk| -tree_sum(chunk)).collect();
    assert_eq!(Sum.reduce(x.chunks(100).filter_map(lambda!(|v| Some(-v))))?.to_vec()?, negated);
    Ok(())
}

#[test]
fn generic_code_can_zip_enumerate_and_collect() -> Outcome {
    fn weighted(x: impl Unfiltered<Item = u64>, y: impl Unfiltered<Item = u64>) -> gpured::Result<Vec<u64>> {
        x.map(lambda!(|v| v + 1)).zip(&y).enumerate().map(lambda!(|(i, (p, q))| i + p * q)).collect()?.to_vec()
    }

    assert_eq!(weighted(Device::auto()?.range(3), view(&[5, 7, 11]))?, [5, 15, 35]);
    Ok(())
}

#[test]
fn an_error_that_ends_main_says_what_to_do() {
    let printed = format!("{:?}", Max.reduce(&[0.0f32; 0]).unwrap_err());
    assert!(printed.starts_with("Empty: ") && printed.contains("`.or(value)`"), "{printed}");
}
