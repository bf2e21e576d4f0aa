use crate::algorithm::host::{Dense, GRAIN, Moved, Walk};
use crate::error::{Result, expect_at_most, filled, reserve};
use crate::job::{Bindings, IterationSpace, MAX_GROUPS, Producer};
use crate::memory::Groups;
use rayon::prelude::*;

/// The distinct `keys` in rising order, and their groups. `bindings` are those of the keys, and hold only host data.
pub fn find<I: Producer<Item: Ord>>(keys: &I, bindings: &Bindings<'_>) -> Result<(Vec<I::Item>, Groups)> {
    let space = IterationSpace::whole(&bindings.operands);
    assert!(space.length == 0 || !bindings.device.get().is_gpu());
    let (walk, mut placed) = (Walk::new(bindings, &space), reserve(space.length)?);
    placed.par_extend((0..space.length).into_par_iter().step_by(GRAIN).flat_map_iter(|start| {
        walk.runs(start..space.length.min(start + GRAIN)).flat_map(|(first, run)| {
            let strides = &walk.line.strides;
            run.enumerate().filter_map(move |(i, place)| {
                // SAFETY: the keys were bound to these checked layouts, whose data is on the host.
                Some((unsafe { keys.produce(Moved(Dense(&first, 0), strides, i)) }?, place as u64))
            })
        })
    }));
    placed.par_sort_unstable();

    let runs = || placed.chunk_by(|one, next| one.0 == next.0);
    let count = runs().count();
    expect_at_most("the number of groups", count, MAX_GROUPS)?;
    let (mut distinct, mut numbers) = (reserve(count)?, filled(space.length, count as u32)?);
    for (number, run) in runs().enumerate() {
        run.iter().for_each(|&(_, place)| numbers[place as usize] = number as u32);
        distinct.push(run[0].0);
    }
    Ok((distinct, Groups::of_keys(numbers, count)))
}
