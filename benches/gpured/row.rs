//! What one case measured, and how that is printed.

use std::fmt;

/// What gpured is compared with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// The time to move the case's bytes.
    Floor,
    /// The same work without gpured.
    Peer,
    /// Other work that gives a scale, such as gpured's own call on aligned data, or a fixed limit.
    Reference,
}

pub struct Comparison {
    pub name: String,
    pub kind: Kind,
    pub value: f64,
    /// The greatest ratio of gpured's value to this one that counts as met.
    pub target: Option<f64>,
    /// Whether a kernel of gpured's may start while the one before it drains (programmatic dependent launch, from sm_90
    /// on), while this peer's do not. That saves gpured a microsecond or two a launch.
    pub only_gpured_overlaps: bool,
}

impl Comparison {
    pub fn new(name: &str, kind: Kind, value: f64, target: Option<f64>) -> Self {
        Self { name: name.into(), kind, value, target, only_gpured_overlaps: false }
    }
}

#[derive(Default)]
pub struct Row {
    /// `suite/name`.
    pub case: String,
    /// gpured's value, and its unit.
    pub measured: Option<(f64, &'static str)>,
    /// The microseconds until a warm call returns.
    pub host_time: Option<f64>,
    pub comparisons: Vec<Comparison>,
    pub failure: Option<String>,
}

impl Row {
    pub fn ratio(&self, other: &Comparison) -> f64 {
        self.measured.map_or(f64::NAN, |(value, _)| value / other.value)
    }

    /// The ratio to the fastest comparison of this kind.
    pub fn over(&self, kind: Kind) -> Option<f64> {
        self.comparisons.iter().filter(|other| other.kind == kind).map(|other| self.ratio(other)).reduce(f64::max)
    }

    /// The greatest of its ratios over their targets, which is above 1 for a miss.
    pub fn excess(&self) -> Option<f64> {
        self.comparisons.iter().filter_map(|other| Some(self.ratio(other) / other.target?)).reduce(f64::max)
    }

    pub fn missed(&self) -> bool {
        self.excess().is_some_and(|excess| excess > 1.0)
    }

    /// Whether a faster peer has the same target, and so says all that `other` would.
    fn outdone(&self, other: &Comparison) -> bool {
        let rivals =
            |peer: &Comparison| peer.kind == Kind::Peer && peer.target.is_some() && peer.target == other.target;
        rivals(other) && self.comparisons.iter().any(|peer| rivals(peer) && peer.value < other.value)
    }
}

pub const LEGEND: &str = "\
Each row: gpured's value | another's, x the ratio of the two, <met or >missed target. ! marks a miss.
* marks a peer whose launches do not overlap, while gpured's may (programmatic dependent launch, from sm_90 on).";

fn rounded(value: f64) -> String {
    format!("{value:.*}", usize::from(value < 1000.0))
}

/// The alternate form, `{:#}`, names the suite too.
impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.case.split_once('/').map_or(self.case.as_str(), |(_, name)| name);
        write!(f, "{} {:31}", if self.missed() { '!' } else { ' ' }, if f.alternate() { &self.case } else { name })?;
        if let Some((value, unit)) = self.measured {
            write!(f, " {:>6} {unit}", rounded(value))?;
        }
        for other in self.comparisons.iter().filter(|other| !self.outdone(other)) {
            let ratio = self.ratio(other);
            let mark = if other.only_gpured_overlaps { "*" } else { "" };
            write!(f, " | {}{mark} {} x{ratio:.2}", other.name, rounded(other.value))?;
            if let Some(target) = other.target {
                write!(f, "{}{target:.2}", if ratio > target { '>' } else { '<' })?;
            }
        }
        self.failure.iter().try_for_each(|failure| write!(f, " FAILED: {failure:.400}"))
    }
}
