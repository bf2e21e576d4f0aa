//! Updates in place, and items that are stored on their way to a reduction.

use crate::common::*;
use crate::model::*;
use crate::probe::*;
use gpured::ops::{Max, Sum};
use gpured::{in_place, prelude::*};

#[test]
fn an_update_and_its_reduction_take_one_pass() -> Outcome {
    let device = Device::auto()?;
    for len in [0, 1, 777, 4096, 12_289, scaled(3_000_000) / 4 * 4] {
        let (host, others) = (words(len), words(len + 1).split_off(1));
        let (mut x, y) = (device.upload(&host)?, device.upload(&others)?);
        let stepped = chain!(in_place(&mut x), &y; zip).writing_back();
        let chain = chain!(stepped, &y; zip filter);
        assert!(len == 0 || Probe.explain(&chain)?.passes() == 1);
        let model = Model::new(&host, between(&[0, len])).zip(&others);
        let stored = model.collect();
        assert_eq!(Probe.reduce(chain)?, model.zip(&others).filter(&[]).reduce()[0], "{len}");
        assert_same(&x.to_vec()?, &stored, len);
    }
    Ok(())
}

#[test]
fn stages_update_in_place_whether_they_are_held_or_not() -> Outcome {
    let (device, host) = (Device::auto()?, words(12_000));
    let (mut x, rows) = (device.upload(&host)?, between(&[0, 3000, 6000, 9000, 12_000]));
    chain!(in_place(&mut x).shape([4, 3000]).axis(1), (); with scan).write_back()?;
    let once = Model::new(&host, rows).with(&[]).scan(&[]).collect();
    assert_same(&x.to_vec()?, &once, "rows");

    chain!(in_place(&mut x).shape([3000, 4]).axis(0), (); with).write_back()?;
    let twice = Model::new(&once, (0..4).map(|column| (column..12_000).step_by(4).collect())).with(&[]).collect();
    assert_same(&x.to_vec()?, &twice, "columns");

    // Each result goes to the place of an item that the next needs.
    let want = x.scan(Probe).exclusive().collect()?.to_vec()?;
    in_place(&mut x).scan(Probe).exclusive().write_back()?;
    assert_same(&x.to_vec()?, &want, "exclusive");
    Ok(())
}

#[test]
fn every_destination_can_be_updated() -> Outcome {
    let device = Device::auto()?;
    let (mut x, mut on_host, steps) = (device.upload(&[1i32, 2, 3, 4])?, vec![10i32, 20], device.upload(&[5i32, 6])?);
    in_place((x.slice_mut(1..3), &mut on_host)).map(lambda!(|(p, q)| (q, p))).write_back()?;
    assert_eq!((x.to_vec()?, &on_host[..]), (vec![1, 10, 20, 4], &[2, 3][..]));
    let stepped = in_place(&mut on_host).zip(&steps).map(lambda!(|(v, step)| v + step));
    assert_eq!(Max.reduce(stepped.writing_back())?, 9);
    assert_eq!(on_host, [7, 9]);
    Ok(())
}

#[test]
fn items_are_stored_once_whatever_reads_them() -> Outcome {
    let device = Device::auto()?;
    let mut x = device.upload(&[0u32, 1, 0, 1, 0, 0])?;
    let raised = in_place(&mut x).map(lambda!(|v| v + 1)).writing_back();
    assert_eq!(Sum.reduce((&raised).by_key(&raised, 3))?.to_vec()?, [0, 4, 4]);
    assert_eq!(Sum.reduce(&raised)?, 8);
    assert_eq!(Max.reduce((&raised).zip(&raised).map(lambda!(|(p, q)| p + q)))?, 4);
    assert_eq!(x.to_vec()?, [1, 2, 1, 2, 1, 1]);

    let raised = in_place(&mut x).map(lambda!(|v| v + 1)).writing_back();
    assert_eq!(Sum.reduce((&raised).zip(&raised).map(lambda!(|(p, q)| p * q)))?, 34);
    assert!(Sum.reduce(in_place(&mut x).map(lambda!(|v| v + 1)).writing_back().windows(7))?.is_empty());
    let mut total = [1u64];
    Sum.accumulate_into(in_place(&mut x).map(lambda!(|v| v + 1)).writing_back(), &mut total)?;
    assert_eq!((x.to_vec()?, total), (vec![4, 5, 4, 5, 4, 4], [27]));
    Ok(())
}

#[test]
fn a_chain_stores_between_its_stages() -> Outcome {
    let (device, host, rows) = (Device::auto()?, words(6000), between(&[0, 2000, 4000, 6000]));
    let (x, mut first, mut second) = (device.upload(&host)?, device.filled(6000, 0)?, (vec![0; 6000], vec![0; 6000]));
    let pairs =
        chain!(x.chunks(2000), (); with).storing(&mut first).with(Probe).storing((&mut second.0, &mut second.1));
    let chain = pairs.map(lambda!(|(item, root)| knot(item, root)));
    assert_eq!(Probe.explain(&chain)?.launches(), 1);
    let results = Probe.reduce(chain)?.to_vec()?;

    let once = Model::new(&host, rows).with(&[]);
    assert_same(&first.to_vec()?, &once.collect(), "first");
    assert_same(&second.0, &once.collect(), "items");
    assert_same(&second.1, &once.reduce().into_iter().flat_map(|root| [root; 2000]).collect::<Vec<_>>(), "roots");
    assert_eq!(results, once.with(&[]).reduce());
    Ok(())
}
