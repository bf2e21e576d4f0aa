//! Selection: the best items of each group, or its quantiles, as a stable sort of its keys would give them.

#[allow(unsafe_code, reason = "it has the CPU's inner loops")]
mod cpu;
mod plan;
mod program;
pub mod reduction;
mod tuning;

use super::{Target, by_key, check, general, recording};
use crate::error::{Error, Result, expect_length};
use crate::job::{Grouping, Job, Mode, Producer, ResultPer, TypedJob, is_streamed};
use crate::memory::{ArrayMut, Gpu, items_in_all};
use crate::schedule::{self, Program, execute};
use gpured_lang::{Func, Value};

/// An unsigned integer that rises with an item's rank.
pub trait RankKey: Value + Ord {
    /// All ones.
    const TOP: Self;
}

macro_rules! rank_keys {
    ($($key:ty)*) => {$(
        impl RankKey for $key {
            const TOP: Self = Self::MAX;
        }
    )*};
}

rank_keys!(u8 u16 u32 u64 u128);

/// Two neighbouring keys of a sorted group, the fraction of the way between them, and whether any of its keys is `TOP`.
pub type Neighbours<K> = (K, K, f64, bool);

/// What is asked of each group.
#[derive(Clone, Copy)]
enum Wanted<'a> {
    Best(usize),
    Quantiles(&'a [f64]),
}

impl Wanted<'_> {
    fn results(self) -> usize {
        match self {
            Self::Best(k) => k,
            Self::Quantiles(quantiles) => quantiles.len(),
        }
    }
}

/// A bound and checked call. Neither `key` nor any function that interpolates captures anything, or panics.
pub struct Select<'a, I, F> {
    typed: TypedJob<'a, I>,
    key: &'a F,
}

impl<'a, I: Producer, F: Func<I::Item, Out: RankKey>> Select<'a, I, F> {
    /// `outputs` are those of the destinations, or none if the call makes its own.
    pub fn new<'o: 'a>(input: &'a I, grouping: &Grouping<'a>, key: &'a F, outputs: &[ArrayMut<'o>]) -> Result<Self> {
        let mut typed = TypedJob::new(input, |_| (), grouping, &[], ResultPer::Group)?;
        // The CPU refuses it too, so that a program tested there also runs on a GPU.
        if is_streamed(&typed.job().bindings) {
            let reason =
                "streamed data cannot be ranked, which may take several passes; upload it, or `view` it on the CPU";
            return Err(Error::Unsupported { reason: reason.into() });
        }
        outputs.iter().try_for_each(|output| typed.admit(output.device()))?;
        Ok(Self { typed, key })
    }

    pub fn job(&self) -> &Job<'a> {
        self.typed.job()
    }

    /// Their number, if a group has so many.
    pub fn results(&self, of_group: usize) -> Result<usize> {
        items_in_all("the number of results", self.job().groups.count(), of_group)
    }

    /// Writes the `k` best of each group to `outputs` of places, values and counts.
    pub fn best(&self, k: usize, outputs: &mut [ArrayMut<'_>]) -> Result<()>
    where
        I::Item: Default,
    {
        expect_length("the destination of the places", self.results(k)?, outputs[0].len())?;
        expect_length("the destination of the values", self.results(k)?, outputs[1].len())?;
        expect_length("the destination of the counts", self.results(1)?, outputs[2].len())?;
        let recipe = program::Typed::<_, _, ()>::new(self.typed.input(), self.key, None);
        self.run(Wanted::Best(k), &recipe, outputs, &|typed, outputs| cpu::best(typed, self.key, k, outputs))
    }

    /// Writes what `interpolate` makes of each of the `quantiles` of each group to `output`.
    pub fn quantiles<G: Func<Neighbours<F::Out>>>(
        &self,
        quantiles: &[f64],
        interpolate: &G,
        output: ArrayMut<'_>,
    ) -> Result<()> {
        if let Some(place) = quantiles.iter().position(|quantile| !(0.0..=1.0).contains(quantile)) {
            let reason = format!("quantile {place} is {}, which does not lie in 0..=1", quantiles[place]);
            return Err(Error::Shape { reason });
        }
        let emit = |cx: &mut _| program::interpolation(interpolate, cx);
        let recipe = program::Typed::<_, _, G>::new(self.typed.input(), self.key, Some(&emit));
        self.run(Wanted::Quantiles(quantiles), &recipe, &mut [output], &|typed, outputs| {
            cpu::quantiles(typed, self.key, quantiles, interpolate, &mut outputs[0])
        })
    }

    /// The kernels for the `k` best, and for a quantile.
    pub fn sources<G: Func<Neighbours<F::Out>>>(&self, k: usize, interpolate: &G) -> Result<Vec<String>> {
        let (job, input, emit) = (self.job(), self.typed.input(), |cx: &mut _| program::interpolation(interpolate, cx));
        let of = |wanted, recipe: &dyn program::Recipe| -> Result<_> {
            Ok(schedule::sources(&plan::schedule(job, wanted, program::of(recipe, &job.bindings)?, Target::H100)?))
        };
        let best = of(Wanted::Best(k), &program::Typed::<_, _, ()>::new(input, self.key, None))?;
        Ok([best, of(Wanted::Quantiles(&[0.5]), &program::Typed::<_, _, G>::new(input, self.key, Some(&emit)))?]
            .concat())
    }

    fn run(
        &self,
        wanted: Wanted<'_>,
        recipe: &dyn program::Recipe,
        outputs: &mut [ArrayMut<'_>],
        on_cpu: OnCpu<'_, I>,
    ) -> Result<()> {
        self.job().refuse_to_capture_for(outputs)?;
        let stages = self.job().collect_stages()?;
        let typed = self.typed.after(&stages)?;
        let job = typed.job();
        if outputs.iter().all(|output| output.len() == 0) {
            return by_key::check_keys(job).and_then(|()| job.check_inputs());
        }
        let Some(gpu) = job.device().gpu() else {
            return record(job, wanted, recipe).and_then(|()| on_cpu(&typed, outputs));
        };
        let program = program::of(recipe, &job.bindings)?;
        let on_gpu = &mut |outputs: &mut [ArrayMut<'_>]| launch(gpu, job, wanted, program, outputs);
        if !check::is_on() {
            return on_gpu(outputs);
        }
        check::compare(gpu, (&program.0.name, program.0.leeway), Mode::Overwrite, outputs, on_gpu, &mut |outputs| {
            typed.on_host(&mut |typed| on_cpu(typed, outputs))
        })
    }
}

fn launch(
    gpu: &Gpu,
    job: &Job<'_>,
    wanted: Wanted<'_>,
    program: &'static (Program, program::Facts),
    outputs: &mut [ArrayMut<'_>],
) -> Result<()> {
    general::if_need_be(gpu, |target| execute(gpu, &mut plan::schedule(job, wanted, program, target)?, outputs))
}

fn record(job: &Job<'_>, wanted: Wanted<'_>, recipe: &dyn program::Recipe) -> Result<()> {
    recording::note_job(job, &mut |job, target, visit| {
        visit(plan::schedule(job, wanted, program::of(recipe, &job.bindings)?, target)?)
    })
}

type OnCpu<'c, I> = &'c (dyn Fn(&TypedJob<'_, I>, &mut [ArrayMut<'_>]) -> Result<()> + Sync);
