//! What a call reads, and where it runs.

use super::held::HeldStage;
use super::stage::BoundStage;
use crate::error::{Error, Result};
use crate::memory::{Array, Device, Element, Layout, Shape, Vectors, captured};
use gpured_lang::{Binder, TableMemory};
use smallvec::SmallVec;

/// One value for each operand of a pipeline.
pub type PerOperand<T> = SmallVec<[T; 4]>;

/// What the items of an operand are.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Array(Array<'a>),
    /// Item `i` is the number `i`.
    Counter,
    /// Separate vectors. It is its pipeline's only operand, and its layout gives the place within a vector.
    List(&'a Vectors<'a>),
    /// The items of the stage with this number, in row-major order. They are collected before the call runs.
    Stage(usize, &'static Element),
}

impl<'a> Origin<'a> {
    #[inline]
    pub fn array(&self) -> Option<Array<'a>> {
        if let Origin::Array(array) = *self { Some(array) } else { None }
    }

    #[inline]
    pub fn list(&self) -> Option<&'a Vectors<'a>> {
        if let Origin::List(vectors) = *self { Some(vectors) } else { None }
    }

    pub fn element(&self) -> Option<&'static Element> {
        match *self {
            Origin::Array(array) => Some(array.element()),
            Origin::Counter => None,
            Origin::List(vectors) => Some(vectors.element()),
            Origin::Stage(_, element) => Some(element),
        }
    }
}

/// An array or a counter that a pipeline reads. All the operands of a pipeline have one shape.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub origin: Origin<'a>,
    pub layout: Layout,
}

impl<'a> Operand<'a> {
    /// Whether both give the same items.
    pub fn is_same_as(&self, other: &Operand<'_>) -> bool {
        let has_same_origin = match (self.origin, other.origin) {
            (Origin::Array(one), Origin::Array(other)) => one.is_same_as(&other),
            (one, other) => matches!((one, other), (Origin::Counter, Origin::Counter)),
        };
        has_same_origin && self.layout == other.layout
    }

    /// The operand's array, if that is in host memory.
    pub fn on_host(&self) -> Option<Array<'a>> {
        self.origin.array().filter(|array| !array.is_on_gpu())
    }
}

/// What a call reads, gathered from its input and its operator.
#[derive(Default)]
pub struct Bindings<'a> {
    pub operands: SmallVec<[Operand<'a>; 2]>,
    pub captures: Binder<'a>,
    pub device: CallDevice<'a>,
    pub stages: Vec<BoundStage<'a>>,
    /// Whether the next stage is to add the operands and captures of its own input and operator.
    pub inlines_stage: bool,
    /// If it is there, the stages that start from the first operand go here, and add their captures instead of an operand.
    pub held: Option<Vec<HeldStage<'a>>>,
    /// Whether some operands may also be outputs, item for item.
    pub updates_in_place: bool,
    pub has_host_outputs: bool,
}

impl<'a> Bindings<'a> {
    pub fn add_operand(&mut self, origin: Origin<'a>, layout: Layout, device: Option<&'a Device>) -> Result<Shape> {
        self.device.admit(device)?;
        self.operands.push(Operand { origin, layout });
        Ok(layout.shape)
    }

    #[inline]
    pub fn view(&self) -> BindingsView<'_> {
        let Binder { bytes, align, tables, .. } = &self.captures;
        BindingsView {
            operands: &self.operands,
            env: bytes,
            env_align: *align,
            tables,
            scalar_bytes: None,
            updates_in_place: self.updates_in_place,
        }
    }

    /// The number of items in the operands' shape.
    #[inline]
    pub fn items(&self) -> usize {
        self.operands[0].layout.shape.items()
    }

    /// A copy that may also refer to what lives less long.
    pub fn reborrow(&self) -> Bindings<'_> {
        let Binder { bytes, align, key, tables } = &self.captures;
        let captures =
            Binder { bytes: bytes.clone(), align: *align, key: key.clone(), tables: SmallVec::from_slice(tables) };
        let (operands, stages) = (SmallVec::from_slice(&self.operands), self.stages.clone());
        Bindings {
            operands,
            captures,
            device: self.device,
            stages,
            updates_in_place: self.updates_in_place,
            ..Default::default()
        }
    }

    /// Whether a stage that is about to bind its input is to be held.
    pub fn holds_next(&self) -> bool {
        self.held.is_some() && self.operands.is_empty()
    }

    pub fn hold(&mut self, stage: HeldStage<'a>) {
        self.held.as_mut().expect("they hold stages").push(stage);
    }

    /// Ties the call to the device of the captured tables.
    pub fn admit_tables(&mut self) -> Result<()> {
        captured(&self.captures.tables).try_for_each(|(table, _)| self.device.admit(table.device()))
    }

    /// Whether any of what the call reads or writes is on the host.
    pub fn meet_the_host(&self) -> bool {
        let arrays = self.operands.iter().filter_map(|operand| operand.origin.array());
        let vectors = self.list().filter(|vectors| !vectors.are_ready(false)).into_iter().flat_map(Vectors::iter);
        let tables = self.view().tables().map(|(table, _)| table);
        self.has_host_outputs || arrays.chain(vectors).chain(tables).any(|array| array.is_uploaded())
    }

    /// The vectors of `stack` or `each`.
    #[inline]
    pub fn list(&self) -> Option<&'a Vectors<'a>> {
        self.operands[0].origin.list()
    }
}

/// Borrowed [`Bindings`]. Unlike a reference to those, whose `SmallVec`s are invariant, it can stand for a shorter borrow.
#[derive(Clone, Copy, Default)]
pub struct BindingsView<'a> {
    pub operands: &'a [Operand<'a>],
    /// The captured values, as the struct `Env`.
    pub env: &'a [u8],
    pub env_align: usize,
    tables: &'a [(TableMemory<'a>, usize)],
    /// Their size, if the items are the scalars of the only operand's arrays.
    pub scalar_bytes: Option<usize>,
    pub updates_in_place: bool,
}

impl<'a> BindingsView<'a> {
    pub fn in_scalars(self, bytes: usize) -> Self {
        Self { scalar_bytes: Some(bytes), ..self }
    }

    pub fn without_captures(self) -> Self {
        Self { env: &[], env_align: 1, tables: &[], ..self }
    }

    /// The captured tables, each with the place of its address in `env`.
    pub fn tables(self) -> impl Iterator<Item = (Array<'a>, usize)> {
        captured(self.tables)
    }
}

/// The device that a call runs on: the one that holds its data.
#[derive(Clone, Copy, Default)]
pub struct CallDevice<'a>(Option<&'a Device>);

impl<'a> CallDevice<'a> {
    #[inline]
    pub fn admit(&mut self, device: Option<&'a Device>) -> Result<()> {
        match (self.0, device) {
            (Some(first), Some(second)) if first != second => {
                Err(Error::DeviceMismatch { first: first.to_string(), second: second.to_string() })
            }
            _ => {
                self.0 = self.0.or(device);
                Ok(())
            }
        }
    }

    /// `None` if the call has only plain host data.
    pub fn chosen(self) -> Option<&'a Device> {
        self.0
    }

    pub fn get(self) -> &'a Device {
        static CPU: Device = Device::cpu();
        self.0.unwrap_or(&CPU)
    }
}
