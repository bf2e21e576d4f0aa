//! A tuple of operators, which reduces the same items in one pass.

use super::{Accumulate, Operator, Reduction, fold_function};
use gpured_lang::{Binder, Callable, Cx, DeviceType, Member, OperatorCode, Ranked, Type, Value};

macro_rules! tuple {
    ($($index:tt $Op:ident $unused:ident),*) => {
        impl<$($Op: Operator),*> Operator for ($($Op,)*) {}

        impl<T: Value, $($Op: Reduction<T>),*> Reduction<T> for ($($Op,)*) {
            type Acc = ($($Op::Acc,)*);
            type Out = ($($Op::Out,)*);
            type OriginalAcc = ($($Op::OriginalAcc,)*);
            const ANY_ORDER: bool = $($Op::ANY_ORDER)&&*;
            const FOLDS: bool = $($Op::ANY_ORDER)&&* && ($($Op::FOLDS)||*);
            const RANKS: bool = $($Op::RANKS)||*;

            fn upgrade(&self, acc: Self::OriginalAcc) -> Self::Acc {
                ($(self.$index.upgrade(acc.$index),)*)
            }

            #[inline]
            fn lift(&self, item: T, at: u64) -> Self::Acc {
                ($(self.$index.lift(item, at),)*)
            }

            #[inline]
            fn fold(&self, acc: &mut Self::Acc, item: T, at: u64) {
                $(self.$index.fold(&mut acc.$index, item, at);)*
            }

            #[inline]
            fn combine(&self, a: Self::Acc, b: Self::Acc) -> Self::Acc {
                ($(self.$index.combine(a.$index, b.$index),)*)
            }

            #[inline]
            fn finish(&self, acc: Self::Acc) -> Self::Out {
                ($(self.$index.finish(acc.$index),)*)
            }

            fn identity(&self) -> Option<Self::Acc> {
                Some(($(self.$index.identity()?,)*))
            }

            fn empty(&self) -> Option<Self::Out> {
                Some(($(self.$index.empty()?,)*))
            }

            fn emit(&self, cx: &mut Cx) -> OperatorCode {
                side_by_side(&[$(self.$index.emit(cx)),*], [T::TYPE, Self::Acc::TYPE, Self::Out::TYPE], cx)
            }

            fn bind<'s>(&'s self, binder: &mut Binder<'s>) {
                $(self.$index.bind(binder);)*
            }
        }

        impl<T: Value, $($Op: Accumulate<T>),*> Accumulate<T> for ($($Op,)*) {
            const OUTPUT_IS_ACCUMULATOR: () = ();
        }
    };
}

up_to_eight!(tuple);

fn side_by_side(members: &[OperatorCode], types: [&'static Type; 3], cx: &mut Cx) -> OperatorCode {
    let ([item, acc, out], acc_type) = (&types.map(|ty| cx.name_of(ty)), types[1]);
    let each = |function: fn(&OperatorCode) -> &Callable| members.iter().map(function).collect::<Vec<_>>();
    let empties: Option<Vec<&Callable>> = members.iter().map(|member| member.empty.as_ref()).collect();
    OperatorCode {
        name: members.iter().map(|member| member.name.as_str()).collect::<Vec<_>>().join("_"),
        lift: cx.gather(acc, &[(item, "item"), ("u64", "at")], false, &each(|member| &member.lift)),
        fold: fold_each(cx, members, [acc, item]),
        combine: cx.gather(acc, &[(acc, "a"), (acc, "b")], true, &each(|member| &member.combine)),
        finish: cx.gather(out, &[(acc, "acc")], true, &each(|member| &member.finish)),
        empty: empties.map(|empties| cx.gather(out, &[], false, &empties)),
        has_own_empty: members.iter().any(|member| member.has_own_empty),
        uses_positions: members.iter().any(|member| member.uses_positions),
        members: members.iter().enumerate().map(below_field).collect::<Option<Vec<_>>>().map(|all| all.concat()),
        ranked: Ranked::of_tuple(members, acc_type),
    }
}

/// The tuple's `fold`, if an operator has one and the others also take their items in any order.
fn fold_each(cx: &mut Cx, operators: &[OperatorCode], types: [&str; 2]) -> Option<Callable> {
    if operators.iter().all(|it| it.fold.is_none()) || operators.iter().any(|it| it.members.is_none()) {
        return None;
    }
    let (mut body, mut cost) = (String::new(), 0u32);
    for (index, OperatorCode { fold, lift, combine, .. }) in operators.iter().enumerate() {
        let (field, lifted) = (format!("acc._{index}"), format!("lifted{index}"));
        let (statements, own_cost) = match fold {
            Some(fold) => (fold.apply(&[&field, "item", "at"]), fold.cost),
            None => {
                let (leaf, joined) = (lift.apply(&["item", "at"]), combine.apply(&[&field, &lifted]));
                let statements = format!("const auto {lifted} = {leaf};\n  if (!panic) {field} = {joined}");
                (statements, lift.cost.saturating_add(combine.cost))
            }
        };
        body += &format!("if (panic) return;\n  {statements};\n  ");
        cost = cost.saturating_add(own_cost);
    }
    Some(fold_function(cx, types, &body, cost))
}

/// The members of the operator in field `index` of a tuple.
fn below_field((index, operator): (usize, &OperatorCode)) -> Option<Vec<Member>> {
    let below = |member: &Member| Member { path: format!("._{index}{}", member.path), ..member.clone() };
    Some(operator.members.as_ref()?.iter().map(below).collect())
}
