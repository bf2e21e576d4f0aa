use super::program::Program;
use crate::job::{BindingsView, Mode};

/// The user's code that a schedule runs.
#[derive(Clone, Copy)]
pub struct Pipeline<'a> {
    pub program: &'static Program,
    pub bindings: BindingsView<'a>,
    pub mode: Mode,
    /// Whether its kernels can fail for a reason other than a panic or a failed input.
    pub can_refuse: bool,
}

impl<'a> Pipeline<'a> {
    /// One for [`Schedule::push_step`](super::Schedule::push_step).
    pub fn for_step(program: &'static Program, bindings: BindingsView<'a>) -> Self {
        Self { program, bindings, mode: Mode::Overwrite, can_refuse: true }
    }

    /// Large captures go through the table, which keeps a kernel's parameters within the 4 KiB of older GPUs. So do
    /// those that are aligned more strictly than parameters are, and arrays that are looked up, since parameters serve a
    /// warp one address at a time.
    #[inline]
    pub(super) fn has_env_in_memory(&self) -> bool {
        self.bindings.env.len() > if self.program.gathers { 16 } else { 1024 } || self.bindings.env_align > 16
    }
}
