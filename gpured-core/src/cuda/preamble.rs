//! What comes ahead of a call's reduction: the table of what is too large for a kernel's arguments, and the launches
//! that decide whether the reduction may run.

use super::arguments::{UPSTREAMS, env_words};
use super::inputs::Inputs;
use super::segments::{Addresses, Segments, unsurveyed};
use super::source::Support;
use crate::driver::{Kernel, Queue, Scratch};
use crate::error::Result;
use crate::job::{Groups, Job};
use smallvec::SmallVec;

pub struct Preamble {
    table: Vec<u64>,
    list_at: usize,
    segments: Option<Segments>,
    /// The kernel that sums up the inputs' statuses, and where in the table they are listed.
    first_failure: Option<(Kernel, usize)>,
}

/// Where the reduction finds what the preamble left.
pub struct Placed {
    pub env: u64,
    pub list: u64,
    pub segments: Option<Addresses>,
}

/// The kernel that is needed where a reduction cannot look at so many statuses itself.
fn first_failure(queue: &Queue<'_>, statuses: usize) -> Result<Option<Kernel>> {
    (statuses > UPSTREAMS).then(|| Support::FirstFailure.kernel(queue)).transpose()
}

impl Preamble {
    /// Loads the kernels that `job` needs if every buffer that it reads has a status by then.
    pub fn prepare(queue: &Queue<'_>, job: &Job<'_>) -> Result<()> {
        let bindings = &job.bindings;
        let mut statuses = bindings.list().map_or(bindings.leaves.len(), <[_]>::len) + bindings.tables().count();
        if let Groups::Ragged { cuts, .. } = job.groups
            && let Some(offsets) = unsurveyed(cuts)
        {
            Support::Survey(offsets.integer).kernel(queue)?;
            // That of the offsets, and the survey's verdict.
            statuses += 2;
        }
        first_failure(queue, statuses).map(drop)
    }

    pub fn new(queue: &Queue<'_>, job: &Job<'_>, env_in_memory: bool, inputs: &mut Inputs) -> Result<Self> {
        let mut table = Vec::new();
        if env_in_memory {
            table.extend(env_words(&job.bindings.captures.bytes));
        }
        let list_at = table.len();
        table.append(&mut inputs.list);
        let segments = match &job.groups {
            Groups::Regular(_) => None,
            Groups::Ragged { walk, cuts, .. } => {
                let vectors = job.bindings.list().unwrap_or_default();
                Some(Segments::new(queue, *cuts, walk.length, vectors, inputs, &mut table)?)
            }
        };
        let statuses = inputs.upstream.len() + usize::from(matches!(segments, Some(Segments::Survey(_))));
        let first_failure = first_failure(queue, statuses)?.map(|kernel| (kernel, table.len()));
        if first_failure.is_some() {
            table.extend_from_slice(&inputs.upstream);
        }
        Ok(Self { table, list_at, segments, first_failure })
    }

    /// Uploads the table, and leaves at most [`UPSTREAMS`] statuses in `inputs`. Nothing fails for want of memory later.
    pub fn place(&mut self, queue: &Queue<'_>, scratch: &mut Scratch, inputs: &mut Inputs) -> Result<Placed> {
        let table = scratch.table(queue, std::mem::take(&mut self.table))?;
        let word_at = |index: usize| table + 8 * index as u64;
        if let Some((kernel, statuses_at)) = self.first_failure {
            let first = scratch.header(queue)?.first_failure;
            // SAFETY: these are the kernel's `Params`, and the table has that many addresses of live statuses.
            unsafe { queue.launch(kernel, 1, 32, &[word_at(statuses_at), inputs.upstream.len() as u64, first]) }?;
            inputs.upstream = SmallVec::from_slice(&[first]);
        }
        let (segments, verdict) =
            self.segments.as_ref().map(|them| them.reserve(queue, scratch, table)).transpose()?.unzip();
        inputs.upstream.extend(verdict.flatten());
        Ok(Placed { env: table, list: word_at(self.list_at), segments })
    }

    /// Launches the survey of the offsets, if there is one.
    pub fn survey(&self, queue: &Queue<'_>, scratch: &mut Scratch) -> Result<()> {
        self.segments.as_ref().map_or(Ok(()), |segments| segments.survey(queue, scratch))
    }
}
