//! A stream, of gpured's own or of another library.

use crate::context::{Context, Current, Lender};
use crate::error::{Error, Result};
use crate::ffi::{self, CUstream};
use crate::library::driver_of;
use crate::uploads::Uploads;
use std::any::Any;
use std::ffi::c_void;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread::{self, ThreadId};

/// A CUDA stream. Work is queued on it through the [`Queue`] that [`Stream::enter`] gives.
pub struct Stream {
    pub(crate) raw: CUstream,
    pub(crate) context: Arc<Context>,
    pub(crate) statistics: Statistics,
    pub(crate) held_bytes: AtomicU64,
    pub(crate) uploads: Uploads,
    /// Tells apart, in messages, the streams of one GPU.
    label: Option<u64>,
    /// Whether its device is gone, while a lender keeps the stream itself alive.
    is_orphan: AtomicBool,
    /// `None` for a stream of gpured's own, which nothing can capture.
    foreign: Option<Foreign>,
}

/// What has been done on a stream so far.
#[derive(Default)]
#[allow(missing_docs, reason = "`gpured::Counters` describes them")]
pub struct Statistics {
    pub launches: AtomicU64,
    pub allocations: AtomicU64,
    pub compilations: AtomicU64,
    pub cache_hits: AtomicU64,
}

/// What is particular to another library's stream.
struct Foreign {
    lender: Option<Lender>,
    /// For a per-thread stream, the only thread that can name it.
    thread: Option<ThreadId>,
    side_stream: OnceLock<Arc<Stream>>,
}

// SAFETY: the driver lets any thread use a stream.
unsafe impl Send for Stream {}
// SAFETY: as above.
unsafe impl Sync for Stream {}

fn new_label() -> Option<u64> {
    static STREAMS: AtomicU64 = AtomicU64::new(1);
    Some(STREAMS.fetch_add(1, Relaxed))
}

impl Stream {
    /// A new stream, which messages call by its GPU's name alone.
    pub fn new(context: Arc<Context>) -> Result<Arc<Self>> {
        Self::labelled(context, None)
    }

    /// A new stream on the same GPU, which messages tell from this one.
    pub fn sibling(&self) -> Result<Arc<Self>> {
        Self::labelled(self.context.clone(), new_label())
    }

    fn labelled(context: Arc<Context>, label: Option<u64>) -> Result<Arc<Self>> {
        let _current = context.enter()?;
        // SAFETY: the context is current.
        let raw = unsafe { cu_get!(cuStreamCreate(ffi::STREAM_NON_BLOCKING)) }?;
        Ok(Self::of(raw, context, label, None))
    }

    /// Another library's `CUstream`. If `context` is null, the driver is asked for it.
    ///
    /// # Safety
    /// `raw` is a stream of `context`. `lender` keeps both alive, or they outlive the result.
    pub unsafe fn adopt(raw: *mut c_void, mut context: *mut c_void, lender: Option<Lender>) -> Result<Arc<Self>> {
        driver_of(0)?;
        // SAFETY: the driver is loaded, and the caller vouches for the stream and its context.
        let context = unsafe {
            if context.is_null() {
                cu!(cuStreamGetCtx(raw, &mut context))?;
            }
            Context::adopt(context, lender.clone())?
        };
        let thread = (raw.addr() == ffi::STREAM_PER_THREAD).then(|| thread::current().id());
        Ok(Self::of(raw, context, new_label(), Some(Foreign { lender, thread, side_stream: OnceLock::new() })))
    }

    fn of(raw: CUstream, context: Arc<Context>, label: Option<u64>, foreign: Option<Foreign>) -> Arc<Self> {
        let (statistics, held_bytes, uploads, is_orphan) = Default::default();
        Arc::new(Self { raw, context, statistics, held_bytes, uploads, label, is_orphan, foreign })
    }

    /// Its context.
    #[inline]
    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// What has been done on it.
    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }

    /// The bytes of GPU memory that are allocated in its order, or kept by graphs that it captured.
    pub fn held_bytes(self: &Arc<Self>) -> u64 {
        self.and_its_side().map(|stream| stream.held_bytes.load(Relaxed)).sum()
    }

    /// Whether it is another library's, which may capture it into a graph.
    #[inline]
    pub fn can_be_captured(&self) -> bool {
        self.foreign.is_some()
    }

    /// What it was [adopted](Self::adopt) with.
    pub fn lender(&self) -> Option<&dyn Any> {
        Some(&**self.foreign.as_ref()?.lender.as_ref()?)
    }

    /// A stream that runs work while this one is being captured.
    pub(crate) fn side_stream(&self) -> Result<&Arc<Self>> {
        let side = &self.foreign.as_ref().expect("only another library's stream is captured").side_stream;
        match side.get() {
            Some(side) => Ok(side),
            None => Self::labelled(self.context.clone(), self.label).map(|new| side.get_or_init(|| new)),
        }
    }

    pub(crate) fn and_its_side(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Self>> {
        [self].into_iter().chain(self.foreign.as_ref().and_then(|foreign| foreign.side_stream.get()))
    }

    /// For when its device is gone: lets any other device free what graphs still hold. A stream without a lender may
    /// not outlive its device, so that one's memory stays.
    pub fn leave_to_others(self: &Arc<Self>) {
        self.and_its_side().for_each(|stream| stream.is_orphan.store(self.lender().is_some(), Relaxed));
    }

    /// Another thread's per-thread stream is left to that thread: freeing from here would spoil any capture.
    pub(crate) fn is_orphan_in_reach(&self) -> bool {
        self.is_orphan.load(Relaxed) && !self.is_out_of_reach()
    }

    /// Whether it is a per-thread stream, which only the thread that adopted it can enter.
    pub fn is_bound_to_a_thread(&self) -> bool {
        self.foreign.as_ref().is_some_and(|foreign| foreign.thread.is_some())
    }

    pub(crate) fn is_out_of_reach(&self) -> bool {
        self.foreign.as_ref().and_then(|foreign| foreign.thread).is_some_and(|home| home != thread::current().id())
    }

    /// Makes its context current on this thread, for as long as the result lives.
    pub fn enter(self: &Arc<Self>) -> Result<Queue<'_>> {
        if self.is_out_of_reach() {
            let reason = format!("{self} is on another thread's per-thread stream; make a device on each thread");
            return Err(Error::Unsupported { reason });
        }
        let (current, mut status) = (self.context.enter()?, ffi::CAPTURE_STATUS_NONE);
        if self.can_be_captured() {
            // SAFETY: the stream is alive, and its context is current.
            unsafe { cu!(cuStreamIsCapturing(self.raw, &mut status)) }?;
        }
        Ok(Queue { stream: self, is_capturing: status != ffi::CAPTURE_STATUS_NONE, _current: current })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let in_reach = (!self.is_out_of_reach()).then_some(self.raw);
        self.uploads.hand_over(&self.context, in_reach);
        if self.foreign.is_none() {
            // SAFETY: nothing refers to the stream any more. The driver keeps it until its work has run.
            let _ = self.context.enter().and_then(|_current| unsafe { cu!(cuStreamDestroy_v2(self.raw)) });
        }
    }
}

impl fmt::Display for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cuda:{} ({}", self.context.ordinal, self.context.model.name)?;
        self.label.map_or(Ok(()), |label| write!(f, ", stream {label}"))?;
        f.write_str(")")
    }
}

/// A stream whose context is current on this thread.
pub struct Queue<'a> {
    pub(crate) stream: &'a Arc<Stream>,
    is_capturing: bool,
    _current: Current,
}

impl<'a> Queue<'a> {
    /// Its stream.
    #[inline]
    pub fn stream(&self) -> &'a Arc<Stream> {
        self.stream
    }

    /// Whether work goes into a graph. What a graph cannot record is then refused.
    #[inline]
    pub fn is_capturing(&self) -> bool {
        self.is_capturing
    }

    /// Fails, with the capture intact, if the stream is being captured. `action` is what the call would do.
    #[inline]
    pub fn refuse_capture(&self, action: &str) -> Result<()> {
        if !self.is_capturing {
            return Ok(());
        }
        let reason = format!(
            "this call would {action}, which a CUDA graph cannot record; while a stream is being captured, \
             use only `_into` calls whose inputs and outputs are on the GPU"
        );
        Err(Error::Unsupported { reason })
    }

    /// Waits for all the work on the stream.
    pub fn synchronize(&self) -> Result<()> {
        self.refuse_capture("wait for the GPU")?;
        // SAFETY: the stream is alive.
        unsafe { cu!(cuStreamSynchronize(self.stream.raw)) }
    }
}
