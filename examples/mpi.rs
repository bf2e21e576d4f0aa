//! Sums the same numbers on any number of ranks, to the same bits.
//!
//! ```sh
//! cargo build --release --features mpi --example mpi
//! mpirun -n 3 target/release/examples/mpi
//! ```

use gpured::ops::{ArgMin, Sum};
use gpured::{across, prelude::*};
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

const ITEMS: u64 = 3_000_017;

/// The ranks of one machine take its GPUs in turn.
fn pick_device(world: &SimpleCommunicator) -> gpured::Result<Device> {
    let neighbours = world.split_shared(world.rank());
    match Device::cuda_count()? {
        0 => Ok(Device::cpu()),
        gpus => Device::cuda(neighbours.rank() as usize % gpus),
    }
}

fn run(world: &SimpleCommunicator) -> gpured::Result<()> {
    let device = pick_device(world)?;
    let (rank, ranks) = (world.rank() as u64, world.size() as u64);
    let own = ITEMS * rank / ranks..ITEMS * (rank + 1) / ranks;
    let part = device.upload(&own.map(|i| (i as f64).powi(2).sin() as f32 * 1000.0).collect::<Vec<_>>())?;

    let (sum, (at, least)) = (Sum, ArgMin).reduce(across(world, &part))?;

    let mut sum_of_totals = 0.0f32;
    world.all_reduce_into(&Sum.reduce(&part)?, &mut sum_of_totals, SystemOperation::sum());
    if rank == 0 {
        println!("Ranks: {ranks}, the first on {device}");
        println!("On any number of ranks: the sum is {sum}, and the minimum is {least} at {at}");
        println!("Adding up the ranks' own totals depends on their number, and here gives {sum_of_totals}");
    }
    Ok(())
}

fn main() {
    let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI is started once");
    let world = universe.world();
    if let Err(error) = run(&world) {
        eprintln!("error on rank {}: {error}", world.rank());
        // Other ranks may be waiting for this one.
        world.abort(1);
    }
}
