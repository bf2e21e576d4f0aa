//! Draws a token from each step's logits, on the GPU if there is one, and shows that the CPU picks the same tokens.
//!
//! ```sh
//! cargo run --release --example sampling [LOGITS.safetensors]
//! ```

mod logits;
mod sampler;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use gpured::prelude::*;

use logits::Logits;
use sampler::Sampler;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
usage: sampling [FILE]

Draws a token from each step's logits. FILE is a safetensors file whose only tensor, or the one called `logits`, is
steps x vocabulary, in F32, F16 or BF16. With no FILE it makes logits up.";

const SAMPLER: Sampler = Sampler { temperature: 0.8, top_k: 50, top_p: 0.9, seed: 7 };

fn expect_same_tokens(on_gpu: &[u64], on_cpu: &[u64]) -> Result<()> {
    let steps = on_gpu.len();
    let differing: Vec<usize> = (0..steps).filter(|&step| on_gpu[step] != on_cpu[step]).collect();
    let Some(&first) = differing.first() else { return Ok(()) };
    let picks = format!("the GPU picks token {}, and the CPU {}", on_gpu[first], on_cpu[first]);
    Err(format!("{} of {steps} steps differ; at step {first} {picks}", differing.len()).into())
}

fn report(device: &Device, Logits { values, vocabulary }: &Logits, out: &mut impl Write) -> Result<()> {
    let draw_on = |device: &Device| SAMPLER.sample(&device.upload(values)?, *vocabulary)?.to_vec();
    let tokens = draw_on(device)?;
    writeln!(out, "{} steps of {vocabulary} logits on {device} give the tokens\n{tokens:?}", tokens.len())?;
    if !device.is_gpu() {
        return Ok(writeln!(out, "That was the CPU alone. With a GPU, this compares the tokens of the two.")?);
    }
    expect_same_tokens(&tokens, &draw_on(&Device::cpu())?)?;
    Ok(writeln!(out, "The CPU picks the same token at all {} steps.", tokens.len())?)
}

fn run(arguments: &[OsString], out: &mut impl Write) -> Result<()> {
    if arguments.iter().any(|argument| argument == "--help" || argument == "-h") {
        return Ok(writeln!(out, "{USAGE}")?);
    }
    if let Some(option) = arguments.iter().find(|argument| argument.as_encoded_bytes().starts_with(b"-")) {
        return Err(format!("there is no option {}\n{USAGE}", option.display()).into());
    }
    let logits = match arguments {
        [] => Logits::made_up(64, 50_257),
        [path] => Logits::read(Path::new(path)).map_err(|error| format!("{}: {error}", path.display()))?,
        _ => return Err(format!("it takes one file, and got {}\n{USAGE}", arguments.len()).into()),
    };
    report(&Device::auto()?, &logits, out)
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
