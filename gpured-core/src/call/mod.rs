//! The way of every verb: bind the operator and the input, check them, and hand them to the device's back end.

mod folds;

pub(crate) use folds::run_on_cpu;

use crate::array::{Array, Element, Home};
use crate::buffer::Buffer;
use crate::cuda::{self, Body, CppType, Pipeline, Recipe};
use crate::destination::{Destination, Outputs, Parts, Unsplit};
use crate::error::{Error, Result, expect_length};
use crate::input::Input;
use crate::input::plumbing::Presence;
use crate::job::{Bindings, Grouping, Job, Mode, admit_streaming, is_streamed};
use crate::lang::{Cx, Value};
use crate::operator::Reduction;
use crate::streamed;
use std::any::Any;
use std::mem::MaybeUninit;

/// Two nodes a warp must fit the 48 KiB of shared memory that every GPU has, with room to spare.
const MAX_ACCUMULATOR_BYTES: usize = 4096;

pub(crate) struct Call<'a, Op, I> {
    pub op: &'a Op,
    pub input: &'a I,
    pub job: Job<'a>,
}

impl<'a, I: Input, Op: Reduction<I::Item>> Call<'a, Op, I> {
    pub fn bind(op: &'a Op, input: &'a I) -> Result<Bindings<'a>> {
        // The CPU has the limit too, so that a program tested there also runs on a GPU.
        if Op::Acc::DEVICE_SIZE > MAX_ACCUMULATOR_BYTES {
            let (size, limit) = (Op::Acc::DEVICE_SIZE as u128, MAX_ACCUMULATOR_BYTES as u128);
            return Err(Error::TooLarge { what: "the accumulator's size in bytes", size, limit });
        }
        let mut bindings = Bindings::default();
        input.bind(&mut bindings)?;
        op.bind(&mut bindings.captures);
        let mut site = bindings.site;
        bindings.tables().try_for_each(|table| site.admit(Some(&table.device)))?;
        bindings.site = site;
        Ok(bindings)
    }

    pub fn new(op: &'a Op, input: &'a I, grouping: &Grouping<'a>) -> Result<Self> {
        Self::with_outputs(op, input, grouping, &[])
    }

    fn with_outputs(op: &'a Op, input: &'a I, grouping: &Grouping<'a>, outputs: &[Array<'a>]) -> Result<Self> {
        let mut bindings = Self::bind(op, input)?;
        let groups = grouping.resolve(&mut bindings, outputs.first().map(|output| output.len))?;
        admit_streaming(&bindings, grouping)?;
        for output in outputs {
            expect_length("the destination", groups.count(), output.len)?;
            bindings.site.admit(output.device())?;
        }
        Ok(Self { op, input, job: Job { bindings, groups } })
    }

    /// The result of the only group.
    pub fn into_value(self) -> Result<Op::Out> {
        assert_eq!(self.job.groups.count(), 1);
        let mut value = MaybeUninit::<Op::Out>::uninit();
        let output = Array::at(value.as_mut_ptr(), 1, Home::Host);
        // SAFETY: `output` has room for the one result, and a call that overwrites a host array has done so on success.
        unsafe { self.run::<Unsplit>(&[output], Mode::Overwrite).map(|()| value.assume_init()) }
    }

    pub fn into_buffer(self) -> Result<Buffer<Op::Out>> {
        let (device, len) = (self.job.bindings.site.device(), self.job.groups.count());
        // SAFETY: the new buffer is on the call's device and has an item for each group, all of which `run` writes.
        unsafe { Buffer::written_by(device, len, |output| self.run::<Unsplit>(&[output], Mode::Overwrite)) }
    }

    /// `Mode::Accumulate` is for operators whose output is their accumulator.
    pub fn write_to<D: Destination<Op::Out>>(
        op: &Op,
        input: &I,
        grouping: &Grouping<'_>,
        mut destination: D,
        mode: Mode,
    ) -> Result<()> {
        let mut outputs = Outputs::new();
        destination.bind(&mut outputs)?;
        // SAFETY: a destination gives initialised, writable arrays of its parts, and `with_outputs` checks them.
        unsafe { Call::with_outputs(op, input, grouping, &outputs)?.run::<D::Parts>(&outputs, mode) }
    }

    /// Loads the kernels that the call would launch with a destination of these parts.
    pub fn prepare<P: Parts<Op::Out>>(self, mode: Mode) -> Result<()> {
        if is_streamed(&self.job.bindings) {
            let reason =
                "a streamed call cannot be prepared, as its kernels depend on its pieces; make it once instead";
            return Err(Error::Unsupported { reason: reason.into() });
        }
        match &self.job.bindings.site.device().gpu {
            Some(gpu) if self.job.groups.count() > 0 => {
                self.with_recipe::<P, _>(mode, |recipe| cuda::prepare(gpu, &self.job, recipe))
            }
            _ => Ok(()),
        }
    }

    pub fn prepare_for<D: Destination<Op::Out>>(
        op: &Op,
        input: &I,
        grouping: &Grouping<'_>,
        mut destination: D,
        mode: Mode,
    ) -> Result<()> {
        let mut outputs = Outputs::new();
        destination.bind(&mut outputs)?;
        Call::with_outputs(op, input, grouping, &outputs)?.prepare::<D::Parts>(mode)
    }

    pub fn cuda_sources(self) -> Result<Vec<String>> {
        self.with_recipe::<Unsplit, _>(Mode::Overwrite, |recipe| cuda::sources(&self.job, recipe))
    }

    /// # Safety
    /// `outputs` are writable arrays of the parts of `P`, on the host or the call's device, with an item for each group.
    /// To accumulate they are initialised.
    unsafe fn run<P: Parts<Op::Out>>(&self, outputs: &[Array<'_>], mode: Mode) -> Result<()> {
        if self.job.groups.count() == 0 {
            return Ok(());
        }
        if let Some(gpu) = &self.job.bindings.site.device().gpu {
            let run = if is_streamed(&self.job.bindings) { streamed::run::<Op::Acc> } else { cuda::run };
            // SAFETY: the recipe describes this job's own operator and input, and the caller vouches for the outputs.
            return self.with_recipe::<P, _>(mode, |recipe| unsafe { run(gpu, &self.job, recipe, outputs) });
        }
        let op = self.op;
        let deliver = |group: usize, root: Option<Op::Acc>| {
            let result = match (mode, root) {
                (Mode::Overwrite, Some(root)) => op.finish(root),
                (Mode::Overwrite, None) => op.empty().ok_or(Error::Empty { group })?,
                (Mode::Accumulate, Some(root)) => {
                    // SAFETY: as for the write below, and the items are initialised.
                    let earlier = unsafe { P::read(outputs, group) };
                    op.finish(op.combine(same_type(earlier), root))
                }
                (Mode::Accumulate, None) => return Ok(()),
            };
            // SAFETY: on the CPU the outputs are host arrays, and each group is delivered once.
            unsafe { P::write(outputs, group, result) };
            Ok(())
        };
        // SAFETY: the job was bound from this input, and runs on the CPU because all its data is there.
        unsafe { run_on_cpu(op, self.input, &self.job, &deliver) }
    }

    pub fn with_recipe<P: Parts<Op::Out>, R>(&self, mode: Mode, then: impl FnOnce(&Recipe<'_>) -> R) -> R {
        let emit = |cx: &mut Cx| {
            let (mut body, mut parts) = (Body::default(), Vec::new());
            let item = self.input.emit(cx, &mut body);
            P::paths("", &mut parts);
            Pipeline {
                stages: self.op.emit(cx),
                acc_type: CppType::of::<Op::Acc>(cx),
                out_type: CppType::of::<Op::Out>(cx),
                acc: Element::of::<Op::Acc>(),
                filters: I::Presence::FILTERS,
                body,
                item,
                parts,
            }
        };
        then(&Recipe { types: typeid::of::<(Op, I, P)>(), mode, emit: &emit })
    }
}

fn same_type<Out: Value, Acc: Value>(out: Out) -> Acc {
    *(&out as &dyn Any).downcast_ref().expect("only an operator whose output is its accumulator accumulates")
}
