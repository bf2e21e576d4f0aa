//! Where on the GPU a call writes its results and its failure, and how they reach the host.

use crate::array::Array;
use crate::driver::status::{ABANDONED, Status};
use crate::driver::{Allocation, Gpu, HostSlot, Queue};
use crate::error::Result;
use crate::job::Mode;
use smallvec::SmallVec;

/// Host results of up to this many bytes in all are written straight to a slot.
const SLOT_BYTES: usize = 16 << 10;

pub struct Outputs<'a> {
    arrays: &'a [Array<'a>],
    /// For each host array, the memory that the kernel writes in its place.
    stand_ins: SmallVec<[Option<Allocation>; 2]>,
    slot: Option<HostSlot>,
    pub addresses: SmallVec<[u64; 2]>,
    /// Each output's status, or 0.
    pub sinks: SmallVec<[u64; 2]>,
    /// A bit for each sink that the kernel must clear.
    pub stale_sinks: u64,
    pub signal: u64,
}

impl<'a> Outputs<'a> {
    /// `signals` tells whether the call's kernel can signal once it has written all its results.
    pub fn new(gpu: &Gpu, queue: &Queue<'_>, arrays: &'a [Array<'a>], mode: Mode, signals: bool) -> Result<Self> {
        if !arrays.iter().all(Array::is_on_gpu) {
            queue.refuse_capture("wait for a result on the host")?;
        }
        let (stand_ins, addresses, sinks) = Default::default();
        let mut outputs = Self { arrays, stand_ins, slot: None, addresses, sinks, stale_sinks: 0, signal: 0 };
        if let [only] = arrays
            && (only.len == 1 || only.len.saturating_mul(only.element.size) <= SLOT_BYTES)
            && mode == Mode::Overwrite
            && !only.is_on_gpu()
        {
            let [signal, status, value] =
                outputs.slot.insert(gpu.host_slots.take(queue, only.len * only.element.size)?).addresses();
            outputs.signal = if signals { signal } else { 0 };
            outputs.sinks.push(status);
            outputs.addresses.push(value);
            return Ok(outputs);
        }
        for &array in arrays {
            array.allocation().map_or(Ok(()), |allocation| allocation.share_with_graph(queue))?;
            let stand_in = match mode {
                _ if array.is_on_gpu() => None,
                Mode::Overwrite => Some(Allocation::on(queue, array.len, array.element.size)?),
                Mode::Accumulate => Some(array.upload(queue)?),
            };
            outputs.addresses.push(stand_in.as_ref().map_or(array.address, Allocation::address));
            outputs.stand_ins.push(stand_in);
        }
        Ok(outputs)
    }

    /// Readies the statuses. From here on the call must launch its kernels, or `abandon` the outputs.
    ///
    /// A kernel that can only inherit a failure has one thread that writes statuses, so it clears them itself.
    pub fn begin(
        &mut self,
        gpu: &Gpu,
        queue: &Queue<'_>,
        mode: Mode,
        own_failures: bool,
        inherits: bool,
    ) -> Result<()> {
        let can_fail = own_failures || inherits;
        for (array, stand_in) in self.arrays.iter().zip(&self.stand_ins) {
            let overwritten = if mode == Mode::Overwrite { array.len * array.element.size } else { 0 };
            let status = match stand_in.as_ref().or(array.allocation()) {
                Some(allocation) => allocation.begin_write(queue, overwritten, can_fail),
                None => can_fail.then(|| gpu.loan_status.sink(queue)).transpose()?.map(|sink| (sink, false)),
            };
            let (sink, is_stale) = status.unwrap_or_default();
            if is_stale && !own_failures && mode == Mode::Overwrite && self.sinks.len() < u64::BITS as usize {
                self.stale_sinks |= 1 << self.sinks.len();
            } else if is_stale {
                // SAFETY: a sink is a status that is still alive.
                unsafe { queue.set_bytes(sink, 0, size_of::<Status>()) }?;
            }
            self.sinks.push(sink);
        }
        Ok(())
    }

    /// Marks the outputs as failed, since a cleared status would vouch for items that nothing has written.
    pub fn abandon(&self, queue: &Queue<'_>) {
        if self.slot.is_some() {
            // The slot is about to be freed, and an earlier launch of the call may still write to it.
            let _ = queue.synchronize();
            return;
        }
        for &sink in self.sinks.iter().filter(|&&sink| sink != 0) {
            // SAFETY: a sink is a status that is still alive.
            let _ = unsafe { queue.set_bytes(sink, ABANDONED, size_of::<Status>()) };
        }
    }

    /// Waits for the results that go to the host, if there are any.
    ///
    /// # Safety
    /// The kernels have been launched, and the host arrays are writable.
    pub unsafe fn finish(self, gpu: &Gpu, queue: &Queue<'_>) -> Result<()> {
        if let Some(slot) = self.slot {
            // SAFETY: a slot whose status is clear holds a valid result for each item.
            return gpu
                .host_slots
                .finish(queue, slot, self.signal != 0, |values| unsafe { self.arrays[0].decode(values) });
        }
        self.arrays.iter().zip(&self.stand_ins).try_for_each(|(array, stand_in)| {
            // SAFETY: the caller's promise; a stand-in has its array's length and type.
            stand_in.as_ref().map_or(Ok(()), |stand_in| unsafe { array.download_from(stand_in) })
        })
    }
}
