//! Partial results and streaming, each beside what it replaces.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gpured::ops::{ArgMin, Sum};
use gpured::{Reduction, prelude::*};
use rayon::prelude::*;

use crate::check::{Group, Outcome, same};
use crate::data::{Data, GIB, Item, MIB, noise};
use crate::error::Result;
use crate::operators::{argmin_of, byte_sum_of, sum_of};
use crate::race::Race;
use crate::trial::{Case, Trial};

const ODD_START: usize = 12_345;

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    vec![
        Case::new("partial sum f32 1 GiB", |trial| partial::<f32, _>(trial, Sum, sum_of::<f32>)),
        Case::new("partial sum u8 1 GiB", |trial| partial::<u8, _>(trial, Sum, byte_sum_of)),
        Case::new("partial argmin f32 1 GiB", |trial| partial::<f32, _>(trial, ArgMin, argmin_of::<f32>)),
        Case::new("streamed pageable 1 GiB", pageable),
        Case::new("streamed pinned 1 GiB", pinned),
        Case::new("held streaming 2 GiB", |trial| held(trial, 2 * GIB)),
        Case::new("held streaming 20 GiB", |trial| held(trial, 20 * GIB)),
    ]
}

fn partial<T: Item, Op>(trial: &mut Trial<'_>, op: Op, expected: fn(Group) -> Op::Out) -> Result
where
    Op: Reduction<T, Out: Outcome> + Clone,
{
    let data = trial.data;
    let (arena, slots) = (data.arena::<T>()?, data.slots(data.count(GIB / size_of::<T>()), size_of::<T>()));
    let (head, rest) = (arena.slice(..ODD_START), T::generate(&data.device, ODD_START..ODD_START + slots.len)?);
    let whole = op.partial(&rest, ODD_START as u64)?.merge(op.partial(head, 0)?)?;
    same("the merged result", whole.finish()?, expected((0..ODD_START + slots.len).into()))?;
    op.reduce(&rest)?;

    // Each call has another start than the last, so that none finds its table of tasks on the GPU.
    let mut start = ODD_START as u64;
    let partial = || {
        start ^= 2;
        Ok(op.partial(arena.slice(slots.next()), start).map(drop)?)
    };
    Race::new(partial)
        .reference("reduce", Some(1.15), || Ok(op.reduce(arena.slice(slots.next())).map(drop)?))
        .run(trial)
}

/// Host data, and its sum by the CPU.
fn host_data(data: &Data, bytes: usize) -> Result<(Vec<f32>, f32)> {
    let (len, mut host) = (data.count(bytes / size_of::<f32>()), Vec::new());
    host.try_reserve_exact(len)?;
    (0..len).into_par_iter().map(|index| noise(index as u64)).collect_into_vec(&mut host);
    let sum = Sum.reduce(&host)?;
    Ok((host, sum))
}

fn pageable(trial: &mut Trial<'_>) -> Result {
    let (device, (host, sum)) = (&trial.data.device, host_data(trial.data, GIB)?);
    let streamed = || same("the streamed sum", Sum.reduce(device.streamed(&host))?, sum);
    let uploaded = || same("the uploaded sum", Sum.reduce(&device.upload(&host)?)?, sum);
    Race::new(streamed).reference("upload and reduce", Some(1.0 / 3.0), uploaded).run(trial)
}

fn pinned(trial: &mut Trial<'_>) -> Result {
    let (device, (host, sum)) = (&trial.data.device, host_data(trial.data, GIB)?);
    let (mut pinned, mut buffer) = (device.pinned(host.len(), 0.0)?, device.filled(host.len(), 0.0)?);
    pinned.copy_from_slice(&host);
    let streamed = || same("the streamed sum", Sum.reduce(device.streamed(&pinned))?, sum);
    Race::new(streamed).reference("one copy", Some(1.0 / 0.9), || Ok(buffer.copy_from(&pinned)?)).run(trial)
}

/// The most GPU memory that a fresh device holds, looked at after each piece and at the end.
fn held(trial: &mut Trial<'_>, bytes: usize) -> Result {
    let (device, (host, sum)) = (trial.data.device.with_new_stream()?, host_data(trial.data, bytes)?);
    let most = AtomicU64::new(0);
    let look = |_, _| _ = most.fetch_max(device.counters().held_bytes, Relaxed);
    same("the streamed sum", Sum.reduce(device.streamed_with_progress(&host, &look))?, sum)?;
    trial.record(most.into_inner().max(device.counters().held_bytes) as f64 / MIB as f64, "MiB", 256.0);
    Ok(())
}
