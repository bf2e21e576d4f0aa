//! Reading and making safetensors files.

use std::borrow::Cow;

use bytemuck::Pod;
use half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use crate::Result;

pub struct Tensor<'file> {
    pub name: String,
    pub dtype: Dtype,
    pub len: usize,
    bytes: &'file [u8],
}

impl Tensor<'_> {
    /// A file need not align its tensors, so this may copy.
    pub fn items<T: Pod>(&self) -> Cow<'_, [T]> {
        bytemuck::try_cast_slice(self.bytes).map_or_else(|_| bytemuck::pod_collect_to_vec(self.bytes).into(), Cow::from)
    }
}

/// The file's tensors, by name.
pub fn tensors(file: &[u8]) -> Result<Vec<Tensor<'_>>> {
    let parsed = SafeTensors::deserialize(file)
        .map_err(|error| format!("the file is damaged or not safetensors: {}", cause(&error, file)))?;
    let mut tensors = Vec::new();
    for (name, view) in parsed.iter() {
        let (name, len) = (name.escape_debug().to_string(), view.shape().iter().product());
        tensors.push(Tensor { name, dtype: view.dtype(), len, bytes: view.data() });
    }
    tensors.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(tensors)
}

fn cause(error: &SafeTensorError, file: &[u8]) -> String {
    let size = file.len();
    match (error, file.first_chunk().map(|start| u64::from_le_bytes(*start))) {
        (_, None) => format!("it has {size} bytes, and the header's length alone takes 8"),
        (SafeTensorError::HeaderTooLarge | SafeTensorError::InvalidHeaderLength, Some(header)) => {
            format!("it has {size} bytes, and claims a header of {header}")
        }
        (SafeTensorError::MetadataIncompleteBuffer, Some(header)) => {
            let data = size as u64 - 8 - header;
            format!("its {data} bytes of data are not what the header lists; it is cut short, or has more at its end")
        }
        _ => error.to_string(),
    }
}

/// A file with these one-dimensional tensors.
pub fn file_of(tensors: &[(&str, Dtype, &[u8])]) -> Result<Vec<u8>> {
    let mut views = Vec::new();
    for &(name, dtype, bytes) in tensors {
        views.push((name, TensorView::new(dtype, vec![bytes.len() * 8 / dtype.bitsize()], bytes)?));
    }
    Ok(safetensors::serialize(views, None)?)
}

/// A checkpoint of made-up weights.
pub fn sample() -> Result<Vec<u8>> {
    let weights = |len: u32| (0..len).map(move |k| (f64::from(k).powi(2) + f64::from(len)).sin() as f32 * 0.25);
    file_of(&[
        ("embedding.weight", Dtype::F32, bytemuck::cast_slice(&weights(1_000_003).collect::<Vec<_>>())),
        ("dense.weight", Dtype::F32, bytemuck::cast_slice(&weights(65_536).collect::<Vec<_>>())),
        ("dense.bias", Dtype::F32, bytemuck::cast_slice(&weights(256).collect::<Vec<_>>())),
        ("attention.weight", Dtype::F16, bytemuck::cast_slice(&weights(49_152).map(f16::from_f32).collect::<Vec<_>>())),
        ("head.weight", Dtype::BF16, bytemuck::cast_slice(&weights(25_600).map(bf16::from_f32).collect::<Vec<_>>())),
        ("steps", Dtype::I64, &120_000i64.to_le_bytes()),
    ])
}
