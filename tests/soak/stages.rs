//! Stages and updates in place, and their failures.

use crate::common::Outcome;
use crate::failures::{expect_panic, fussy};
use crate::keys::probed_by_key;
use crate::probe::*;
use crate::worker::Call;
use gpured::ops::Min;
use gpured::{Error, in_place, prelude::*};

/// Each item mixed with the result of its row.
fn mixed_in_rows(items: &[u32], columns: usize) -> Vec<u32> {
    let mixed = |(row, whole): (&[u32], u32)| row.iter().map(|&v| knot(v, whole)).collect::<Vec<_>>();
    items.chunks(columns).map(|row| (row, probed(row))).flat_map(mixed).collect()
}

pub fn fused(call: &mut Call<'_>) -> Outcome {
    let ((host, x), columns) = (call.draw(), call.columns);
    let mix = lambda!(|(v, whole): (u32, u32)| knot(v, whole));
    let got = x.chunks(columns).with(Probe).map(mix).with(Probe).map(mix).collect()?;
    assert_same(&got.to_vec()?, &mixed_in_rows(&mixed_in_rows(host, columns), columns), columns);
    Ok(())
}

/// A stage by key is not fused, so it goes through a buffer of its own.
pub fn update_by_key(call: &mut Call<'_>) -> Outcome {
    let ((host, _), keys) = (call.draw(), call.keys());
    let (mut x, on_device) = (call.device().upload(host)?, call.device().upload(&keys)?);
    in_place(&mut x)
        .by_key(&on_device, call.rows)
        .with(Probe)
        .map(lambda!(|(v, whole)| knot(v, whole)))
        .write_back()?;
    let wholes = probed_by_key(host, &keys, call.rows);
    let want: Vec<_> = host.iter().zip(&keys).map(|(&v, &key)| knot(v, wholes[key as usize])).collect();
    assert_same(&x.to_vec()?, &want, host.len());
    Ok(())
}

pub fn update_and_reduce(call: &mut Call<'_>) -> Outcome {
    let ((left, _), (right, y)) = (call.draw(), call.draw());
    let mut x = call.device().upload(left)?;
    let got = Probe.reduce(in_place(&mut x).zip(y).map(lambda!(|(p, q)| knot(p, q))).writing_back())?;
    let want: Vec<_> = left.iter().zip(right).map(|(&p, &q)| knot(p, q)).collect();
    assert_eq!(got, probed(&want));
    assert_same(&x.to_vec()?, &want, left.len());
    Ok(())
}

/// The failure sticks to the buffer until all of it is overwritten.
pub fn update_panic(call: &mut Call<'_>) -> Outcome {
    let ((fresh, _), poison) = (call.draw(), call.random.below(2));
    let mut host = vec![2; fresh.len()];
    host[call.random.below(fresh.len())] = poison as u32;
    let mut x = call.device().upload(&host)?;
    expect_panic(call.device(), poison, || {
        in_place(&mut x).map(lambda!(|v| fussy(v, v))).write_back()?;
        x.to_vec().map(drop)
    });
    assert_eq!(x.to_vec().is_err(), call.device().is_gpu());
    x.copy_from(fresh)?;
    assert_same(&x.to_vec()?, fresh, fresh.len());
    Ok(())
}

pub fn item_in_no_group(call: &mut Call<'_>) -> Outcome {
    let ((host, x), last) = (call.draw(), call.rows * call.columns - 1);
    let got = x.segments(&[0, host.len() / 2, last]).with(Min).collect().and_then(|pairs| pairs.to_vec()).map(drop);
    assert!(matches!(got, Err(Error::Empty { group, .. }) if group == last), "item {last} gave {got:?}");
    Ok(())
}
