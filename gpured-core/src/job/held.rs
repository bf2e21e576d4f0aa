//! Stages that one kernel holds together, so that none has a pass or a buffer of its own.

use super::code::{CppType, InputCode};
use super::grouping::Grouping;
use super::groups::Boundaries;
use super::parts::Part;
use super::store::Store;
use crate::memory::Shape;
use gpured_lang::OperatorCode;
use std::ops::Range;

/// Groups that are runs of the items in row-major order.
#[derive(Clone, Copy)]
pub enum Rows<'a> {
    /// Of so many items, but for the last.
    Period(usize),
    Segments(Boundaries<'a>),
}

impl<'a> Rows<'a> {
    /// `None` if the groups that `grouping` makes of this `shape` are no such runs.
    pub fn of(grouping: &Grouping<'a>, shape: Shape) -> Option<Self> {
        match grouping {
            Grouping::Whole => Some(Self::Period(shape.items())),
            Grouping::Chunks(length) => Some(Self::Period(shape.items().min(*length))),
            Grouping::Axes(axes) => {
                let moving = (0..shape.len()).filter(|&axis| shape[axis] > 1);
                let period = axes.iter().map(|&axis| shape[axis]).product();
                moving.map(|axis| axes.contains(&axis)).is_sorted().then_some(Self::Period(period))
            }
            Grouping::Segments(boundaries) => boundaries.ok().map(Self::Segments),
            _ => None,
        }
    }

    pub fn is_same_as(self, other: Rows<'_>) -> bool {
        match (self, other) {
            (Self::Period(one), Rows::Period(other)) => one == other,
            (Self::Segments(one), Rows::Segments(other)) => {
                matches!((one.offsets(), other.offsets()), (Ok(one), Ok(other)) if one.array.is_same_as(&other.array))
            }
            _ => false,
        }
    }
}

#[derive(Clone, Copy)]
pub enum HeldStage<'a> {
    /// A `with` or a scan; `None` if no kernel can hold it.
    Tree(Option<Rows<'a>>),
    Store(&'a Store<'a>),
}

/// The code of a held stage, or of the verb that ends them.
pub struct HeldCode {
    /// From the stage before, which its statements see as [`Self::ITEM`] and [`Self::RESULT`].
    pub input: InputCode,
    /// Those that it is the first to read.
    pub operands: Range<usize>,
    pub item: CppType,
    pub work: Work,
}

impl HeldCode {
    pub const ITEM: &str = "held";
    pub const RESULT: &str = "staged";
}

pub enum Work {
    With(TreeCode),
    Scan(TreeCode),
    Store(Vec<Part>),
    /// With the operator of the whole program.
    Reduce,
}

pub struct TreeCode {
    pub operator: OperatorCode,
    pub acc: CppType,
    pub result: CppType,
}
