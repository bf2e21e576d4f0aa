use crate::Outcome;
use crate::common::{bits, noise, tree_sum};
use gpured::ops::{Max, Sum};
use gpured::{Error, prelude::*};

#[test]
fn raw_memory_is_read_and_written_in_place() -> Outcome {
    let (device, host) = (Device::auto()?, noise(3001));
    let (x, mut out) = (device.upload(&host)?, device.filled(5, 7.0f32)?);
    // SAFETY: both ranges lie within their buffers, which nothing else uses meanwhile.
    let (items, sums) = unsafe {
        (
            device.borrow_raw(x.as_ptr()?.wrapping_add(1), 3000),
            device.borrow_raw_mut(out.as_mut_ptr()?.wrapping_add(1), 3),
        )
    };
    Sum.reduce_into(items.chunks(1000), sums)?;
    let expected: Vec<f32> = [7.0].into_iter().chain(host[1..].chunks(1000).map(tree_sum)).chain([7.0]).collect();
    assert_eq!(bits(&out.to_vec()?), bits(&expected));
    Ok(())
}

#[test]
fn bytes_are_read_from_any_address_and_no_further_than_they_reach() -> Outcome {
    let (device, host) = (Device::auto()?, (0..5003u32).map(|i| (i * 7) as u8).collect::<Vec<_>>());
    let x = device.upload(&host)?;
    for start in 0..4 {
        // SAFETY: the range lies within the buffer.
        let items = unsafe { device.borrow_raw(x.as_ptr()?.wrapping_add(start), 4999) };
        assert_eq!(Sum.reduce(items)?, host[start..start + 4999].iter().map(|&byte| u64::from(byte)).sum::<u64>());
    }
    Ok(())
}

#[test]
fn a_bad_address_is_an_error() -> Outcome {
    let device = Device::auto()?;
    let x = device.upload(&[1i32, 2, 3])?;
    // SAFETY: the call reads nothing from an address that it refuses, nor from an empty range.
    let sum = |address: *const i32, len| Sum.reduce(unsafe { device.borrow_raw(address, len) });
    assert!(sum(x.as_ptr()?.wrapping_byte_add(2), 1).is_err_and(|error| error.to_string().contains("aligned to 4")));
    assert!(matches!(sum(std::ptr::null(), 1), Err(Error::Unsupported { .. })));
    assert!(matches!(sum(x.as_ptr()?, usize::MAX / 2), Err(Error::Unsupported { .. })));
    assert_eq!(sum(std::ptr::null(), 0)?, 0);
    Ok(())
}

#[test]
fn a_failed_buffer_gives_no_address() -> Outcome {
    let device = Device::auto()?;
    let (x, offsets) = (device.upload(&[4i32, 5])?, device.upload(&[0u32, 0, 2])?);
    let address = Max.reduce(x.segments(&offsets)).and_then(|maxima| maxima.as_ptr());
    assert!(matches!(address, Err(Error::Empty { group: 0, .. })));
    Ok(())
}
