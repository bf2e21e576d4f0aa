//! Where the items of a group lie on the host, in order, and where a scan's results go.

use super::host::{Addressing, Line, Place};
use crate::job::{Boundaries, GroupLayout, IterationSpace, Job};
use crate::memory::Vectors;
use std::ops::Range;

pub struct Route<'a> {
    addressing: Addressing,
    space: &'a IterationSpace,
    line: Line,
    /// The places along a line, group by group.
    order: Option<&'a [u64]>,
    /// The addresses of the vectors of `stack`, or of `each`.
    stack: Option<&'a [u64]>,
    each: Option<&'a [u64]>,
}

pub struct Group<'a> {
    route: &'a Route<'a>,
    start: Place,
    /// That of its line.
    pub output: usize,
    first: usize,
    pub len: usize,
}

/// Items on one line.
pub struct Run<'a> {
    pub first: &'a [u64],
    pub line: &'a Line,
    /// That of the first, as the operator sees it.
    pub position: u64,
    pub output: usize,
    pub output_stride: usize,
}

impl<'a> Route<'a> {
    pub fn new(job: &'a Job<'_>, space: &'a IterationSpace, order: Option<&'a [u64]>) -> Self {
        let (addressing, list) = (Addressing::new(&job.bindings, space), job.bindings.list().map(Vectors::addresses));
        let is_each = matches!(job.groups, GroupLayout::Ragged { boundaries: Boundaries::Vectors(_), .. });
        let (stack, each) = if is_each { (None, list) } else { (list, None) };
        Self { line: addressing.line(&space.inner[0]), addressing, space, order, stack, each }
    }

    /// Group `number` of outer place `line`, which has those `items` of it.
    pub fn group(&self, line: usize, number: usize, items: Range<usize>) -> Group<'_> {
        let (start, output) = self.addressing.locate(&self.addressing.origin, &self.space.outer, line);
        let mut group = Group { route: self, start, output, first: items.start, len: items.len() };
        if let Some(vectors) = self.each {
            (group.start[0], group.output, group.first) = (vectors[number], items.start, 0);
        }
        group
    }
}

impl Group<'_> {
    /// Visits the runs that hold its `items`, each with its part of them counted from their start.
    pub fn try_for_each_run<E>(
        &self,
        items: Range<usize>,
        mut visit: impl FnMut(&Run<'_>, Range<usize>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Route { addressing, space, line, order, stack, .. } = self.route;
        let (along, mut item) = (&space.inner[0], items.start);
        while item < items.end {
            let index = order.map_or(self.first + item, |order| order[self.first + item] as usize);
            let count = match (order, stack, space.inner.len()) {
                (None, None, 1) => items.end - item,
                (None, None, _) => (items.end - item).min(along.extent - index % along.extent),
                _ => 1,
            };
            let (mut first, output) = addressing.locate(&self.start, &space.inner, index);
            if let Some(vectors) = stack {
                first[0] += vectors[index];
            }
            let (position, output) = (if order.is_some() { index } else { item } as u64, self.output + output);
            let part = item - items.start..item - items.start + count;
            visit(&Run { first: &first, line, position, output, output_stride: along.output_stride }, part)?;
            item += count;
        }
        Ok(())
    }
}
