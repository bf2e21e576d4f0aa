//! The offsets of segments on the GPU, and the tasks that their long ones are cut into.

use super::inputs::Inputs;
use super::plan::{THREADS, chunk_log2, chunk_log2_of, shortest_listed, survey_share, task_capacity};
use super::source::Support;
use crate::array::Array;
use crate::driver::status::{self, Status};
use crate::driver::{Allocation, Gpu, Header, Kernel, Queue, Scratch, lock};
use crate::error::Result;
use crate::job::{Cuts, offsets_of};
use crate::layout::MAX_ITEMS;
use crate::offsets::{CheckedCopy, OffsetArray, Offsets, SurveyedOffsets};

/// As in `layers/segment.cuh`.
const CHUNK_BITS: usize = 16;

/// Where the kernel for segments finds the offsets, the tasks and the number of tasks.
pub type Addresses = [u64; 3];

/// A launch that checks offsets and lists their tasks.
pub struct Survey {
    kernel: Kernel,
    offsets: u64,
    count: usize,
    /// What the chunks are sized for.
    items: usize,
}

impl Survey {
    fn new(queue: &Queue<'_>, inputs: &mut Inputs, offsets: OffsetArray<'_>, items: usize) -> Result<Self> {
        let kernel = Support::Survey(offsets.integer).kernel(queue)?;
        Ok(Self { kernel, offsets: inputs.locate(queue, offsets.array)?, count: offsets.array.len, items })
    }

    fn capacity(&self) -> usize {
        task_capacity(self.count - 1, self.items)
    }

    /// Refuses offsets above `limit`, and leaves its findings at `header.survey`.
    ///
    /// # Safety
    /// `tasks` has room for `capacity` tasks.
    unsafe fn launch(&self, queue: &Queue<'_>, header: &Header, limit: usize, tasks: u64) -> Result<()> {
        let (segments, properties) = (self.count - 1, queue.stream.context.model.properties);
        let share = survey_share(self.count, properties);
        let sizes = [self.count, share, limit, chunk_log2(self.items), shortest_listed(segments, self.items)];
        let ([count, each, limit, chunk_log2, shortest], room) =
            (sizes.map(|size| size as u64), self.capacity() as u64);
        let params = [self.offsets, count, each, limit, chunk_log2, shortest, tasks, room, header.tally, header.survey];
        let blocks = self.count.div_ceil(share);
        // SAFETY: these are the kernel's `Params`. It reads `count` offsets, and keeps to `capacity` whatever they are.
        unsafe { queue.launch(self.kernel, blocks, THREADS, &params) }
    }
}

/// The offsets that a call must survey first, if it must.
pub fn unsurveyed(cuts: Cuts<'_>) -> Option<OffsetArray<'_>> {
    match cuts {
        Cuts::Unchecked(offsets) => Some(offsets),
        Cuts::Checked(Offsets { copy: CheckedCopy::Host(offsets), .. }) => Some(OffsetArray::host(offsets)),
        Cuts::Checked(_) | Cuts::Vectors | Cuts::Subtrees(_) => None,
    }
}

/// How a call comes by its offsets and tasks.
pub enum Segments {
    Survey(Survey),
    Known(Addresses),
    /// They are in the call's table, from these words on.
    InTable([usize; 3]),
}

impl Segments {
    pub fn new(
        queue: &Queue<'_>,
        cuts: Cuts<'_>,
        items: usize,
        vectors: &[Array<'_>],
        inputs: &mut Inputs,
        table: &mut Vec<u64>,
    ) -> Result<Self> {
        if let Some(offsets) = unsurveyed(cuts) {
            return Survey::new(queue, inputs, offsets, items).map(Self::Survey);
        }
        let chunk_log2 = chunk_log2_of(cuts, items, queue.stream.context.model.properties);
        Ok(match cuts {
            Cuts::Checked(Offsets { copy: CheckedCopy::Gpu(surveyed), .. }) => Self::Known(addresses(surveyed, queue)?),
            Cuts::Subtrees(subtrees) => Self::in_table(table, subtrees.offsets.iter().copied(), chunk_log2),
            _ => Self::in_table(table, offsets_of(vectors), chunk_log2),
        })
    }

    /// Makes every segment a task, however short.
    fn in_table(table: &mut Vec<u64>, offsets: impl Iterator<Item = u64>, chunk_log2: usize) -> Self {
        let offsets_at = table.len();
        table.extend(offsets);
        let tasks_at = table.len();
        for segment in 0..tasks_at - offsets_at - 1 {
            let length = table[offsets_at + segment + 1] - table[offsets_at + segment];
            table.extend(
                (0..length.div_ceil(1 << chunk_log2).max(1)).map(|chunk| (segment << CHUNK_BITS) as u64 | chunk),
            );
        }
        table.push((table.len() - tasks_at) as u64);
        Self::InTable([offsets_at, tasks_at, table.len() - 1])
    }

    /// Reserves what the survey needs, if there is one, and gives the address of its verdict.
    pub fn reserve(&self, queue: &Queue<'_>, scratch: &mut Scratch, table: u64) -> Result<(Addresses, Option<u64>)> {
        match self {
            Self::Known(addresses) => Ok((*addresses, None)),
            Self::InTable(words) => Ok((words.map(|word| table + 8 * word as u64), None)),
            Self::Survey(survey) => {
                let (tasks, verdict) = (scratch.tasks(queue, survey.capacity())?, scratch.header(queue)?.survey);
                Ok(([survey.offsets, tasks, verdict + size_of::<Status>() as u64], Some(verdict)))
            }
        }
    }

    /// Launches the survey, if there is one.
    pub fn survey(&self, queue: &Queue<'_>, scratch: &mut Scratch) -> Result<()> {
        let Self::Survey(survey) = self else { return Ok(()) };
        let (tasks, header) = (scratch.tasks(queue, survey.capacity())?, scratch.header(queue)?);
        // SAFETY: there is room for that many tasks.
        unsafe { survey.launch(queue, &header, survey.items, tasks) }
    }
}

/// Surveys a copy of `offsets`, and waits for the verdict. They are on `gpu`, and there is at least one.
pub fn survey(gpu: &Gpu, offsets: OffsetArray<'_>) -> Result<SurveyedOffsets> {
    let (queue, array, size) = (gpu.stream.enter()?, offsets.array, offsets.array.element.size);
    array.check(&queue)?;
    let copy = Allocation::on(&queue, array.len, size)?;
    // SAFETY: the copy has the array's size, and each read is of one of its items or of the survey's findings.
    // `tasks` has a word to spare before its capacity.
    unsafe {
        queue.copy_within(copy.address(), array.address, array.len * size)?;
        let offset = |index: usize| {
            let address = copy.address() + (index * size) as u64;
            if size == 8 { queue.read::<u64>(address) } else { queue.read::<u32>(address).map(u64::from) }
        };
        let (first, last) = (offset(0)?, offset(array.len - 1)?);
        let survey = Survey::new(&queue, &mut Inputs::default(), offsets, MAX_ITEMS.min(last as usize))?;
        let tasks = Allocation::on(&queue, survey.capacity() + 1, 8)?;
        let mut scratch = lock(&gpu.scratch);
        let header = scratch.header(&queue)?;
        survey.launch(&queue, &header, MAX_ITEMS, tasks.address() + 8)?;
        let [code, value, min, max, task_count, listed_starts] = queue.read::<[u64; 6]>(header.survey)?;
        status::outcome([code, value, min, max])?;
        queue.copy_in(tasks.address(), task_count.to_ne_bytes().as_ptr(), 8)?;
        let (task_count, listed_starts) = (task_count as usize, listed_starts as usize);
        Ok(SurveyedOffsets { offsets: copy, tasks, integer: offsets.integer, first, last, task_count, listed_starts })
    }
}

fn addresses(SurveyedOffsets { offsets, tasks, .. }: &SurveyedOffsets, queue: &Queue<'_>) -> Result<Addresses> {
    [offsets, tasks].into_iter().try_for_each(|allocation| allocation.share_with_graph(queue))?;
    Ok([offsets.address(), tasks.address() + 8, tasks.address()])
}
