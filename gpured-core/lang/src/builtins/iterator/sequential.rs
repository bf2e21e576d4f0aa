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

const UNUSED_ITEM: &str = "a closure changes a variable for an item that a `zip` or a `take` does not use; `take` its items first, or write a loop";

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
            Self::Take(inner, most) => {
                inner.drive_up_to(writer, most, inner.skips_by_index(), &mut |writer, _, item| body(writer, item))
            }
            _ => unreachable!("the others are counted"),
        }
    }

    pub(super) fn read(&self, writer: &mut Writer<'_>, index: &Local) -> Flow {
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
    fn drive_up_to(&self, writer: &mut Writer<'_>, most: &Local, may_stop_short: bool, body: Counting<'_>) -> Flow<()> {
        writer.with_exit(|writer, end| {
            writer.relate(most, "==", &number(0)).and_then(|is_empty| writer.exit_if(&is_empty, true, end))?;
            self.drive_in_part(writer, None, may_stop_short, &mut |writer, position, item| {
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
        writer.require(&Local::flag(!writer.has_effects_since(before)), UNUSED_ITEM, writer.rust.line)
    }

    /// Whether it has a `skip` that calls closures, and whose items `std` may take by their index.
    fn skips_by_index(&self) -> bool {
        match self {
            Self::Skip(inner, _) if inner.is_counted() => !inner.is_plain(),
            Self::Skip(inner, _) | Self::Map(inner, _) | Self::Enumerate(inner, _) => inner.skips_by_index(),
            Self::Zip(left, right, _) => left.skips_by_index() || right.skips_by_index(),
            _ => false,
        }
    }

    /// Whether `std` may know how many items it has.
    fn may_have_known_length(&self) -> bool {
        match self {
            Self::Filter(..)
            | Self::TakeWhile(..)
            | Self::SkipWhile(..)
            | Self::WhileSome(_)
            | Self::Successors(..) => false,
            Self::StepBy(inner, _)
            | Self::Skip(inner, _)
            | Self::Take(inner, _)
            | Self::Enumerate(inner, _)
            | Self::Flatten(inner)
            | Self::Map(inner, _) => inner.may_have_known_length(),
            Self::Zip(one, other, _) | Self::Chain(one, other) => {
                one.may_have_known_length() && other.may_have_known_length()
            }
            Self::Range { .. } | Self::Items(_) | Self::Pieces { .. } | Self::Once(_) | Self::Rev(_) => true,
        }
    }

    /// As `drive_counting`, with at most so many items for `body`. Its closures run once more to make the item after
    /// those, or to find that there is none. If `std` `may_stop_short` of that, a change that they then make is an error.
    fn drive_in_part(
        &self,
        writer: &mut Writer<'_>,
        most: Option<&Local>,
        may_stop_short: bool,
        body: Counting<'_>,
    ) -> Flow<()> {
        let counter = writer.mutable_copy("counter", &number(0))?;
        let has_called = may_stop_short.then(|| writer.mutable_copy("has_called", &Local::flag(false))).transpose()?;
        let flag = has_called.as_ref().map(|flag| writer.spell(flag)).transpose()?;
        let (others, mut before, mut has_effects) = (writer.call_flags.len(), writer.mark(), false);
        let outcome = writer.with_exit(|writer, end| {
            writer.call_flags.extend(flag.clone());
            self.drive(writer, &mut |writer, item| {
                has_effects |= writer.has_effects_since(before);
                writer.call_flags.retain(|other| Some(other) != flag.as_ref());
                let outcome = (|| {
                    let position = advance(writer, &counter)?;
                    if let Some(most) = most {
                        writer.relate(&position, "==", most).and_then(|is_past| writer.exit_if(&is_past, true, end))?;
                    }
                    has_called.iter().try_for_each(|flag| writer.assign(flag, &Local::flag(false)))?;
                    body(writer, position, item)
                })();
                writer.call_flags.extend(flag.clone());
                before = writer.mark_again(before);
                outcome
            })
        });
        writer.call_flags.truncate(others);
        let Some(has_called) = outcome.map(|()| has_called.filter(|_| has_effects))? else { return Ok(()) };
        writer
            .relate(&has_called, "==", &Local::flag(false))
            .and_then(|it| writer.require(&it, UNUSED_ITEM, writer.rust.line))
    }

    /// Drives the side that is not counted, and looks up the items of the other. Rust asks the left one first.
    fn zip(writer: &mut Writer<'_>, [left, right]: [&Self; 2], pair: &'static Type, body: Body<'_>) -> Flow<()> {
        let mut with_both = |writer: &mut Writer<'_>, both| writer.build(pair, 0, both).and_then(|it| body(writer, it));
        if left.is_plain() {
            let most = left.count(writer)?;
            return right.drive_up_to(writer, &most, right.may_have_known_length(), &mut |writer, position, item| {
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
        left.drive_in_part(writer, Some(&most), left.may_have_known_length(), &mut |writer, position, item| {
            right.read(writer, &position).and_then(|other| with_both(writer, vec![item, other]))
        })
    }
}
