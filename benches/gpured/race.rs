//! Times gpured's call beside its rivals', all in the same way.

use crate::check::Sample;
use crate::data::{MIB, Slots};
use crate::error::Result;
use crate::peer::Cub;
use crate::row::{Comparison, Kind};
use crate::targets::PEER_TARGET;
use crate::timer::{Call, time_calls};
use crate::trial::Trial;

/// Up to this size the launch is much of a call's time, which a floor of bytes alone leaves out.
const LARGEST_WITHOUT_FLOOR: usize = 128 * MIB;

/// The same work for one of the routines of benches/peers/cub.cu.
pub struct CubWork<'a> {
    pub routine: &'a str,
    pub slots: Slots,
    pub groups: usize,
    pub offsets_or_keys: Option<&'a [u32]>,
    /// What it must give for the first slot.
    pub samples: Vec<Sample>,
}

impl CubWork<'_> {
    /// Checks the routine's result, and returns its call.
    fn prepare<'c>(&self, cub: &'c Cub) -> Result<Box<Call<'c>>> {
        let (routine, slots, groups) = (cub.find(self.routine)?, self.slots, self.groups);
        if let Some(numbers) = self.offsets_or_keys {
            cub.set_offsets_or_keys(numbers)?;
        }
        cub.run(routine, 0, groups, slots.len / groups)?;
        for Sample { group, figure, tolerance } in &self.samples {
            let got = cub.figure(routine, *group)?;
            if got.is_nan() || (got - figure).abs() > *tolerance {
                return Err(format!("output {group} is {got}, not {figure}").into());
            }
        }
        Ok(Box::new(move || cub.run(routine, slots.next().start, groups, slots.len / groups)))
    }
}

struct Rival<'a> {
    name: &'static str,
    kind: Kind,
    target: Option<f64>,
    call: Box<Call<'a>>,
}

/// A call to time, and what to compare it with. A target is the greatest ratio of gpured's time to the other that
/// counts as met.
#[must_use]
pub struct Race<'a> {
    ours: Box<Call<'a>>,
    waits: bool,
    rivals: Vec<Rival<'a>>,
    cub: Option<(CubWork<'a>, Option<f64>)>,
    floor: Option<(usize, Option<f64>)>,
    recorded_targets: &'a [(&'a str, f64)],
}

impl<'a> Race<'a> {
    pub fn new(ours: impl FnMut() -> Result + 'a) -> Self {
        Self { ours: Box::new(ours), waits: false, rivals: Vec::new(), cub: None, floor: None, recorded_targets: &[] }
    }

    /// Says that gpured's call waits for the GPU, so that it cannot overlap the next call.
    pub fn waits(self) -> Self {
        Self { waits: true, ..self }
    }

    /// Adds a call that gives a scale, such as gpured's own on aligned data.
    pub fn reference(mut self, name: &'static str, target: Option<f64>, call: impl FnMut() -> Result + 'a) -> Self {
        self.rivals.push(Rival { name, kind: Kind::Reference, target, call: Box::new(call) });
        self
    }

    /// Adds a call that does the same work on the CPU without gpured.
    pub fn cpu_peer(mut self, name: &'static str, target: Option<f64>, call: impl FnMut() -> Result + 'a) -> Self {
        self.rivals.push(Rival { name, kind: Kind::Peer, target, call: Box::new(call) });
        self
    }

    pub fn cub(self, target: Option<f64>, work: CubWork<'a>) -> Self {
        Self { cub: Some((work, target)), ..self }
    }

    /// `bytes` are those that must be read or written.
    pub fn floor(self, target: Option<f64>, bytes: usize) -> Self {
        Self { floor: Some((bytes, target)).filter(|_| bytes > LARGEST_WITHOUT_FLOOR), ..self }
    }

    /// As the jobs and the cliffs are judged: by their floor at any size, and by PyTorch in both its modes.
    pub fn floor_and_frameworks(self, bytes: usize) -> Self {
        let recorded_targets = &[("PyTorch", PEER_TARGET), ("torch.compile", PEER_TARGET)];
        Self { floor: Some((bytes, None)), recorded_targets, ..self }
    }

    /// Targets for the times recorded under this case's name. Other peers' are shown with none.
    pub fn recorded(self, recorded_targets: &'a [(&'a str, f64)]) -> Self {
        Self { recorded_targets, ..self }
    }

    pub fn run(mut self, trial: &mut Trial<'_>) -> Result {
        trial.take_turn();
        let (data, peers) = (trial.data, trial.peers);
        if peers.skipped {
            (self.rivals, self.cub) = (Vec::new(), None);
        }
        let mut cub_call = None;
        if let (Some(cub), Some((work, _))) = (&peers.cub, &self.cub) {
            match work.prepare(cub) {
                Ok(call) => cub_call = Some(call),
                Err(error) => trial.row.failure = Some(format!("CUB: {error}")),
            }
        }

        // Reading the counters takes time, so only the first call does it, which merely warms up.
        let mut launches_a_call = None;
        let mut ours = || {
            let before = launches_a_call.is_none().then(|| data.device.counters().launches);
            (self.ours)()?;
            launches_a_call = launches_a_call.or_else(|| Some(data.device.counters().launches - before?));
            Ok(())
        };
        let mut calls: Vec<&mut Call> = vec![&mut ours];
        calls.extend(self.rivals.iter_mut().map(|rival| &mut *rival.call as &mut Call));
        calls.extend(cub_call.iter_mut().map(|call| &mut **call as &mut Call));
        let wait = || {
            data.device.synchronize()?;
            peers.cub.as_ref().map_or(Ok(()), Cub::synchronize)
        };
        let times = time_calls(&mut calls, &wait, data.quick)?;
        // A call that waits can still overlap its own launches, if it has several.
        let overlaps = launches_a_call > Some(if self.waits { 1 } else { 0 });

        trial.record_time(times[0]);
        let comparisons = &mut trial.row.comparisons;
        if let Some((bytes, target)) = self.floor {
            comparisons.extend(peers.floor(bytes).map(|floor| Comparison::new("floor", Kind::Floor, floor, target)));
        }
        for (rival, time) in self.rivals.iter().zip(&times[1..]) {
            comparisons.push(Comparison::new(rival.name, rival.kind, time.total, rival.target));
        }
        if let (Some((work, target)), Some(time)) = (&self.cub, times.get(1 + self.rivals.len())) {
            let only_gpured_overlaps = overlaps && !Cub::overlaps_launches(work.routine);
            comparisons.push(Comparison {
                only_gpured_overlaps,
                ..Comparison::new(Cub::peer_of(work.routine), Kind::Peer, time.total, *target)
            });
        }
        trial.compare_with_recorded(self.recorded_targets, overlaps);
        Ok(())
    }
}
