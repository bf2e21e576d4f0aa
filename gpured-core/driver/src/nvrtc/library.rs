//! NVRTC's functions, loaded from the file that the search found.

use super::find;
use crate::error::{Error, Result};
use crate::library::{load_for_good, loader_message};
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;

/// Together with NVRTC's defaults (IEEE division and square root, subnormals kept), these give the CPU's bits.
pub const OPTIONS: [&CStr; 4] = [c"-std=c++17", c"--fmad=false", c"-default-device", c"-w"];

/// The option that a source with 128-bit integers needs besides.
fn option_for_128_bits(source: &str, on_windows: bool) -> Result<Option<&'static CStr>> {
    match source.contains("__int128") {
        true if on_windows => Err(Error::Unsupported {
            reason: "this call uses `u128` or `i128`, which NVRTC lacks on Windows; use pairs of `u64`, or the CPU"
                .into(),
        }),
        needed => Ok(needed.then_some(c"--device-int128")),
    }
}

type Handle = *mut c_void;

/// Gives the size of one of a program's outputs, and then its bytes.
type Output = (unsafe extern "C" fn(Handle, *mut usize) -> c_int, unsafe extern "C" fn(Handle, *mut u8) -> c_int);

pub struct Nvrtc {
    /// As 1000 * major + 10 * minor, like the driver's.
    pub version: u32,
    /// Compute capabilities, as 10 * major + minor.
    pub architectures: Vec<u32>,
    create: unsafe extern "C" fn(*mut Handle, *const c_char, *const c_char, c_int, Handle, Handle) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, *const *const c_char) -> c_int,
    destroy: unsafe extern "C" fn(*mut Handle) -> c_int,
    log: Output,
    cubin: Output,
    ptx: Output,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// Machine code, which any driver of the same major version loads.
    Cubin(u32),
    /// For a GPU that is newer than NVRTC. Only a driver at least as new as NVRTC loads it.
    Ptx(u32),
}

impl Nvrtc {
    pub fn require(path: &Path) -> Result<Self> {
        Self::load(path).map_err(|why| Error::Unavailable {
            reason: format!("the NVRTC at {} does not load: {why}. Point GPURED_NVRTC at another", path.display()),
        })
    }

    pub fn load(path: &Path) -> Result<Self, String> {
        // SAFETY: the file is NVRTC, by its name or the user's word, and the fields have its functions' signatures.
        let load = || unsafe {
            // NVRTC opens its built-ins by name, which outside the loader's path works only once they are loaded.
            for file in find::builtins_beside(path) {
                let _ = load_for_good(file);
            }
            let library = load_for_good(path)?;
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
            })
        };
        load().map_err(|error| loader_message(&error))
    }

    /// An address within the library's code.
    pub fn address(&self) -> *const c_void {
        self.create as *const c_void
    }

    pub fn compile(&self, source: &str, target: Target) -> Result<Vec<u8>> {
        let failure = |message: String| Error::Cuda { call: "nvrtcCompileProgram", message };
        let (mut program, nothing) = (std::ptr::null_mut(), std::ptr::null_mut());
        let (architecture, image) = match target {
            Target::Cubin(architecture) => (format!("-arch=sm_{architecture}\0"), self.cubin),
            Target::Ptx(architecture) => (format!("-arch=compute_{architecture}\0"), self.ptx),
        };
        let wide = option_for_128_bits(source, cfg!(windows))?;
        let source = CString::new(source).map_err(|nul| failure(nul.to_string()))?;
        let options: Vec<_> = OPTIONS
            .into_iter()
            .chain(wide)
            .map(|option| option.as_ptr())
            .chain([architecture.as_ptr().cast()])
            .collect();
        // SAFETY: these are NVRTC's signatures, the strings end in NUL and outlive the program, and each output gets the
        // room that NVRTC asks for.
        unsafe {
            let created = (self.create)(&mut program, source.as_ptr(), c"gpured.cu".as_ptr(), 0, nothing, nothing);
            if created != 0 {
                return Err(failure(format!("error {created} on making the program")));
            }
            let read = |(size_of, bytes_of): Output| {
                let mut size = 0;
                size_of(program, &mut size);
                let mut bytes = vec![0; size];
                (size > 0 && bytes_of(program, bytes.as_mut_ptr()) == 0).then_some(bytes)
            };
            let code = (self.compile)(program, options.len() as c_int, options.as_ptr());
            let result = (code == 0).then(|| read(image)).flatten().ok_or_else(|| {
                let log = String::from_utf8_lossy(&read(self.log).unwrap_or_default()).replace('\0', "");
                failure(format!("error {code}, which is a bug in gpured or a broken NVRTC:\n{log}"))
            });
            (self.destroy)(&mut program);
            result
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Error, option_for_128_bits};

    #[test]
    fn only_a_source_with_128_bit_integers_needs_them() {
        let (narrow, wide) = ("using u64 = unsigned long long;", "using i128 = __int128;");
        assert_eq!(option_for_128_bits(narrow, true), Ok(None));
        assert_eq!(option_for_128_bits(wide, false), Ok(Some(c"--device-int128")));
        assert!(
            matches!(option_for_128_bits(wide, true), Err(Error::Unsupported { reason }) if reason.contains("u128"))
        );
    }
}
