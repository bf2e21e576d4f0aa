//! What a scan with `Probe` must give.

use crate::probe::*;

#[derive(Clone, Copy, Debug, Default)]
pub struct Form {
    pub is_exclusive: bool,
    pub from_end: bool,
}

pub const FORMS: [Form; 4] = [
    Form { is_exclusive: false, from_end: false },
    Form { is_exclusive: true, from_end: false },
    Form { is_exclusive: false, from_end: true },
    Form { is_exclusive: true, from_end: true },
];

/// Scans a source with `Probe` in a `Form`, and gives the items.
macro_rules! probed_scan {
    ($source:expr, $form:expr) => {{
        let (scan, form): (_, Form) = ($source.scan(Probe), $form);
        let scan = if form.is_exclusive { scan.exclusive() } else { scan };
        if form.from_end { scan.from_end() } else { scan }.collect()?.to_vec()?
    }};
}
pub(crate) use probed_scan;

/// The results for `len` items, of which `groups` has the places. `leaf` takes an item's place and its place in its group.
pub fn expected(
    len: usize,
    groups: impl IntoIterator<Item = Vec<usize>>,
    form: Form,
    leaf: impl Fn(usize, usize) -> Option<u32>,
) -> Vec<u32> {
    let mut results = vec![EMPTY; len];
    for places in groups {
        let mut members: Vec<_> = places.into_iter().enumerate().collect();
        if form.from_end {
            members.reverse();
        }
        let trees = prefixes(&members.iter().map(|&(own, place)| leaf(place, own)).collect::<Vec<_>>());
        for (&(_, place), tree) in members.iter().skip(form.is_exclusive.into()).zip(trees) {
            results[place] = tree.unwrap_or(EMPTY);
        }
    }
    results
}

/// The same for `items` without holes, whose positions count within their groups.
pub fn expected_of(items: &[u32], groups: impl IntoIterator<Item = Vec<usize>>, form: Form) -> Vec<u32> {
    expected(items.len(), groups, form, |place, own| Some(stamp(items[place], own as u64)))
}

#[test]
fn the_reference_is_the_tree_of_each_prefix() {
    let leaves: Vec<_> = words(77).into_iter().map(|word| (word % 5 > 0).then_some(word)).collect();
    let trees: Vec<_> = (1..=leaves.len()).map(|len| tree_with_holes(&leaves[..len], knot)).collect();
    assert_eq!(prefixes(&leaves), trees);
}
