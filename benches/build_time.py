"""Times what rustc spends on a crate of 60 pipelines, and on one of 50 operators.

    python3 benches/build_time.py [CHECKOUT...]

Each checkout of gpured, by default this one, gets a line for each crate and profile. The crates use only what release 0.1
has. Dependencies are built before the clock starts.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NUMBERS = ["f32", "f64", "u32", "i64", "i16"]
# Each has the placeholders T for a number type and K for a constant.
INPUTS = [
    "x.slice(..)",
    "x.map(lambda!(|v: T| v * v + K as T))",
    "x.zip(&x).map(lambda!(|(a, b): (T, T)| if a > b { a - b } else { K as T }))",
    "x.filter(lambda!(|v: T| v > K as T))",
]
OPERATORS = ["Sum", "Max.or(K as T)", "(Sum, Count)", "Sum.of(lambda!(|v: T| v as f64 / K.0))", "Largest.or(K as T)"]
GROUPINGS = ["", ".axis(1)", ".chunks(5)"]
HEAD = """#![allow(unused)]
use gpured::{ops::*, prelude::*};
use std::hint::black_box;
"""


def pipelines() -> str:
    text = HEAD + "#[reduction]\nfn largest<T: PartialOrd>(a: T, b: T) -> T { if b > a { b } else { a } }\n"
    for at in range(60):
        source, grouping = INPUTS[at % 4], GROUPINGS[at % 3]
        if grouping == ".axis(1)":
            source = source.replace("&x", "x.shape([10, 10])").replace("x.slice(..)", "x.slice(..).shape([10, 10])")
            source = source if source.startswith("x.slice") else "x.shape([10, 10])" + source[1:]
        body = f"let x = device.upload(&[1 as T; 100])?; black_box({OPERATORS[at % 5]}.reduce({source}{grouping})?);"
        body = body.replace("T", NUMBERS[at // 12]).replace("K", str(at))
        text += f"fn pipeline_{at}(device: &Device) -> gpured::Result<()> {{ {body} Ok(()) }}\n"
    calls = "".join(f"pipeline_{at}(&device)?; " for at in range(60))
    return text + f"fn main() -> gpured::Result<()> {{ let device = Device::auto()?; {calls}Ok(()) }}\n"


def operators() -> str:
    """They are public in a library, and never run."""
    text = HEAD
    for at in range(50):
        text += f"""
#[derive(Clone, Copy, Value)]
pub struct State{at} {{ pub low: f32, pub high: f32, pub total: f64, pub count: u32 }}

#[reduction(lift = |x: f32| State{at} {{ low: x, high: x, total: x as f64 * {at}.0, count: 1 }})]
pub fn operator_{at}(a: State{at}, b: State{at}) -> State{at} {{
    State{at} {{ low: a.low.min(b.low), high: a.high.max(b.high), total: a.total + b.total, count: a.count + b.count + {at} }}
}}
"""
    return text


def build(crate: Path, profile: str) -> float:
    began = time.perf_counter()
    environment = os.environ | {"CARGO_TARGET_DIR": str(crate.parent / "target")}
    subprocess.run(["cargo", "build", "--quiet", "--profile", profile], cwd=crate, env=environment, check=True)
    return time.perf_counter() - began


def measure(checkout: Path, name: str, file: str, text: str, edit: tuple[str, str]) -> None:
    crate = ROOT / "target" / "build-time" / checkout.name / name
    source = crate / "src" / file
    source.parent.mkdir(parents=True, exist_ok=True)
    package = f'[package]\nname = "{name}"\nedition = "2024"\n[workspace]\n'
    (crate / "Cargo.toml").write_text(f"{package}[dependencies]\ngpured = {{ path = '{checkout}' }}\n")
    (crate / "Cargo.lock").write_bytes((checkout / "Cargo.lock").read_bytes())
    for profile in ["dev", "release"]:
        source.write_text("pub fn main() {}")
        build(crate, profile)
        source.write_text(text)
        cold = build(crate, profile)
        source.write_text(text.replace(*edit))
        print(
            f"{checkout.name}, {name}, {profile}: {cold:.1f} s, and {build(crate, profile):.1f} s after an edit",
            flush=True,
        )


def main() -> None:
    for checkout in [Path(path).resolve() for path in sys.argv[1:]] or [ROOT]:
        measure(checkout, "pipelines", "main.rs", pipelines(), ("v * v + 13", "v * v - 13"))
        measure(checkout, "operators", "lib.rs", operators(), ("b.count + 13", "b.count + 130"))


if __name__ == "__main__":
    main()
