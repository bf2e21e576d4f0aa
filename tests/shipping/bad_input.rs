//! What is refused before anything is compiled or installed.

use crate::Outcome;
use gpured::ops::{Max, Sum};
use gpured::prelude::*;
use gpured::{Error, KernelBundle};

fn refusal(generations: &[&str], calls: impl FnOnce(&Device) -> gpured::Result<()>) -> String {
    format!("{:?}", KernelBundle::record(generations, calls).unwrap_err())
}

fn total(device: &Device) -> gpured::Result<()> {
    Sum.reduce(&device.upload(&[1u32, 2])?).map(drop)
}

#[test]
fn a_recording_needs_generations_and_calls() {
    assert!(refusal(&[], total).contains("at least one GPU generation"));
    for name in ["", "90", "sm_", "sm_35", "sm_+90", "sm_90a", "hopper", "sm_99999999999"] {
        assert!(refusal(&["sm_90", name], total).starts_with(&format!("Unsupported: `{name}` is no GPU generation")));
    }
    assert!(refusal(&["sm_91"], total).starts_with("Unavailable: an NVRTC that compiles for sm_91"));
    assert!(refusal(&["sm_90"], |cpu| Max.reduce(&cpu.upload(&[0u32; 0])?).map(drop)).starts_with("Empty"));
    let elsewhere = |cpu: &Device| std::thread::scope(|scope| scope.spawn(|| total(cpu)).join().unwrap());
    assert!(refusal(&["sm_90"], elsewhere).contains("nothing was recorded"));
}

#[test]
fn an_inner_recording_keeps_its_calls_to_itself_even_if_it_panics() {
    let inner = || KernelBundle::record(&["sm_90"], |cpu| total(cpu).map(|()| panic!("in the calls")));
    let survive_it = || assert!(std::panic::catch_unwind(inner).is_err());
    let only_inner = |_: &Device| {
        survive_it();
        Ok(())
    };
    assert!(refusal(&["sm_91"], only_inner).contains("nothing was recorded"));
    let then_its_own = |cpu: &Device| {
        survive_it();
        total(cpu)
    };
    assert!(refusal(&["sm_91"], then_its_own).contains("an NVRTC that compiles for sm_91"));
}

/// A file with the right checksums.
fn framed(version: u16, body: &[u8]) -> Vec<u8> {
    let summed = |bytes: &[u8]| [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat();
    let header = [&b"gpukrn"[..], &version.to_le_bytes(), &(24 + body.len()).to_le_bytes()].concat();
    [summed(&header), summed(body)].concat()
}

#[test]
fn other_formats_are_refused() -> Outcome {
    let kernel = |image_bytes: u64| [&[7; 40][..], &image_bytes.to_le_bytes(), b"image"].concat();
    assert_eq!(KernelBundle::from_bytes(&framed(1, &kernel(5)))?.to_bytes(), framed(1, &kernel(5)));

    let error = KernelBundle::from_bytes(&framed(2, &kernel(5))).unwrap_err();
    assert_eq!(format!("{error:?}"), "Unsupported: the kernel bundle is stored in version 2, and this gpured reads 1");
    let (longer, partial) = ([framed(1, &kernel(5)), vec![0]].concat(), Sum.partial(&[1u32], 0)?.to_bytes());
    for bytes in
        [4, 6, u64::MAX].map(|image_bytes| framed(1, &kernel(image_bytes))).into_iter().chain([longer, partial])
    {
        assert!(matches!(KernelBundle::from_bytes(&bytes), Err(Error::Damaged { what: "kernel bundle", .. })));
    }
    Ok(())
}
