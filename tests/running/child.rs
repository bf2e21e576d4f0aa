//! Work in a process of its own.

use crate::Outcome;
use gpured::prelude::*;
use std::process::{Child, Command, Stdio};

/// Versions of one program, alike in every name.
macro_rules! version {
    ($version:ident, $constant:path, |$x:ident| $body:expr) => {
        mod $version {
            use gpured::prelude::*;
            use $constant as SCALE;

            #[device]
            fn helper($x: u32) -> u32 {
                $body
            }

            #[reduction(lift = |x: u32| helper(x).wrapping_mul(SCALE))]
            pub fn total(a: u32, b: u32) -> u32 {
                a.wrapping_add(b)
            }
        }
    };
}

const TWO: u32 = 2;
const THREE: u32 = 3;

version!(first, super::TWO, |x| x | 8);
version!(other_helper, super::TWO, |x| x | 16);
version!(other_constant, super::THREE, |x| x | 8);

/// The result of each version.
pub const VERSIONS: [(&str, u32); 3] = [("first", 38), ("other_helper", 70), ("other_constant", 57)];

#[test]
#[ignore = "the other tests start it"]
fn reduce_once() {
    // As under `panic = "abort"`, so that a panic which is caught counts too.
    std::panic::set_hook(Box::new(|_| std::process::abort()));
    let reduce = || -> gpured::Result<String> {
        let device = Device::auto()?;
        let x = device.upload(&[1u32, 2])?;
        let total = match std::env::var("VERSION").as_deref() {
            Ok("other_helper") => other_helper::Total.reduce(&x),
            Ok("other_constant") => other_constant::Total.reduce(&x),
            _ => first::Total.reduce(&x),
        }?;
        let origin = match device.counters() {
            counters if counters.cache_hits > 0 => "from the cache",
            counters if counters.compilations > 0 => "compiled",
            _ => "on the CPU",
        };
        Ok(format!("{total} {origin}"))
    };
    println!("<<{}>>", reduce().unwrap_or_else(|error| error.to_string()));
}

pub fn start(settings: impl FnOnce(&mut Command) -> &mut Command) -> Outcome<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["--exact", "child::reduce_once", "--ignored", "--nocapture"]).stdout(Stdio::piped());
    Ok(settings(&mut command).spawn()?)
}

/// Its result and where its kernel came from, or its error.
pub fn report(child: Child) -> Outcome<String> {
    let output = child.wait_with_output()?;
    let text = String::from_utf8(output.stdout)?;
    let report = text.split_once("<<").and_then(|(_, rest)| rest.split_once(">>")).filter(|_| output.status.success());
    Ok(report.ok_or_else(|| format!("the child ended with {}: {text}", output.status))?.0.into())
}

/// Runs the ignored test `name` in a process of its own, with these variables.
pub fn run_alone(name: &str, variables: &[(&str, &str)]) -> Outcome {
    let mut command = Command::new(std::env::current_exe()?);
    let output = command.args(["--exact", name, "--ignored"]).envs(variables.iter().copied()).output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("1 passed"), "{name} ended with {}: {text}", output.status);
    Ok(())
}
