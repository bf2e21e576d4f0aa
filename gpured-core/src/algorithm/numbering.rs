//! Finds the group of each place along a line that offsets or keys cut.
//!
//! A place's number is that of its group plus one. For a place in no group it is 0, or above the number of groups. The
//! offsets and the keys are not checked here: a reduction over the same groups does that.

use super::by_key::{KeyReader, with_keys_as_on_gpu};
use super::{Target, general, map, offsets, recording};
use crate::error::Result;
use crate::job::{Boundaries, Collected, CppType, Grouping, InputCode, Job, Keys, Part, Parts, ResultPer, Unsplit};
use crate::memory::{Array, ArrayMut, Buffer, Device, Element};
use crate::schedule::{Launch, Schedule, execute};
use gpured_kernels::{SearchArguments, SearchPolicy, THREADS};
use gpured_lang::Cx;
use rayon::prelude::*;
use std::any::TypeId;

/// The places that a thread of the CPU takes at once.
const GRAIN: usize = 1 << 12;

/// What cuts a line of so many places.
pub struct Line<'j, 'a> {
    pub places: usize,
    by: By<'j, 'a>,
}

#[derive(Clone, Copy)]
enum By<'j, 'a> {
    Offsets(Boundaries<'a>),
    Keys(&'j Keys<'a>),
}

impl<'j, 'a> Line<'j, 'a> {
    /// `None` if the groups of `job` have one length.
    pub fn of(job: &'j Job<'a>) -> Option<Self> {
        let by = job.groups.boundaries().map(By::Offsets).or(job.keys().map(By::Keys))?;
        Some(Self { places: job.groups.first().length, by })
    }

    /// A temporary buffer of the numbers.
    pub fn numbers(&self, device: &Device) -> Result<Buffer<u64>> {
        if let By::Keys(keys) = self.by
            && !keys.bindings.stages.is_empty()
        {
            let collected = Collected::new(&keys.bindings, device)?;
            return Line { by: By::Keys(&keys.over(collected.applied_to(&keys.bindings))), ..*self }.numbers(device);
        }
        match device.gpu() {
            Some(gpu) => Buffer::temporary(device, self.places, |numbers: ArrayMut<'_>| {
                let outputs = &mut [numbers];
                general::if_need_be(gpu, |target| {
                    self.plan(target, |mut schedule| execute(gpu, &mut schedule, outputs))
                })
            }),
            None => self.record().and_then(|()| self.on_cpu()),
        }
    }

    fn record(&self) -> Result<()> {
        let note = |line: &Line<'_, '_>| recording::note(&mut |target, visit| line.plan(target, visit));
        match self.by {
            By::Keys(keys) if recording::is_on() => {
                with_keys_as_on_gpu(keys, &mut |keys| note(&Line { by: By::Keys(keys), places: self.places }))
            }
            _ => note(self),
        }
    }

    fn on_cpu(&self) -> Result<Buffer<u64>> {
        let mut numbers = Device::cpu().filled(self.places, 0u64)?;
        let mut array = numbers.array_mut();
        let places = array.host_slice::<u64>();
        match self.by {
            By::Offsets(boundaries) => {
                for (ends, number) in offsets::on_host(boundaries, self.places)?.windows(2).zip(1..) {
                    places[ends[0] as usize..ends[1] as usize].fill(number);
                }
            }
            By::Keys(keys) => {
                let reader = KeyReader::new(keys);
                places.par_chunks_mut(GRAIN).enumerate().try_for_each(|(chunk, places)| {
                    let keys = &mut [0; GRAIN][..places.len()];
                    reader.read(chunk * GRAIN, keys).map(|()| {
                        places.iter_mut().zip(keys).for_each(|(place, key)| *place = u64::from(*key) + 1);
                    })
                })?;
            }
        }
        Ok(numbers)
    }

    /// Hands `then` the launches for a GPU.
    pub fn plan(&self, target: Target, then: impl FnOnce(Schedule<'_>) -> Result<()>) -> Result<()> {
        let keys = match self.by {
            By::Keys(keys) => keys,
            By::Offsets(boundaries) => return then(self.search(boundaries.offsets()?.array, None)?),
        };
        // The size of the keys of `Groups` follows their number, so no general kernel reads them.
        let has_keys = keys.source.checked().is_none_or(|groups| groups.keys.is_some());
        if let Some(members) = keys.members().filter(|_| !has_keys || target.is_general()) {
            return then(self.search(members.offsets.array(), Some(members.order.array()))?);
        }
        let job = Job::new(keys.bindings.reborrow(), &Grouping::Whole, &[], ResultPer::Item)?;
        then(map::schedule(&job, &KeyNumbers(keys), target)?)
    }

    /// Counts the `offsets` up to each place, or up to the rank that it has in `order`.
    fn search<'s>(&self, offsets: Array<'s>, order: Option<Array<'s>>) -> Result<Schedule<'s>> {
        let mut schedule = Schedule::default();
        let order_bytes = order.map_or(0, |order| order.element().size);
        let policy = SearchPolicy { number_bytes: offsets.element().size, order_bytes, depth: 4 };
        let arguments = SearchArguments {
            numbers: schedule.infallible_input(offsets),
            length: offsets.len(),
            from: 1,
            step: 1,
            searches: self.places,
            order: order.map(|order| schedule.infallible_input(order)).unwrap_or_default(),
            counts: schedule.output(Element::of::<u64>(), self.places),
            ..Default::default()
        };
        schedule.push(Launch::new(policy, arguments, self.places.div_ceil(THREADS * policy.depth), THREADS))?;
        Ok(schedule)
    }
}

/// Keys as the numbers of their places.
struct KeyNumbers<'j, 'a>(&'j Keys<'a>);

impl map::Recipe for KeyNumbers<'_, '_> {
    fn types(&self) -> [TypeId; 2] {
        [self.0.source.types(), typeid::of::<Self>()]
    }

    fn emit(&self, cx: &mut Cx) -> (InputCode, CppType, Vec<Part>) {
        let (InputCode { mut body, item, .. }, _) = self.0.source.emit_keys(cx);
        let item = body.enclose("u64", &format!("u64({item}) + 1"));
        (InputCode { body, item, filters: false }, CppType::of::<u64>(cx), <Unsplit as Parts<u64>>::list())
    }
}
