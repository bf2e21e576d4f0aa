//! Compiled kernels on disk. Whatever goes wrong here costs a compilation, and is never an error.

use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};
use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, Read, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

/// Beyond this the entries that were used longest ago go.
const LIMIT_BYTES: u64 = 128 << 20;

/// Ends the name of every file that the cache makes, and so of every file that it may delete.
const SUFFIX: &str = ".gpured";

type Hash = [u8; 32];

/// Stands for everything that decides an entry.
pub struct Key(Hash);

impl Key {
    pub fn new<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self(hash(parts))
    }

    /// It covers the key, so that an entry under another's name is refused as well.
    fn checksum(&self, contents: &[u8]) -> Hash {
        hash([&self.0, contents])
    }

    fn name(&self) -> String {
        self.0.iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

pub fn hash<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Hash {
    let with_length = |hasher: Sha256, part: &[u8]| hasher.chain_update(part.len().to_le_bytes()).chain_update(part);
    parts.into_iter().fold(Sha256::new(), with_length).finalize().into()
}

/// A folder of files, each a checksum and then the contents.
#[derive(Clone)]
pub struct DiskCache {
    pub folder: PathBuf,
    pub limit: u64,
}

impl DiskCache {
    /// The folder that `GPURED_CACHE` names, else the platform's. `None` if it turns the cache off, or the user has no home.
    pub fn locate() -> Option<Self> {
        let folder = match std::env::var_os("GPURED_CACHE").filter(|setting| !setting.is_empty()) {
            Some(setting) if means_off(&setting) => return None,
            Some(setting) => std::path::absolute(setting).ok()?,
            None => etcetera::base_strategy::choose_native_strategy().ok()?.cache_dir().join("gpured"),
        };
        Some(Self { folder, limit: LIMIT_BYTES })
    }

    pub fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let path = self.folder.join(key.name() + SUFFIX);
        let mut file = private().read(true).open(&path).ok()?;
        let (mut checksum, mut contents) = (Hash::default(), Vec::new());
        let is_sound = file.metadata().is_ok_and(|metadata| is_own(&metadata) && metadata.len() <= self.limit)
            && file.read_exact(&mut checksum).and_then(|()| file.read_to_end(&mut contents)).is_ok()
            && checksum == key.checksum(&contents);
        if !is_sound {
            event!(WARN, path = %path.display(), "ignoring a cache file that is damaged or not private");
            return None;
        }
        let _ = file.set_modified(SystemTime::now());
        Some(contents)
    }

    pub fn put(&self, key: &Key, contents: &[u8]) {
        match self.write(key, contents) {
            Ok(()) => self.evict(),
            Err(_error) => event!(WARN, folder = %self.folder.display(), error = %_error, "cannot write to the cache"),
        }
    }

    /// Others see the whole file or none. One that a crash leaves short fails its checksum.
    fn write(&self, key: &Key, contents: &[u8]) -> io::Result<()> {
        let (draft, mut file) = self.draft()?;
        let written = file.write_all(&key.checksum(contents)).and_then(|()| file.write_all(contents));
        drop(file);
        written.and_then(|()| fs::rename(&draft, self.folder.join(key.name() + SUFFIX))).inspect_err(|_| {
            let _ = fs::remove_file(&draft);
        })
    }

    fn draft(&self) -> io::Result<(PathBuf, File)> {
        static DRAFTS: AtomicU64 = AtomicU64::new(0);
        let mut folders = DirBuilder::new();
        #[cfg(unix)]
        folders.mode(0o700);
        folders.recursive(true).create(&self.folder)?;
        // Containers that share the folder may share process numbers too.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let path = self.folder.join(format!("{}-{}-{now}{SUFFIX}", std::process::id(), DRAFTS.fetch_add(1, Relaxed)));
        private().write(true).create_new(true).open(&path).map(|file| (path, file))
    }

    pub fn check_writable(&self) -> io::Result<()> {
        self.draft().map(|(path, _)| path).and_then(fs::remove_file)
    }

    /// The files' times of last use, sizes and paths.
    pub fn entries(&self) -> Vec<(SystemTime, u64, PathBuf)> {
        let describe = |path: &Path| fs::symlink_metadata(path).and_then(|file| Ok((file.modified()?, file.len())));
        let paths = self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let own = paths.filter(|path| path.as_os_str().as_encoded_bytes().ends_with(SUFFIX.as_bytes()));
        own.filter_map(|path| describe(&path).ok().map(|(used, bytes)| (used, bytes, path))).collect()
    }

    fn evict(&self) {
        let (mut entries, mut total) = (self.entries(), 0u64);
        entries.sort();
        for (_, bytes, path) in entries.into_iter().rev() {
            total = total.saturating_add(bytes);
            if total > self.limit {
                let _ = fs::remove_file(path);
            }
        }
    }
}

/// A folder of such a name can be given as `./off`.
pub fn means_off(setting: &OsStr) -> bool {
    let word = setting.as_encoded_bytes().trim_ascii();
    ["off", "0", "false", "no", "none"].iter().any(|off| word.eq_ignore_ascii_case(off.as_bytes()))
}

/// Makes files that only the user can read, and does not hang on a pipe.
fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    options.mode(0o600).custom_flags(libc::O_NONBLOCK);
    options
}

/// A kernel is code, so one that somebody else could have written is never run.
fn is_own(file: &Metadata) -> bool {
    #[cfg(unix)]
    // SAFETY: `geteuid` has no requirements.
    if file.uid() != unsafe { libc::geteuid() } || file.mode() & 0o022 != 0 {
        return false;
    }
    file.is_file()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    fn key(name: &str) -> Key {
        Key::new([name.as_bytes()])
    }

    fn path(cache: &DiskCache, name: &str) -> PathBuf {
        cache.folder.join(key(name).name() + SUFFIX)
    }

    #[test]
    fn a_key_tells_where_its_parts_end() {
        assert_ne!(Key::new([&b"ab"[..], b"c"]).0, Key::new([&b"a"[..], b"bc"]).0);
    }

    #[test]
    fn any_damage_is_a_miss() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let cache = DiskCache { folder: folder.path().join("new"), limit: 1000 };
        cache.put(&key("a"), b"kernel");
        assert_eq!(cache.get(&key("a")).as_deref(), Some(&b"kernel"[..]));
        fs::copy(path(&cache, "a"), path(&cache, "b"))?;
        assert_eq!(cache.get(&key("b")), None);
        let whole = fs::read(path(&cache, "a"))?;
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&whole[..at], &flipped] {
                fs::write(path(&cache, "a"), damaged)?;
                assert_eq!(cache.get(&key("a")), None);
            }
        }
        Ok(())
    }

    #[test]
    fn the_entries_used_longest_ago_go_and_other_files_stay() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let cache = DiskCache { folder: folder.path().into(), limit: 3 * 132 };
        fs::write(folder.path().join("notes.txt"), [0; 1000])?;
        for (age, name) in [(3, "a"), (2, "b"), (1, "c")] {
            cache.put(&key(name), &[0; 100]);
            let file = OpenOptions::new().write(true).open(path(&cache, name))?;
            file.set_modified(SystemTime::now() - Duration::from_secs(3600 * age))?;
        }
        assert!(cache.get(&key("a")).is_some());
        cache.put(&key("d"), &[0; 100]);
        assert_eq!(["a", "b", "c", "d"].map(|name| path(&cache, name).exists()), [true, false, true, true]);
        assert!(folder.path().join("notes.txt").exists());
        Ok(())
    }

    #[cfg(unix)]
    #[test]
    fn files_are_private_and_one_that_others_can_write_is_refused() -> io::Result<()> {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir()?;
        let cache = DiskCache { folder: folder.path().join("new"), limit: 1000 };
        cache.put(&key("a"), b"kernel");
        assert_eq!(cache.folder.metadata()?.mode() & 0o777, 0o700);
        assert_eq!(path(&cache, "a").metadata()?.mode() & 0o777, 0o600);
        fs::set_permissions(path(&cache, "a"), PermissionsExt::from_mode(0o666))?;
        assert_eq!(cache.get(&key("a")), None);
        Ok(())
    }
}
