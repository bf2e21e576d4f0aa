use super::{Accumulate, Operator, Reduction};
use gpured_lang::{Binder, Cx, OperatorCode, Type, Value};

combinator! {
    /// The operator that [`Operator::or`] makes.
    Or<Op, V> { value: V }
}

impl<T, V: Value, Op: Reduction<T, Out = V>> Reduction<T> for Or<Op, V> {
    type Acc = Op::Acc;
    type Out = V;

    forward!(upgrade, lift, combine, finish, identity);

    fn empty(&self) -> Option<V> {
        Some(self.value)
    }

    fn emit(&self, cx: &mut Cx) -> OperatorCode {
        with_empty(self.op.emit(cx), V::TYPE, cx)
    }

    fn bind<'s>(&'s self, binder: &mut Binder<'s>) {
        self.op.bind(binder);
        binder.push(&self.value);
    }
}

impl<T, V: Value, Op: Accumulate<T, Out = V>> Accumulate<T> for Or<Op, V> {
    const OUTPUT_IS_ACCUMULATOR: () = ();
}

/// The operator of `code`, whose answer for an empty group is the next argument.
fn with_empty(code: OperatorCode, out: &'static Type, cx: &mut Cx) -> OperatorCode {
    let (out, value) = (cx.name_of(out), cx.argument_of(out));
    let empty = Some(cx.function("or", &out, &[], &format!("return {value};"), 1));
    OperatorCode { empty, has_own_empty: true, ..code }
}
