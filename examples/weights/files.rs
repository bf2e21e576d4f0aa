//! From the path that the user gave to the files that hold tensors: that one, or the shards that it lists.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use memmap2::Mmap;

use crate::Result;
use crate::checkpoint::{self, Tensor};

const LFS_POINTER_START: &[u8] = b"version https://git-lfs.github.com/spec/";

pub struct Shard {
    path: PathBuf,
    pub bytes: Mmap,
    /// The tensors that an index says are here.
    listed: Vec<String>,
}

impl Shard {
    pub fn tensors(&self) -> Result<Vec<Tensor<'_>>> {
        let path = self.path.display();
        let tensors = checkpoint::tensors(&self.bytes).map_err(|error| format!("{path}: {error}"))?;
        for name in self.listed.iter().map(|name| name.escape_debug().to_string()) {
            if tensors.binary_search_by(|tensor| tensor.name.cmp(&name)).is_err() {
                return Err(format!("{path} lacks the tensor {name}, which the index puts there").into());
            }
        }
        Ok(tensors)
    }
}

pub fn open(path: &Path) -> Result<Vec<Shard>> {
    let bytes = map(path)?;
    let Some(index) = as_json(&bytes) else {
        return Ok(vec![Shard { path: path.into(), bytes, listed: Vec::new() }]);
    };
    let shards = tensors_by_shard(index)
        .map_err(|error| format!("{} is not the index of a sharded checkpoint: {error}", path.display()))?;
    let open_shard = |(name, listed)| {
        // Links are not followed first: in a download cache, the index and its shards are links to files of other names.
        let shard = path.with_file_name(name);
        let bytes = map(&shard).map_err(|error| format!("{error}; it is a shard of {}", path.display()))?;
        Ok(Shard { path: shard, bytes, listed })
    };
    shards.into_iter().map(open_shard).collect()
}

fn map(path: &Path) -> Result<Mmap> {
    let map = |file: File| {
        if !file.metadata()?.is_file() {
            return Err(std::io::Error::other("it is not a plain file"));
        }
        // SAFETY: this holds unless another program changes the file meanwhile, which no map can rule out.
        let bytes = unsafe { Mmap::map(&file) }?;
        if bytes.starts_with(LFS_POINTER_START) {
            let size = bytes.len();
            let advice = "`git lfs pull` fetches the file itself";
            return Err(std::io::Error::other(format!("it is a Git LFS pointer of {size} bytes; {advice}")));
        }
        Ok(bytes)
    };
    Ok(File::open(path).and_then(map).map_err(|error| format!("cannot read {}: {error}", path.display()))?)
}

/// The text of a file that starts as a JSON object does.
fn as_json(file: &[u8]) -> Option<&[u8]> {
    let text = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file).trim_ascii_start();
    // A safetensors file may start with `{` too, as the low byte of a 64-bit length whose high bytes are 0.
    (text.starts_with(b"{") && !file.iter().take(8).any(|&byte| byte == 0)).then_some(text)
}

fn tensors_by_shard(index: &[u8]) -> Result<BTreeMap<String, Vec<String>>> {
    let index: serde_json::Value = serde_json::from_slice(index)?;
    let mut shards = BTreeMap::<_, Vec<_>>::new();
    for (tensor, shard) in index["weight_map"].as_object().ok_or("it has no object `weight_map`")? {
        let shard = shard.as_str().ok_or_else(|| format!("the shard of {tensor:?} is {shard}, and no file name"))?;
        shards.entry(shard.into()).or_default().push(tensor.clone());
    }
    Ok(shards)
}
