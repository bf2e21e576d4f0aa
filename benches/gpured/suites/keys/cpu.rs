//! Sums by key on two of the CPU's cores, beside a plain loop on one.

use std::fmt::Debug;
use std::hint::black_box;
use std::ops::AddAssign;

use gpured::ops::Sum;
use gpured::{Reduction, prelude::*};
use rayon::prelude::*;

use super::draw::{Spread, check_tree, sampled_groups};
use crate::data::Item;
use crate::error::Result;
use crate::race::Race;
use crate::trial::{Case, Trial};

const PAIRS: usize = 1 << 24;

pub fn cases<'a>() -> Vec<Case<'a>> {
    let mut cases = Vec::new();
    for (bits, spread) in [4, 12, 20].into_iter().flat_map(|bits| Spread::ALL.map(|spread| (bits, spread))) {
        let name = |what: &str| format!("CPU {what} by 2^{bits} keys {}", spread.name());
        cases.push(Case::new(name("sum u32"), move |trial| sums::<u32, u64>(trial, bits, spread, 1.0)));
        cases.push(Case::new(name("sum f32"), move |trial| sums::<f32, f32>(trial, bits, spread, 3.0)));
    }
    cases
}

fn sums<T: Item, Total>(trial: &mut Trial<'_>, bits: usize, spread: Spread, target: f64) -> Result
where
    Sum: Reduction<T, Out = Total>,
    Total: Value + Debug + Default + From<T> + AddAssign,
{
    let (len, groups) = (trial.data.count(PAIRS), 1 << bits);
    let (items, keys): (Vec<T>, _) = ((0..len as u64).into_par_iter().map(T::at).collect(), spread.draw(len, groups));
    let two_cores = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    let ours = || two_cores.install(|| Sum.reduce(view(&items).by_key(&keys, groups)));
    let (results, add) = (ours()?.to_vec()?, |mut a: Total, b| {
        a += b;
        a
    });
    for (group, places) in sampled_groups(&keys, groups) {
        check_tree(results[group], &places, |at| items[at as usize].into(), add)?;
    }
    let plain_loop = || {
        let mut totals = vec![Total::default(); groups];
        keys.iter().zip(&items).for_each(|(&key, &item)| totals[key as usize] += item.into());
        black_box(totals);
        Ok(())
    };
    Race::new(|| Ok(ours().map(drop)?)).cpu_peer("a plain loop", Some(target), plain_loop).run(trial)
}
