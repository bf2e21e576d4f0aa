//! Which NVRTC a compiler is. The cache remembers that, as loading NVRTC takes far longer than loading a kernel.

use super::find;
use super::library::Target;
use crate::disk_cache::{DiskCache, Key};
use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[derive(Debug, PartialEq)]
pub struct Identity {
    pub path: PathBuf,
    /// As 1000 * major + 10 * minor.
    pub version: u32,
    /// The file's size and time, since NVRTC does not tell its patch level.
    pub stamp: Option<String>,
    pub target: Target,
}

impl Identity {
    /// Of the library that was loaded as `path`, and has a function at `function`.
    pub fn new(path: &Path, function: *const c_void, version: u32, target: Target) -> Self {
        let path = file_of(function).unwrap_or_else(|| path.into());
        Self { stamp: stamp(&path), path, version, target }
    }

    /// Stands for a search on this driver and GPU, in this environment.
    pub fn search(driver: u32, architecture: u32) -> Key {
        Key::new([format!("the NVRTC for {driver} and {architecture} in {:?}", find::environment()).as_bytes()])
    }

    /// A later search may find something better than PTX, so only machine code is remembered.
    pub fn remember(&self, cache: &DiskCache, search: &Key) {
        if let (Target::Cubin(architecture), Some(stamp), Some(path)) = (self.target, &self.stamp, self.path.to_str()) {
            cache.put(search, format!("{}\n{architecture}\n{stamp}\n{path}", self.version).as_bytes());
        }
    }

    /// What `search` found before, if that file is still the same.
    pub fn recall(cache: &DiskCache, search: &Key) -> Option<Self> {
        let record = String::from_utf8(cache.get(search)?).ok()?;
        let [version, architecture, earlier, path] = record.splitn(4, '\n').collect::<Vec<_>>().try_into().ok()?;
        let (version, target) = (version.parse().ok()?, Target::Cubin(architecture.parse().ok()?));
        let stamp = stamp(path.as_ref()).filter(|stamp| stamp == earlier)?;
        Some(Self { path: path.into(), version, stamp: Some(stamp), target })
    }
}

fn stamp(path: &Path) -> Option<String> {
    let file = path.metadata().ok()?;
    let changed = file.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    Some(format!("{} bytes at {}", file.len(), changed.as_nanos()))
}

#[cfg(unix)]
fn file_of(function: *const c_void) -> Option<PathBuf> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;
    // SAFETY: `dladdr` takes any address, and on success names a library that is still loaded.
    let name = unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(function, &mut found) != 0).then(|| CStr::from_ptr(found.dli_fname))?
    };
    std::path::absolute(OsStr::from_bytes(name.to_bytes())).ok()
}

#[cfg(not(unix))]
fn file_of(_: *const c_void) -> Option<PathBuf> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_nvrtc_is_recalled_until_its_file_changes() -> std::io::Result<()> {
        let folder = tempfile::tempdir()?;
        let (cache, path) = (DiskCache { folder: folder.path().into(), limit: 1000 }, folder.path().join("nvrtc"));
        std::fs::write(&path, "13.0.48")?;
        let found = Identity::new(&path, std::ptr::null(), 13_000, Target::Cubin(90));
        found.remember(&cache, &Identity::search(13_000, 90));
        assert_eq!(Identity::recall(&cache, &Identity::search(13_000, 90)), Some(found));
        assert_eq!(Identity::recall(&cache, &Identity::search(12_080, 90)), None);
        assert_eq!(Identity::recall(&cache, &Identity::search(13_000, 80)), None);
        std::fs::write(&path, "13.0.188")?;
        assert_eq!(Identity::recall(&cache, &Identity::search(13_000, 90)), None);
        Ok(())
    }
}
