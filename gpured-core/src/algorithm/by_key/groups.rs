//! Sorts keys once, for `Groups`.

use super::cpu;
use super::plan::sort::{Kept, Moving, Place, Sort, index_bytes};
use super::program;
use crate::algorithm::reduce::plan::{add_windows, windows};
use crate::algorithm::{Target, check};
use crate::error::{Error, Result};
use crate::job::{Collected, IterationSpace, Keys, on_host};
use crate::memory::{Element, Gpu, Groups, Numbers, SortedPlaces};
use crate::schedule::{Schedule, execute};
use gpured_lang::Leeway;

/// Checks `keys`, and sorts them where they are. It waits for that.
pub fn sort_once(keys: &Keys<'_>) -> Result<Groups> {
    if !keys.bindings.stages.is_empty() {
        let collected = Collected::new(&keys.bindings, keys.bindings.device.get())?;
        return sort_once(&keys.over(collected.applied_to(&keys.bindings)));
    }
    let Some(gpu) = keys.bindings.device.get().gpu() else { return cpu::sort(keys) };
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
    let (device, flat, items, count) =
        (keys.bindings.device.get(), IterationSpace::flat(keys.len()), keys.len(), keys.groups);
    let (sort, bytes) = (Sort::by_groups(keys, &flat, Target::of(gpu))?, index_bytes(items));
    let (has_holes, mut schedule) = (sort.hole.is_some(), Schedule::default());
    let sizes = [(sort.key_bytes, items), (bytes, items), (bytes, count + 1), (size_of::<u64>(), windows(items))];
    let [narrowed, order, offsets, reaching] = sizes.map(|(bytes, len)| schedule.output(Element::unsigned(bytes), len));
    let kept = Kept {
        unsorted_keys: Some(narrowed),
        items: Some(order),
        offsets: Some(Place::At(offsets)),
        sorted_keys: None,
    };
    let offsets = sort.add(&mut schedule, Moving::places(&flat)?, kept)?.offsets;
    add_windows(&mut schedule, offsets, count, items, reaching)?;

    let [narrowed, order, offsets, reaching] = sizes.map(|(bytes, len)| Numbers::unwritten(device, bytes, len));
    let mut written = [narrowed?, order?, offsets?, reaching?];
    execute(gpu, &mut schedule, &mut written.each_mut().map(Numbers::array_mut))?;
    let [narrowed, order, offsets, reaching] = written;
    let members = Some(SortedPlaces { order, offsets, reaching: Some(reaching) });
    Ok(Groups { device: Some(device.clone()), items, count, keys: Some(narrowed), has_holes, members })
}

/// Fails unless the GPU has `found` each item in the group where the CPU has.
pub fn compare(found: &Groups, expected: &Groups) -> Result<()> {
    let (gpu, cpu) = (found.keys_to_vec()?, expected.keys_to_vec()?);
    let Some(item) = gpu.iter().zip(&cpu).position(|(gpu, cpu)| gpu != cpu) else { return Ok(()) };
    let (group, [gpu, cpu]) =
        (gpu[item].min(cpu[item]) as usize, [gpu[item], cpu[item]].map(|key| format!("{key} for item {item}")));
    Err(Error::Disagreement { operator: "keys".into(), group, gpu, cpu })
}
