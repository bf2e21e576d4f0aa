use super::{Operator, Reduction};
use gpured_lang::{Binder, Cx, OperatorCode, Value};

/// The last item of a group, so that its scan is a copy.
pub struct Latest;

impl Operator for Latest {}

impl<T: Value> Reduction<T> for Latest {
    type Acc = T;
    type Out = T;
    type OriginalAcc = T;

    fn upgrade(&self, acc: T) -> T {
        acc
    }

    fn lift(&self, item: T, _: u64) -> T {
        item
    }

    fn combine(&self, _: T, later: T) -> T {
        later
    }

    fn finish(&self, acc: T) -> T {
        acc
    }

    fn identity(&self) -> Option<T> {
        None
    }

    fn emit(&self, cx: &mut Cx) -> OperatorCode {
        let ty = &*cx.type_name::<T>();
        let mut giving_item = |params: &[(&str, &str)]| cx.function("latest", ty, params, "return item;", 0);
        OperatorCode {
            name: "latest".into(),
            lift: giving_item(&[(ty, "item"), ("u64", "at")]),
            fold: None,
            combine: giving_item(&[(ty, "earlier"), (ty, "item")]),
            finish: giving_item(&[(ty, "item")]),
            empty: None,
            has_own_empty: false,
            uses_positions: false,
            members: None,
            ranked: None,
        }
    }

    fn bind<'s>(&'s self, _: &mut Binder<'s>) {}
}
