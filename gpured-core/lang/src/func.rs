//! Functions of one item, for the host and the device.

use super::{Binder, Callable, Cx, Ranked, Value};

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

impl Member {
    /// The only member of an operator. With `sums`, it adds the integers that its accumulator is made of.
    pub fn whole<Acc: Value>(cx: &mut Cx, combine: &Callable, sums: bool) -> Vec<Self> {
        let (type_name, summed_bytes) = (cx.type_name::<Acc>(), Acc::TYPE.integer_bytes().filter(|_| sums));
        vec![Self { path: String::new(), type_name, bytes: Acc::DEVICE_SIZE, combine: combine.clone(), summed_bytes }]
    }
}

/// Whether `T` is an integer or `bool`, or an array of those.
pub const fn is_integral<T: Value>() -> bool {
    T::TYPE.integer_bytes().is_some()
}

impl OperatorCode {
    /// The `lift` of an operator whose items are its accumulators.
    pub fn unlifted<T: Value>(cx: &mut Cx) -> Callable {
        let ty = cx.type_name::<T>();
        let lift = cx.function("lift", &ty, &[(&format!("const {ty}&"), "item"), ("u64", "at")], "return item;", 0);
        Callable { is_identity: true, ..lift }
    }

    /// The `lift` of an operator that has `fold`, and so the C++ expression of an `identity`.
    pub fn folded<T: Value, Acc: Value>(cx: &mut Cx, fold: Option<&Callable>, identity: Option<&str>) -> Callable {
        let (fold, identity) = fold.zip(identity).expect("the macro has checked for both");
        let (item, acc) = (format!("const {}&", cx.type_name::<T>()), cx.type_name::<Acc>());
        let body = format!("{acc} acc = {identity};\n  {};\n  return acc;", fold.apply(&["acc", "item", "at"]));
        let cost = fold.cost.saturating_add(Acc::DEVICE_SIZE as u32 / 4);
        cx.function("lift", &acc, &[(&item, "item"), ("u64", "at")], &body, cost)
    }

    /// The `finish` of an operator whose accumulator is its output.
    pub fn unfinished<T: Value>(cx: &mut Cx) -> Callable {
        let ty = cx.type_name::<T>();
        let finish = cx.function("finish", &ty, &[(&format!("const {ty}&"), "acc")], "return acc;", 0);
        Callable { is_identity: true, ..finish }
    }

    /// The `empty` stage, from the C++ expression of the identity.
    pub fn finished<Out: Value>(cx: &mut Cx, finish: &Callable, identity: &str) -> Callable {
        let (ty, body) = (cx.type_name::<Out>(), format!("return {};", finish.apply(&[identity])));
        cx.function("empty", &ty, &[], &body, finish.cost)
    }
}
