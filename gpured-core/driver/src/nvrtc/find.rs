//! The places where NVRTC may be, most deliberate first.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const NAMES: [&str; 2] =
    if cfg!(windows) { ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"] } else { ["libnvrtc.so.13", "libnvrtc.so.12"] };
const BUILTINS: &str = if cfg!(windows) { "nvrtc-builtins64_" } else { "libnvrtc-builtins.so." };

const TOOLKIT_VARIABLES: [&str; 4] = ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"];

/// Where toolkits and conda environments keep libraries.
const BELOW_A_PREFIX: [&str; 6] = ["lib64", "lib", "bin", "bin/x64", "Library/bin", "Library/bin/x64"];

/// Where NVIDIA's wheels keep them.
const BELOW_SITE_PACKAGES: [&str; 4] =
    ["nvidia/cu13/lib", "nvidia/cu13/bin/x86_64", "nvidia/cuda_nvrtc/lib", "nvidia/cuda_nvrtc/bin"];

/// The file or folder that the user has named.
pub fn setting() -> Option<PathBuf> {
    variable("GPURED_NVRTC")
}

/// The settings that steer the search.
pub fn environment() -> Vec<Option<PathBuf>> {
    let others = ["GPURED_NVRTC", "LD_LIBRARY_PATH", "PATH", "PYTHONPATH", "VIRTUAL_ENV"];
    others.into_iter().chain(TOOLKIT_VARIABLES).map(variable).collect()
}

/// Libraries to try. A bare name is for the loader to find. The later ones are looked for only when they are needed.
pub fn candidates() -> Box<dyn Iterator<Item = PathBuf>> {
    match setting() {
        Some(folder) if folder.is_dir() => Box::new(libraries_in(&folder).into_iter()),
        Some(file) => Box::new([file].into_iter()),
        None => {
            let searches = [toolkit_folders, environment_folders, python_folders];
            let folders = searches.into_iter().flat_map(|search| search());
            Box::new(NAMES.into_iter().map(PathBuf::from).chain(folders.flat_map(|folder| libraries_in(&folder))))
        }
    }
}

pub fn libraries_in(folder: &Path) -> Vec<PathBuf> {
    NAMES.iter().map(|name| folder.join(name)).filter(|path| path.is_file()).collect()
}

pub fn builtins_beside(library: &Path) -> Vec<PathBuf> {
    library.parent().map_or_else(Vec::new, |folder| entries(folder, BUILTINS))
}

fn toolkit_folders() -> Vec<PathBuf> {
    let named = TOOLKIT_VARIABLES.into_iter().filter_map(variable);
    let usual = ["/usr/local", "/opt"].into_iter().flat_map(|parent| entries(Path::new(parent), "cuda"));
    below(named.chain(usual), &BELOW_A_PREFIX)
}

fn environment_folders() -> Vec<PathBuf> {
    let prefixes = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable);
    let pythons =
        prefixes.flat_map(|prefix| [entries(&prefix.join("lib"), "python3"), vec![prefix.join("Lib")]].concat());
    below(pythons.map(|python| python.join("site-packages")), &BELOW_SITE_PACKAGES)
}

/// Asks Python itself, so that the `pip install` in the error message always helps.
fn python_folders() -> Vec<PathBuf> {
    let python = if cfg!(windows) { "python" } else { "python3" };
    let answer =
        Command::new(python).args(["-c", "import sys; print(*sys.path, sep='\\n')"]).stdin(Stdio::null()).output();
    let paths = answer.map(|answer| String::from_utf8_lossy(&answer.stdout).into_owned()).unwrap_or_default();
    below(paths.lines().map(PathBuf::from).filter(|path| path.is_absolute()), &BELOW_SITE_PACKAGES)
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn below(roots: impl Iterator<Item = PathBuf>, folders: &[&str]) -> Vec<PathBuf> {
    roots.flat_map(|root| folders.iter().map(move |folder| root.join(folder))).collect()
}

/// The entries of `folder` whose names start with `prefix`, in order.
fn entries(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let all = folder.read_dir().into_iter().flatten().flatten();
    let mut found: Vec<_> =
        all.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix)).map(|entry| entry.path()).collect();
    found.sort();
    found
}
