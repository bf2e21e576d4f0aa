//! Runs cases. Several are compiled and checked at once, and then each is timed while the others sleep.

use std::sync::{Barrier, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::data::Data;
use crate::error::Result;
use crate::peer::Peers;
use crate::row::{Comparison, Kind, Row};
use crate::timer::Time;

type Body<'a> = dyn Fn(&mut Trial<'_>) -> Result + Sync + 'a;

pub struct Case<'a> {
    pub name: String,
    body: Box<Body<'a>>,
}

impl<'a> Case<'a> {
    pub fn new(name: impl Into<String>, body: impl Fn(&mut Trial<'_>) -> Result + Sync + 'a) -> Self {
        Self { name: name.into(), body: Box::new(body) }
    }

    /// The scratch that the suite's device holds once the cases before this one have run.
    pub fn scratch(limit_bytes: usize) -> Self {
        Self::new("scratch", move |trial| {
            trial.take_turn();
            let bytes = trial.data.device.counters().scratch_bytes;
            trial.record(bytes as f64 / 1024.0, "KiB", limit_bytes as f64 / 1024.0);
            Ok(())
        })
    }
}

/// One run of a case.
pub struct Trial<'a> {
    pub data: &'a Data,
    pub peers: &'a Peers,
    pub row: Row,
    machine: &'a RwLock<()>,
    shared: Option<RwLockReadGuard<'a, ()>>,
    alone: Option<RwLockWriteGuard<'a, ()>>,
}

impl Trial<'_> {
    /// Waits until the other cases are prepared, and has the machine alone from then on.
    pub fn take_turn(&mut self) {
        if self.shared.take().is_some() {
            self.alone = Some(self.machine.write().unwrap_or_else(PoisonError::into_inner));
        }
    }

    pub fn record_time(&mut self, time: Time) {
        (self.row.measured, self.row.host_time) = (Some((time.total, "us")), Some(time.host));
    }

    /// Adds the times that benches/peers/frameworks.py recorded under this case's name. None of its peers overlaps its
    /// launches, and `overlaps` tells whether gpured did.
    pub fn compare_with_recorded(&mut self, targets: &[(&str, f64)], overlaps: bool) {
        for recorded in self.peers.recorded.iter().filter(|recorded| recorded.case == self.row.case) {
            let target = targets.iter().find(|(peer, _)| *peer == recorded.peer).map(|&(_, target)| target);
            let comparison = Comparison::new(&recorded.peer, Kind::Peer, recorded.microseconds, target);
            self.row.comparisons.push(Comparison { only_gpured_overlaps: overlaps, ..comparison });
        }
    }

    /// Records a measurement that has a fixed limit.
    pub fn record(&mut self, value: f64, unit: &'static str, limit: f64) {
        self.row.measured = Some((value, unit));
        self.row.comparisons.push(Comparison::new("limit", Kind::Reference, limit, Some(1.0)));
    }
}

pub fn run_wave(suite: &str, cases: &[Case], data: &Data, peers: &Peers) -> Vec<Row> {
    let (machine, started) = (&RwLock::new(()), &Barrier::new(cases.len()));
    let blank = |case: &Case| Row { case: format!("{suite}/{}", case.name), ..Row::default() };
    let run = |case: &Case| {
        let shared = Some(machine.read().unwrap_or_else(PoisonError::into_inner));
        let mut trial = Trial { data, peers, row: blank(case), machine, shared, alone: None };
        started.wait();
        if let Err(error) = (case.body)(&mut trial) {
            trial.row.failure = Some(error.to_string());
        }
        trial.row
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = cases.iter().map(|case| (case, scope.spawn(move || run(case)))).collect();
        let panicked = |case| Row { failure: Some("it panicked".into()), ..blank(case) };
        threads.into_iter().map(|(case, thread)| thread.join().unwrap_or_else(|_| panicked(case))).collect()
    })
}
