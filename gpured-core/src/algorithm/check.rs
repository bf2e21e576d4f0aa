//! `GPURED_CHECK=1`: the CPU repeats each call of a GPU, and a difference is an error.

use crate::error::{Error, Result};
use crate::job::Mode;
use crate::memory::{Array, ArrayMut, Gpu, HostCopy};
use gpured_driver::means_off;
use gpured_lang::Leeway;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

/// Writes a call's results to its outputs.
pub type Run<'r> = &'r mut dyn FnMut(&mut [ArrayMut<'_>]) -> Result<()>;

#[inline]
pub fn is_on() -> bool {
    static IS_ON: LazyLock<bool> = LazyLock::new(|| {
        std::env::var_os("GPURED_CHECK").is_some_and(|setting| !setting.is_empty() && !means_off(&setting))
    });
    *IS_ON
}

/// Runs `on_gpu`, and then `on_cpu` on copies of the `outputs`. A call that is captured, or that fails on the GPU, is
/// left as it is: it gives no answer that could be wrong.
#[cold]
pub fn compare(
    gpu: &Gpu,
    (operator, leeway): (&str, Leeway),
    mode: Mode,
    outputs: &mut [ArrayMut<'_>],
    on_gpu: Run<'_>,
    on_cpu: Run<'_>,
) -> Result<()> {
    if gpu.stream.enter()?.is_capturing() || leeway == Leeway::Unbounded {
        return on_gpu(outputs);
    }
    let earlier = if mode == Mode::Accumulate { sound_copies(gpu, outputs)? } else { None };
    on_gpu(outputs)?;
    let Some(found) = sound_copies(gpu, outputs)? else { return Ok(()) };
    against_cpu((operator, leeway), &found, earlier, on_cpu)
}

/// Fails unless `on_cpu` writes what the GPU has `found`, to outputs that hold the `earlier` items if there are any.
pub fn against_cpu(
    (operator, leeway): (&str, Leeway),
    found: &[HostCopy],
    earlier: Option<Vec<HostCopy>>,
    on_cpu: Run<'_>,
) -> Result<()> {
    let mut expected = match earlier {
        Some(earlier) => earlier,
        None => found.iter().map(|copy| HostCopy::of(copy.array())).collect::<Result<_>>()?,
    };

    let disagreement = |group, gpu, cpu| Error::Disagreement { operator: operator.into(), group, gpu, cpu };
    let run = || on_cpu(&mut expected.iter_mut().map(HostCopy::array_mut).collect::<Vec<_>>());
    match catch_unwind(AssertUnwindSafe(run)) {
        Ok(Err(Error::Empty { group, .. })) => return Err(disagreement(group, show(found, group), "no items".into())),
        Ok(outcome) => outcome?,
        Err(_) => return Err(disagreement(0, show(found, 0), "a panic, in that group or another".into())),
    }
    let differences = found.iter().zip(&expected).map(|(a, b)| first_difference(a.array(), b.array(), leeway));
    match differences.flatten().min() {
        Some(group) => Err(disagreement(group, show(found, group), show(&expected, group))),
        None => Ok(()),
    }
}

/// `None` if one of the outputs has failed.
pub fn sound_copies(gpu: &Gpu, outputs: &[ArrayMut<'_>]) -> Result<Option<Vec<HostCopy>>> {
    let queue = gpu.stream.enter()?;
    let has_failed = |output: &ArrayMut<'_>| match output.allocation() {
        Some(allocation) => allocation.check(&queue).is_err(),
        None => output.is_on_gpu() && gpu.borrowed_outputs.check(&queue).is_err(),
    };
    if outputs.iter().any(has_failed) {
        return Ok(None);
    }
    outputs.iter().map(|output| HostCopy::of(output.as_array())).collect::<Result<_>>().map(Some)
}

fn first_difference(left: Array<'_>, right: Array<'_>, leeway: Leeway) -> Option<usize> {
    let element = left.element();
    let (mut one, mut other) = (vec![0; element.size], vec![0; element.size]);
    (0..left.len()).find(|&index| {
        left.encode_item(index, &mut one);
        right.encode_item(index, &mut other);
        one != other && !element.ty.agree(&one, &other, leeway)
    })
}

/// The result of `group`, with its parts side by side.
fn show(outputs: &[HostCopy], group: usize) -> String {
    let part = |output: &HostCopy| {
        if group >= output.array().len() {
            return "no items".into();
        }
        let mut bytes = vec![0; output.array().element().size];
        output.array().encode_item(group, &mut bytes);
        output.array().element().ty.show(&bytes)
    };
    outputs.iter().map(part).collect::<Vec<_>>().join(", ")
}
