//! Branches and loops.

use super::{Bounds, Flow, Local, Stop, Writer, refuse};
use crate::DeviceType;

/// Loops of up to this many rounds and this cost in all are unrolled, so that the arrays they index stay in registers.
const UNROLLED_ROUNDS: i128 = 64;
const UNROLLED_COST: u32 = 4096;
/// Longer loops whose rounds cost no more than this take several at once, so that their loads overlap.
const BATCHED_COST: u32 = 16;
/// How many rounds a loop is taken to run when that depends on the data, and what its divergence costs besides.
const GUESSED_ROUNDS: u32 = 16;
const LOOP_COST: u32 = 64;

pub(super) struct Block {
    label: usize,
    /// The C++ label after the block, once something jumps to it.
    end: Option<String>,
}

/// The end of what [`Writer::with_exit`] writes.
#[derive(Clone, Copy)]
pub(crate) struct Exit(usize);

impl Writer<'_> {
    /// Writes `head { body }`, and tells whether control can reach the closing brace.
    fn scope(&mut self, head: &str, body: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<bool> {
        self.line(format!("{head}{{"));
        self.depth += 1;
        let outcome = body(self);
        self.depth -= 1;
        self.line("}");
        match outcome {
            Ok(()) => Ok(true),
            Err(Stop::Diverged) => Ok(false),
            Err(refusal) => Err(refusal),
        }
    }

    /// Writes `arm(true)` and `arm(false)` as the two sides of an `if`, or only one if the test is known.
    pub(crate) fn branch(&mut self, test: &Local, mut arm: impl FnMut(&mut Self, bool) -> Flow<()>) -> Flow<()> {
        if let Some(known) = test.exact() {
            return arm(self, known != 0);
        }
        let head = format!("if ({}) ", self.spell(test)?);
        let then_ends = self.scope(&head, |writer| arm(writer, true))?;
        let before_else = self.lines.len();
        let else_ends = self.scope("else ", |writer| arm(writer, false))?;
        if self.lines.len() == before_else + 2 {
            self.lines.truncate(before_else);
        }
        reached(then_ends || else_ends)
    }

    /// The value of `arm(test)`.
    pub(crate) fn choose(&mut self, test: &Local, mut arm: impl FnMut(&mut Self, bool) -> Flow) -> Flow {
        let mut chosen = self.declare("chosen", false);
        self.branch(test, |writer, side| arm(writer, side).and_then(|value| writer.set(&mut chosen, &value)))?;
        chosen.value()
    }

    /// Writes `body` under `test`.
    pub(crate) fn when(&mut self, test: &Local, mut body: impl FnMut(&mut Self) -> Flow<()>) -> Flow<()> {
        self.branch(test, |writer, holds| if holds { body(writer) } else { Ok(()) })
    }

    /// Writes `body`, which may leave early by the exit that it is given.
    pub(crate) fn with_exit(&mut self, body: impl FnOnce(&mut Self, Exit) -> Flow<()>) -> Flow<()> {
        // The labels of steps count from 0.
        let label = usize::MAX - self.blocks.len();
        self.block(label, |writer| body(writer, Exit(label)))
    }

    /// Takes `exit` if `test` has that `value`.
    pub(crate) fn exit_if(&mut self, test: &Local, value: bool, exit: Exit) -> Flow<()> {
        self.branch(test, |writer, side| if side == value { writer.exit(exit) } else { Ok(()) })
    }

    pub(crate) fn exit(&mut self, Exit(label): Exit) -> Flow<()> {
        self.leave(label)
    }

    pub(super) fn block(&mut self, label: usize, body: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        self.blocks.push(Block { label, end: None });
        let ends = self.scope("", body)?;
        let end = self.blocks.pop().and_then(|block| block.end);
        if let Some(end) = &end {
            self.line(format!("{end}:;"));
        }
        reached(ends || end.is_some())
    }

    pub(super) fn leave(&mut self, label: usize) -> Flow<()> {
        let Some(at) = self.blocks.iter().rposition(|block| block.label == label) else {
            return refuse("a `break` is outside its block");
        };
        let end = self.blocks[at].end.take().unwrap_or_else(|| self.fresh("end"));
        self.line(format!("goto {end};"));
        self.blocks[at].end = Some(end);
        Err(Stop::Diverged)
    }

    pub(crate) fn forever(&mut self, body: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        self.rounds("for (;;) ", None, body)?;
        Err(Stop::Diverged)
    }

    /// Writes `body` in a loop over `0..count`. The index has the type of `count`.
    pub(crate) fn repeat(&mut self, count: &Local, body: impl FnOnce(&mut Self, Local) -> Flow<()>) -> Flow<()> {
        if count.exact() == Some(0) {
            return Ok(());
        }
        // A narrow counter saves instructions in loops that stay rolled.
        let counter = if count.is_below(u32::MAX.into()) { u32::TYPE } else { count.ty };
        let (counter, name, limit) = (self.type_name(counter), self.fresh("round"), self.spell(count)?);
        let known = count.bounds().map(|count| Bounds { low: 0, high: count.high - 1 });
        let index = Local::text(count.ty, format!("{}({name})", self.type_name(count.ty))).knowing(known);
        let head = format!("for ({counter} {name} = 0; {name} < {counter}({limit}); ++{name}) ");
        self.rounds(&head, count.exact(), |writer| body(writer, index))
    }

    /// Writes `body` in a loop that is not expected to run twice, and has at most so many `attempts`.
    pub(super) fn attempt(&mut self, attempts: &Local, body: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        let (left, attempts) = (self.fresh("attempts"), self.spell(attempts)?);
        self.line("RS_ROLLED");
        self.looping(&format!("for (u64 {left} = {attempts}; {left}; --{left}) "), body)
    }

    fn looping(&mut self, head: &str, body: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        self.changes.loops.push(self.lines.len());
        self.scope(head, body)?;
        self.changes.loops.pop();
        Ok(())
    }

    fn rounds(&mut self, head: &str, count: Option<i128>, body: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        let (pragma, before) = (self.reserve_line(), std::mem::take(&mut self.function.call.cost));
        let outside = self.repeats;
        self.repeats = outside.saturating_mul(count.unwrap_or(1));
        self.looping(head, body)?;
        self.repeats = outside;
        let round = self.function.call.cost.max(1);
        self.function.call.cost = match count {
            Some(count) => round.saturating_mul(count.try_into().unwrap_or(u32::MAX)),
            None => round.saturating_mul(GUESSED_ROUNDS).saturating_add(LOOP_COST),
        };
        if count.is_some_and(|count| count <= UNROLLED_ROUNDS) && self.function.call.cost <= UNROLLED_COST {
            self.lines[pragma].1 = "RS_UNROLL".into();
        } else if count.is_some() && round <= BATCHED_COST {
            self.lines[pragma].1 = "RS_BATCHED".into();
        }
        self.spend(before);
        Ok(())
    }
}

fn reached(reachable: bool) -> Flow<()> {
    if reachable { Ok(()) } else { Err(Stop::Diverged) }
}
