//! Runs a lambda in Rust and as C++, and compares results and panics.

use std::{cell::RefCell, fmt::Debug, fs, panic, process::Command, sync::Once};

use gpured::__private::{Binder, Cx};
use gpured::{Error, Func, prelude::*};

/// A result, or the file and line of a panic.
type Outcome<T> = Result<T, (String, u32)>;

/// How many panicking items go to the device, where each needs a call of its own.
const PANICS_ON_DEVICE: usize = 64;

thread_local!(static EXPECTED_PANIC: RefCell<Option<(String, u32)>> = const { RefCell::new(None) });

pub fn decoded<T: Value>(device_bytes: &[u8]) -> T {
    assert!(device_bytes.len() >= T::DEVICE_SIZE);
    // SAFETY: there are enough bytes, and any of them is taken for a `bool` or a variant index.
    unsafe { T::decode_from_device(device_bytes.as_ptr()) }
}

pub fn in_rust<A: Value, F: Func<A>>(function: &F, item: A) -> Outcome<F::Out> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            EXPECTED_PANIC.with_borrow_mut(|expected| match (expected, info.location()) {
                (Some(expected), Some(at)) => *expected = (at.file().into(), at.line()),
                _ => report(info),
            });
        }));
    });
    EXPECTED_PANIC.set(Some(Default::default()));
    let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| function.call(item)));
    let place = EXPECTED_PANIC.take();
    outcome.map_err(|_| place.unwrap())
}

fn in_cpp<A: Value, F: Func<A>>(function: &F, items: &[A]) -> Vec<Outcome<F::Out>> {
    let (mut cx, mut binder) = (Cx::default(), Binder::default());
    let (call, item, out) = (function.emit(&mut cx).apply(&["item"]), cx.type_name::<A>(), cx.type_name::<F::Out>());
    assert_eq!(cx.refusal(), None);
    function.bind(&mut binder);
    let (language, source, env_size) =
        (gpured_kernels::expand(&[gpured_kernels::LANGUAGE]), cx.source(), binder.bytes.len());
    let kernel = format!(
        "{language}{source}extern \"C\" __global__ void run({item}* items, {out}* out, u32* panics, Env env) {{
           const {item} item = items[threadIdx.x];
           u32 panic = 0;
           out[threadIdx.x] = {call};
           panics[threadIdx.x] = panic;
         }}"
    );
    // The oldest and the newest GPU take different branches of the language's C++. `scripts/test` names the compilers.
    for (variable, architecture) in [("GPURED_TEST_NVRTC_12", 50), ("GPURED_TEST_NVRTC_13", 120)] {
        if let Some(folder) = std::env::var_os(variable) {
            let compiled = gpured::__private::testing::compile_with(folder.as_ref(), architecture, &kernel);
            compiled.unwrap_or_else(|error| panic!("sm_{architecture}: {error}"));
        }
    }
    let program = format!(
        "#include <stdio.h>\n{language}{source}int main() {{
           Env env{{}};
           fread(&env, 1, {env_size}, stdin);
           for ({item} item; fread(&item, sizeof item, 1, stdin);) {{
             u32 panic = 0;
             const {out} out = {call};
             fwrite(&panic, 4, 1, stdout);
             fwrite(&out, sizeof out, 1, stdout);
           }}
         }}"
    );
    let mut input = binder.bytes.to_vec();
    input.resize(env_size + items.len() * A::DEVICE_SIZE, 0);
    items
        .iter()
        .zip(input[env_size..].chunks_mut(A::DEVICE_SIZE))
        .for_each(|(item, bytes)| item.encode_for_device(bytes));

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.cpp"), &program).unwrap();
    fs::write(folder.path().join("input"), input).unwrap();
    let build =
        "g++ -std=c++17 -w -ffp-contract=off -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all";
    let script = format!("{build} main.cpp -o main && ./main < input");
    let run = Command::new("sh").args(["-c", &script]).current_dir(&folder).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    let outcome = |record: &[u8]| match u32::from_le_bytes(record[..4].try_into().unwrap()) as usize {
        0 => Ok(decoded(&record[4..])),
        code => Err((cx.panic_sites()[code - 1].file.into(), cx.panic_sites()[code - 1].line)),
    };
    run.stdout.chunks(4 + F::Out::DEVICE_SIZE).map(outcome).collect()
}

/// Fails unless the translation gives Rust's result, or panics where Rust does, for every item.
#[track_caller]
pub fn same<A: Value + Debug, F: Func<A, Out: Debug> + Copy>(function: F, items: &[A]) {
    // Unlike `==`, the debug form tells the zeros apart and takes all NaNs for one.
    alike(function, items, |_, want, got| format!("{want:?}") == format!("{got:?}"));
}

#[track_caller]
pub fn alike<A: Value + Debug, F: Func<A, Out: Debug> + Copy>(
    function: F,
    items: &[A],
    agree: impl Fn(A, F::Out, F::Out) -> bool,
) {
    let wanted: Vec<_> = items.iter().map(|&item| (item, in_rust(&function, item))).collect();
    let mut mismatches = Vec::new();
    let mut check = |place, item: A, want: &Outcome<F::Out>, got: Outcome<F::Out>| {
        let agrees = match (want, &got) {
            (Ok(want), Ok(got)) => agree(item, *want, *got),
            // A panic inside `std` may name its own file.
            (Err(want), Err(got)) => want.0 != got.0 || want.1 == got.1,
            _ => false,
        };
        if !agrees {
            mismatches.push(format!("{item:?}: Rust gives {want:?}, {place} {got:?}"));
        }
    };

    // A run that is asked to test a GPU may be on a machine without a compiler.
    if !std::env::var("GPURED_DEVICE").is_ok_and(|device| device.starts_with("cuda")) {
        let outcomes = in_cpp(&function, items);
        assert_eq!(outcomes.len(), items.len());
        wanted.iter().zip(outcomes).for_each(|((item, want), got)| check("g++", *item, want, got));
    }

    let device = Device::auto().unwrap();
    let on_device = |items: &[A]| device.upload(items)?.map(function).collect()?.to_vec();
    let (calm, panicking): (Vec<_>, Vec<_>) = wanted.iter().partition(|(_, want)| want.is_ok());
    let results = on_device(&calm.iter().map(|(item, _)| *item).collect::<Vec<_>>()).unwrap();
    assert_eq!(results.len(), calm.len());
    calm.iter().zip(results).for_each(|((item, want), got)| check("the device", *item, want, Ok(got)));
    if device.is_gpu() {
        for (item, want) in panicking.iter().step_by(panicking.len() / PANICS_ON_DEVICE + 1) {
            let got = on_device(&[*item]).map(|results| results[0]).map_err(|error| match error {
                Error::Panicked { file, line, .. } => (file.to_string(), line),
                other => panic!("{other}"),
            });
            check("the device", *item, want, got);
        }
    }
    let shown: Vec<_> = mismatches.iter().step_by(mismatches.len() / 12 + 1).cloned().collect();
    assert!(shown.is_empty(), "{} mismatches, such as\n{}", mismatches.len(), shown.join("\n"));
}

/// Why the device cannot run `function`.
#[track_caller]
pub fn refusal<A: Value, F: Func<A>>(function: F) -> String {
    let mut cx = Cx::default();
    function.emit(&mut cx);
    cx.refusal().expect("it is accepted").into()
}
