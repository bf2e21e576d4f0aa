//! The loop over any iterator. An adaptor that is not counted keeps its state in variables, and passes items on one by one.

use std::slice;

use super::{Iter, iterator};
use crate::builtins::counts::{advance, compute, distance, number};
use crate::builtins::option;
use crate::writer::refuse;
use crate::{Flow, Local, Type, Writer};

/// Writes what happens to an item.
type Body<'b> = &'b mut dyn FnMut(&mut Writer<'_>, Local) -> Flow<()>;

/// The same, with its position before it.
type Counting<'b> = &'b mut dyn FnMut(&mut Writer<'_>, Local, Local) -> Flow<()>;

/// The same, with whether closures that `std` may not call have changed a variable.
type Partial<'b> = &'b mut dyn FnMut(&mut Writer<'_>, Local, Local, bool) -> Flow<()>;

const LEFT_IS_LONGER: &str =
    "the left side of a `zip` is longer and its closure changes a variable; `take` its items first";

fn passes(writer: &mut Writer<'_>, closure: &Local, item: &Local) -> Flow {
    writer.invoke(closure, slice::from_ref(item))
}

impl Iter {
    pub(super) fn drive(&self, writer: &mut Writer<'_>, body: Body<'_>) -> Flow<()> {
        if self.is_counted() {
            let count = self.count(writer)?;
            return writer
                .repeat(&count, |writer, index| self.read(writer, &index).and_then(|item| body(writer, item)));
        }
        match self {
            Self::Map(inner, closure) => {
                inner.drive(writer, &mut |writer, item| writer.invoke(closure, &[item]).and_then(|it| body(writer, it)))
            }
            Self::Filter(inner, closure) => inner.drive(writer, &mut |writer, item| {
                let keep = passes(writer, closure, &item)?;
                writer.when(&keep, |writer| body(writer, item.clone()))
            }),
            Self::Flatten(inner) => inner.drive(writer, &mut |writer, item| {
                if !item.ty.holds_one_or_none() {
                    return iterator(&item)?.drive(writer, body);
                }
                let (is_present, value) = option::open(writer, &item)?;
                writer.when(&is_present, |writer| writer.read(&value, "item").and_then(|it| body(writer, it)))
            }),
            Self::Once(item) => writer.repeat(&number(1), |writer, _| body(writer, item.clone())),
            Self::Successors(first, closure) => {
                let next = writer.mutable_copy("next", first)?;
                let (is_present, value) = option::open(writer, &next)?;
                writer.with_exit(|writer, end| {
                    writer.forever(|writer| {
                        let item =
                            writer.exit_if(&is_present, false, end).and_then(|()| writer.read(&value, "item"))?;
                        passes(writer, closure, &item).and_then(|successor| writer.assign(&next, &successor))?;
                        body(writer, item)
                    })
                })
            }
            Self::Chain(first, second) => first.drive(writer, body).and_then(|()| second.drive(writer, body)),
            Self::TakeWhile(inner, closure) => writer.with_exit(|writer, end| {
                inner.drive(writer, &mut |writer, item| {
                    passes(writer, closure, &item).and_then(|goes_on| writer.exit_if(&goes_on, false, end))?;
                    body(writer, item)
                })
            }),
            Self::WhileSome(inner) => writer.with_exit(|writer, end| {
                inner.drive(writer, &mut |writer, item| {
                    let (is_present, value) = option::open(writer, &item)?;
                    writer.exit_if(&is_present, false, end).and_then(|()| body(writer, value))
                })
            }),
            Self::SkipWhile(inner, closure) => {
                let skips = writer.mutable_copy("skips", &Local::flag(true))?;
                inner.drive(writer, &mut |writer, item| {
                    writer.when(&skips, |writer| {
                        passes(writer, closure, &item).and_then(|it| writer.assign(&skips, &it))
                    })?;
                    writer.branch(&skips, |writer, skips| if skips { Ok(()) } else { body(writer, item.clone()) })
                })
            }
            Self::Zip(left, right, pair) => Self::zip(writer, [left, right], pair, body),
            Self::Enumerate(inner, pair) => inner.drive_counting(writer, &mut |writer, position, item| {
                writer.build(pair, 0, vec![position, item]).and_then(|pair| body(writer, pair))
            }),
            Self::Skip(inner, skipped) => inner.drive_counting(writer, &mut |writer, position, item| {
                let is_past = writer.relate(&position, ">=", skipped)?;
                writer.when(&is_past, |writer| body(writer, item.clone()))
            }),
            Self::StepBy(inner, step) => inner.drive_counting(writer, &mut |writer, position, item| {
                let rest = compute(writer, "rem", &position, step)?;
                let is_step = writer.relate(&rest, "==", &number(0))?;
                writer.when(&is_step, |writer| body(writer, item.clone()))
            }),
            Self::Take(inner, most) => inner.drive_up_to(writer, most, &mut |writer, _, item| body(writer, item)),
            _ => unreachable!("the others are counted"),
        }
    }

    fn read(&self, writer: &mut Writer<'_>, index: &Local) -> Flow {
        self.item(writer, index).and_then(|item| writer.read(&item, "item"))
    }

    /// As `drive`, with each item's position.
    fn drive_counting(&self, writer: &mut Writer<'_>, body: Counting<'_>) -> Flow<()> {
        let counter = writer.mutable_copy("counter", &number(0))?;
        self.drive(writer, &mut |writer, item| {
            advance(writer, &counter).and_then(|position| body(writer, position, item))
        })
    }

    /// The same for `most` items. It asks for no further one.
    fn drive_up_to(&self, writer: &mut Writer<'_>, most: &Local, body: Counting<'_>) -> Flow<()> {
        writer.with_exit(|writer, end| {
            writer.relate(most, "==", &number(0)).and_then(|is_empty| writer.exit_if(&is_empty, true, end))?;
            self.drive_in_part(writer, &mut |writer, position, item, _| {
                let taken = compute(writer, "wrapping_add", &position, &number(1))?;
                body(writer, position, item)?;
                writer.relate(&taken, "==", most).and_then(|is_last| writer.exit_if(&is_last, true, end))
            })
        })
    }

    /// Makes the item that the left of a `zip` has too many. `std` may or may not, so a change that it makes is an error.
    fn pass_over(&self, writer: &mut Writer<'_>, index: &Local) -> Flow<()> {
        let before = writer.mark();
        self.read(writer, index)?;
        writer.require(&Local::flag(!writer.has_effects_since(before)), LEFT_IS_LONGER, writer.rust.line)
    }

    /// What a `skip` in it passes over, if that calls a closure, and `std` may take its items by their index. Under `take`
    /// or `zip` it may then call the closure for no item that is not asked for.
    fn skipped_calls(&self) -> Option<&Self> {
        match self {
            Self::Skip(inner, _) if inner.is_counted() => Some(&**inner).filter(|inner| !inner.is_plain()),
            Self::Skip(inner, _) | Self::Map(inner, _) | Self::Enumerate(inner, _) => inner.skipped_calls(),
            Self::Zip(left, right, _) => left.skipped_calls().or(right.skipped_calls()),
            _ => None,
        }
    }

    /// As `drive_counting`, for `take` and `zip`. `body` also learns whether closures of [`Self::skipped_calls`] have
    /// changed a variable. If there is no item for it, such a change is an error.
    fn drive_in_part(&self, writer: &mut Writer<'_>, body: Partial<'_>) -> Flow<()> {
        let (counter, skipped) = (writer.mutable_copy("counter", &number(0))?, self.skipped_calls());
        let (before, mut has_effects) = (writer.mark(), false);
        self.drive(writer, &mut |writer, item| {
            has_effects = skipped.is_some() && writer.has_effects_since(before);
            advance(writer, &counter).and_then(|position| body(writer, position, item, has_effects))
        })?;
        let Some(skipped) = skipped.filter(|_| has_effects) else { return Ok(()) };
        let all = skipped.count(writer)?;
        let is_settled =
            [writer.relate(&counter, "!=", &number(0))?, writer.relate(&all, "==", &Local::number(all.ty, 0))?];
        let message =
            "`skip` leaves no item for `take` or `zip`, and a closure before it changes a variable; use a loop";
        writer.join(true, &is_settled).and_then(|is_settled| writer.require(&is_settled, message, writer.rust.line))
    }

    /// Drives the side that is not counted, and looks up the items of the other. Rust asks the left one first.
    fn zip(writer: &mut Writer<'_>, [left, right]: [&Self; 2], pair: &'static Type, body: Body<'_>) -> Flow<()> {
        let mut with_both = |writer: &mut Writer<'_>, both| writer.build(pair, 0, both).and_then(|it| body(writer, it));
        if left.is_plain() {
            let most = left.count(writer)?;
            return right.drive_up_to(writer, &most, &mut |writer, position, item| {
                left.read(writer, &position).and_then(|other| with_both(writer, vec![other, item]))
            });
        } else if !right.is_counted() {
            return refuse("neither side of this `zip` can be indexed; put the filter or the `chain` after it");
        }
        let most = right.count(writer)?;
        if left.is_counted() {
            let all = left.count(writer)?;
            let pairs = compute(writer, "min", &all, &most)?;
            writer.repeat(&pairs, |writer, index| {
                let both = vec![left.read(writer, &index)?, right.read(writer, &index)?];
                with_both(writer, both)
            })?;
            let excess = distance(writer, &most, &all)?;
            let is_longer = writer.relate(&excess, "!=", &Local::number(excess.ty, 0))?;
            return writer.when(&is_longer, |writer| left.pass_over(writer, &pairs));
        }
        writer.with_exit(|writer, end| {
            left.drive_in_part(writer, &mut |writer, position, item, is_open| {
                let has_partner = writer.relate(&position, "!=", &most)?;
                if is_open {
                    writer.require(&has_partner, LEFT_IS_LONGER, writer.rust.line)?;
                }
                writer.exit_if(&has_partner, false, end)?;
                right.read(writer, &position).and_then(|other| with_both(writer, vec![item, other]))
            })
        })
    }
}
