//! Where on the GPU a call writes its results and its failure, and how they reach the host.

use crate::error::Result;
use crate::job::Mode;
use crate::memory::status::{self, ABANDONED};
use crate::memory::{Allocation, ArrayMut, Gpu};
use gpured_driver::{DeviceSlice, HostSlot, Queue};
use smallvec::SmallVec;

/// Host results of up to this many bytes in all are written straight to a slot.
const SLOT_BYTES: usize = 16 << 10;

pub struct OutputPlaces<'o, 'a> {
    arrays: &'o mut [ArrayMut<'a>],
    mode: Mode,
    /// For each host array, the memory that the kernels write in its place. Empty if they write to `slot`.
    stand_ins: SmallVec<[Option<Allocation>; 2]>,
    slot: Option<HostSlot>,
    pub addresses: SmallVec<[u64; 2]>,
    /// The address of each output's status, or 0.
    pub sinks: SmallVec<[u64; 2]>,
    /// A bit for each sink that the kernels must clear.
    pub stale_sinks: u64,
    pub signal: u64,
}

/// The ways in which a call's kernels deal with the statuses of its outputs.
#[derive(Clone, Copy, PartialEq)]
pub enum Failures {
    /// They know nothing of statuses.
    Ignored,
    /// They cannot fail, and clear a stale status.
    None,
    /// They only pass on an input's failure. One thread does that, so it can also clear a stale status.
    Inherited,
    /// Any thread may record one, so a stale status must be cleared before the launch.
    Own,
}

impl<'o, 'a> OutputPlaces<'o, 'a> {
    /// `signals` tells whether the call's kernel can signal once it has written all its results.
    #[inline]
    pub fn new(
        gpu: &Gpu,
        queue: &Queue<'_>,
        arrays: &'o mut [ArrayMut<'a>],
        mode: Mode,
        signals: bool,
    ) -> Result<Self> {
        if !arrays.iter().all(ArrayMut::is_on_gpu) {
            queue.refuse_capture("wait for a result on the host")?;
        }
        let (stand_ins, addresses, sinks) = Default::default();
        let mut outputs = Self { arrays, mode, stand_ins, slot: None, addresses, sinks, stale_sinks: 0, signal: 0 };
        if let [only] = &outputs.arrays[..]
            && (only.len() == 1 || only.len().saturating_mul(only.element().size) <= SLOT_BYTES)
            && mode == Mode::Overwrite
            && !only.is_on_gpu()
        {
            let slot = outputs.slot.insert(gpu.host_slots.take(queue, only.len() * only.element().size)?);
            let [signal, status, values] = slot.addresses();
            outputs.signal = if signals { signal } else { 0 };
            outputs.sinks.push(status);
            outputs.addresses.push(values);
            return Ok(outputs);
        }
        for array in &*outputs.arrays {
            array.allocation().map_or(Ok(()), |allocation| allocation.share_with_graph(queue))?;
            let stand_in = match mode {
                _ if array.is_on_gpu() => None,
                Mode::Overwrite => Some(Allocation::for_results(queue, array.len(), array.element().size)?),
                Mode::Accumulate => Some(array.as_array().upload(queue)?),
            };
            outputs.addresses.push(stand_in.as_ref().map_or(array.address(), |stand_in| stand_in.items().address()));
            outputs.stand_ins.push(stand_in);
        }
        Ok(outputs)
    }

    /// Whether one of several outputs that are accumulated into may have failed, which the kernel passes on to the others.
    pub fn may_share_a_failure(&self, queue: &Queue<'_>) -> bool {
        let may_have_failed = |array: &ArrayMut<'_>| {
            array.allocation().map_or(array.is_on_gpu(), |allocation| allocation.status(queue).is_some())
        };
        self.mode == Mode::Accumulate && self.arrays.len() > 1 && self.arrays.iter().any(may_have_failed)
    }

    /// Readies the statuses. From here on the call must launch its kernels, or `abandon` the outputs. One that
    /// `is_input` keeps its failure.
    #[inline]
    pub fn begin(
        &mut self,
        gpu: &Gpu,
        queue: &Queue<'_>,
        failures: Failures,
        is_input: impl Fn(&Allocation) -> bool,
    ) -> Result<()> {
        let can_fail = matches!(failures, Failures::Inherited | Failures::Own);
        let kernels_clear = matches!(failures, Failures::None | Failures::Inherited) && self.mode == Mode::Overwrite;
        for (array, stand_in) in self.arrays.iter().zip(&self.stand_ins) {
            let is_replaced = self.mode == Mode::Overwrite && !array.allocation().is_some_and(&is_input);
            let overwritten = if is_replaced { array.len() * array.element().size } else { 0 };
            let status = match stand_in.as_ref().or(array.allocation()) {
                Some(allocation) => allocation.begin_write(queue, overwritten, can_fail),
                None => can_fail.then(|| gpu.borrowed_outputs.sink(queue)).transpose()?.map(|sink| (sink, false)),
            };
            let ((sink, is_stale), index) = (status.unwrap_or_default(), self.sinks.len());
            self.sinks.push(sink.address());
            if is_stale && kernels_clear && index < u64::BITS as usize {
                self.stale_sinks |= 1 << index;
            } else if is_stale {
                queue.fill(sink, 0)?;
            }
        }
        Ok(())
    }

    /// Marks the outputs as failed, since a cleared status would vouch for items that nothing has written.
    pub fn abandon(&self, gpu: &Gpu, queue: &Queue<'_>) {
        if self.slot.is_some() {
            // The slot is about to be freed, and an earlier launch of the call may still write to it.
            let _ = queue.synchronize();
            return;
        }
        // A stand-in is dropped unread, so it needs no mark.
        for (array, _) in self.arrays.iter().zip(&self.sinks).filter(|&(array, &sink)| sink != 0 && array.is_on_gpu()) {
            let sink: Option<DeviceSlice<'_>> = match array.allocation() {
                Some(allocation) => allocation.status(queue),
                None => gpu.borrowed_outputs.sink(queue).ok(),
            };
            let _ = sink.map(|sink| queue.fill(sink, ABANDONED));
        }
    }

    /// Waits for the results that go to the host, if there are any.
    ///
    /// # Safety
    /// Kernels have been launched that leave a valid item in each place of each output, or record a failure.
    #[inline]
    pub unsafe fn finish(self, gpu: &Gpu, queue: &Queue<'_>) -> Result<()> {
        if let Some(slot) = self.slot {
            return gpu.host_slots.finish(queue, slot, self.signal != 0, |status, values| {
                // SAFETY: the caller's promise, and no failure is recorded.
                status::outcome(bytemuck::pod_read_unaligned(status)).map(|()| unsafe { self.arrays[0].decode(values) })
            })?;
        }
        self.arrays.iter_mut().zip(&self.stand_ins).try_for_each(|(array, stand_in)| {
            // SAFETY: the caller's promise. A stand-in has its array's type, and is read only if it has not failed.
            unsafe {
                let Some(stand_in) = stand_in else {
                    array.assume_written();
                    return Ok(());
                };
                stand_in.check(queue)?;
                array.download_from(queue, stand_in.items())
            }
        })
    }
}
