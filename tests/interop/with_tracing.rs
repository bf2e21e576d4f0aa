use crate::Outcome;
use gpured::prelude::*;

#[reduction]
fn traced_xor(a: u32, b: u32) -> u32 {
    a ^ b
}

#[test]
fn events_tell_the_device_the_compilation_and_the_plan() -> Outcome {
    let log = tempfile::NamedTempFile::new()?;
    // For the whole process, as a subscriber of one thread can miss events that other threads reach first.
    tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(log.reopen()?).init();
    let device = Device::auto()?;
    assert_eq!(TracedXor.reduce(&device.upload(&[5u32, 3])?)?, 6);

    let log = String::from_utf8_lossy(&std::fs::read(log.path())?).into_owned();
    let has = |words: &[&str]| log.lines().any(|line| words.iter().all(|word| line.contains(word)));
    assert!(has(&["chose a device", &device.to_string()]));
    assert_eq!(has(&[" a kernel", "gpured_traced_xor"]), device.is_gpu());
    assert_eq!(has(&["launching", "traced_xor", "blocks=1"]), device.is_gpu());
    Ok(())
}
