//! Summarises each tensor of a checkpoint, on the GPU if there is one, and shows that the CPU gives the same bits.
//!
//! ```sh
//! cargo run --release --example weights [FILE.safetensors | FILE.safetensors.index.json]
//! ```
//!
//! With no file it makes a small checkpoint of its own. A large one is streamed, so it need not fit in memory.

mod checkpoint;
mod files;
mod progress;

use std::ffi::OsString;
use std::fmt::Debug;
use std::io::Write;
use std::process::ExitCode;

use bytemuck::Pod;
use gpured::ops::{ArgMin, Sum};
use gpured::prelude::*;
use gpured::{Reduction, each};
use half::{bf16, f16};
use safetensors::Dtype;

use checkpoint::Tensor;
use progress::Bar;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
usage: weights [FILE]

Summarises each tensor of a checkpoint. FILE is a safetensors file, or the index of a sharded checkpoint, such as
model.safetensors.index.json. With no FILE it makes a small checkpoint of its own.";

/// Checkpoints of this size and more are streamed.
const LARGE_CHECKPOINT_BYTES: usize = 256 << 20;

/// A stretch of neighbouring items: its ends, and how many of its items are above the one before.
#[derive(Clone, Copy, Value)]
struct Stretch<T> {
    first: T,
    last: T,
    rises: u64,
}

/// The order of the operands matters here, and gpured keeps it.
#[reduction(lift = |x: T| Stretch { first: x, last: x, rises: 0 }, finish = |whole: Stretch<T>| -> u64 { whole.rises })]
fn rises<T: PartialOrd + Copy>(left: Stretch<T>, right: Stretch<T>) -> Stretch<T> {
    let between = if right.first > left.last { 1 } else { 0 };
    Stretch { first: left.first, last: right.last, rises: left.rises + between + right.rises }
}

/// One tensor's results, as text that tells any two numbers apart.
#[derive(Clone, PartialEq)]
struct Summary {
    sum: String,
    minimum: String,
    minimum_at: u64,
    rises: u64,
}

/// Applies all three operators in one pass: to all these tensors in one launch, or streaming them one by one.
fn summarise<T, Total>(device: &Device, tensors: &[&Tensor], streamed: bool) -> Result<Vec<Summary>>
where
    T: Value + Pod + Debug,
    Total: Value + Debug,
    (Sum, ArgMin, Rises): Reduction<T, Out = (Total, (u64, T), u64)>,
{
    let operators = (Sum, ArgMin, Rises);
    let results = if streamed {
        let mut bar = Bar::new(device, tensors.iter().map(|tensor| tensor.len).sum());
        let stream = |tensor: &&Tensor| {
            let result =
                operators.reduce(device.streamed_with_progress(&tensor.items::<T>(), &|done, _| bar.show(done)));
            bar.advance(tensor.len);
            result
        };
        tensors.iter().map(stream).collect::<gpured::Result<Vec<_>>>()?
    } else {
        let upload = |tensor: &&Tensor| device.upload(&tensor.items::<T>());
        let buffers = tensors.iter().map(upload).collect::<gpured::Result<Vec<_>>>()?;
        operators.reduce(each(&buffers))?.to_vec()?
    };
    let summary = |(sum, (minimum_at, minimum), rises)| Summary {
        sum: format!("{sum:?}"),
        minimum: format!("{minimum:?}"),
        minimum_at,
        rises,
    };
    Ok(results.into_iter().map(summary).collect())
}

type Summariser = fn(&Device, &[&Tensor], bool) -> Result<Vec<Summary>>;

const TYPES: [(Dtype, Summariser); 8] = [
    (Dtype::F64, summarise::<f64, f64>),
    (Dtype::F32, summarise::<f32, f32>),
    (Dtype::F16, summarise::<f16, f32>),
    (Dtype::BF16, summarise::<bf16, f32>),
    (Dtype::I64, summarise::<i64, i64>),
    (Dtype::I32, summarise::<i32, i64>),
    (Dtype::I8, summarise::<i8, i64>),
    (Dtype::U8, summarise::<u8, u64>),
];

fn report(device: &Device, tensors: &[Tensor], streamed: bool, out: &mut impl Write) -> Result<()> {
    let width = tensors.iter().map(|tensor| tensor.name.len()).fold("tensor".len(), usize::max).min(100);
    writeln!(out, "Device: {device}\n")?;
    writeln!(
        out,
        "{:width$} type {:>10} {:>16} {:>16} {:>10} {:>10}",
        "tensor", "items", "sum", "minimum", "at", "rises"
    )?;

    let mut count = 0;
    for (dtype, summarise) in TYPES {
        let of_type: Vec<_> = tensors.iter().filter(|tensor| tensor.dtype == dtype && tensor.len > 0).collect();
        let on_device = summarise(device, &of_type, streamed)?;
        let on_cpu = if device.is_gpu() { summarise(&Device::cpu(), &of_type, streamed)? } else { on_device.clone() };
        for ((Tensor { name, len, .. }, summary), on_cpu) in of_type.into_iter().zip(on_device).zip(on_cpu) {
            let (Summary { sum, minimum, minimum_at, rises }, dtype) = (&summary, dtype.to_string());
            writeln!(out, "{name:width$} {dtype:4} {len:>10} {sum:>16} {minimum:>16} {minimum_at:>10} {rises:>10}")?;
            if summary != on_cpu {
                return Err(format!("{device} and the CPU disagree on {name}").into());
            }
            count += 1;
        }
    }
    for Tensor { name, dtype, len, .. } in tensors {
        if *len == 0 {
            writeln!(out, "{name:width$} is left out: it is empty")?;
        } else if TYPES.iter().all(|(known, _)| known != dtype) {
            writeln!(out, "{name:width$} is left out: this example does not read {dtype}")?;
        }
    }

    if device.is_gpu() {
        writeln!(out, "\nThe CPU and {device} agree bit for bit on all {count} tensors.")?;
    } else {
        writeln!(out, "\n{count} tensors, on the CPU alone. With a GPU, this compares the bits of the two.")?;
    }
    Ok(())
}

fn run(arguments: &[OsString], out: &mut impl Write) -> Result<()> {
    if arguments.iter().any(|argument| argument == "--help" || argument == "-h") {
        return Ok(writeln!(out, "{USAGE}")?);
    }
    if let Some(option) = arguments.iter().find(|argument| argument.as_encoded_bytes().starts_with(b"-")) {
        return Err(format!("there is no option {}\n{USAGE}", option.display()).into());
    }
    match arguments {
        [] => report(&Device::auto()?, &checkpoint::tensors(&checkpoint::sample()?)?, false, out),
        [path] => {
            let (shards, mut tensors) = (files::open(path.as_ref())?, Vec::new());
            for shard in &shards {
                tensors.extend(shard.tensors()?);
            }
            tensors.sort_by(|a, b| a.name.cmp(&b.name));
            let bytes: usize = shards.iter().map(|shard| shard.bytes.len()).sum();
            report(&Device::auto()?, &tensors, bytes >= LARGE_CHECKPOINT_BYTES, out)
        }
        _ => Err(format!("it takes one file, and got {}\n{USAGE}", arguments.len()).into()),
    }
}

fn main() -> ExitCode {
    match run(&std::env::args_os().skip(1).collect::<Vec<_>>(), &mut std::io::stdout()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests;
