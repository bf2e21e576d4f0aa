//! The reductions that must succeed.

use crate::common::{Outcome, tree};
use crate::probe::*;
use crate::worker::Call;
use gpured::ops::Count;
use gpured::{each, prelude::*, stack};

const MOST_PARCELS: usize = 32;

#[reduction(identity = EMPTY)]
pub fn unplaced(left: u32, right: u32) -> u32 {
    knot(left, right)
}

pub fn of_rows(items: &[u32], columns: usize) -> Vec<u32> {
    items.chunks(columns).map(probed).collect()
}

fn of_columns(items: &[u32], columns: usize) -> Vec<u32> {
    (0..columns).map(|at| probed_with_holes(items[at..].iter().step_by(columns).copied().map(Some))).collect()
}

fn of_parts(items: &[u32], offsets: &[usize]) -> Vec<u32> {
    offsets.windows(2).map(|ends| probed(&items[ends[0]..ends[1]])).collect()
}

pub fn flat(call: &mut Call<'_>) -> Outcome {
    let (host, x) = call.draw();
    assert_eq!(Probe.reduce(x)?, probed(host));
    Ok(())
}

pub fn axis(call: &mut Call<'_>) -> Outcome {
    let ((host, x), shape) = (call.draw(), [call.rows, call.columns]);
    assert_same(&Probe.reduce(x.shape(shape).axis(0))?.to_vec()?, &of_columns(host, call.columns), shape);
    Ok(())
}

pub fn into(call: &mut Call<'_>) -> Outcome {
    let ((host, x), mut got) = (call.draw(), vec![0; call.rows]);
    if call.random.below(2) == 0 {
        Probe.reduce_into(x.chunks(call.columns), &mut got)?;
    } else {
        let mut out = call.device().filled(call.rows, 0u32)?;
        Probe.reduce_into(x.chunks(call.columns), &mut out)?;
        got = out.to_vec()?;
    }
    assert_eq!(got, of_rows(host, call.columns));
    Ok(())
}

pub fn accumulate(call: &mut Call<'_>) -> Outcome {
    let ((host, x), mut got) = (call.draw(), [call.random.word()]);
    let want = [knot(got[0], tree(host, knot))];
    if call.random.below(2) == 0 {
        Unplaced.accumulate_into(x, &mut got)?;
        assert_eq!(got, want);
    } else {
        let mut out = call.device().upload(&got)?;
        Unplaced.accumulate_into(x, &mut out)?;
        assert_eq!(out.to_vec()?, want);
    }
    Ok(())
}

pub fn segments(call: &mut Call<'_>) -> Outcome {
    let ((host, x), offsets) = (call.draw(), call.offsets());
    let of_host_offsets = Probe.reduce(x.segments(&offsets))?;
    let of_device_offsets = Probe.reduce(x.segments(&call.device().upload(&offsets)?))?;
    assert_eq!([of_host_offsets.to_vec()?, of_device_offsets.to_vec()?], [&of_parts(host, &offsets)[..]; 2]);
    Ok(())
}

pub fn runs(call: &mut Call<'_>) -> Outcome {
    let ((host, x), offsets, first_key) = (call.draw(), call.offsets(), call.random.word() / 2);
    let want_keys: Vec<u32> = (first_key..).take(call.rows).collect();
    let run = |(ends, &key): (&[usize], &u32)| std::iter::repeat_n(key, ends[1] - ends[0]);
    let keys: Vec<u32> = offsets.windows(2).zip(&want_keys).flat_map(run).collect();
    let (got_keys, got) = Probe.reduce(x.runs(&call.device().upload(&keys)?))?;
    assert_eq!((got_keys.to_vec()?, got.to_vec()?), (want_keys, of_parts(host, &offsets)));
    Ok(())
}

pub fn stacked(call: &mut Call<'_>) -> Outcome {
    let ((host, x), columns) = (call.draw(), call.columns);
    let rows = (0..call.rows).map(|row| x.slice(row * columns..(row + 1) * columns));
    assert_same(&Probe.reduce(stack(rows))?.to_vec()?, &of_columns(host, columns), columns);
    Ok(())
}

pub fn listed(call: &mut Call<'_>) -> Outcome {
    let (draws, mut got) = ([call.draw(), call.draw(), call.draw()], [0; 3]);
    Probe.reduce_into(each([draws[0].1, view(draws[1].0), draws[2].1]), &mut got)?;
    assert_eq!(got, draws.map(|(host, _)| probed(host)));
    Ok(())
}

pub fn fused(call: &mut Call<'_>) -> Outcome {
    let ((left, x), (right, y), salt) = (call.draw(), call.draw(), call.random.word());
    let kept = x.zip(y).map(lambda!(|(p, q)| p.wrapping_sub(q) ^ salt)).filter(lambda!(|v| v & 3 != 0));
    let want = left.iter().zip(right).map(|(p, &q)| Some(p.wrapping_sub(q) ^ salt).filter(|v| v & 3 != 0));
    assert_eq!((Probe, Count).reduce(kept)?, (probed_with_holes(want.clone()), want.flatten().count() as u64));
    Ok(())
}

pub fn table(call: &mut Call<'_>) -> Outcome {
    let ((host, x), entries) = (call.draw(), [(); 8].map(|()| call.random.word()));
    let on_device = call.device().upload(&entries)?;
    let table = on_device.table();
    let want = probed_with_holes(host.iter().map(|&v| Some(entries[v as usize & 7])));
    assert_eq!(Probe.reduce(x.map(lambda!(|v| table[v as usize & 7])))?, want);
    Ok(())
}

pub fn partials(call: &mut Call<'_>) -> Outcome {
    let (host, x) = call.draw();
    let cut = host.len() / 3;
    let (left, right) = (Probe.partial(&host[..cut], 0)?, Probe.partial(x.slice(cut..), cut as u64)?);
    assert_eq!(right.merge(left)?.finish()?, probed(host));
    Ok(())
}

pub fn streamed(call: &mut Call<'_>) -> Outcome {
    let (host, _) = call.draw();
    assert_eq!(Probe.reduce(call.device().streamed(host))?, probed(host));
    Ok(())
}

pub fn host_input(call: &mut Call<'_>) -> Outcome {
    let ((left, x), (right, _)) = (call.draw(), call.draw());
    let want = probed_with_holes(left.iter().zip(right).map(|(p, &q)| Some(p.wrapping_sub(q))));
    assert_eq!(Probe.reduce(x.zip(right).map(lambda!(|(p, q)| p.wrapping_sub(q))))?, want);
    Ok(())
}

/// Drops the input and passes the output on, while the call may still be running.
pub fn send(call: &mut Call<'_>) -> Outcome {
    let (host, _) = call.draw();
    let parcel = (Probe.reduce(call.device().upload(host)?.chunks(call.columns))?, of_rows(host, call.columns));
    let mut parcels = call.parcels.lock().unwrap();
    parcels.push_back(parcel);
    let _unread = (parcels.len() > MOST_PARCELS).then(|| parcels.pop_front());
    drop(parcels);
    Ok(())
}

/// Works on a buffer of any thread's stream, or, if there is none, on this thread's items.
pub fn receive(call: &mut Call<'_>) -> Outcome {
    let Some((buffer, want)) = call.parcels.lock().unwrap().pop_front() else { return flat(call) };
    assert_eq!((Probe.reduce(&buffer)?, buffer.to_vec()?), (probed(&want), want));
    Ok(())
}
