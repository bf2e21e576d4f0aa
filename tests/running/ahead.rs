use crate::Outcome;
use gpured::{prelude::*, stack};

#[reduction(identity = 0)]
fn prepared_xor(a: u32, b: u32) -> u32 {
    a ^ b
}

#[test]
fn a_prepared_call_compiles_nothing_and_preparing_runs_nothing() -> Outcome {
    let device = Device::auto()?.with_new_stream()?;
    let (x, offsets) = (device.upload(&[1u32, 2, 4, 8])?, device.upload(&[0isize, 1, 4])?);
    let (mut out, op) = (device.filled(2, 16u32)?, PreparedXor);
    let rows = || stack([x.slice(..2), x.slice(2..), x.slice(..2)]);
    op.prepare(&x)?;
    op.prepare_into(rows(), &mut out)?;
    op.prepare_accumulate_into(x.segments(&offsets), &mut out)?;
    let prepared = device.counters();
    assert_eq!((prepared.launches, prepared.compilations >= 3), (0, device.is_gpu()));
    assert_eq!(out.to_vec()?, [16, 16]);

    assert_eq!(op.reduce(&x)?, 15);
    op.reduce_into(rows(), &mut out)?;
    op.accumulate_into(x.segments(&offsets), &mut out)?;
    assert_eq!((out.to_vec()?, device.counters().compilations), (vec![5, 6], prepared.compilations));
    assert!(op.prepare(x.axis(1)).is_err() && op.prepare(device.streamed(&[1u32])).is_err());
    Ok(())
}

#[test]
fn a_kernels_name_tells_its_operator() -> Outcome {
    assert!(PreparedXor.cuda_sources(&[1u32])?[0].contains(" gpured_prepared_xor_"));
    Ok(())
}
