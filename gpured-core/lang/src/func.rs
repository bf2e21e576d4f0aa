//! Functions of one item, for the host and the device.

use super::{Binder, Callable, Cx, Define, Ranked, Type, Value};

/// A function from `A` that runs on every device. `lambda!` makes one from a closure or a `#[device]` function.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a function of `{A}` that can run on the GPU",
    label = "expected a `lambda!` that takes `{A}`",
    note = "wrap a closure or a `#[device]` function in the macro: `lambda!(|x| ..)` or `lambda!(name)`"
)]
pub trait Func<A>: Sync {
    /// What it returns.
    type Out: Value;

    #[doc(hidden)]
    fn call(&self, item: A) -> Self::Out;

    /// Its device version, of one operand.
    #[doc(hidden)]
    fn emit(&self, cx: &mut Cx) -> Callable;

    /// Pushes the arguments that `emit` declares, in the same order.
    #[doc(hidden)]
    fn bind<'s>(&'s self, binder: &mut Binder<'s>);
}

/// The device version of a reduction.
#[derive(Clone, Debug)]
pub struct OperatorCode {
    /// The operator's name, such as `max_abs`.
    pub name: String,
    /// From an item and its `u64` position to an accumulator.
    pub lift: Callable,
    /// Adds an item and its position to an accumulator in place, if items may come in any order and that beats `lift`.
    pub fold: Option<Callable>,
    /// From two accumulators to one.
    pub combine: Callable,
    /// From an accumulator to the output.
    pub finish: Callable,
    /// From nothing to the output of an empty group, if there is one.
    pub empty: Option<Callable>,
    /// Whether `empty` may be something other than the finished identity.
    pub has_own_empty: bool,
    /// Whether `lift` may look at the position.
    pub uses_positions: bool,
    /// The parts of the accumulator that combine apart from each other, if operands may come in any order.
    pub members: Option<Vec<Member>>,
    /// If a selection can fill a part of the accumulator.
    pub ranked: Option<Ranked>,
}

/// The accumulator of one operator of a tuple, or of an operator alone.
#[derive(Clone, Debug)]
pub struct Member {
    /// Its place in the whole accumulator, such as `._1._0`.
    pub path: String,
    /// Its C++ type.
    pub type_name: String,
    /// Its size on the device.
    pub bytes: usize,
    /// From two of it to one.
    pub combine: Callable,
    /// If `combine` only adds integers and wraps, the size of each.
    pub summed_bytes: Option<usize>,
}

/// Whether `T` is an integer or `bool`, or an array of those.
pub const fn is_integral<T: Value>() -> bool {
    T::TYPE.integer_bytes().is_some()
}

/// What `#[reduction]` knows of an operator. So its `emit` has no code of its own for rustc to compile.
pub struct OperatorParts {
    /// As in [`OperatorCode`].
    pub name: &'static str,
    /// Those of an item, the accumulator and the output.
    pub types: [&'static Type; 3],
    /// Its `lift`, `fold` and `finish`.
    pub options: [Option<Define>; 3],
    /// The function itself.
    pub combine: Define,
    /// As in [`OperatorCode`].
    pub uses_positions: bool,
    /// Whether `fold` serves the device.
    pub folds: bool,
    /// If operands may come in any order, whether it only adds the integers that the accumulator is made of.
    pub sums: Option<bool>,
    /// That of `combine`, beside which `lift` costs nothing.
    pub cost: Option<u32>,
    /// If a selection can fill the accumulator.
    pub ranked: Option<fn(&mut Cx) -> Ranked>,
}

impl OperatorParts {
    /// `arguments` are the C++ expressions of its parameters, and `identity` that of its identity.
    pub fn emit(&self, cx: &mut Cx, arguments: Vec<String>, identity: Option<String>) -> OperatorCode {
        let ([lift, fold, finish], acc_type) = (self.options, self.types[1]);
        let define = |cx: &mut Cx, define: Define| define(cx).with(arguments.clone());
        let fold = fold.map(|fold| define(cx, fold));
        let mut lift = match (lift, fold.as_ref().zip(identity.as_ref())) {
            (Some(lift), _) => define(cx, lift),
            (None, Some((fold, identity))) => self.folded(cx, fold, identity),
            (None, None) => unchanged(cx, "lift", acc_type, &["item", "at"]),
        };
        let mut combine = define(cx, self.combine);
        if let Some(cost) = self.cost {
            (lift.cost, combine.cost) = (0, cost);
        }
        let finish = match finish {
            Some(finish) => define(cx, finish),
            None => unchanged(cx, "finish", acc_type, &["acc"]),
        };
        let empty = identity.map(|identity| {
            let (out, body) = (cx.name_of(self.types[2]), format!("return {};", finish.apply(&[&identity])));
            cx.function("empty", &out, &[], &body, finish.cost)
        });
        let members = self.sums.map(|sums| {
            let (type_name, summed_bytes) = (cx.name_of(acc_type), acc_type.integer_bytes().filter(|_| sums));
            vec![Member {
                path: String::new(),
                type_name,
                bytes: acc_type.size,
                combine: combine.clone(),
                summed_bytes,
            }]
        });
        OperatorCode {
            name: self.name.into(),
            lift,
            fold: fold.filter(|_| self.folds),
            combine,
            finish,
            empty,
            has_own_empty: false,
            uses_positions: self.uses_positions,
            members,
            ranked: self.ranked.map(|ranked| ranked(cx)),
        }
    }

    /// The `lift` of an operator that has `fold`.
    fn folded(&self, cx: &mut Cx, fold: &Callable, identity: &str) -> Callable {
        let (item, acc) = (format!("const {}&", cx.name_of(self.types[0])), cx.name_of(self.types[1]));
        let body = format!("{acc} acc = {identity};\n  {};\n  return acc;", fold.apply(&["acc", "item", "at"]));
        let cost = fold.cost.saturating_add(self.types[1].size as u32 / 4);
        cx.function("lift", &acc, &[(&item, "item"), ("u64", "at")], &body, cost)
    }
}

/// A function that gives back the first of its `parameters`. A second one is a position.
fn unchanged(cx: &mut Cx, name: &str, ty: &'static Type, parameters: &[&str]) -> Callable {
    let ty = cx.name_of(ty);
    let (reference, body) = (format!("const {ty}&"), format!("return {};", parameters[0]));
    let parameters: Vec<_> = [reference.as_str(), "u64"].into_iter().zip(parameters.iter().copied()).collect();
    Callable { is_identity: true, ..cx.function(name, &ty, &parameters, &body, 0) }
}
