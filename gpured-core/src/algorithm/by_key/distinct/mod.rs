//! Finds the distinct values among keys of any type, and the items of each, for `group_by`.

#[allow(unsafe_code, reason = "it is one of the CPU's inner loops")]
mod cpu;
mod gpu;
mod intern;
mod mend;
mod packing;

pub use gpu::KeyCode;

use super::groups::compare;
use crate::algorithm::check;
use crate::error::{Error, Result, expect_at_most};
use crate::job::{Bindings, InputCode, Producer, on_host};
use crate::memory::{Buffer, Device, Groups};
use gpured_lang::{Cx, DeviceType, Leeway, Value};

/// A thread holds a whole key, and the least and the greatest of each of its pieces.
const MAX_KEY_BYTES: usize = 256;

/// The distinct `keys` in rising order, and their groups, on `device`. `bindings` are those of the keys.
pub fn find<I: Producer<Item: Ord>>(
    device: &Device,
    keys: &I,
    bindings: &Bindings<'_>,
) -> Result<(Buffer<I::Item>, Groups)> {
    // The CPU has the limit too, so that a program tested there also runs on a GPU.
    expect_at_most("the size in bytes of a key", I::Item::DEVICE_SIZE, MAX_KEY_BYTES)?;
    let key = KeyCode { types: typeid::of::<I>(), ty: I::Item::TYPE, emit: &|cx: &mut Cx| InputCode::of(keys, cx) };
    let Some(gpu) = device.gpu().filter(|_| bindings.items() > 0) else {
        gpu::record(device, &key, bindings)?;
        let (distinct, groups) = cpu::find(keys, bindings)?;
        return Ok((device.upload(&distinct)?, groups));
    };
    let sorted = gpu::sort(device, gpu, &key, bindings)?;
    let distinct = Buffer::written_by(device, sorted.groups.count, |distinct| sorted.unpack(gpu, distinct))?;
    if check::is_on() && sorted.leeway != Leeway::Unbounded {
        let found = distinct.to_vec()?;
        on_host(&[bindings.reborrow()], &mut |copies| {
            let (expected, groups) = cpu::find(keys, &copies[0])?;
            compare(&sorted.groups, &groups)?;
            let Some(group) = found.iter().zip(&expected).position(|(gpu, cpu)| gpu != cpu) else { return Ok(()) };
            Err(Error::Disagreement {
                operator: "keys".into(),
                group,
                gpu: shown(found[group]),
                cpu: shown(expected[group]),
            })
        })?;
    }
    Ok((distinct, sorted.groups))
}

fn shown<K: Value>(key: K) -> String {
    let mut bytes = vec![0; K::DEVICE_SIZE];
    key.encode_for_device(&mut bytes);
    K::TYPE.show(&bytes)
}
