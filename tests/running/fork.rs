use crate::Outcome;
use crate::child::run_alone;
use gpured::ops::Sum;
use gpured::{Error, prelude::*};

#[test]
fn a_forked_child_gets_an_error_and_its_parent_goes_on() -> Outcome {
    if Device::auto()?.is_gpu() { run_alone("fork::with_a_child", &[]) } else { Ok(()) }
}

#[test]
#[ignore = "the test above starts it, as other tests' threads could hold locks across the fork"]
fn with_a_child() -> Outcome {
    let x = Device::auto()?.upload(&[1u32, 2])?;
    assert_eq!(Sum.reduce(&x)?, 3);
    // SAFETY: no other thread of this process holds a lock of gpured's, and the child ends without returning.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let refusals = [Sum.reduce(&x).err(), x.to_vec().err(), Device::auto().err(), x.device().synchronize().err()];
        let is_told = |error: &Option<Error>| matches!(error, Some(Error::Unavailable { reason, .. }) if reason.contains("forked"));
        drop(x);
        // SAFETY: it has no requirements.
        unsafe { libc::_exit(i32::from(!refusals.iter().all(is_told))) };
    }
    let mut status = -1;
    // SAFETY: `status` has room for the answer.
    assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
    assert_eq!(Sum.reduce(&x)?, 3);
    Ok(())
}
