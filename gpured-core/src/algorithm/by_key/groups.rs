//! Sorts keys once, for `Groups`.

use super::cpu;
use super::plan::sort::{Kept, Moving, Place, Sort, index_bytes, key_bytes};
use super::program;
use crate::algorithm::reduce::plan::{add_windows, windows};
use crate::algorithm::{Target, check, general, recording};
use crate::error::{Error, Result};
use crate::job::{Collected, Keys, on_host};
use crate::memory::{Element, Gpu, Groups, Numbers, SortedPlaces};
use crate::schedule::{Schedule, execute};
use gpured_lang::Leeway;

/// Checks `keys`, and sorts them where they are. It waits for that.
pub fn sort_once(keys: &Keys<'_>) -> Result<Groups> {
    if !keys.bindings.stages.is_empty() {
        let collected = Collected::new(&keys.bindings, keys.bindings.device.get())?;
        return sort_once(&keys.over(collected.applied_to(&keys.bindings)));
    }
    let Some(gpu) = keys.bindings.device.get().gpu() else {
        recording::note(&mut |target, visit| visit(schedule(keys, target)?.0))?;
        return cpu::sort(keys);
    };
    let groups = on_gpu(gpu, keys)?;
    if check::is_on() && program::of_keys(keys)?.0.leeway != Leeway::Unbounded {
        on_host(&[keys.bindings.reborrow()], &mut |copies| {
            compare(&groups, &cpu::sort(&keys.over(copies[0].reborrow()))?)
        })?;
    }
    Ok(groups)
}

fn on_gpu(gpu: &Gpu, keys: &Keys<'_>) -> Result<Groups> {
    gpu.stream.enter()?.refuse_capture("wait for keys to be checked")?;
    let (device, has_holes) = (keys.bindings.device.get(), program::of_keys(keys)?.1.filters);
    let [narrowed, order, offsets, reaching] = general::if_need_be(gpu, |target| {
        let (mut schedule, sizes) = schedule(keys, target)?;
        let [narrowed, order, offsets, reaching] = sizes.map(|(bytes, len)| Numbers::unwritten(device, bytes, len));
        let mut written = [narrowed?, order?, offsets?, reaching?];
        execute(gpu, &mut schedule, &mut written.each_mut().map(Numbers::array_mut)).map(|()| written)
    })?;
    let (items, count, members) =
        (keys.len(), keys.groups, Some(SortedPlaces { order, offsets, reaching: Some(reaching) }));
    Ok(Groups { device: Some(device.clone()), items, count, keys: Some(narrowed), has_holes, members })
}

/// With the size and the number of the items of each output: the keys, and the three arrays of `SortedPlaces`.
fn schedule<'a>(keys: &'a Keys<'_>, target: Target) -> Result<(Schedule<'a>, [(usize, usize); 4])> {
    let (flat, items, count) = (&keys.places, keys.len(), keys.groups);
    let (sort, bytes, mut schedule) = (Sort::by_groups(keys, flat, target)?, index_bytes(items), Schedule::default());
    let sizes = [(sort.key_bytes, items), (bytes, items), (bytes, count + 1), (size_of::<u64>(), windows(items))];
    let [narrowed, order, offsets, reaching] = sizes.map(|(bytes, len)| schedule.output(Element::unsigned(bytes), len));
    let kept = Kept {
        unsorted_keys: Some(narrowed),
        items: Some(order),
        offsets: Some(Place::At(offsets)),
        sorted_keys: None,
    };
    let offsets = sort.add(&mut schedule, Moving::places(flat)?, kept)?.offsets;
    add_windows(&mut schedule, offsets, count, items, reaching)?;
    target.finish(&mut schedule);
    Ok((schedule, sizes))
}

/// Hands `then` keys that a planner cannot tell from those which a GPU without NVRTC would have. They differ from `keys`
/// only for the `Groups` of a device, whose numbers the CPU keeps in other sizes.
pub fn with_keys_as_on_gpu(keys: &Keys<'_>, then: &mut dyn FnMut(&Keys<'_>) -> Result<()>) -> Result<()> {
    let Some(of_cpu) = keys.source.checked().filter(|groups| groups.device.is_some()) else { return then(keys) };
    let (&Groups { items, count, has_holes, .. }, bytes) = (of_cpu, index_bytes(of_cpu.items));
    let (narrowed, reaching) = match of_cpu.members {
        Some(_) => {
            let narrowed = Numbers::zeros_on_cpu(key_bytes(count + usize::from(has_holes)), items)?;
            (Some(narrowed), Some(Numbers::zeros_on_cpu(size_of::<u64>(), windows(items))?))
        }
        // Those of `group_by`, which its general kernels sort.
        None => (None, None),
    };
    let (order, offsets) = (Numbers::zeros_on_cpu(bytes, items)?, Numbers::zeros_on_cpu(bytes, count + 1)?);
    let members = Some(SortedPlaces { order, offsets, reaching });
    then(&Keys::new(&Groups { device: None, items, count, keys: narrowed, has_holes, members }, count)?)
}

/// Fails unless the GPU has `found` each item in the group where the CPU has.
pub fn compare(found: &Groups, expected: &Groups) -> Result<()> {
    let (gpu, cpu) = (found.keys_to_vec()?, expected.keys_to_vec()?);
    let Some(item) = gpu.iter().zip(&cpu).position(|(gpu, cpu)| gpu != cpu) else { return Ok(()) };
    let (group, [gpu, cpu]) =
        (gpu[item].min(cpu[item]) as usize, [gpu[item], cpu[item]].map(|key| format!("{key} for item {item}")));
    Err(Error::Disagreement { operator: "keys".into(), group, gpu, cpu })
}
