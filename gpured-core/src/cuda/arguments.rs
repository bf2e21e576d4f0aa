//! Lays out a reduction kernel's `Arguments` struct, as `layers/call.cuh` declares it.

use super::outputs::Outputs;
use super::plan::Plan;
use crate::job::{Dimension, Leaf, PerLeaf};
use smallvec::SmallVec;

/// As in `layers/call.cuh`.
pub const UPSTREAMS: usize = 2;

pub type Words = SmallVec<[u64; 96]>;

/// What the launches of one call share.
pub struct Shared<'a> {
    pub leaves: &'a [Leaf<'a>],
    pub env: &'a [u8],
    pub bases: &'a [u64],
    pub list: u64,
    pub outputs: &'a Outputs<'a>,
    pub upstream: [u64; UPSTREAMS],
    pub first_site: u64,
    pub partials: u64,
    pub tickets: u64,
    pub env_in_memory: u64,
}

impl Shared<'_> {
    /// `addresses` are those that the template's `Work` struct starts with.
    pub fn arguments(&self, plan: &Plan<'_>, addresses: &[u64]) -> Words {
        let walk = plan.walk;
        let units: PerLeaf<u64> =
            self.leaves.iter().map(|leaf| leaf.origin.element().map_or(1, |of| of.size as u64)).collect();
        let mut words = Words::new();
        let starts = self.bases.iter().zip(&walk.starts).zip(&units);
        words.extend(starts.map(|((base, &start), &unit)| base.wrapping_add(unit.wrapping_mul(start as u64))));
        for Dimension { extent, strides, output_stride } in plan.outer.iter().chain(&walk.inner) {
            words.extend([*extent as u64, (u64::MAX / *extent.max(&1) as u64).wrapping_add(1)]);
            words.extend(strides.iter().zip(&units).map(|(&stride, &unit)| unit.wrapping_mul(stride as u64)));
            words.push(*output_stride as u64);
        }
        words.push(self.list);
        words.extend_from_slice(&self.outputs.addresses);
        words.push(walk.first_output as u64);
        words.extend_from_slice(&self.outputs.sinks);
        words.push(self.outputs.stale_sinks);
        words.extend(self.upstream);
        words.extend([self.first_site, self.outputs.signal, self.partials, self.tickets, self.env_in_memory]);

        words.extend_from_slice(addresses);
        words.extend(plan.work.iter().map(|&word| word as u64));

        words.resize(words.len().next_multiple_of(2), 0);
        words.extend(env_words(if plan.variant.env_in_memory { &[] } else { self.env }));
        words
    }
}

/// The `Env` struct, padded to a multiple of 16 bytes that is never 0.
pub fn env_words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    (0..bytes.len().max(1).next_multiple_of(16)).step_by(8).map(|start| {
        let (mut word, rest) = ([0; 8], bytes.get(start..).unwrap_or_default());
        word.iter_mut().zip(rest).for_each(|(to, &from)| *to = from);
        u64::from_ne_bytes(word)
    })
}
