//! Scans, compaction and windows, and their failures.

use crate::calls::Unplaced;
use crate::common::{Outcome, tree};
use crate::keys::{of_each_key, stamped};
use crate::probe::*;
use crate::worker::Call;
use gpured::ops::Max;
use gpured::{Error, prelude::*};

fn scanned(leaves: &[u32]) -> Vec<u32> {
    prefixes(&leaves.iter().copied().map(Some).collect::<Vec<_>>()).into_iter().flatten().collect()
}

pub fn flat(call: &mut Call<'_>) -> Outcome {
    let (host, x) = call.draw();
    assert_same(&x.scan(Probe).collect()?.to_vec()?, &scanned(&stamped(host)), host.len());
    Ok(())
}

pub fn by_key(call: &mut Call<'_>) -> Outcome {
    let ((host, x), keys) = (call.draw(), call.keys());
    let got = x.by_key(&call.device().upload(&keys)?, call.rows).scan(Probe).collect()?.to_vec()?;
    let want: Vec<_> = of_each_key(&stamped(host), &keys, call.rows).iter().map(|leaves| scanned(leaves)).collect();
    assert_same(&of_each_key(&got, &keys, call.rows).concat(), &want.concat(), host.len());
    Ok(())
}

pub fn compact(call: &mut Call<'_>) -> Outcome {
    let ((host, x), bound) = (call.draw(), call.random.word());
    let (kept, mut want) = (x.filter(lambda!(|v| v < bound)), host.to_vec());
    want.retain(|&v| v < bound);
    assert_same(&kept.collect()?.to_vec()?, &want, bound);

    let (mut out, mut count) = (call.device().filled(host.len(), bound)?, call.device().filled(1, 0u64)?);
    kept.compact_into(&mut out, &mut count)?;
    assert_eq!(count.to_vec()?, [want.len() as u64]);
    want.resize(host.len(), bound);
    assert_same(&out.to_vec()?, &want, bound);
    Ok(())
}

pub fn windows(call: &mut Call<'_>) -> Outcome {
    let ((host, x), width) = (call.draw(), call.rows);
    let want: Vec<_> = host.windows(width).map(|window| tree(window, knot)).collect();
    assert_same(&Unplaced.reduce(x.windows(width))?.to_vec()?, &want, width);
    Ok(())
}

pub fn empty_prefix(call: &mut Call<'_>) -> Outcome {
    let (host, x) = call.draw();
    let got = x.scan(Max).exclusive().from_end().collect().and_then(|greatest| greatest.to_vec()).map(drop);
    assert!(matches!(got, Err(Error::Empty { group, .. }) if group == host.len() - 1), "{got:?}");
    Ok(())
}

pub fn no_room_to_compact(call: &mut Call<'_>) -> Outcome {
    let (host, x) = call.draw();
    let want = (host.len(), call.random.below(host.len()));
    let got = x.filter(lambda!(|v| v > 0)).compact_into(&mut call.device().filled(want.1, 0u32)?, &mut [0]);
    assert!(matches!(got, Err(Error::LengthMismatch { expected, found, .. }) if (expected, found) == want), "{got:?}");
    Ok(())
}
