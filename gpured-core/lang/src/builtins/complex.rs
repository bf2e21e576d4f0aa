//! num-complex's `Complex`. Each formula is that crate's own, step for step, so that the bits agree.

use std::mem::offset_of;

use num_complex::Complex;

use super::scalar::{self, Primitive};
use super::term::{self, Term};
use super::{Gpu, Implements, Inherent, Method, structural, traits};
use crate::forms::Borrowing;
use crate::{Argument, Binder, DeviceType, Emit, Field, Flow, Local, Type, Use, Value, Writer};

value! {
    [T] Complex<T>, Self = Type::record::<Self>("Complex", const {
        &[
            Field { name: "re", ty: T::TYPE, host_offset: offset_of!(Self, re) },
            Field { name: "im", ty: T::TYPE, host_offset: offset_of!(Self, im) },
        ]
    }), any = (|| Some(Self { re: T::sample()?, im: T::sample()? }))();

    #[inline]
    fn encode_for_device(&self, device_bytes: &mut [u8]) {
        [self.re, self.im].encode_for_device(device_bytes);
    }

    #[inline]
    unsafe fn decode_from_device(device_bytes: *const u8) -> Self {
        // SAFETY: the caller gives the two parts, one after the other.
        let [re, im] = unsafe { <[T; 2]>::decode_from_device(device_bytes) };
        Self { re, im }
    }
}

macro_rules! operators {
    ($($group:ident)*: $left:ty, $right:ty) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Primitive> Implements<traits::$group, $right> for $left {
            fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
                emit(writer, call)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Primitive, L, R> Implements<Borrowing<traits::$group, L, R>, $right> for $left {
            fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
                emit(writer, call)
            }
        }
    )*};
}

operators!(Add Sub Mul Div AddAssign SubAssign MulAssign DivAssign Neg: Complex<T>, Complex<T>);
operators!(Add Sub Mul Div AddAssign SubAssign MulAssign DivAssign: Complex<T>, T);
operators!(Add Sub Mul Div: T, Complex<T>);
implements!(PartialEq for [T: Primitive] Complex<T> = |writer, call| structural(writer, call, &[scalar::emit as Emit; 2]));

macro_rules! inherent {
    ($($name:ident)*: $args:ty) => {$(
        method!($name [T: Primitive, Out] Inherent, Complex<T>, $args => Out = emit);
    )*};
}

inherent!(new: (T, T));
inherent!(scale unscale: (Complex<T>, T));
inherent!(conj inv norm norm_sqr l1_norm arg: (Complex<T>,));

fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
    if let Some(outcome) = term::assignment(writer, call, emit) {
        return outcome;
    }
    let (mut parts, starts_real) = (Vec::new(), call.operands[0].ty.as_scalar().is_some());
    for operand in &call.operands {
        match operand.ty.as_scalar() {
            Some(_) => parts.push(operand.clone()),
            None => parts.extend([writer.part(operand, 0, 0)?, writer.part(operand, 0, 1)?]),
        }
    }
    let zero = Term::Part(super::cast(writer, &Local::number(u8::TYPE, 0), parts[0].ty)?);
    let parts: Vec<_> = parts.into_iter().map(Term::Part).collect();
    let Some(terms) = formula(call.name, &parts, starts_real, &zero) else { return call.unknown() };
    term::result(writer, call, &terms)
}

/// The result's parts, for operands `a + bi`, `c + di` and the real `t`.
fn formula(name: &str, parts: &[Term], starts_real: bool, zero: &Term) -> Option<Vec<Term>> {
    let norm_sqr = |a: &Term, b: &Term| term!(add (mul a a) (mul b b));
    Some(match (name, parts) {
        ("new", [_, _]) => parts.to_vec(),
        ("neg", [a, b]) => vec![term!(neg a), term!(neg b)],
        ("conj", [a, b]) => vec![term!(a), term!(neg b)],
        ("norm", [a, b]) => vec![term!(hypot a b)],
        ("norm_sqr", [a, b]) => vec![norm_sqr(a, b)],
        ("l1_norm", [a, b]) => vec![term!(add (abs a) (abs b))],
        ("arg", [a, b]) => vec![term!(atan2 b a)],
        ("inv", [a, b]) => over(norm_sqr(a, b), [term!(a), term!(neg b)]),
        ("add", [a, b, c, d]) => vec![term!(add a c), term!(add b d)],
        ("sub", [a, b, c, d]) => vec![term!(sub a c), term!(sub b d)],
        ("mul", [a, b, c, d]) => vec![term!(sub (mul a c) (mul b d)), term!(add (mul a d) (mul b c))],
        ("div", [a, b, c, d]) => over(norm_sqr(c, d), [term!(add (mul a c) (mul b d)), term!(sub (mul b c) (mul a d))]),
        ("add", [t, c, d]) if starts_real => vec![term!(add t c), term!(d)],
        ("sub", [t, c, d]) if starts_real => vec![term!(sub t c), term!(sub zero d)],
        ("mul", [t, c, d]) if starts_real => vec![term!(mul t c), term!(mul t d)],
        ("div", [t, c, d]) if starts_real => {
            let norm = norm_sqr(c, d);
            vec![term!(div (mul t c) norm), term!(sub zero (div (mul t d) norm))]
        }
        ("add", [a, b, t]) => vec![term!(add a t), term!(b)],
        ("sub", [a, b, t]) => vec![term!(sub a t), term!(b)],
        ("mul" | "scale", [a, b, t]) => vec![term!(mul a t), term!(mul b t)],
        ("div" | "unscale", [a, b, t]) => over(t.clone(), [term!(a), term!(b)]),
        _ => return None,
    })
}

fn over(divisor: Term, parts: [Term; 2]) -> Vec<Term> {
    parts.iter().map(|part| term!(div part divisor)).collect()
}
