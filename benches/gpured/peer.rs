//! The peers: CUB, loaded into this process, and times recorded from Python's frameworks.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;

use libloading::Library;

use crate::data::{GIB, MIB, Slots, arena_bytes};
use crate::error::Result;
use crate::options::Options;
use crate::timer::time_calls;

/// Null, or the text of an error.
type Status = *const c_char;

/// The functions of benches/peers/cub.cu. Only one thread at a time may call them.
pub struct Cub {
    find: unsafe extern "C" fn(*const c_char, *mut *const c_void) -> Status,
    set_offsets_or_keys: unsafe extern "C" fn(*const u32, u64) -> Status,
    run: unsafe extern "C" fn(*const c_void, u64, c_int, c_int) -> Status,
    figure: unsafe extern "C" fn(*const c_void, u64, *mut f64) -> Status,
    synchronize: unsafe extern "C" fn() -> Status,
}

#[derive(Clone, Copy)]
pub struct Routine(*const c_void);

fn check(status: Status) -> Result {
    if status.is_null() {
        return Ok(());
    }
    // SAFETY: the library returns C strings that last until its next call.
    Err(unsafe { CStr::from_ptr(status) }.to_string_lossy().into())
}

impl Cub {
    fn open(path: &Path, arena_bytes: usize) -> Result<Self> {
        let mut version = 0;
        // SAFETY: the user names a build of benches/peers/cub.cu, whose functions have these types. It is never unloaded.
        let cub = unsafe {
            let library = Box::leak(Box::new(Library::new(std::fs::canonicalize(path)?)?));
            let open = library.get::<unsafe extern "C" fn(u64, *mut c_int) -> Status>(b"peer_open")?;
            check(open(arena_bytes as u64, &mut version))?;
            Self {
                find: *library.get(b"peer_find")?,
                set_offsets_or_keys: *library.get(b"peer_set_offsets_or_keys")?,
                run: *library.get(b"peer_run")?,
                figure: *library.get(b"peer_figure")?,
                synchronize: *library.get(b"peer_synchronize")?,
            }
        };
        println!("CUB {}.{}.{}", version / 100_000, version / 100 % 1000, version % 100);
        Ok(cub)
    }

    pub fn find(&self, name: &str) -> Result<Routine> {
        let (name, mut routine) = (CString::new(name)?, std::ptr::null());
        // SAFETY: both pointers outlive the call.
        check(unsafe { (self.find)(name.as_ptr(), &mut routine) })?;
        Ok(Routine(routine))
    }

    /// Whether the routine uses programmatic dependent launch, as gpured does. CUB's reductions do not.
    pub fn overlaps_launches(routine: &str) -> bool {
        routine.starts_with("histogram")
    }

    /// What the tables call it.
    pub fn peer_of(routine: &str) -> &'static str {
        match routine {
            "atomic sums" => "atomics",
            "sort pairs" => "SortPairs",
            _ => "CUB",
        }
    }

    pub fn set_offsets_or_keys(&self, numbers: &[u32]) -> Result {
        // SAFETY: the library copies that many numbers before it returns.
        check(unsafe { (self.set_offsets_or_keys)(numbers.as_ptr(), numbers.len() as u64) })
    }

    /// Enqueues a reduction of `groups` groups of `length` items, from item `start` of the peer's own arena on.
    pub fn run(&self, routine: Routine, start: usize, groups: usize, length: usize) -> Result {
        let (groups, length) = (groups.try_into()?, length.try_into()?);
        // SAFETY: the routine came from `find`, and touches only the library's own memory on the GPU.
        check(unsafe { (self.run)(routine.0, start as u64, groups, length) })
    }

    /// One number from the routine's last result for that group.
    pub fn figure(&self, routine: Routine, group: usize) -> Result<f64> {
        let mut figure = 0.0;
        // SAFETY: the routine came from `find`, and the pointer outlives the call.
        check(unsafe { (self.figure)(routine.0, group as u64, &mut figure) })?;
        Ok(figure)
    }

    pub fn synchronize(&self) -> Result {
        // SAFETY: it takes no arguments.
        check(unsafe { (self.synchronize)() })
    }

    /// Bytes a microsecond of a kernel that only reads.
    fn read_rate(&self, bytes: usize, quick: bool) -> Result<f64> {
        let (read, slots) = (self.find("read")?, Slots::new(quick, bytes / 4, 4));
        let mut call = || self.run(read, slots.next().start, 1, slots.len);
        Ok(bytes as f64 / time_calls(&mut [&mut call], &|| self.synchronize(), quick)?[0].total)
    }
}

/// A time in the file that benches/peers/frameworks.py writes.
pub struct Recorded {
    pub case: String,
    pub peer: String,
    pub microseconds: f64,
}

/// An item of one of PyTorch's results there.
pub struct RecordedItem {
    pub case: String,
    pub output: usize,
    pub index: usize,
    pub value: f64,
}

#[derive(Default)]
pub struct Peers {
    /// Whether gpured is timed beside nothing but the floor.
    pub skipped: bool,
    pub cub: Option<Cub>,
    pub recorded: Vec<Recorded>,
    pub items: Vec<RecordedItem>,
    /// Sizes, rising, with the read ceiling at each.
    read_rates: Vec<(usize, f64)>,
}

impl Peers {
    fn read_recorded(&mut self, path: &Path) -> Result {
        for line in std::fs::read_to_string(path)?.lines().skip(1) {
            match line.split(',').collect::<Vec<_>>()[..] {
                [case, peer, time] => {
                    self.recorded.push(Recorded { case: case.into(), peer: peer.into(), microseconds: time.parse()? });
                }
                [case, output, index, value] => {
                    let (output, index, value) = (output.parse()?, index.parse()?, value.parse()?);
                    self.items.push(RecordedItem { case: case.into(), output, index, value });
                }
                _ => {
                    return Err(
                        format!("`{line}` is neither `case,peer,microseconds` nor `case,output,index,value`").into()
                    );
                }
            }
        }
        Ok(())
    }

    pub fn open(options: &Options) -> Result<Self> {
        let mut peers = Self { skipped: options.no_peers, ..Self::default() };
        match &options.recorded {
            _ if options.no_peers => {}
            Some(path) => peers.read_recorded(path).map_err(|e| format!("{}: {e}", path.display()))?,
            None => println!("No times of PyTorch, CuPy or JAX: see --recorded"),
        }
        let Some(path) = &options.peer else {
            println!("No CUB and no floor: see --peer");
            return Ok(peers);
        };
        let arena_bytes = arena_bytes(options.quick);
        let cub = Cub::open(path, arena_bytes).map_err(|e| format!("{}: {e}", path.display()))?;
        for bytes in [256 * MIB, GIB].into_iter().filter(|&bytes| bytes < arena_bytes) {
            let rate = cub.read_rate(bytes, options.quick)?;
            println!("Read ceiling at {} MiB: {:.0} GB/s", bytes / MIB, rate / 1e3);
            peers.read_rates.push((bytes, rate));
        }
        peers.cub = Some(cub);
        Ok(peers)
    }

    /// Microseconds to move these bytes at the read ceiling of the nearest size, if any was measured.
    pub fn floor(&self, bytes: usize) -> Option<f64> {
        let &(_, rate) = self.read_rates.iter().rfind(|&&(size, _)| bytes > size / 2).or(self.read_rates.first())?;
        Some(bytes as f64 / rate)
    }
}
