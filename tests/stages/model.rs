//! The stages of a chain, collected one by one on the host.

use crate::probe::*;
use gpured::prelude::*;

#[device]
pub fn is_kept(item: u32) -> bool {
    !item.is_multiple_of(4)
}

/// Items, of which `None` is a hole, and the places of each group's.
pub struct Model {
    pub items: Vec<Option<u32>>,
    pub groups: Vec<Vec<usize>>,
    /// Whether positions are places in the input, as they are by key.
    pub is_keyed: bool,
}

impl Model {
    pub fn new(items: &[u32], groups: impl IntoIterator<Item = Vec<usize>>) -> Self {
        Self { items: items.iter().copied().map(Some).collect(), groups: groups.into_iter().collect(), is_keyed: false }
    }

    fn leaves(&self, group: &[usize]) -> Vec<Option<u32>> {
        let leaf = |(own, &place)| Some(stamp(self.items[place]?, if self.is_keyed { place } else { own } as u64));
        group.iter().enumerate().map(leaf).collect()
    }

    pub fn reduce(&self) -> Vec<u32> {
        self.groups.iter().map(|group| tree_with_holes(&self.leaves(group), knot).unwrap_or(EMPTY)).collect()
    }

    pub fn collect(&self) -> Vec<u32> {
        self.items.iter().flatten().copied().collect()
    }

    pub fn zip(mut self, others: &[u32]) -> Self {
        self.items.iter_mut().zip(others).for_each(|(item, &other)| *item = item.map(|item| knot(item, other)));
        self
    }

    pub fn with(self, _: &[u32]) -> Self {
        let mut results = vec![EMPTY; self.items.len()];
        self.groups.iter().zip(self.reduce()).for_each(|(group, root)| group.iter().for_each(|&at| results[at] = root));
        self.zip(&results)
    }

    pub fn scan(self, _: &[u32]) -> Self {
        let mut items = vec![Some(EMPTY); self.items.len()];
        for group in &self.groups {
            group.iter().zip(prefixes(&self.leaves(group))).for_each(|(&at, tree)| items[at] = tree.or(Some(EMPTY)));
        }
        Self { items, ..self }
    }

    pub fn filter(mut self, _: &[u32]) -> Self {
        self.items.iter_mut().for_each(|item| *item = item.filter(|&item| is_kept(item)));
        self
    }
}

/// Applies to a pipeline the steps that have these names in `Model`.
macro_rules! chain {
    ($source:expr, $others:expr;) => { $source };
    ($source:expr, $others:expr; with $($rest:ident)*) => {
        chain!($source.with(Probe).map(lambda!(|(item, root)| knot(item, root))), $others; $($rest)*)
    };
    ($source:expr, $others:expr; zip $($rest:ident)*) => {
        chain!($source.zip($others).map(lambda!(|(item, other)| knot(item, other))), $others; $($rest)*)
    };
    ($source:expr, $others:expr; scan $($rest:ident)*) => { chain!($source.scan(Probe), $others; $($rest)*) };
    ($source:expr, $others:expr; filter $($rest:ident)*) => {
        chain!($source.filter(lambda!(|item| is_kept(item))), $others; $($rest)*)
    };
}
pub(crate) use chain;
