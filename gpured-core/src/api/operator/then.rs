use super::{Operator, Reduction};
use gpured_lang::{Binder, Cx, Func, OperatorCode};

combinator! {
    /// The operator that [`Operator::then`] makes.
    Then<Op, F> { f: F }
}

impl<T, Op: Reduction<T>, F: Func<Op::Out>> Reduction<T> for Then<Op, F> {
    type Acc = Op::Acc;
    type Out = F::Out;

    forward!(upgrade, lift, combine, identity);

    #[inline]
    fn finish(&self, acc: Op::Acc) -> F::Out {
        self.f.call(self.op.finish(acc))
    }

    fn empty(&self) -> Option<F::Out> {
        self.op.empty().map(|out| self.f.call(out))
    }

    fn emit(&self, cx: &mut Cx) -> OperatorCode {
        let (code, f) = (self.op.emit(cx), self.f.emit(cx));
        let (acc, out) = (cx.type_name::<Op::Acc>(), cx.type_name::<F::Out>());
        let finish = cx.compose(&out, &[(&acc, "acc")], (&code.finish, &["acc"]), (&f, &[]));
        let empty = code.empty.as_ref().map(|empty| cx.compose(&out, &[], (empty, &[]), (&f, &[])));
        OperatorCode { finish, empty, ..code }
    }

    fn bind<'s>(&'s self, binder: &mut Binder<'s>) {
        self.op.bind(binder);
        self.f.bind(binder);
    }
}
