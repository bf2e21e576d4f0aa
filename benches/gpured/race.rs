//! Times gpured's call beside its rivals', all in the same way.

use crate::check::Sample;
use crate::data::Slots;
use crate::error::Result;
use crate::peer::Cub;
use crate::report::{Comparison, FLOOR};
use crate::timer::{Call, median_times};
use crate::trial::Trial;

/// The same work for one of the routines of benches/peers/cub.cu.
pub struct CubWork<'a> {
    pub routine: &'a str,
    pub slots: Slots,
    pub groups: usize,
    pub offsets: Option<&'a [u32]>,
    /// What it must give for the first slot.
    pub samples: Vec<Sample>,
}

impl CubWork<'_> {
    /// Checks the routine's result, and returns its call.
    fn prepare<'c>(&self, cub: &'c Cub) -> Result<Box<Call<'c>>> {
        let (routine, slots, groups) = (cub.find(self.routine)?, self.slots, self.groups);
        if let Some(offsets) = self.offsets {
            cub.set_offsets(offsets)?;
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
    target: Option<f64>,
    call: Box<Call<'a>>,
}

/// A call to time, and what to compare it with. A target is the greatest ratio of gpured's time to the other that
/// counts as met.
#[must_use]
pub struct Race<'a> {
    ours: Box<Call<'a>>,
    rivals: Vec<Rival<'a>>,
    cub: Option<(CubWork<'a>, Option<f64>)>,
    floor: Option<(usize, Option<f64>)>,
    recorded_targets: &'a [(&'a str, f64)],
}

impl<'a> Race<'a> {
    pub fn new(ours: impl FnMut() -> Result + 'a) -> Self {
        Self { ours: Box::new(ours), rivals: Vec::new(), cub: None, floor: None, recorded_targets: &[] }
    }

    pub fn against(mut self, name: &'static str, target: Option<f64>, call: impl FnMut() -> Result + 'a) -> Self {
        self.rivals.push(Rival { name, target, call: Box::new(call) });
        self
    }

    pub fn cub(self, target: Option<f64>, work: CubWork<'a>) -> Self {
        Self { cub: Some((work, target)), ..self }
    }

    /// `bytes` are those that must be read or written.
    pub fn floor(self, target: Option<f64>, bytes: usize) -> Self {
        Self { floor: Some((bytes, target)), ..self }
    }

    /// Targets for the times recorded under this case's name. Other peers' are shown with none.
    pub fn recorded(self, recorded_targets: &'a [(&'a str, f64)]) -> Self {
        Self { recorded_targets, ..self }
    }

    pub fn run(mut self, trial: &mut Trial<'_>) -> Result {
        trial.take_turn();
        let (data, peers) = (trial.data, trial.peers);
        let mut cub_call = None;
        if let (Some(cub), Some((work, target))) = (&peers.cub, &self.cub) {
            match work.prepare(cub) {
                Ok(call) => cub_call = Some(Rival { name: "CUB", target: *target, call }),
                Err(error) => trial.row.failure = Some(format!("CUB: {error}")),
            }
        }

        let mut calls: Vec<&mut Call> = vec![&mut *self.ours];
        calls.extend(self.rivals.iter_mut().map(|rival| &mut *rival.call as &mut Call));
        calls.extend(cub_call.iter_mut().map(|rival| &mut *rival.call as &mut Call));
        let wait = || {
            data.device.synchronize()?;
            peers.cub.as_ref().map_or(Ok(()), Cub::synchronize)
        };
        let times = median_times(&mut calls, &wait, data.quick)?;

        let row = &mut trial.row;
        row.measured = Some((times[0], "us"));
        let mut compare =
            |name: &str, value, target| row.comparisons.push(Comparison { name: name.into(), value, target });
        if let Some((bytes, target)) = self.floor {
            peers.floor(bytes).into_iter().for_each(|floor| compare(FLOOR, floor, target));
        }
        for (rival, &time) in self.rivals.iter().chain(&cub_call).zip(&times[1..]) {
            compare(rival.name, time, rival.target);
        }
        for recorded in peers.recorded.iter().filter(|recorded| recorded.case == row.case) {
            let target = self.recorded_targets.iter().find(|(peer, _)| *peer == recorded.peer);
            compare(&recorded.peer, recorded.microseconds, target.map(|&(_, target)| target));
        }
        Ok(())
    }
}
