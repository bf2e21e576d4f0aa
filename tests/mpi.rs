//! Collective reductions. It starts itself under `mpirun` with several numbers of ranks, which share the device.

mod common;
#[path = "common/probe.rs"]
mod probe;

use common::*;
use gpured::ops::{ArgMin, Max, Sum};
use gpured::prelude::*;
use gpured::{Error, across, shards};
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use probe::{EMPTY, Probe, Random, probed, probed_with_holes, words};
use std::ops::Range;
use std::process::Command;

const AS_RANK: &str = "--rank";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if std::env::args().any(|argument| argument == AS_RANK) {
        run_as_rank();
        return Ok(());
    }
    for ranks in ["1", "2", "3", "5", "8"] {
        let mut mpirun = Command::new("mpirun");
        mpirun.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--timeout", "600", "-n", ranks]);
        let output = mpirun.arg(std::env::current_exe()?).arg(AS_RANK).output()?;
        let passed = String::from_utf8_lossy(&output.stdout).matches("passed").count();
        if !output.status.success() || passed.to_string() != ranks {
            eprintln!("{}", String::from_utf8_lossy(&output.stderr));
            return Err(format!("{passed} of {ranks} ranks passed").into());
        }
        println!("test {ranks} ranks ... ok");
    }
    Ok(())
}

fn run_as_rank() {
    let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI is started once");
    let world = universe.world();
    let checks = std::panic::AssertUnwindSafe(|| {
        let device = Device::auto()?;
        uneven_parts_give_the_bits_of_one_process(&world, &device)?;
        each_rank_scans_after_the_lower_ones(&world, &device)?;
        no_items_give_the_answer_for_an_empty_group(&world)?;
        every_rank_hears_which_one_failed(&world, &device)?;
        the_programs_own_messages_are_left_alone(&world)
    });
    match std::panic::catch_unwind(checks) {
        Ok(Ok(())) => println!("passed"),
        failure => {
            eprintln!("rank {}: {failure:?}", world.rank());
            world.abort(1)
        }
    }
}

fn each_rank_scans_after_the_lower_ones(world: &SimpleCommunicator, device: &Device) -> Outcome {
    for (len, seed) in [(3, 1), (3001, 2), (3001, 3)] {
        let (whole, own) = (words(len), own_part(world, len, seed));
        let part = device.upload(&whole[own.clone()])?;
        let earlier = across(world, &part).earlier(Probe)?;
        let want: Vec<_> = own.map(|last| probed(&whole[..=last])).collect();
        assert_eq!(part.scan(Probe).after(&earlier).collect()?.to_vec()?, want);
    }
    let faulty = view(&[1u32]).slice(..if world.rank() == 0 { 2 } else { 1 });
    assert!(matches!(across(world, faulty).earlier(Sum), Err(Error::Rank { rank: 0, .. })));
    Ok(())
}

/// This rank's part of `len` items. With an even seed, one rank's is empty.
fn own_part(world: &SimpleCommunicator, len: usize, seed: u64) -> Range<usize> {
    let (mut random, rank) = (Random(seed), world.rank() as usize);
    let mut cuts: Vec<usize> = (1..world.size()).map(|_| random.below(len + 1)).chain([0, len]).collect();
    if world.size() > 1 && seed.is_multiple_of(2) {
        cuts[0] = cuts[1 + random.below(cuts.len() - 1)];
    }
    cuts.sort();
    cuts[rank]..cuts[rank + 1]
}

fn uneven_parts_give_the_bits_of_one_process(world: &SimpleCommunicator, device: &Device) -> Outcome {
    for (len, seed) in [(1, 0), (5, 1), (4096, 2), (100_003, 3), (100_003, 4)] {
        let (floats, words, own) = (noise(len), words(len), own_part(world, len, seed));
        let part = device.upload(&floats[own.clone()])?;
        let (sum, (at, _)) = (Sum, ArgMin).reduce(across(world, &part))?;
        assert_eq!(sum.to_bits(), tree_sum(&floats).to_bits());
        assert_eq!(Some(at as usize), (0..len).min_by(|&i, &j| floats[i].total_cmp(&floats[j])));

        let (head, tail) = words[own.clone()].split_at(own.len() / 3);
        assert_eq!(Probe.reduce(across(world, shards([view(head), device.streamed(tail)])))?, probed(&words));
        let rare = view(&words[own]).filter(lambda!(|word| word % 5000 == 0));
        let kept = words.iter().map(|&word| (word % 5000 == 0).then_some(word));
        assert_eq!(Probe.reduce(across(world, rare))?, probed_with_holes(kept));
    }
    Ok(())
}

fn no_items_give_the_answer_for_an_empty_group(world: &SimpleCommunicator) -> Outcome {
    assert_eq!(Probe.reduce(across(world, &[0u32; 0]))?, EMPTY);
    assert!(matches!(Max.reduce(across(world, &[0u32; 0])), Err(Error::Empty { .. })));
    Ok(())
}

#[reduction]
fn capped(left: u32, right: u32, cap: u32) -> u32 {
    assert!(left + right <= cap, "over the cap");
    left + right
}

fn every_rank_hears_which_one_failed(world: &SimpleCommunicator, device: &Device) -> Outcome {
    #[track_caller]
    fn assert_blames<R>(outcome: gpured::Result<R>, culprit: i32, words: &str) {
        let error = outcome.err().expect("it succeeded");
        assert!(matches!(error, Error::Rank { rank, .. } if rank as i32 == culprit), "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
    let (size, ones) = (world.size(), device.upload(&[1u32; 4])?);
    for culprit in 0..size {
        let is_culprit = world.rank() == culprit;
        let capped_at = |cap| Capped::new(if is_culprit { cap } else { u32::MAX });
        let end = if is_culprit { 9 } else { 4 };
        assert_blames(capped_at(u32::MAX).reduce(across(world, ones.slice(..end))), culprit, "0..9");
        assert_blames(capped_at(1).reduce(across(world, &ones)), culprit, "panicked");
        assert_eq!(capped_at(u32::MAX).reduce(across(world, &ones))?, 4 * size as u32);
    }
    if size > 1 {
        // Only the root is over this cap, and the last rank joins that whatever the number of ranks.
        let cap = if world.rank() == size - 1 { 4 * size as u32 - 1 } else { u32::MAX };
        assert_blames(Capped::new(cap).reduce(across(world, &ones)), size - 1, "over the cap");
        let mixed = match world.rank() {
            0 => Sum.reduce(across(world, &[1.0f64])).map(drop),
            _ => Sum.reduce(across(world, &[1.0f32])).map(drop),
        };
        assert!(matches!(mixed, Err(Error::Rank { message, .. }) if message.contains("accumulators of type")));
    }
    Ok(())
}

fn the_programs_own_messages_are_left_alone(world: &SimpleCommunicator) -> Outcome {
    let half = world.split_by_color(mpi::topology::Color::with_value(world.rank() % 2)).expect("it has a colour");
    let (rank, size) = (half.rank(), half.size());
    mpi::request::scope(|scope| {
        let _sent = mpi::request::WaitGuard::from(half.process_at_rank((rank + 1) % size).immediate_send(scope, &rank));
        let total = Sum.reduce(across(&half, &[1i32]));
        assert_eq!(half.any_process().receive::<i32>().0, (rank + size - 1) % size);
        total.map(|total| assert_eq!(total, i64::from(size)))
    })
}
