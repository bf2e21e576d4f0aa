use super::{Accumulate, Operator, Reduction, fold_function};
use gpured_lang::{Binder, Callable, Cx, DeviceType, Func, OperatorCode, Type, Value};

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
        after(self.f.emit(cx), self.op.emit(cx), [T::TYPE, Op::Acc::TYPE], cx)
    }

    fn bind<'s>(&'s self, binder: &mut Binder<'s>) {
        self.f.bind(binder);
        self.op.bind(binder);
    }
}

impl<T: Value, F: Func<T>, Op: Accumulate<F::Out>> Accumulate<T> for Of<Op, F> {
    const OUTPUT_IS_ACCUMULATOR: () = ();
}

/// The operator of `code`, for items that go through `f` first.
fn after(f: Callable, code: OperatorCode, types: [&'static Type; 2], cx: &mut Cx) -> OperatorCode {
    let [item, acc] = types.map(|ty| cx.name_of(ty));
    let lift = cx.compose(&acc, &[(&item, "item"), ("u64", "at")], (&f, &["item"]), (&code.lift, &["at"]));
    let fold = code.fold.as_ref().map(|fold| {
        let (between, folded) = (f.apply(&["item"]), fold.apply(&["acc", "between", "at"]));
        let body = format!("const auto between = {between};\n  if (!panic) {folded};");
        fold_function(cx, [&acc, &item], &body, f.cost.saturating_add(fold.cost))
    });
    let ranked = code.ranked.map(|ranked| ranked.after(cx, &f, &item));
    OperatorCode { lift, fold, ranked, ..code }
}
