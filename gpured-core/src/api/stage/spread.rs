//! Hands the result of each group to its items, where strides cannot.

use super::joined::Reread;
use crate::algorithm::map::Collect;
use crate::api::input::Input;
use crate::api::operator::Reduction;
use crate::error::Result;
use crate::job::{Along, Bindings, Body, Cursor, Grouping, Origin, Parts, Presence, Unsplit, WithHoles};
use crate::memory::{Array, Element, Layout, Shape};
use crate::sealed::Sealed;
use gpured_lang::{Argument, Cx, Table, Value};

/// How an item finds its result: that of group `number - 1` lies `stride` times so far after its line's first.
#[derive(Clone, Copy)]
pub struct Lookup {
    /// That of the numbers of `algorithm::numbering`, or with a `chunk` that of the items' own.
    numbers: Layout,
    chunk: u64,
    first_results: Layout,
    count: u64,
    stride: u64,
}

impl Lookup {
    /// For items of this `shape`, of which there are some, that `grouping` makes so many `results` of.
    pub fn new(grouping: &Grouping<'_>, shape: Shape, results: usize) -> Self {
        let (flat, same) = (Layout::row_major(shape), Layout { offset: 0, shape, strides: shape.row_major(0) });
        let chunk = if let Grouping::Chunks(length) = *grouping { length as u64 } else { 0 };
        let Grouping::Cut(Along::Axis(axis), _) = *grouping else {
            return Self { numbers: flat, chunk, first_results: same, count: results as u64, stride: 1 };
        };
        let (mut numbers, mut of_results) = (same, shape);
        (numbers.strides[axis], of_results[axis]) = (1, results / (shape.items() / shape[axis]));
        let mut first_results = Layout { strides: of_results.row_major(1), ..same };
        let stride = std::mem::take(&mut first_results.strides[axis]) as u64;
        Self { numbers, chunk, first_results, count: of_results[axis] as u64, stride }
    }
}

/// Its items are the results, or `None` for a hole in no group. It has a hole itself where an item has no answer.
///
/// Its operands are the numbers and the places of the first results. Those of `input` come first, if that has holes.
pub struct Spread<'a, I, Op, R> {
    pub input: &'a Reread<'a, I>,
    pub op: &'a Op,
    pub lookup: Lookup,
    /// Those of `Perhaps(op)`, and the numbers unless the groups are chunks. A call that is only planned has none.
    pub results: Table<'a, Option<R>>,
    pub numbers: Option<Array<'a>>,
}

impl<I: Input, Op, R> Spread<'_, I, Op, R> {
    const INPUT_OPERANDS: usize = if I::Presence::FILTERS { I::OPERANDS } else { 0 };
}

impl<I: Input, Op: Reduction<I::Item>> Spread<'_, I, Op, Op::Out> {
    /// The limit is on the operator's results, which are smaller than their `Option`s.
    pub fn collection(&self) -> Result<Collect<'_, Self>> {
        Collect::limited(
            self,
            &[],
            ("the size in bytes of a result that `with` hands to each item", Op::Out::DEVICE_SIZE),
        )
    }
}

impl<I, Op, R> Sealed for Spread<'_, I, Op, R> {}

impl<I: Input, Op: Reduction<I::Item>> Input for Spread<'_, I, Op, Op::Out> {
    type Item = Option<Op::Out>;
    type Presence = WithHoles;
    const OPERANDS: usize = Self::INPUT_OPERANDS + 2;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        if I::Presence::FILTERS {
            self.input.bind(bindings)?;
        }
        let Lookup { numbers, chunk, first_results, count, stride } = self.lookup;
        self.op.bind(&mut bindings.captures);
        self.results.bind_argument(&mut bindings.captures);
        [chunk, count, stride].iter().for_each(|number| bindings.captures.push(number));
        let unwritten = if chunk > 0 { Origin::Counter } else { Origin::Stage(0, Element::of::<u64>()) };
        bindings.add_operand(self.numbers.map_or(unwritten, Origin::Array), numbers, Some(self.input.device))?;
        bindings.add_operand(Origin::Counter, first_results, None)
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        if I::Presence::FILTERS {
            self.input.emit(cx, body);
        }
        let (is_present, empty) = (body.enclose("bool", "true"), self.op.emit(cx).empty);
        // A table is its address and its length.
        let [results, _, chunk, count, stride] = [(); 5].map(|()| cx.argument::<u64>());
        let (number, first) = (body.operand::<u64>(cx), body.operand::<u64>(cx));
        let group = body.variable(&format!("{chunk} ? {number} / {chunk} : {number} - 1"));
        let mut otherwise = cx.option::<Op::Out>(None);
        match empty {
            Some(empty) => {
                otherwise = format!("{is_present} ? {} : {otherwise}", cx.option::<Op::Out>(Some(&empty.apply(&[]))));
            }
            None => body.stop_if(&format!("{group} >= {count} && {is_present}")),
        }
        let found = format!(
            "reinterpret_cast<const {}*>({results})[{first} + {group} * {stride}]",
            cx.type_name::<Self::Item>()
        );
        let result = body.variable(&format!("{group} < {count} ? {found} : {otherwise}"));
        body.stop_if("panic");
        body.cost += 32;
        result
    }

    #[inline(always)]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<Self::Item> {
        let (Lookup { chunk, count, stride, .. }, own) = (self.lookup, operand + Self::INPUT_OPERANDS);
        // SAFETY: the operands are as `bind` adds them.
        unsafe {
            let group = match chunk {
                0 => <Unsplit as Parts<u64>>::load(cursor, own).wrapping_sub(1),
                _ => cursor.place(own, 1) / chunk,
            };
            if group < count {
                Some(self.results[(cursor.place(own + 1, 1) + group * stride) as usize])
            } else if I::Presence::FILTERS && self.input.item(cursor, operand).is_none() {
                Some(None)
            } else {
                self.op.empty().map(Some)
            }
        }
    }
}
