//! NVRTC, loaded by hand: cudarc panics where the library is missing, and does not look where pip and conda put it.

mod exit;
mod find;
mod identity;

pub use exit::{finish_compiling_before_exit, hold_off_exit};

use super::cache::{Cache, Key};
use super::library::dotted;
use crate::error::{Error, Result};
use identity::Identity;
use libloading::Library;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

/// Together with NVRTC's defaults (IEEE division and square root, subnormals kept), these give the CPU's bits.
const OPTIONS: [&CStr; 5] = [c"-std=c++17", c"--fmad=false", c"-default-device", c"--device-int128", c"-w"];

type Handle = *mut c_void;

/// Gives the size of one of a program's outputs, and then its bytes.
type Output = (unsafe extern "C" fn(Handle, *mut usize) -> c_int, unsafe extern "C" fn(Handle, *mut u8) -> c_int);

struct Nvrtc {
    /// As 1000 * major + 10 * minor, like the driver's.
    version: u32,
    /// Compute capabilities, as 10 * major + minor.
    architectures: Vec<u32>,
    create: unsafe extern "C" fn(*mut Handle, *const c_char, *const c_char, c_int, Handle, Handle) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, *const *const c_char) -> c_int,
    destroy: unsafe extern "C" fn(*mut Handle) -> c_int,
    log: Output,
    cubin: Output,
    ptx: Output,
    _libraries: Vec<Library>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// Machine code, which any driver of the same major version loads.
    Cubin(u32),
    /// For a GPU that is newer than NVRTC. Only a driver at least as new as NVRTC loads it.
    Ptx(u32),
}

/// An NVRTC, and what it must produce for one GPU.
pub struct Compiler {
    identity: Identity,
    /// Where the cache knew the identity, it is loaded by the first compilation.
    nvrtc: OnceLock<Result<Nvrtc>>,
}

impl Compiler {
    /// What [`Self::search`] gives, or gave to an earlier process.
    pub fn find(driver: u32, architecture: u32, cache: Option<&Cache>) -> Result<Self> {
        let Some(cache) = cache else { return Self::search(driver, architecture) };
        let search = Identity::search(driver, architecture);
        match Identity::recall(cache, &search) {
            Some(identity) => Ok(Self { identity, nvrtc: OnceLock::new() }),
            None => Self::search(driver, architecture).inspect(|found| found.identity.remember(cache, &search)),
        }
    }

    fn loaded(path: &Path, nvrtc: Nvrtc, target: Target) -> Self {
        let identity = Identity::new(path, nvrtc.create as *const c_void, nvrtc.version, target);
        Self { identity, nvrtc: Ok(nvrtc).into() }
    }

    /// Stands for all that decides what `source` compiles to.
    pub fn key(&self, source: &str) -> Key {
        let Identity { version, stamp, target, .. } = &self.identity;
        Key::new([format!("{version} {stamp:?} {target:?} {OPTIONS:?}").as_bytes(), source.as_bytes()])
    }

    /// The first NVRTC that makes machine code for this driver and GPU, else the first that makes PTX for them.
    pub fn search(driver: u32, architecture: u32) -> Result<Self> {
        let _alive = hold_off_exit()?;
        let (mut fallback, mut rejected) = (None, Vec::new());
        for path in find::candidates() {
            let found = Nvrtc::load(&path).and_then(|nvrtc| {
                target(nvrtc.version, &nvrtc.architectures, driver, architecture)
                    .map(|target| Self::loaded(&path, nvrtc, target))
            });
            match found {
                Ok(compiler) if matches!(compiler.identity.target, Target::Cubin(_)) => return Ok(compiler),
                Ok(compiler) => fallback = fallback.or(Some(compiler)),
                Err(why) if path.is_absolute() || find::setting().is_some() => {
                    rejected.push(format!("\n  {}: {why}", path.display()));
                }
                Err(_) => {}
            }
        }
        fallback.ok_or_else(|| {
            let package = if driver >= 13_000 && architecture >= 75 { "nvidia-cuda-nvrtc" } else { "nvidia-cuda-nvrtc-cu12" };
            let place = find::setting().map_or("was not found".into(), |path| format!("is not at GPURED_NVRTC={}", path.display()));
            let reason = format!(
                "there is a GPU, but an NVRTC that suits it {place}. Install one with `python3 -m pip install {package}`, \
                 point GPURED_NVRTC at one, or set GPURED_DEVICE=cpu to do without the GPU.{}",
                rejected.concat()
            );
            Error::Unavailable { reason }
        })
    }

    pub fn compile(&self, source: &str) -> Result<Vec<u8>> {
        let failure = |message: String| Error::Cuda { call: "nvrtcCompileProgram", message };
        let nvrtc = self.nvrtc.get_or_init(|| Nvrtc::require(&self.identity.path)).as_ref().map_err(Clone::clone)?;
        let (mut program, nothing) = (std::ptr::null_mut(), std::ptr::null_mut());
        let (architecture, image) = match self.identity.target {
            Target::Cubin(architecture) => (format!("-arch=sm_{architecture}\0"), nvrtc.cubin),
            Target::Ptx(architecture) => (format!("-arch=compute_{architecture}\0"), nvrtc.ptx),
        };
        let source = CString::new(source).map_err(|nul| failure(nul.to_string()))?;
        let options: Vec<_> =
            OPTIONS.iter().map(|option| option.as_ptr()).chain([architecture.as_ptr().cast()]).collect();
        // SAFETY: these are NVRTC's signatures, the strings end in NUL and outlive the program, and each output gets the
        // room that NVRTC asks for.
        unsafe {
            let created = (nvrtc.create)(&mut program, source.as_ptr(), c"gpured.cu".as_ptr(), 0, nothing, nothing);
            if created != 0 {
                return Err(failure(format!("error {created} on making the program")));
            }
            let read = |(size_of, bytes_of): Output| {
                let mut size = 0;
                size_of(program, &mut size);
                let mut bytes = vec![0; size];
                (size > 0 && bytes_of(program, bytes.as_mut_ptr()) == 0).then_some(bytes)
            };
            let code = (nvrtc.compile)(program, options.len() as c_int, options.as_ptr());
            let result = (code == 0).then(|| read(image)).flatten().ok_or_else(|| {
                let log = String::from_utf8_lossy(&read(nvrtc.log).unwrap_or_default()).replace('\0', "");
                failure(format!("error {code}, which is a bug in gpured or a broken NVRTC:\n{log}"))
            });
            (nvrtc.destroy)(&mut program);
            result
        }
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}, making ", dotted(self.identity.version), self.identity.path.display())?;
        match self.identity.target {
            Target::Cubin(architecture) => write!(f, "machine code for sm_{architecture}"),
            Target::Ptx(architecture) => write!(f, "PTX for compute_{architecture}; a newer one makes machine code"),
        }
    }
}

/// Compiles `source` to machine code with the NVRTC in `folder`. It needs no GPU, and is there for tests.
pub fn compile_with(folder: &Path, architecture: u32, source: &str) -> Result<Vec<u8>> {
    let missing = || Error::Unavailable { reason: format!("there is no NVRTC in {}", folder.display()) };
    let path = find::libraries_in(folder).into_iter().next().ok_or_else(missing)?;
    Compiler::loaded(&path, Nvrtc::require(&path)?, Target::Cubin(architecture)).compile(source)
}

fn target(nvrtc: u32, supported: &[u32], driver: u32, gpu: u32) -> Result<Target, String> {
    let (major, driver_major) = (nvrtc / 1000, driver / 1000);
    if major < 12 || major > driver_major {
        return Err(format!("it is NVRTC {major}, where 12 up to the driver's CUDA {driver_major} will do"));
    }
    match supported.iter().copied().filter(|&architecture| architecture <= gpu).max() {
        Some(nearest) if nearest / 10 == gpu / 10 => Ok(Target::Cubin(nearest)),
        Some(nearest) if nvrtc <= driver => Ok(Target::Ptx(nearest)),
        _ => Err(format!("it cannot compile for sm_{gpu}")),
    }
}

impl Nvrtc {
    fn require(path: &Path) -> Result<Self> {
        Self::load(path).map_err(|why| Error::Unavailable {
            reason: format!("the NVRTC at {} does not load: {why}. Point GPURED_NVRTC at another", path.display()),
        })
    }

    fn load(path: &Path) -> Result<Self, String> {
        // SAFETY: the file is NVRTC, by its name or the user's word, and the fields have its functions' signatures.
        let load = || unsafe {
            // NVRTC opens its built-ins by name, which outside the loader's path works only once they are loaded.
            let mut libraries: Vec<_> =
                find::builtins_beside(path).iter().flat_map(|file| Library::new(file)).collect();
            let library = Library::new(path)?;
            let (mut major, mut minor, mut count) = (0, 0, 0);
            library.get::<unsafe extern "C" fn(*mut u32, *mut u32) -> c_int>("nvrtcVersion")?(&mut major, &mut minor);
            library.get::<unsafe extern "C" fn(*mut u32) -> c_int>("nvrtcGetNumSupportedArchs")?(&mut count);
            let mut architectures = vec![0; count as usize];
            library.get::<unsafe extern "C" fn(*mut u32) -> c_int>("nvrtcGetSupportedArchs")?(
                architectures.as_mut_ptr(),
            );
            let output = |name: &str| -> Result<Output, libloading::Error> {
                Ok((*library.get(format!("{name}Size"))?, *library.get(name)?))
            };
            Ok::<_, libloading::Error>(Self {
                version: 1000 * major + 10 * minor,
                architectures,
                create: *library.get("nvrtcCreateProgram")?,
                compile: *library.get("nvrtcCompileProgram")?,
                destroy: *library.get("nvrtcDestroyProgram")?,
                log: output("nvrtcGetProgramLog")?,
                cubin: output("nvrtcGetCUBIN")?,
                ptx: output("nvrtcGetPTX")?,
                _libraries: {
                    libraries.push(library);
                    libraries
                },
            })
        };
        load().map_err(|error| std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string))
    }
}

#[cfg(test)]
mod tests {
    use super::{Target, target};

    #[test]
    fn the_target_suits_both_the_driver_and_the_gpu() {
        let (twelve, thirteen) = ([50, 60, 70, 75, 80, 86, 90], [75, 80, 86, 90, 100, 120]);
        assert_eq!(target(13_040, &thirteen, 13_000, 90), Ok(Target::Cubin(90)), "NVRTC may be newer than the driver");
        assert_eq!(target(12_000, &twelve, 13_000, 89), Ok(Target::Cubin(86)));
        assert_eq!(target(12_000, &twelve, 13_000, 120), Ok(Target::Ptx(90)));
        assert!(target(12_040, &twelve, 12_020, 120).is_err(), "an older driver cannot read newer PTX");
        assert!(target(13_000, &thirteen, 12_080, 90).is_err());
        assert!(target(13_000, &thirteen, 13_000, 61).is_err());
    }
}
