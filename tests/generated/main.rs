//! Generated, mutated and shadowing operators: the macros never panic, NVRTC compiles what they accept, and it gives
//! Rust's results.
//!
//! `GPURED_TEST_SEEDS=10..20` runs a batch for each of those seeds, and `GPURED_TEST_OPERATORS` sets how many operators
//! a batch generates. Its sources and its `program` stay in `target/tmp/generated/SEED`. That program needs no Rust, and
//! compares the CPU with `Device::auto()`; its arguments, if any, name the operators to run.

mod builds;
mod generate;
mod grammar;
mod mutate;
mod patterns;
mod random;
mod rustc;
mod shadow;
mod types;

/// Only generated programs compile these.
#[cfg(false)]
mod program {
    mod prelude;
    mod run;
}

use std::{env, fs, path::Path, process::Command};

use random::Random;
use rustc::{Operators, Rustc};

fn batch(seed: u64, count: usize) -> bool {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("generated/{seed}"));
    fs::create_dir_all(&folder).unwrap();
    let (random, rustc) = (&mut Random(seed), Rustc { folder, checks_overflow: seed % 2 == 1 });
    let real: Vec<_> = include_str!("real.txt").split("\n\n").map(|text| format!("{}\n", text.trim())).collect();
    let mut operators = Operators::new();
    for number in 0..count {
        let text = generate::operator(random);
        for (kind, original) in [("a", &text), ("b", &text), ("real", &real[number % real.len()])] {
            operators.insert(format!("mutant_{number}_{kind}"), mutate::mutate(original, random));
        }
        operators.insert(format!("generated_{number}"), text);
    }
    for number in 0..2 * count {
        let (text, is_marked) = shadow::operator(random);
        operators.insert(format!("shadow_{number}_{}", if is_marked { "marked" } else { "unmarked" }), text);
    }
    let (invalid, refused) = (rustc.check_plain(&mut operators), rustc.build(&mut operators));
    println!(
        "{}: {} operators, {} no Rust, {} refused",
        rustc.folder.display(),
        6 * count,
        invalid.len(),
        refused.len()
    );
    let is_generated = |name: &&String| name.starts_with("generated");
    invalid.iter().filter(|(name, _)| is_generated(name)).chain(&refused).for_each(|(_, error)| println!("  {error}"));

    let generated = operators.keys().filter(is_generated).count();
    let [mutants, shadows] =
        ["mutant", "shadow"].map(|kind| operators.keys().filter(|name| name.starts_with(kind)).count());
    assert!(4 * generated >= 3 * count && 3 * mutants >= count && 2 * shadows >= count, "too few operators are left");
    // A marked method may tie with another of its name, but is otherwise called wherever Rust calls it.
    let needless = |(name, error): (&String, &String)| name.ends_with("_marked") && !error.contains("E0034");
    assert!(!refused.iter().any(needless), "a method with `#[device]` was refused");
    let agrees = Command::new(rustc.program()).status().unwrap().success();
    // The grammar keeps to what docs/language.md promises.
    agrees && !refused.keys().any(|name| is_generated(&name))
}

#[test]
fn what_the_macros_accept_compiles_and_gives_rusts_results() {
    let seeds = env::var("GPURED_TEST_SEEDS").unwrap_or("1..2".into());
    let (first, end) = seeds.split_once("..").expect("GPURED_TEST_SEEDS is a range, such as 10..20");
    let count = env::var("GPURED_TEST_OPERATORS").map_or(40, |count| count.parse().unwrap());
    let failed: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).filter(|&seed| !batch(seed, count)).collect();
    assert!(failed.is_empty(), "the batches of the seeds {failed:?} failed");
}
