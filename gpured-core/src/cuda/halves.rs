//! A GPU call in two halves: from items up to nodes of the tree, and from such nodes on to the results.
//!
//! A node is an `Option` of an accumulator. The halves rewrite a call's recipe instead of wrapping its operator, so
//! that they add no Rust code for each operator and input.

use super::body::Body;
use super::execute::run;
use super::program::{CppType, Pipeline, Recipe};
use crate::array::Array;
use crate::driver::Gpu;
use crate::error::Result;
use crate::job::{Bindings, Grouping, Job, Mode, Origin};
use crate::lang::{self, Cx, Stages, Value};
use crate::layout::Layout;
use std::any::TypeId;

/// Tell the kernels of the halves from those of the whole call.
struct LowerHalf;
struct UpperHalf;

/// Writes the root of each group of `job` to `nodes`.
///
/// # Safety
/// `recipe` is that of `job`, whose accumulator is `Acc`. `nodes` is a writable array of an `Option<Acc>` a group, on
/// the host or on the job's GPU.
pub unsafe fn write_roots<Acc: Value>(
    gpu: &Gpu,
    mut job: Job<'_>,
    recipe: &Recipe<'_>,
    nodes: Array<'_>,
) -> Result<()> {
    let emit = |cx: &mut Cx| {
        let whole = (recipe.emit)(cx);
        let out_type = CppType::of::<Option<Acc>>(cx);
        let (some, none) = (cx.option::<Acc>(Some("acc")), cx.option::<Acc>(None));
        let finish =
            cx.function("node", &out_type.name, &[(&whole.acc_type.name, "acc")], &format!("return {some};"), 1);
        let empty = Some(cx.function("hole", &out_type.name, &[], &format!("return {none};"), 1));
        let stages = Stages { name: format!("{}_partial", whole.stages.name), finish, empty, ..whole.stages };
        Pipeline { stages, out_type, parts: vec![String::new()], ..whole }
    };
    let half = Recipe { mode: Mode::Overwrite, emit: &emit, ..*recipe };
    job.bindings.captures.key.push(TypeId::of::<LowerHalf>());
    // SAFETY: the caller's promise; the half writes one node a group.
    unsafe { run(gpu, &job, &half, &[nodes]) }
}

/// Reduces `nodes` by `grouping`, and writes the results as the whole call would have.
///
/// # Safety
/// `recipe` is that of the call with these `bindings`, whose accumulator is `Acc`. `nodes` are `Option<Acc>`s on its
/// GPU, and `outputs` are as `run` needs them for that grouping.
pub unsafe fn join_roots<'a, Acc: Value>(
    gpu: &Gpu,
    mut bindings: Bindings<'a>,
    recipe: &Recipe<'_>,
    nodes: Array<'a>,
    grouping: &Grouping<'a>,
    outputs: &[Array<'_>],
) -> Result<()> {
    let emit = |cx: &mut Cx| {
        let (whole, mut body) = ((recipe.emit)(cx), Body::default());
        let (is_hole, item) = lang::open_option::<Acc>(&body.leaf::<Option<Acc>>(cx));
        body.stop_if(&is_hole);
        let lift = cx.function(
            "kept",
            &whole.acc_type.name,
            &[(&whole.acc_type.name, "acc"), ("u64", "at")],
            "return acc;",
            0,
        );
        let stages = Stages { name: format!("{}_join", whole.stages.name), lift, ..whole.stages };
        Pipeline { body, item, filters: true, stages, ..whole }
    };
    bindings.captures.key.push(TypeId::of::<UpperHalf>());
    bindings.leaves.clear();
    bindings.add_leaf(Origin::Array(nodes), Layout::flat(nodes.len)?, nodes.device())?;
    let job = Job { groups: grouping.resolve(&mut bindings, None)?, bindings };
    // SAFETY: the caller's promise; the half reads the nodes as its only leaf, and has the whole call's captures.
    unsafe { run(gpu, &job, &Recipe { emit: &emit, ..*recipe }, outputs) }
}
