use super::{Accumulate, Operator, Reduction, fold_function};
use gpured_lang::{Binder, Cx, Func, OperatorCode, Value};

combinator! {
    /// The operator that [`Operator::of`] makes.
    Of<Op, F> { f: F }
}

impl<T: Value, F: Func<T>, Op: Reduction<F::Out>> Reduction<T> for Of<Op, F> {
    type Acc = Op::Acc;
    type Out = Op::Out;
    const FOLDS: bool = Op::FOLDS;

    forward!(upgrade, combine, finish, identity, empty);

    #[inline]
    fn lift(&self, item: T, at: u64) -> Op::Acc {
        self.op.lift(self.f.call(item), at)
    }

    #[inline]
    fn fold(&self, acc: &mut Op::Acc, item: T, at: u64) {
        self.op.fold(acc, self.f.call(item), at);
    }

    fn emit(&self, cx: &mut Cx) -> OperatorCode {
        let (f, code) = (self.f.emit(cx), self.op.emit(cx));
        let (item, acc) = (cx.type_name::<T>(), cx.type_name::<Op::Acc>());
        let lift = cx.compose(&acc, &[(&item, "item"), ("u64", "at")], (&f, &["item"]), (&code.lift, &["at"]));
        let fold = code.fold.as_ref().map(|fold| {
            let (between, folded) = (f.apply(&["item"]), fold.apply(&["acc", "between", "at"]));
            let body = format!("const auto between = {between};\n  if (!panic) {folded};");
            fold_function(cx, [&acc, &item], &body, f.cost.saturating_add(fold.cost))
        });
        let ranked = code.ranked.map(|ranked| ranked.after(cx, &f, &item));
        OperatorCode { lift, fold, ranked, ..code }
    }

    fn bind<'s>(&'s self, binder: &mut Binder<'s>) {
        self.f.bind(binder);
        self.op.bind(binder);
    }
}

impl<T: Value, F: Func<T>, Op: Accumulate<F::Out>> Accumulate<T> for Of<Op, F> {
    const OUTPUT_IS_ACCUMULATOR: () = ();
}
