//! One whole whose parts lie on the ranks of an MPI communicator. MPI only carries bytes.
//!
//! Every rank takes every step below whatever has gone wrong on it, so none is left waiting.

use super::forest::Forest;
use super::{Part, Partial, Ungrouped, conclude, stored};
use crate::api::grouping::Source;
use crate::api::operator::Reduction;
use crate::error::{Error, Result};
use crate::sealed::Sealed;
use gpured_lang::Value;
use mpi::Rank;
use mpi::attribute::CommAttribute;
use mpi::collective::SystemOperation;
use mpi::point_to_point::Source as _;
use mpi::topology::{AnyCommunicator, SimpleCommunicator};
use mpi::traits::*;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

/// The whole that the `part`s of all ranks make, in the order of the ranks. A part may have any length, zero too.
///
/// Reducing it is a collective call: every rank makes it, with the same operator, and gets the bits that one process
/// would. If it fails on any rank, even by a panic on the CPU, every rank gets the same [`Error::Rank`].
///
/// Start MPI with at least `Threading::Funneled`: gpured has threads of its own, though only the calling one uses MPI.
///
/// ```no_run
/// # use gpured::{across, ops::Sum, prelude::*};
/// use mpi::traits::Communicator;
///
/// let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI is started once");
/// let world = universe.world();
/// let part = Device::auto()?.upload(&[1i32, 2])?;
/// assert_eq!(Sum.reduce(across(&world, &part))?, 3 * i64::from(world.size()));
/// # Ok::<(), gpured::Error>(())
/// ```
pub fn across<P: Ungrouped>(communicator: &impl Communicator, part: P) -> Across<'_, P> {
    Across { communicator, part }
}

/// The source that [`across`] makes.
#[must_use = "the other ranks wait until a verb reduces this"]
pub struct Across<'a, P> {
    communicator: &'a dyn Communicator,
    part: P,
}

impl<P: Ungrouped> Across<'_, P> {
    /// The partial result of `op` for the parts of all lower ranks, [`after`](crate::stage::Scan::after) which each rank
    /// scans its own with the bits of one process. It is a collective call, as reducing is.
    ///
    /// ```no_run
    /// # use gpured::{across, ops::Sum, prelude::*};
    /// # let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI is started once");
    /// let counts = Device::auto()?.upload(&[1u32, 2])?;
    /// let earlier = across(&universe.world(), &counts).earlier(Sum)?;
    /// let offsets = counts.scan(Sum).exclusive().after(&earlier).collect()?;
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Rank`] on every rank, if it fails on one.
    pub fn earlier<Op: Reduction<P::Item>>(self, op: Op) -> Result<Partial<Op, P::Item>> {
        let (ranks, part) = (private_copy(self.communicator)?, self.part.into_part());
        let (mut fault, combine) = (Fault::default(), |a, b| op.combine(a, b));
        let start = items_before(ranks, part.items().unwrap_or(0) as u64);
        // What it has of the lower ranks, and that with its own part. Each round doubles the ranks that those cover.
        let mut held = fault.guard(None, || Ok((Forest::empty(start), part.forest(&op, start)?)));
        for distance in (0..Rank::BITS - 1).map(|round| 1 << round).take_while(|&distance| distance < ranks.size()) {
            let outgoing = held.as_ref().map(|(_, with_own)| stored::encode(with_own)).unwrap_or_default();
            let (lower, higher) = (ranks.rank() - distance, ranks.rank() + distance);
            let outgoing = (higher < ranks.size()).then_some((higher, &outgoing[..]));
            let Some(incoming) = exchange(ranks, outgoing, (lower >= 0).then_some(lower)) else { continue };
            held = held.filter(|_| !incoming.is_empty()).and_then(|(earlier, with_own)| {
                fault.guard(Some(lower), || {
                    let theirs: Forest<Op::Acc> = stored::decode(&incoming, |acc| op.upgrade(acc), &combine)?;
                    Ok((earlier.merge(&theirs, &combine)?, with_own.merge(&theirs, &combine)?))
                })
            });
        }
        fault.share(ranks)?;
        Ok(Partial { forest: held.expect("only a rank's failure leaves one without its forests").0, op })
    }
}

impl<P: fmt::Debug> fmt::Debug for Across<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Across").field("part", &self.part).finish_non_exhaustive()
    }
}

impl<P> Sealed for Across<'_, P> {}

impl<P: Ungrouped> Source for Across<'_, P> {
    type Item = P::Item;
    type Output<R: Value> = R;

    fn reduce_with<Op: Reduction<P::Item>>(self, op: &Op) -> Result<Op::Out> {
        let (ranks, part) = (private_copy(self.communicator)?, self.part.into_part());
        let (mut fault, combine) = (Fault::default(), |a, b| op.combine(a, b));
        let start = items_before(ranks, part.items().unwrap_or(0) as u64);
        // A rank that has failed, or has heard of one that has, holds no forest and sends no bytes.
        let mut forest = fault.guard(None, || part.forest(op, start));
        for Step { peer, sends, takes } in steps(ranks.rank(), ranks.size()) {
            let outgoing = sends.then(|| forest.as_ref().map(stored::encode).unwrap_or_default());
            let Some(incoming) = exchange(
                ranks,
                outgoing.as_deref().map(|bytes| (peer, bytes)),
                (takes != Takes::Nothing).then_some(peer),
            ) else {
                continue;
            };
            forest = forest.filter(|_| !incoming.is_empty()).and_then(|own| {
                fault.guard(Some(peer), || {
                    let theirs: Forest<Op::Acc> = stored::decode(&incoming, |acc| op.upgrade(acc), &combine)?;
                    if takes == Takes::Whole { Ok(theirs) } else { own.merge(&theirs, &combine) }
                })
            });
        }
        let result = forest.and_then(|whole| fault.guard(None, || Ok(conclude(op, &whole))));
        fault.share(ranks)?;
        result.expect("only a rank's failure leaves one without the whole")
    }
}

/// A duplicate of a communicator, kept on it, so that gpured's messages never meet the program's.
#[derive(Clone)]
struct PrivateCopy(Rc<SimpleCommunicator>);

impl CommAttribute for PrivateCopy {}

fn private_copy(communicator: &dyn Communicator) -> Result<&SimpleCommunicator> {
    if communicator.test_inter() {
        return Err(Error::Unsupported {
            reason: "`across` needs an intra-communicator; `merge` this one first".into(),
        });
    }
    if communicator.get_attr::<PrivateCopy>().is_none() {
        let copy = Box::into_raw(Box::new(PrivateCopy(Rc::new(communicator.duplicate()))));
        // SAFETY: this is what `set_attr` does, which needlessly asks for `&mut`. The attribute's key frees the box.
        unsafe { mpi::ffi::MPI_Comm_set_attr(communicator.as_raw(), PrivateCopy::get_key().as_raw(), copy.cast()) };
    }
    Ok(&communicator.get_attr::<PrivateCopy>().expect("it was set above").0)
}

/// Where the sum wraps, an earlier rank's part already ends too late, and that rank fails.
fn items_before(ranks: &SimpleCommunicator, items: u64) -> u64 {
    let mut before = 0;
    ranks.exclusive_scan_into(&items, &mut before, SystemOperation::sum());
    // MPI leaves the first rank's undefined.
    if ranks.rank() == 0 { 0 } else { before }
}

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Neighbour,
    Whole,
}

struct Step {
    peer: Rank,
    sends: bool,
    takes: Takes,
}

/// Recursive doubling. A rank always holds an unbroken range, which is what keeps its messages short.
///
/// To leave a power of two, the first few even ranks hand their part to the next rank, and get the whole from it.
fn steps(rank: Rank, size: Rank) -> Vec<Step> {
    let step = |peer, sends, takes| Step { peer, sends, takes };
    let (rounds, pairs) = (size.ilog2(), size - (1 << size.ilog2()));
    let is_paired = rank < 2 * pairs;
    if is_paired && rank % 2 == 0 {
        return vec![step(rank + 1, true, Takes::Nothing), step(rank + 1, false, Takes::Whole)];
    }
    let seat = if is_paired { rank / 2 } else { rank - pairs };
    let rank_in = |seat| if seat < pairs { 2 * seat + 1 } else { seat + pairs };
    let doubling = (0..rounds).map(|round| step(rank_in(seat ^ (1 << round)), true, Takes::Neighbour));
    let first = is_paired.then(|| step(rank - 1, false, Takes::Neighbour));
    first.into_iter().chain(doubling).chain(is_paired.then(|| step(rank - 1, true, Takes::Nothing))).collect()
}

/// Sends the `outgoing` bytes to their rank, while it receives those of `sender`.
fn exchange(ranks: &SimpleCommunicator, outgoing: Option<(Rank, &[u8])>, sender: Option<Rank>) -> Option<Vec<u8>> {
    mpi::request::scope(|scope| {
        let send =
            |(peer, bytes)| mpi::request::WaitGuard::from(ranks.process_at_rank(peer).immediate_send(scope, bytes));
        let _sent = outgoing.map(send);
        sender.map(|peer| ranks.process_at_rank(peer).receive_vec().0)
    })
}

/// What has gone wrong on this rank.
#[derive(Default)]
struct Fault(Option<String>);

impl Fault {
    /// Runs `work`, and notes its error or panic. `sender` is the rank whose bytes it works on.
    fn guard<R>(&mut self, sender: Option<Rank>, work: impl FnOnce() -> Result<R>) -> Option<R> {
        let cause = match catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(result)) => return Some(result),
            Ok(Err(error)) => error.to_string(),
            Err(payload) => {
                let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
                format!("panicked: {}", text.unwrap_or("with no message"))
            }
        };
        let context = sender.map(|rank| format!("merging what rank {rank} sent: ")).unwrap_or_default();
        self.0 = Some(context + &cause);
        None
    }

    /// Gives every rank the fault of the lowest rank that has one.
    fn share(self, ranks: &SimpleCommunicator) -> Result<()> {
        let (own, mut lowest) = (if self.0.is_some() { ranks.rank() } else { Rank::MAX }, Rank::MAX);
        ranks.all_reduce_into(&own, &mut lowest, SystemOperation::min());
        if lowest == Rank::MAX {
            return Ok(());
        }
        let (failed, mut message) = (ranks.process_at_rank(lowest), self.0.unwrap_or_default().into_bytes());
        let mut len = message.len();
        failed.broadcast_into(&mut len);
        message.resize(len, 0);
        failed.broadcast_into(&mut message[..]);
        Err(Error::Rank { rank: lowest as usize, message: String::from_utf8_lossy(&message).into() })
    }
}
