//! The groups of a scan, in the one form that its planner and its CPU form take.

use super::tuning::GENERATIONS;
use crate::algorithm::Target;
use crate::algorithm::map::DenseCopy;
use crate::job::{
    Along, Boundaries, Cut, CutBy, Dimension, GroupLayout, Grouping, IterationSpace, Job, Keys, Operand, Origin,
    PerOperand,
};
use crate::memory::{Layout, Shape};

/// Each outer place of a space has one line of items, which is cut into groups.
pub struct Sequences {
    /// Its output strides give each item's place in row-major order.
    pub space: IterationSpace,
    /// The length of a group but for the last, unless the job has offsets or keys.
    pub period: usize,
    /// All the lines as one, in the order of the outer places.
    pub end_to_end: IterationSpace,
    /// If they lie in that copy, and not in the job's operand.
    pub copy: Option<DenseCopy>,
}

/// What cuts a line.
#[derive(Clone, Copy)]
pub enum Cuts<'j, 'a> {
    Period,
    /// With the number of segments.
    Offsets(Boundaries<'a>, usize),
    Keys(&'j Keys<'a>),
}

impl<'j, 'a> Cuts<'j, 'a> {
    pub fn of(job: &'j Job<'a>) -> Self {
        match &job.groups {
            GroupLayout::Regular(_) => Self::Period,
            &GroupLayout::Ragged { boundaries, count, .. } => Self::Offsets(boundaries, count),
            &GroupLayout::Cut(Cut { by: CutBy::Segments(boundaries), count, .. }) => Self::Offsets(boundaries, count),
            GroupLayout::Cut(Cut { by: CutBy::Keys(keys), .. }) => Self::Keys(keys),
        }
    }
}

/// That of the items of `job`. The vectors of `each` count as laid end to end.
pub fn shape_of(job: &Job<'_>) -> Shape {
    match &job.groups {
        GroupLayout::Ragged { space, boundaries: Boundaries::Vectors(_), .. } => Shape::one(space.length),
        _ => job.bindings.operands[0].layout.shape,
    }
}

impl Sequences {
    /// `job` was made with `grouping`.
    pub fn new(job: &Job<'_>, grouping: &Grouping<'_>) -> Self {
        Self::within(job, grouping, None)
    }

    /// The same for a GPU. A scan's lanes cannot both read along memory and write along a view that has another order.
    pub fn for_gpu(job: &Job<'_>, grouping: &Grouping<'_>, target: Target) -> Self {
        let (own, tuning) = (Self::new(job, grouping), &target.tuning(GENERATIONS).tiles);
        let scatters = |copy: &DenseCopy| {
            let (space, is_wide) = (&own.space, |items: usize| items * copy.item_bytes >= tuning.narrow_strip_bytes);
            let is_slow = match space.nearest_outer(&job.bindings.operands) {
                Some(nearest) => is_wide(space.outer[nearest].extent) && own.period >= tuning.least_copied_period,
                None => is_wide(space.inner[0].extent) && space.inner[0].output_stride > 1,
            };
            is_slow || copy.item_bytes < size_of::<u32>()
        };
        let copy = matches!(Cuts::of(job), Cuts::Period).then(|| DenseCopy::of(job, target)).flatten().filter(scatters);
        if copy.is_some() { Self::within(job, grouping, copy) } else { own }
    }

    fn within(job: &Job<'_>, grouping: &Grouping<'_>, copy: Option<DenseCopy>) -> Self {
        if let GroupLayout::Ragged { space, boundaries: Boundaries::Vectors(_), .. } = &job.groups {
            return Self::of(space.clone(), 0);
        }
        let is_scanned = |axis: usize| match grouping {
            Grouping::Axes(axes) => axes.contains(&axis),
            Grouping::Cut(Along::Axis(along), _) => axis == *along,
            Grouping::Stack | Grouping::Cut(Along::Stack, _) => axis == 0,
            _ => true,
        };
        // The places of the outputs step along as one more operand, so that dimensions merge only where those do too.
        let (mut operands, shape) = (job.bindings.operands.to_vec(), shape_of(job));
        if copy.is_some() {
            operands[0].layout = Layout::row_major(shape);
        }
        operands.push(Operand { origin: Origin::Counter, layout: Layout::row_major(shape) });
        let mut space = IterationSpace::over_axes(&operands, is_scanned);
        space.starts.pop();
        for dimension in space.outer.iter_mut().chain(&mut space.inner) {
            dimension.output_stride = dimension.strides.pop().unwrap_or(0) as usize;
        }
        let period = if let Grouping::Chunks(length) = *grouping { length.min(space.length) } else { space.length };
        Self { copy, ..Self::of(space, period) }
    }

    fn of(space: IterationSpace, period: usize) -> Self {
        Self { end_to_end: end_to_end(&space), space, period, copy: None }
    }

    pub fn items(&self) -> usize {
        self.space.groups * self.space.length
    }
}

fn end_to_end(IterationSpace { starts, outer, inner, groups, length, .. }: &IterationSpace) -> IterationSpace {
    let mut space = IterationSpace { starts: starts.clone(), ..IterationSpace::flat(groups * length) };
    space.outer[0].strides = PerOperand::from_elem(0, starts.len());
    space.inner.clear();
    for next in inner.iter().chain(outer).filter(|dimension| dimension.extent > 1) {
        let continues = |last: &&mut Dimension| {
            let follows = |(fast, &slow): (&isize, &isize)| fast.checked_mul(last.extent as isize) == Some(slow);
            last.output_stride * last.extent == next.output_stride
                && last.strides.iter().zip(&next.strides).all(follows)
        };
        match space.inner.last_mut().filter(continues) {
            Some(last) => last.extent *= next.extent,
            None => space.inner.push(next.clone()),
        }
    }
    if space.inner.is_empty() {
        space.inner.push(inner[0].clone());
    }
    space
}
