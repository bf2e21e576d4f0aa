//! The logits to sample from: those of a safetensors file, or made-up ones.

use std::path::Path;

use bytemuck::pod_collect_to_vec;
use half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::Result;
use crate::sampler::uniform;

pub struct Logits {
    /// One row a step.
    pub values: Vec<f32>,
    pub vocabulary: usize,
}

impl Logits {
    pub fn made_up(steps: usize, vocabulary: usize) -> Self {
        let values = (0..(steps * vocabulary) as u64).map(|at| 20.0 * uniform(1, at).powi(9)).collect();
        Self { values, vocabulary }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path)?;
        let file = SafeTensors::deserialize(&bytes)
            .map_err(|error| format!("its {} bytes are not a whole safetensors file: {error}", bytes.len()))?;
        let name = match file.names()[..] {
            [only] => only,
            _ => "logits",
        };
        let tensor =
            file.tensor(name).map_err(|_| format!("it has {} tensors, and none is called `logits`", file.len()))?;
        Ok(Self::of_tensor(&tensor).map_err(|error| format!("the tensor {name:?} {error}"))?)
    }

    fn of_tensor(tensor: &TensorView<'_>) -> Result<Self> {
        let vocabulary = match *tensor.shape() {
            // A model's output often has a batch of one in front.
            [steps, vocabulary] | [1, steps, vocabulary] if steps > 0 && vocabulary > 0 => vocabulary,
            ref other => {
                return Err(format!("has the shape {other:?}, but must be steps x vocabulary, and not empty").into());
            }
        };
        let values = match tensor.dtype() {
            Dtype::F32 => pod_collect_to_vec(tensor.data()),
            Dtype::F16 => pod_collect_to_vec(tensor.data()).into_iter().map(f16::to_f32).collect(),
            Dtype::BF16 => pod_collect_to_vec(tensor.data()).into_iter().map(bf16::to_f32).collect(),
            other => return Err(format!("has the type {other}, but must be F32, F16 or BF16").into()),
        };
        for (step, row) in values.chunks(vocabulary).enumerate() {
            expect_probabilities(step, row).map_err(|error| format!("gives no probabilities: {error}"))?;
        }
        Ok(Self { values, vocabulary })
    }
}

/// A logit of -inf masks its token out. Any other that is not finite would make the weights NaN.
fn expect_probabilities(step: usize, row: &[f32]) -> Result<()> {
    if let Some(token) = row.iter().position(|&logit| logit.is_nan() || logit == f32::INFINITY) {
        return Err(format!("the logit of token {token} at step {step} is {}", row[token]).into());
    }
    if row.iter().all(|&logit| logit == f32::NEG_INFINITY) {
        return Err(format!("every logit at step {step} is -inf").into());
    }
    Ok(())
}
