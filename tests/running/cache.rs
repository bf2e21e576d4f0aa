//! These tests need a GPU or the emulator.

use crate::Outcome;
use crate::child::{VERSIONS, report, start};
use gpured::Device;
use std::fs;
use std::path::{Path, PathBuf};

fn with_a_folder(test: impl FnOnce(&Path) -> Outcome) -> Outcome {
    if Device::auto()?.is_gpu() { test(tempfile::tempdir()?.path()) } else { Ok(()) }
}

fn run(cache: &Path, version: &str) -> Outcome<String> {
    report(start(|child| child.env("GPURED_CACHE", cache).env("VERSION", version))?)
}

fn files(folder: &Path) -> Outcome<Vec<PathBuf>> {
    folder.read_dir()?.map(|entry| Ok(entry?.path())).collect()
}

#[test]
fn a_kernel_is_reused_unless_a_helper_or_a_constant_changes() -> Outcome {
    with_a_folder(|cache| {
        for origin in ["compiled", "from the cache"] {
            for (version, total) in VERSIONS {
                assert_eq!(run(cache, version)?, format!("{total} {origin}"));
            }
        }
        Ok(())
    })
}

#[test]
fn a_damaged_file_is_compiled_again_and_replaced() -> Outcome {
    with_a_folder(|cache| {
        run(cache, "first")?;
        let damages: [fn(&mut Vec<u8>); 2] = [|bytes| bytes.truncate(bytes.len() - 9), |bytes| bytes[40] ^= 1];
        for damage in damages {
            for file in files(cache)? {
                let mut bytes = fs::read(&file)?;
                damage(&mut bytes);
                fs::write(file, bytes)?;
            }
            assert_eq!(run(cache, "first")?, "38 compiled");
        }
        assert_eq!(run(cache, "first")?, "38 from the cache");
        Ok(())
    })
}

#[test]
fn a_folder_that_cannot_be_written_is_no_error() -> Outcome {
    with_a_folder(|folder| {
        // Not even the superuser can make a folder below a file.
        fs::write(folder.join("file"), "")?;
        assert_eq!(run(&folder.join("file/cache"), "first")?, "38 compiled");

        let writable = folder.metadata()?.permissions();
        let mut read_only = writable.clone();
        read_only.set_readonly(true);
        fs::set_permissions(folder, read_only)?;
        let outcome = run(folder, "first");
        fs::set_permissions(folder, writable)?;
        assert_eq!(outcome?, "38 compiled");
        Ok(())
    })
}

#[test]
fn eight_processes_fill_it_at_once() -> Outcome {
    with_a_folder(|cache| {
        let children: Vec<_> = (0..8).map(|_| start(|child| child.env("GPURED_CACHE", cache))).collect();
        for child in children {
            let report = report(child?)?;
            assert!(["38 compiled", "38 from the cache"].contains(&&*report), "{report}");
        }
        assert_eq!(files(cache)?.len(), 2, "one kernel, and which NVRTC was found");
        assert_eq!(run(cache, "first")?, "38 from the cache");
        Ok(())
    })
}

#[cfg(target_os = "linux")]
#[test]
fn it_is_in_the_users_cache_folder_unless_it_is_off() -> Outcome {
    with_a_folder(|home| {
        for (setting, made) in [("off", 0), ("Off ", 0), ("0", 0), ("false", 0), ("", 1)] {
            let child = start(|child| child.env("GPURED_CACHE", setting).env("XDG_CACHE_HOME", home).current_dir(home));
            assert_eq!(report(child?)?, "38 compiled");
            assert_eq!(files(home)?, [home.join("gpured")][..made]);
        }
        Ok(())
    })
}
