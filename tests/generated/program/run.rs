//! The `main` of a generated program: it compares each operator with its translation, several to a kernel.

use std::{any::TypeId, env, fmt::Debug, panic, process::Command};

use gpured::__private::{Binder, Callable, Cx};
use gpured::{Func, Reduction, Value};

use crate::compare::{alike, decoded, in_rust};
use crate::random::Random;

const OPERATORS_IN_A_KERNEL: usize = 12;
const SAMPLES: u64 = 48;

/// Holds the device representation of any item or result.
type Bytes = [u128; 48];
/// Which operator of a kernel to run, and on which two items.
type Item = (usize, Bytes, Bytes);

fn to_bytes<T: Value>(value: T) -> Bytes {
    let mut bytes = [0; size_of::<Bytes>()];
    value.encode_for_device(&mut bytes);
    decoded(&bytes)
}

fn from_bytes<T: Value>(bytes: &Bytes) -> T {
    decoded(bytes.map(u128::to_le_bytes).as_flattened())
}

/// An operator whose types are hidden, so that the library is instantiated once for all.
pub struct Case {
    name: &'static str,
    id: TypeId,
    /// Makes an item of any bytes.
    item: fn(&Bytes) -> Bytes,
    show: fn(&Bytes) -> String,
    reduce: Box<dyn Fn(&Bytes, &Bytes) -> Bytes + Sync>,
    /// C++ that reduces the two items in `item` into `out`.
    emit: Box<dyn Fn(&mut Cx) -> String + Sync>,
}

impl Case {
    pub fn new<T: Value, R: Reduction<T, Out: Debug> + Copy + Sync + 'static>(name: &'static str, op: R) -> Self {
        let reduce = move |a: &Bytes, b: &Bytes| {
            to_bytes(op.finish(op.combine(op.lift(from_bytes(a), 0), op.lift(from_bytes(b), 1))))
        };
        let emit = move |cx: &mut Cx| {
            let (stages, ty) = (op.emit(cx), cx.type_name::<T>());
            format!(
                "{ty} x, y; memcpy(&x, &item._1, sizeof x); memcpy(&y, &item._2, sizeof y);
                 const auto a = {}; if (panic) break; const auto b = {}; if (panic) break;
                 const auto both = {}; if (panic) break; const auto result = {}; memcpy(&out, &result, sizeof result);",
                stages.lift.apply(&["x", "0"]),
                stages.lift.apply(&["y", "1"]),
                stages.combine.apply(&["a", "b"]),
                stages.finish.apply(&["both"]),
            )
        };
        Self {
            name,
            id: TypeId::of::<R>(),
            item: |bytes| to_bytes(from_bytes::<T>(bytes)),
            // Unlike `==`, the debug form tells the zeros apart and takes all NaNs for one.
            show: |bytes| format!("{:?}", from_bytes::<R::Out>(bytes)),
            reduce: Box::new(reduce),
            emit: Box::new(emit),
        }
    }

    /// From small numbers, which take all branches, to any bits.
    fn samples(&self, which: usize) -> impl Iterator<Item = Item> {
        (0..SAMPLES).map(move |seed| {
            let mut random = Random(seed);
            let mut item = || {
                let bytes = [(); size_of::<Bytes>()].map(|()| match random.below(8) < seed as usize % 8 {
                    true => 0,
                    false if seed % 3 == 0 => random.next() as u8,
                    false => random.pick(&[1, 1, 2, 3, 0x3f, 0x40, 0x7f, 0x80, 0xff, 0xff]),
                });
                (self.item)(&decoded(&bytes))
            };
            (which, item(), item())
        })
    }

    fn refusal(&self) -> Option<String> {
        let mut cx = Cx::default();
        (self.emit)(&mut cx);
        cx.refusal().map(String::from)
    }

    /// A mutant may loop for ever, so a process with a second to live tries it first.
    fn ends(&self) -> bool {
        let mut trial = Command::new("sh");
        trial.args(["-c", "ulimit -c 0; ulimit -t 1; exec \"$0\" --try \"$1\""]).arg(env::current_exe().unwrap());
        !self.name.starts_with("mutant") || trial.arg(self.name).output().unwrap().status.success()
    }
}

#[derive(Clone, Copy)]
struct Kernel<'a>(&'a [&'a Case]);

impl Func<Item> for Kernel<'_> {
    type Out = Bytes;

    fn call(&self, (which, a, b): Item) -> Bytes {
        (self.0[which].reduce)(&a, &b)
    }

    fn emit(&self, cx: &mut Cx) -> Callable {
        let cases =
            self.0.iter().enumerate().map(|(at, case)| format!("case {at}: {{ {} }} break;\n", (case.emit)(cx)));
        let (cases, item, out) = (cases.collect::<String>(), cx.type_name::<Item>(), cx.type_name::<Bytes>());
        let body = format!("{out} out = {{}}; switch (item._0) {{ {cases} }} return out;");
        cx.function("cases", &out, &[(&format!("const {item}&"), "item")], &body, 1 << 16)
    }

    fn bind<'s>(&'s self, binder: &mut Binder<'s>) {
        binder.key.extend(self.0.iter().map(|case| case.id));
    }
}

/// Those that do not compile, or give another result than Rust.
fn failures(cases: &[&Case], endless: &[&str]) -> Vec<&'static str> {
    let finite = cases.iter().enumerate().filter(|(_, case)| !endless.contains(&case.name));
    let items: Vec<_> = finite.flat_map(|(which, case)| case.samples(which)).collect();
    let show = |(which, ..): Item, bytes: Bytes| (cases[which].show)(&bytes);
    let agree = |item, want, got| {
        let (want, got) = (show(item, want), show(item, got));
        assert!(want == got, "{}: Rust gives {want}, its translation {got}", cases[item.0].name);
        true
    };
    let compare = || alike(Kernel(cases), &items, agree);
    match cases {
        _ if panic::catch_unwind(panic::AssertUnwindSafe(compare)).is_ok() => Vec::new(),
        [case] => vec![case.name],
        _ => cases.chunks(cases.len().div_ceil(2)).flat_map(|half| failures(half, endless)).collect(),
    }
}

pub fn all(cases: &[Case]) {
    let names: Vec<_> = env::args().skip(1).collect();
    let mut cases: Vec<_> =
        cases.iter().filter(|case| names.is_empty() || names.iter().any(|it| it == case.name)).collect();
    if names.first().is_some_and(|first| first == "--try") {
        return cases[0].samples(0).for_each(|item| drop(in_rust(&Kernel(&cases), item)));
    }
    let (count, mut failed) = (cases.len(), Vec::new());
    cases.retain(|case| {
        let Some(refusal) = case.refusal() else { return true };
        println!("  {refusal}");
        failed.extend(case.name.starts_with("generated").then_some(case.name));
        false
    });
    let endless: Vec<_> = cases.iter().filter(|case| !case.ends()).map(|case| case.name).collect();
    failed.extend(cases.chunks(OPERATORS_IN_A_KERNEL).flat_map(|cases| failures(cases, &endless)));
    let (compiled, device) = (cases.len(), gpured::Device::auto().unwrap());
    println!("{count} accepted, {compiled} translated, {} run on {device:?}", compiled - endless.len());
    assert!(failed.is_empty(), "these failed: {failed:?}");
}
