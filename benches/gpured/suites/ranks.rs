//! The collective call beside a local reduce and `MPI_Allreduce`. The benchmark starts itself under `mpirun`.

use std::process::Command;
use std::time::Instant;

use gpured::ops::Sum;
use gpured::{across, prelude::*};
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

use crate::check::same;
use crate::data::{Data, Item, MIB};
use crate::error::Result;
use crate::operators::sum_of;
use crate::row::{Comparison, Kind};
use crate::trial::{Case, Trial};

/// Set for a rank, to about the number of its items.
const ITEMS_A_RANK: &str = "GPURED_BENCH_ITEMS_A_RANK";

const ROUNDS: usize = 7;
const BATCH: usize = 10;

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    [1, 2, 4].map(|ranks| Case::new(format!("{ranks} x 256 MiB"), move |trial| launch(trial, ranks))).into()
}

fn launch(trial: &mut Trial<'_>, ranks: usize) -> Result {
    trial.take_turn();
    let mut mpirun = Command::new("mpirun");
    mpirun.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--timeout", "100", "-n"]);
    mpirun.arg(ranks.to_string()).arg(std::env::current_exe()?);
    let output = mpirun.env(ITEMS_A_RANK, trial.data.count(256 * MIB / size_of::<f32>()).to_string()).output()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let times = printed.lines().find_map(|line| line.strip_prefix("times ")?.split_once(' '));
    let (ours, theirs) = times.ok_or_else(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
    trial.row.measured = Some((ours.parse()?, "us"));
    trial.row.comparisons.push(Comparison::new(
        "reduce and MPI_Allreduce",
        Kind::Reference,
        theirs.parse()?,
        Some(1.1),
    ));
    Ok(())
}

/// Does a rank's work if this process is one, and tells whether it is.
pub fn run_as_rank() -> bool {
    let Ok(items) = std::env::var(ITEMS_A_RANK) else { return false };
    let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI is started once");
    if let Err(error) = items.parse().map_err(Into::into).and_then(|items| race(&universe.world(), items)) {
        eprintln!("{error}");
        universe.world().abort(1);
    }
    true
}

/// Ranks must make the same calls, so the batches have a fixed size.
fn race(world: &SimpleCommunicator, items: usize) -> Result {
    // One item short, so that each rank starts at another alignment.
    let start = |rank: i32| rank as usize * (items - 1);
    let part = f32::generate(&Device::auto()?, start(world.rank())..start(world.rank() + 1))?;
    same("the sum", Sum.reduce(across(world, &part))?, sum_of::<f32>((0..start(world.size())).into()))?;

    let collective = || Sum.reduce(across(world, &part)).map(drop);
    let of_totals = || Sum.reduce(&part).map(|own| world.all_reduce_into(&own, &mut 0.0f32, SystemOperation::sum()));
    let (calls, mut times): ([&dyn Fn() -> gpured::Result<()>; 2], _) = ([&collective, &of_totals], [[0.0; ROUNDS]; 2]);
    of_totals()?;
    for round in 0..ROUNDS {
        for (call, times) in calls.iter().zip(&mut times) {
            world.barrier();
            let began = Instant::now();
            (0..BATCH).try_for_each(|_| call())?;
            times[round] = began.elapsed().as_secs_f64() * 1e6 / BATCH as f64;
        }
    }
    times.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
    if world.rank() == 0 {
        println!("times {} {}", times[0][ROUNDS / 2], times[1][ROUNDS / 2]);
    }
    Ok(())
}
