use super::{Accumulate, Operator, Reduction, compose};
use gpured_lang::{Binder, Cx, Func, OperatorCode, Value};

combinator! {
    /// The operator that [`Operator::of`] makes.
    Of<Op, F> { f: F }
}

impl<T: Value, F: Func<T>, Op: Reduction<F::Out>> Reduction<T> for Of<Op, F> {
    type Acc = Op::Acc;
    type Out = Op::Out;

    forward!(upgrade, combine, finish, identity, empty);

    #[inline]
    fn lift(&self, item: T, at: u64) -> Op::Acc {
        self.op.lift(self.f.call(item), at)
    }

    fn emit(&self, cx: &mut Cx) -> OperatorCode {
        let (f, code) = (self.f.emit(cx), self.op.emit(cx));
        let (item, acc) = (cx.type_name::<T>(), cx.type_name::<Op::Acc>());
        let lift = compose(cx, &acc, &[(&item, "item"), ("u64", "at")], (&f, &["item"]), (&code.lift, &["at"]));
        OperatorCode { lift, ..code }
    }

    fn bind<'s>(&'s self, binder: &mut Binder<'s>) {
        self.f.bind(binder);
        self.op.bind(binder);
    }
}

impl<T: Value, F: Func<T>, Op: Accumulate<F::Out>> Accumulate<T> for Of<Op, F> {
    const OUTPUT_IS_ACCUMULATOR: () = ();
}
