use super::{Operator, Reduction};
use gpured_lang::{Binder, Cx, OperatorCode};

/// An operator whose answer for an empty group is `None`, for `with`, which no item asks about such a group.
pub struct Perhaps<'a, Op> {
    pub op: &'a Op,
}

impl<Op> Operator for Perhaps<'_, Op> {}

impl<T, Op: Reduction<T>> Reduction<T> for Perhaps<'_, Op> {
    type Acc = Op::Acc;
    type Out = Option<Op::Out>;

    forward!(upgrade, lift, combine, identity);

    #[inline]
    fn finish(&self, acc: Op::Acc) -> Self::Out {
        Some(self.op.finish(acc))
    }

    fn empty(&self) -> Option<Self::Out> {
        Some(None)
    }

    fn emit(&self, cx: &mut Cx) -> OperatorCode {
        let (code, acc, out) = (self.op.emit(cx), cx.type_name::<Op::Acc>(), cx.type_name::<Self::Out>());
        let (some, none) = (cx.option::<Op::Out>(Some(&code.finish.apply(&["acc"]))), cx.option::<Op::Out>(None));
        let finish = cx.function("some", &out, &[(&acc, "acc")], &format!("return {some};"), code.finish.cost);
        let empty = Some(cx.function("none", &out, &[], &format!("return {none};"), 1));
        OperatorCode { finish, empty, has_own_empty: true, ..code }
    }

    fn bind<'s>(&'s self, binder: &mut Binder<'s>) {
        self.op.bind(binder);
    }
}
