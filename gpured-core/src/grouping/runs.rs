use super::{IntoOffsets, Source};
use crate::array::Array;
use crate::buffer::Buffer;
use crate::call::Call;
use crate::cuda;
use crate::device::Device;
use crate::error::{Result, expect_length};
use crate::input::{Input, View};
use crate::job::Grouping;
use crate::lang::Value;
use crate::operator::Reduction;
use crate::sealed::Sealed;

/// The types of the keys of [`Input::runs`]: the integers and `bool`.
#[diagnostic::on_unimplemented(message = "the keys of runs are integers or `bool`, not `{Self}`")]
pub trait Key: Value + Eq + Sealed {}

macro_rules! keys {
    ($($key:ty),*) => {$(
        impl Sealed for $key {}
        impl Key for $key {}
    )*};
}

keys!(bool, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

/// An input in runs of equal keys. See [`Input::runs`].
#[derive(Clone, Copy, Debug)]
#[must_use = "a grouping does nothing until a verb reduces it"]
pub struct Runs<'a, I, K> {
    input: I,
    keys: View<'a, K>,
}

impl<'a, I, K> Runs<'a, I, K> {
    pub(crate) fn new(input: I, keys: View<'a, K>) -> Self {
        Self { input, keys }
    }
}

impl<I, K> Sealed for Runs<'_, I, K> {}

impl<I: Input, K: Key> Source for Runs<'_, I, K> {
    type Item = I::Item;
    type Output<R: Value> = (Buffer<K>, Buffer<R>);

    fn reduce_with<Op: Reduction<I::Item>>(self, op: &Op) -> Result<(Buffer<K>, Buffer<Op::Out>)> {
        let keys = self.keys.contiguous("`runs`")?;
        let mut bindings = Call::bind(op, &self.input)?;
        expect_length("the list of keys", bindings.leaves[0].layout.shape.items(), keys.len)?;
        bindings.site.admit(keys.device())?;
        let (run_keys, starts) = find_runs(bindings.site.device(), keys)?;
        let results = Call::new(op, &self.input, &Grouping::Segments(starts.into_cuts()))?.into_buffer()?;
        Ok((run_keys, results))
    }
}

/// The key of each run, and the offsets that cut the runs.
fn find_runs<K: Key>(device: &Device, keys: Array<'_>) -> Result<(Buffer<K>, Buffer<u64>)> {
    if let Some(gpu) = device.gpu.as_ref().filter(|_| keys.is_on_gpu() && keys.len > 0) {
        let runs = cuda::RunCount::new(gpu, keys)?;
        let mut starts = device.filled(runs.total + 1, 0u64)?;
        // SAFETY: `write` fills both arrays, whose lengths it has just counted.
        let run_keys = unsafe { Buffer::written_by(device, runs.total, |out| runs.write(starts.array_mut(), out)) }?;
        return Ok((run_keys, starts));
    }
    // SAFETY: keys that are not empty are `K`s on the host here.
    let keys = if keys.len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(keys.pointer::<K>(), keys.len) } };
    let (mut run_keys, mut starts, mut end) = (Vec::new(), vec![0], 0);
    for run in keys.chunk_by(K::eq) {
        end += run.len() as u64;
        run_keys.push(run[0]);
        starts.push(end);
    }
    Ok((device.upload(&run_keys)?, device.upload(&starts)?))
}
