//! Iterators whose items can be had by their index. A chain of them is one counted loop, which the compiler can unroll.

use super::{Cut, Iter};
use crate::builtins::cast;
use crate::builtins::counts::{compute, distance, number};
use crate::types::Class;
use crate::writer::{Bounds, refuse};
use crate::{DeviceType, Flow, Local, Writer};

/// A count or an index, with one added if the flag is set.
fn plus(writer: &mut Writer<'_>, count: Local, flag: &Local) -> Flow {
    if flag.may_be(1) { compute(writer, "wrapping_add", &count, flag) } else { Ok(count) }
}

impl Iter {
    /// Whether it is one of these. Rust calls the closure of a `map` also for the items that are skipped after it,
    /// and on the left of a `zip` for one item too many.
    pub(super) fn is_counted(&self) -> bool {
        match self {
            Self::Map(inner, _) | Self::Enumerate(inner, _) | Self::Take(inner, _) => inner.is_counted(),
            Self::Zip(left, right, _) => left.is_plain() && right.is_counted(),
            _ => self.is_plain(),
        }
    }

    /// The same, for one that calls no closure.
    pub(super) fn is_plain(&self) -> bool {
        match self {
            Self::Range { .. } | Self::Items(_) | Self::Pieces { .. } | Self::Rev(_) => true,
            Self::StepBy(inner, _) | Self::Skip(inner, _) | Self::Take(inner, _) | Self::Enumerate(inner, _) => {
                inner.is_plain()
            }
            Self::Zip(left, right, _) => left.is_plain() && right.is_plain(),
            _ => false,
        }
    }

    /// Whether it has 2^64 items, as `0..=u64::MAX` does. No loop gets to the last of those, so [`Self::count`] leaves
    /// it out, and `0..=n` needs no 128-bit integers.
    pub(super) fn is_undercounted(&self, writer: &mut Writer<'_>) -> Flow {
        let (inner, operand, keeps_all) = match self {
            Self::Range { start, end, inclusive: true } if start.ty.size >= 8 => {
                let gap = distance(writer, start, end)?;
                return match gap.ty.size {
                    8 => writer.relate(&gap, "==", &Local::number(usize::TYPE, u64::MAX.into())),
                    _ => Ok(Local::flag(false)),
                };
            }
            Self::Rev(inner) | Self::Enumerate(inner, _) | Self::Map(inner, _) => {
                return inner.is_undercounted(writer);
            }
            Self::Zip(left, right, _) => {
                let sides = [left.is_undercounted(writer)?, right.is_undercounted(writer)?];
                return writer.join(false, &sides);
            }
            Self::StepBy(inner, step) => (inner, step, 1),
            Self::Skip(inner, skipped) => (inner, skipped, 0),
            _ => return Ok(Local::flag(false)),
        };
        let keeps_all = writer.relate(operand, "==", &Local::number(usize::TYPE, keeps_all))?;
        inner.is_undercounted(writer).and_then(|inner| writer.join(false, &[inner, keeps_all]))
    }

    /// How many items it has, as a `usize` or a `u128`.
    pub(super) fn count(&self, writer: &mut Writer<'_>) -> Flow {
        match self {
            Self::Range { start, end, inclusive: false } => distance(writer, start, end),
            Self::Range { start, end, inclusive: true } => {
                let (gap, any) = (distance(writer, start, end)?, writer.relate(start, "<=", end)?);
                let has_room = if gap.ty.size == 8 { gap.is_below(u64::MAX.into()) } else { gap.known.is_some() };
                compute(writer, if has_room { "wrapping_add" } else { "saturating_add" }, &gap, &any)
            }
            Self::Items(array) => writer.len(array),
            Self::Rev(inner) | Self::Enumerate(inner, _) | Self::Map(inner, _) => inner.count(writer),
            Self::StepBy(inner, step) => {
                let (count, one_more) = (inner.count(writer)?, inner.is_undercounted(writer)?);
                if one_more.may_be(1) {
                    let (all, one_more, step) = (writer.spell(&count)?, writer.spell(&one_more)?, writer.spell(step)?);
                    let undercounted = self.is_undercounted(writer).and_then(|it| writer.spell(&it))?;
                    let text = format!("{all} == 0 ? 0 : ({all} - 1 + {one_more}) / {step} + !{undercounted}");
                    return writer.evaluate(count.ty, "count", &text, 8);
                }
                let known = count.bounds().zip(step.bounds());
                let known = known.and_then(|(count, step)| {
                    count.corners(step, |count, step| count.checked_add(step - 1)?.checked_div(step))
                });
                let (all, step) = (writer.spell(&count)?, writer.spell(step)?);
                let text = format!("{all} == 0 ? 0 : ({all} - 1) / {step} + 1");
                Ok(writer.evaluate(count.ty, "count", &text, 8)?.knowing(known))
            }
            Self::Skip(inner, skipped) => {
                let left = inner.count(writer).and_then(|count| distance(writer, skipped, &count))?;
                let skips = writer.relate(skipped, "!=", &Local::number(usize::TYPE, 0))?;
                let one_more = inner.is_undercounted(writer).and_then(|inner| writer.join(false, &[inner, skips]))?;
                plus(writer, left, &one_more)
            }
            Self::Take(inner, most) => inner.count(writer).and_then(|count| compute(writer, "min", &count, most)),
            Self::Zip(left, right, _) => {
                let (left, right) = (left.count(writer)?, right.count(writer)?);
                compute(writer, "min", &left, &right)
            }
            Self::Pieces { of, size, cut, .. } => {
                let len = writer.len(of)?;
                match cut {
                    Cut::Windows => {
                        compute(writer, "wrapping_sub", size, &number(1)).and_then(|last| distance(writer, &last, &len))
                    }
                    Cut::Exact => compute(writer, "div", &len, size),
                    Cut::Chunks => {
                        let known = len.bounds().zip(size.bounds());
                        let known = known
                            .and_then(|(len, size)| len.corners(size, |len, size| (len + size - 1).checked_div(size)));
                        Ok(compute(writer, "div_ceil", &len, size)?.knowing(known))
                    }
                }
            }
            _ => unreachable!("only a counted iterator is asked"),
        }
    }

    /// The item of one round.
    pub(super) fn item(&self, writer: &mut Writer<'_>, index: &Local) -> Flow {
        match self {
            Self::Range { start, .. } => self.offset(writer, "wrapping_add", start, index),
            Self::Items(array) => writer.item(array, index),
            Self::Rev(inner) => match &**inner {
                Self::Range { end, inclusive: true, .. } => inner.offset(writer, "wrapping_sub", end, index),
                _ => {
                    let count = inner.count(writer)?;
                    let last = compute(writer, "wrapping_sub", &count, &Local::number(usize::TYPE, 1))?;
                    let one_more = inner.is_undercounted(writer)?;
                    let known = count.bounds().map(|count| Bounds { low: 0, high: (count.high - 1).max(0) });
                    let (last, known) = (plus(writer, last, &one_more)?, known.filter(|_| !one_more.may_be(1)));
                    let index = compute(writer, "wrapping_sub", &last, index)?.knowing(known);
                    inner.item(writer, &index)
                }
            },
            Self::StepBy(inner, step) => {
                // The product may need the inner count's width.
                let index = inner.count(writer).and_then(|count| cast(writer, index, count.ty))?;
                compute(writer, "wrapping_mul", &index, step).and_then(|index| inner.item(writer, &index))
            }
            Self::Skip(inner, skipped) => {
                let index = inner.count(writer).and_then(|count| cast(writer, index, count.ty))?;
                compute(writer, "wrapping_add", &index, skipped).and_then(|index| inner.item(writer, &index))
            }
            Self::Take(inner, _) => inner.item(writer, index),
            Self::Enumerate(inner, pair) => {
                let (position, item) = (cast(writer, index, usize::TYPE)?, inner.item(writer, index)?);
                let item = writer.read(&item, "item")?;
                writer.build(pair, 0, vec![position, item])
            }
            Self::Zip(left, right, pair) => {
                let mut side = |iter: &Self| iter.item(writer, index).and_then(|item| writer.read(&item, "item"));
                let parts = vec![side(left)?, side(right)?];
                writer.build(pair, 0, parts)
            }
            Self::Map(inner, closure) => inner.item(writer, index).and_then(|item| writer.invoke(closure, &[item])),
            Self::Pieces { of, size, cut: Cut::Windows, ty } => writer.slice(ty, of, index, size.clone()),
            Self::Pieces { of, size, cut, ty } => {
                let (start, mut len) = (compute(writer, "wrapping_mul", index, size)?, size.clone());
                if let Cut::Chunks = cut {
                    let left = writer.len(of).and_then(|all| distance(writer, &start, &all))?;
                    len = compute(writer, "min", &left, size)?;
                }
                writer.slice(ty, of, &start, len)
            }
            _ => unreachable!("only a counted iterator is asked"),
        }
    }

    /// The item of a range that lies `index` steps from one of its ends.
    fn offset(&self, writer: &mut Writer<'_>, name: &'static str, from: &Local, index: &Local) -> Flow {
        let Self::Range { start, end, inclusive } = self else { return refuse("only a range has ends") };
        if start
            .ty
            .as_scalar()
            .is_none_or(|scalar| !matches!(scalar.class, Class::Signed | Class::Unsigned) || scalar.is_char())
        {
            return refuse("only a range of integers can be walked");
        }
        let known = start.bounds().zip(end.bounds()).map(|(start, end)| Bounds {
            low: start.low,
            high: end.high.saturating_sub((!inclusive).into()).max(start.low),
        });
        let index = cast(writer, index, from.ty)?;
        let item = compute(writer, name, from, &index)?;
        let narrowest = [item.known, known].into_iter().flatten().min_by_key(|known| known.high.abs_diff(known.low));
        Ok(item.knowing(narrowest))
    }
}
