//! Operators such as `TopK`, whose accumulators a selection can fill in far less time than the tree.

use super::spelling::member;
use super::{Callable, Cx, Field, OperatorCode, Type, Value};

/// The parts of an accumulator of which at least one is a [`Ranking`].
#[derive(Clone, Debug, Default)]
pub struct Ranked {
    /// Those that a selection can fill.
    pub rankings: Vec<Ranking>,
    /// Those that need the tree.
    pub others: Vec<Unranked>,
}

/// A part that has the `k` greatest numbers and their places. NaN is above all others, and of equal ones the first.
#[derive(Clone, Debug)]
pub struct Ranking {
    /// How many it has room for.
    pub k: usize,
    /// From an item to its number.
    pub number: Callable,
    /// The C++ type of that.
    pub number_type: String,
    /// Its size on the device.
    pub number_bytes: usize,
    /// Where in the whole accumulator the places, the numbers and their count are, such as `._1.m2_len`.
    pub paths: [String; 3],
}

/// The accumulator of another operator of the tuple.
#[derive(Clone, Debug)]
pub struct Unranked {
    ty: &'static Type,
    path: String,
    lift: Callable,
    combine: Callable,
}

impl Ranked {
    /// For an operator on numbers `T`, whose `Acc` is a struct of `k` places, `k` numbers and their count.
    pub fn whole<T: Value, Acc: Value>(cx: &mut Cx, k: usize) -> Self {
        let number_type = cx.type_name::<T>();
        let number = cx.function("number", &number_type, &[(&number_type, "item")], "return item;", 0);
        let paths = [0, 1, 2].map(|field| format!(".{}", member(Acc::TYPE, 0, field)));
        Self {
            rankings: vec![Ranking { k, number, number_type, number_bytes: T::DEVICE_SIZE, paths }],
            others: Vec::new(),
        }
    }

    /// For a tuple of `operators`, whose accumulator is `acc`.
    pub fn of_tuple(operators: &[OperatorCode], acc: &'static Type) -> Option<Self> {
        let mut all = Self::default();
        for (index, (operator, field)) in operators.iter().zip(acc.variants()[0].fields).enumerate() {
            let (lift, combine) = (operator.lift.clone(), operator.combine.clone());
            let whole =
                Self { others: vec![Unranked { ty: field.ty, path: String::new(), lift, combine }], ..Self::default() };
            let mut own = operator.ranked.clone().unwrap_or(whole);
            let of_rankings = own.rankings.iter_mut().flat_map(|ranking| &mut ranking.paths);
            for path in of_rankings.chain(own.others.iter_mut().map(|other| &mut other.path)) {
                path.insert_str(0, &format!("._{index}"));
            }
            all.rankings.append(&mut own.rankings);
            all.others.append(&mut own.others);
        }
        Some(all).filter(|all| !all.rankings.is_empty())
    }

    /// The same for items that `f` turns into the present ones. Their C++ type is `item`.
    pub fn after(mut self, cx: &mut Cx, f: &Callable, item: &str) -> Self {
        for Ranking { number, number_type, .. } in &mut self.rankings {
            *number = cx.compose(number_type, &[(item, "item")], (f, &["item"]), (number, &[]));
        }
        for Unranked { ty, lift, .. } in &mut self.others {
            let acc = cx.types.name(ty);
            *lift = cx.compose(&acc, &[(item, "item"), ("u64", "at")], (f, &["item"]), (lift, &["at"]));
        }
        self
    }

    /// Makes `code` the operator of the `others` alone, and gives its accumulator. Its result is that of the
    /// `whole` accumulator with zeros for the rankings.
    pub fn leave_others(&self, cx: &mut Cx, code: &mut OperatorCode, [item, whole, out]: [&str; 3]) -> &'static Type {
        // A program lasts as long as the process, and so may its types.
        let field =
            |(index, other): (usize, &Unranked)| Field { name: index.to_string().leak(), ty: other.ty, host_offset: 0 };
        let ty = Box::leak(Box::new(Type::record::<()>(
            "",
            self.others.iter().enumerate().map(field).collect::<Vec<_>>().leak(),
        )));
        let (acc, each) =
            (&*cx.types.name(ty), |of: fn(&Unranked) -> &Callable| self.others.iter().map(of).collect::<Vec<_>>());
        code.lift = cx.gather(acc, &[(item, "item"), ("u64", "at")], false, &each(|other| &other.lift));
        code.combine = cx.gather(acc, &[(acc, "a"), (acc, "b")], true, &each(|other| &other.combine));
        let parts =
            self.others.iter().enumerate().map(|(index, other)| format!("whole{} = acc._{index};\n  ", other.path));
        let body =
            format!("{whole} whole{{}};\n  {}return {};", parts.collect::<String>(), code.finish.apply(&["whole"]));
        code.finish = cx.function("others", out, &[(acc, "acc")], &body, code.finish.cost);
        (code.fold, code.members, code.ranked) = (None, None, None);
        ty
    }
}
