//! Where a kernel comes from: the bundle's tuned one, else NVRTC, else the general one, else an error.

use crate::Outcome;
use crate::child::{Recorded, install, own_generation, path, record_if_asked};
use crate::probe::*;
use gpured::prelude::*;
use gpured::{Error, KernelBundle, Offsets, Result};

/// Two versions of one program, alike in every name.
macro_rules! version {
    ($version:ident, $factor:literal) => {
        mod $version {
            #[gpured::reduction(lift = |x: u32| x.wrapping_mul($factor))]
            pub fn total(a: u32, b: u32) -> u32 {
                a.wrapping_add(b)
            }
        }
    };
}

version!(old, 2);
version!(new, 3);

const RECORDER: &str = "fallbacks::record";

/// Calls whose tuned kernels follow the alignment of a slice, a row's length, and the lengths of checked segments.
fn tuned_calls(device: &Device) -> Result<Vec<Vec<u32>>> {
    let (x, offsets) = (device.upload(&words(6000))?, Offsets::new(&device.upload(&[0u32, 3, 5, 4000])?)?);
    Ok(vec![
        vec![Probe.reduce(x.slice(1..))?],
        Probe.reduce(x.segments(&offsets))?.to_vec()?,
        x.chunks(100).with(Probe).map(lambda!(|(word, root)| knot(word, root))).collect()?.to_vec()?,
    ])
}

#[test]
#[ignore = "other tests start it"]
fn record() -> Outcome {
    assert!(record_if_asked(|cpu| tuned_calls(cpu).and(old::Total.reduce(&cpu.upload(&[1, 2])?)).map(drop))?);
    Ok(())
}

/// Without a GPU no kernel is ever needed, and there is nothing to run.
fn with_bundle(run: impl FnOnce(&Recorded) -> Outcome) -> Outcome {
    own_generation()?.map_or(Ok(()), |generation| run(&Recorded::by(RECORDER, &generation, None)?))
}

/// The kernels that `device` has taken from the bundle, and those that it has compiled.
fn origins(device: &Device) -> (u64, u64) {
    let counters = device.counters();
    (counters.cache_hits, counters.compilations - counters.cache_hits)
}

#[track_caller]
fn assert_unavailable<T: std::fmt::Debug>(outcome: Result<T>, words: &[&str]) {
    let Err(Error::Unavailable { reason, .. }) = outcome else { panic!("{outcome:?}") };
    assert!(words.iter().all(|word| reason.contains(word)), "{reason}");
}

#[test]
fn a_kernel_comes_from_the_bundle_or_nvrtc_or_is_an_error() -> Outcome {
    with_bundle(|bundle| {
        bundle.with_nvrtc("fallbacks::beside_nvrtc")?;
        bundle.without_nvrtc("fallbacks::on_general_kernels")?;
        bundle.without_nvrtc("fallbacks::outdated")?;
        bundle.without_nvrtc("fallbacks::damaged")
    })
}

#[test]
#[ignore = "another test starts it"]
fn beside_nvrtc() -> Outcome {
    let device = install()?;
    assert_eq!(tuned_calls(&device)?, tuned_calls(&Device::cpu())?);
    assert_eq!((origins(&device), device.counters().launches), ((4, 0), 4), "each call has its tuned kernel");
    let x = device.upload(&[1, 2, 3, 4, 5, 6])?;
    assert_eq!(old::Total.reduce(x.shape([3, 2]).axis(0))?.to_vec()?, [18, 24]);
    assert_eq!(origins(&device), (4, 1), "a new shape is compiled");
    assert_eq!(new::Total.reduce(&x)?, 63);
    assert_eq!(origins(&device), (4, 2), "and so is a changed operator");
    Ok(())
}

#[test]
#[ignore = "another test starts it"]
fn on_general_kernels() -> Outcome {
    assert_unavailable(Device::auto(), &["pip install nvidia-cuda-nvrtc"]);
    let device = install()?;
    assert_eq!(tuned_calls(&device)?, tuned_calls(&Device::cpu())?);
    assert_eq!(origins(&device), (4, 0));

    let x = device.upload(&[1, 2, 3, 4, 5, 6])?;
    old::Total.prepare(x.shape([3, 2]).axis(0))?;
    assert_eq!(origins(&device), (5, 0), "it prepares the general kernel");
    for _ in 0..2 {
        assert_eq!(old::Total.reduce(x.shape([3, 2]).axis(0))?.to_vec()?, [18, 24]);
        assert_eq!(old::Total.reduce(x.strided(5, [3], [-2]))?, 24);
    }
    assert_eq!(origins(&device), (5, 0));

    let failed = Probe.reduce(x.segments(&device.upload(&[0u32, 4, 2])?)).and_then(|roots| roots.to_vec());
    assert_unavailable(failed, &["`gpured_validate_offsets`"]);
    Ok(())
}

#[test]
#[ignore = "another test starts it"]
fn outdated() -> Outcome {
    let device = install()?;
    let (x, mut total) = (device.upload(&[1, 2])?, device.upload(&[77])?);
    for _ in 0..2 {
        let words = ["`gpured_total_rows`", "(sm_", "has changed since", "Record the bundle again", "pip install"];
        assert_unavailable(new::Total.reduce_into(&x, &mut total), &words);
    }
    assert_unavailable(old::Total.reduce(x.by_key(&[0u8, 0], 1)), &["not recorded in this form"]);
    assert_eq!((total.to_vec()?, old::Total.reduce(&x)?), (vec![77], 6), "nothing is written, and the GPU still works");
    Ok(())
}

#[test]
#[ignore = "another test starts it"]
fn damaged() -> Outcome {
    let mut bytes = std::fs::read(path()?)?;
    assert_eq!(KernelBundle::from_bytes(&bytes)?.to_bytes(), bytes);
    let (mut random, len) = (Random(1), bytes.len());
    for at in (0..64).chain(len - 8..len).chain((0..200).map(|_| random.below(len))) {
        let cut = KernelBundle::from_bytes(&bytes[..at]);
        assert!(matches!(cut, Err(Error::Truncated { found, .. }) if found == at), "{cut:?}");
        bytes[at] ^= 1 << (at % 8);
        let error = KernelBundle::from_bytes(&bytes).unwrap_err().to_string();
        assert!(error.starts_with("the stored kernel bundle is damaged"), "byte {at}: {error}");
        bytes[at] ^= 1 << (at % 8);
    }
    assert_unavailable(Device::auto(), &["pip install nvidia-cuda-nvrtc"]);
    Ok(())
}

#[test]
fn a_bundle_for_another_gpu_is_never_run() -> Outcome {
    let Some(own) = own_generation()? else { return Ok(()) };
    let other = if own.starts_with("sm_8") { "sm_90" } else { "sm_80" };
    let bundle = Recorded::by("fallbacks::record_a_total", other, None)?;
    bundle.with_nvrtc("fallbacks::compiled_for_this_gpu")?;

    let own = Recorded::by("fallbacks::record_a_total", &format!("{other},{own}"), None)?;
    std::fs::copy(own.path(), bundle.path().with_extension("later"))?;
    bundle.without_nvrtc("fallbacks::missing_until_a_second_bundle")
}

#[test]
#[ignore = "another test starts it"]
fn record_a_total() -> Outcome {
    assert!(record_if_asked(|cpu| old::Total.reduce(&cpu.upload(&[1, 2])?).map(drop))?);
    Ok(())
}

#[test]
#[ignore = "another test starts it"]
fn compiled_for_this_gpu() -> Outcome {
    let device = install()?;
    assert_eq!((old::Total.reduce(&device.upload(&[1, 2])?)?, origins(&device)), (6, (0, 1)));
    Ok(())
}

#[test]
#[ignore = "another test starts it"]
fn missing_until_a_second_bundle() -> Outcome {
    let (device, own) = (install()?, own_generation()?.ok_or("there is no GPU")?);
    let x = device.upload(&[1, 2])?;
    assert_unavailable(old::Total.reduce(&x), &["`gpured_total_rows`", "is for sm_", &format!("Record it for {own}")]);

    let later = std::fs::read(path()?.with_extension("later"))?;
    // SAFETY: the parent has had this file recorded too.
    unsafe { KernelBundle::from_bytes(&later)?.install() };
    assert_eq!((old::Total.reduce(&x)?, origins(&device)), (6, (1, 0)));
    Ok(())
}
