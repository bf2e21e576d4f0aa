use super::{Operator, Reduction};
use crate::lang::{Binder, Cx, Stages, Value};

/// The operator of `collect`, whose groups are single items.
pub struct Only;

impl Operator for Only {}

impl<T: Value> Reduction<T> for Only {
    type Acc = T;
    type Out = T;

    fn lift(&self, item: T, _: u64) -> T {
        item
    }

    fn combine(&self, first: T, _: T) -> T {
        first
    }

    fn finish(&self, item: T) -> T {
        item
    }

    fn identity(&self) -> Option<T> {
        None
    }

    fn emit(&self, cx: &mut Cx) -> Stages {
        let item = cx.type_name::<T>();
        let mut first_of = |params: &[(&str, &str)]| cx.function("first", &item, params, "return item;", 0);
        Stages {
            name: "collect".into(),
            lift: first_of(&[(&item, "item"), ("u64", "at")]),
            combine: first_of(&[(&item, "item"), (&item, "other")]),
            finish: first_of(&[(&item, "item")]),
            empty: None,
        }
    }

    fn bind<'s>(&'s self, _: &mut Binder<'s>) {}
}
