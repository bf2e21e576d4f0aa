//! The tests that patterns make. They are expressions without effects, evaluated where they are used.

use super::parts::variant_index;
use super::{Access, Flow, Form, Local, Writer, refuse};
use crate::spelling::scalar_literal;
use crate::types::{Class, Kind, Scalar};
use crate::{DeviceType, Pattern};

impl Writer<'_> {
    pub(super) fn test(&mut self, of: &Local, relation: &str, pattern: &Pattern) -> Flow {
        match *pattern {
            Pattern::Variant(name) => {
                let index = variant_index(of.ty, name)?;
                // Only a name that stands alone has a relation.
                if !relation.is_empty() && of.ty.variants().get(index).is_none_or(|it| !it.fields.is_empty()) {
                    return refuse(format!("write the constant `{name}` in upper case to match on it"));
                }
                if of.ty.is_enum() { self.is_variant(of, index) } else { Ok(Local::flag(true)) }
            }
            Pattern::Literal(digits) => {
                let Some(text) = of.ty.as_scalar().and_then(|scalar| literal(scalar, digits)) else {
                    return refuse(format!("the pattern `{digits}` does not fit its type"));
                };
                self.relate(of, relation, &Local::text(of.ty, text))
            }
            Pattern::Length(items) => {
                self.len(of).and_then(|len| self.relate(&len, relation, &Local::number(usize::TYPE, items as i128)))
            }
            Pattern::Constant(index) => {
                let inferred = self.inferred;
                self.matches_constant(of, relation, &inferred[index].bytes())
            }
        }
    }

    /// A constant pattern compares field by field, whatever `==` does.
    fn matches_constant(&mut self, of: &Local, relation: &str, bytes: &[u8]) -> Flow {
        if let Kind::Scalar(_) = of.ty.kind {
            let constant = self.constant(of.ty, bytes)?;
            return self.relate(of, relation, &constant);
        }
        let variant = of.ty.variant_in(bytes);
        let mut tests = vec![if of.ty.is_enum() { self.is_variant(of, variant)? } else { Local::flag(true) }];
        for (index, (offset, _)) in of.ty.parts(variant).into_iter().enumerate() {
            let part = self.part(of, variant, index)?;
            tests.push(self.matches_constant(&part, "==", &bytes[offset..])?);
        }
        self.join(false, &tests)
    }

    pub(crate) fn is_variant(&mut self, of: &Local, variant: usize) -> Flow {
        let tag = self.tag(of)?;
        self.relate(&tag, "==", &Local::number(u8::TYPE, variant as i128))
    }

    /// Compares two scalars with a C++ operator, unless their ranges settle it.
    pub(crate) fn relate(&mut self, left: &Local, relation: &str, right: &Local) -> Flow {
        if let (Some(a), Some(b)) = (left.bounds(), right.bounds()) {
            let possible = [(a.low < b.high, '<'), (a.low <= b.high && b.low <= a.high, '='), (a.high > b.low, '>')];
            let holds = |order| if relation == "!=" { order != '=' } else { relation.contains(order) };
            let mut outcomes = possible.iter().filter(|(possible, _)| *possible).map(|(_, order)| holds(*order));
            if let Some(first) = outcomes.next().filter(|first| outcomes.all(|other| other == *first)) {
                return Ok(Local::flag(first));
            }
        }
        let (a, b) = (self.spell(left)?, self.spell(right)?);
        self.spend(1);
        Ok(Local::text(
            bool::TYPE,
            match left.ty.as_scalar() {
                Some(scalar) if scalar.is_half() => format!("(rs::widen({a}) {relation} rs::widen({b}))"),
                _ => format!("({a} {relation} {b})"),
            },
        ))
    }

    pub(crate) fn join(&mut self, any: bool, tests: &[Local]) -> Flow {
        if tests.iter().any(|test| test.exact() == Some(any.into())) {
            return Ok(Local::flag(any));
        }
        let open = tests.iter().filter(|test| test.exact().is_none());
        Ok(match &open.map(|test| self.spell(test)).collect::<Flow<Vec<_>>>()?[..] {
            [] => Local::flag(!any),
            [only] => Local::text(bool::TYPE, only),
            tests => Local::text(bool::TYPE, format!("({})", tests.join(if any { " || " } else { " && " }))),
        })
    }

    /// See [`Step::Ways`](crate::Step::Ways).
    pub(super) fn ways(&mut self, test: &Local, choices: &[Vec<Local>]) -> Flow {
        let mut product = String::from("u64(1)");
        for alternatives in choices {
            let terms = alternatives.iter().map(|ways| self.spell(ways)).collect::<Flow<Vec<_>>>()?;
            product += &format!(" * ({})", terms.join(" + "));
        }
        Ok(Local::text(u64::TYPE, format!("({} ? {product} : 0)", self.spell(test)?)))
    }

    /// One of two places, so that a binding through a `&mut` stays one.
    pub(super) fn select(&mut self, test: &Local, yes: &Local, no: &Local) -> Flow {
        if let (Form::Tuple(yes_parts), Form::Tuple(no_parts)) = (&yes.form, &no.form) {
            let parts = yes_parts.iter().zip(no_parts).map(|(yes, no)| self.select(test, yes, no));
            return Ok(Local::new(yes.ty, Form::Tuple(parts.collect::<Flow<_>>()?)));
        }
        // C++ gives a place only if both are.
        let is_mixed = yes.access != no.access;
        let mut place =
            |it: &Local| if is_mixed && it.access == Access::Stable { self.writable(it) } else { Ok(it.clone()) };
        let (yes, no) = (&place(yes)?, &place(no)?);
        // The test may read what the binding goes on to change.
        let test = self.spell(test).and_then(|test| self.evaluate(bool::TYPE, "first", &test, 0))?;
        let text = format!("({} ? {} : {})", self.spell(&test)?, self.spell(yes)?, self.spell(no)?);
        let borrowed = |local: &Local| matches!(local.access, Access::Borrowed | Access::Inherited);
        let mixed = if borrowed(yes) && borrowed(no) { Access::Borrowed } else { Access::Mutable };
        let access = if yes.access == no.access { yes.access } else { mixed };
        Ok(Local { access, outer_borrows: yes.outer_borrows, ..Local::text(yes.ty, text) })
    }
}

fn literal(scalar: Scalar, digits: &str) -> Option<String> {
    let bits = match (scalar.class, scalar.bits) {
        (Class::Bool, _) => digits.parse::<bool>().ok()?.into(),
        (Class::Float, 32) => digits.parse::<f32>().ok()?.to_bits().into(),
        (Class::Float, _) => digits.parse::<f64>().ok()?.to_bits().into(),
        (Class::Unsigned, _) => digits.parse().ok()?,
        (Class::Signed, _) => digits.parse().or_else(|_| digits.parse::<i128>().map(|value| value as u128)).ok()?,
    };
    Some(scalar_literal(scalar, bits & u128::MAX >> (128 - scalar.bits)))
}
