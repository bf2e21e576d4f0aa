//! glam's vectors. Each formula rounds where that crate does, so that the bits agree.

use std::hint::black_box;

use glam::*;

use super::term::{self, Term};
use super::{Gpu, Implements, Inherent, Method, scalar, structural, traits};
use crate::forms::Borrowing;
use crate::writer::refuse;
use crate::{Argument, Binder, DeviceType, Emit, Field, Flow, Local, Type, Use, Value, Writer};

/// One of glam's vectors of numbers.
pub trait Vector {}

macro_rules! inherent {
    ($($name:ident)*) => {$( method!($name [V: Vector, Args, Out] Inherent, V, Args => Out = emit); )*};
}

inherent!(splat from_array to_array dot cross length length_squared length_recip distance distance_squared min max abs);

macro_rules! operators {
    ($left:ident, $right:ident: $($group:ident)*) => {$(
        operators!([] traits::$group, $left, $right);
        operators!([L, R] Borrowing<traits::$group, L, R>, $left, $right);
    )*};
    ([$($generics:tt)*] $group:ty, $left:ty, $right:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Implements<$group, $right> for $left {
            fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
                emit(writer, call)
            }
        }
    };
}

/// A SIMD vector has no fields in Rust, but the layout of its array.
macro_rules! vector {
    ($vector:ident, $part:ident, $($name:ident $at:literal)*) => {
        value! {
            [] $vector, Self = Type::record::<Self>(stringify!($vector), &[
                $(Field { name: stringify!($name), ty: <$part>::TYPE, host_offset: $at * size_of::<$part>() }),*
            ]), any = Some(Self::ZERO);

            #[inline]
            fn encode_for_device(&self, device_bytes: &mut [u8]) {
                self.to_array().encode_for_device(device_bytes);
            }

            #[inline]
            unsafe fn decode_from_device(device_bytes: *const u8) -> Self {
                // SAFETY: the caller gives the fields, one after the other.
                Self::from_array(unsafe { Value::decode_from_device(device_bytes) })
            }
        }

        impl Vector for $vector {}
        method!(new [Args] Inherent, $vector, Args => $vector = emit);
        operators!($vector, $vector: Add Sub Mul Div AddAssign SubAssign MulAssign DivAssign Neg);
        operators!($vector, $part: Add Sub Mul Div AddAssign SubAssign MulAssign DivAssign);
        operators!($part, $vector: Add Sub Mul Div);
        implements!(PartialEq for [] $vector = |writer, call| structural(writer, call, &[scalar::emit as Emit; 4]));
    };
}

macro_rules! vectors {
    ($($part:ident: $two:ident $three:ident $four:ident;)*) => {$(
        vector!($two, $part, x 0 y 1);
        vector!($three, $part, x 0 y 1 z 2);
        vector!($four, $part, x 0 y 1 z 2 w 3);
    )*};
}

vector!(Vec3A, f32, x 0 y 1 z 2);
vectors! {
    f32: Vec2 Vec3 Vec4;
    f64: DVec2 DVec3 DVec4;
    i8: I8Vec2 I8Vec3 I8Vec4;
    u8: U8Vec2 U8Vec3 U8Vec4;
    i16: I16Vec2 I16Vec3 I16Vec4;
    u16: U16Vec2 U16Vec3 U16Vec4;
    i32: IVec2 IVec3 IVec4;
    u32: UVec2 UVec3 UVec4;
    i64: I64Vec2 I64Vec3 I64Vec4;
    u64: U64Vec2 U64Vec3 U64Vec4;
    isize: ISizeVec2 ISizeVec3 ISizeVec4;
    usize: USizeVec2 USizeVec3 USizeVec4;
}

fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
    if let Some(outcome) = term::assignment(writer, call, emit) {
        return outcome;
    }
    if call.name == "new" {
        return writer.build(call.result, 0, call.operands.clone());
    }
    let types = call.operands.iter().map(|operand| operand.ty).chain([call.result]);
    let Some(vector) = types.flat_map(Type::variants).next() else { return call.unknown() };
    // A scalar stands for a vector that has it everywhere.
    let mut parts = |operand: &Local| -> Flow<Vec<Term>> {
        let part = |at| match operand.ty.as_scalar() {
            Some(_) => Ok(Term::Part(operand.clone())),
            None => writer.part(&operand.target(), 0, at).map(Term::Part),
        };
        (0..vector.fields.len()).map(part).collect()
    };
    let (a, b) = (parts(&call.operands[0])?, parts(&call.operands[call.operands.len() - 1])?);
    let each =
        |formula: &dyn Fn(&Term, &Term) -> Term| a.iter().zip(&b).map(|(a, b)| formula(a, b)).collect::<Vec<_>>();
    let sum = |formula: &dyn Fn(&Term, &Term) -> Term| sum(vector.name, each(formula));
    let (product, gap) = (|a: &Term, b: &Term| term!(mul a b), |a: &Term, b: &Term| term!(mul (sub a b) (sub a b)));
    let root = |square: Term| term!(sqrt square);
    let terms = match (call.name, &a[..], &b[..]) {
        ("splat" | "from_array" | "to_array", ..) => a.clone(),
        ("neg" | "abs", ..) => each(&|a, _| Term::Apply(call.name, vec![a.clone()])),
        ("add" | "sub" | "mul" | "div", ..) => each(&|a, b| Term::Apply(call.name, vec![a.clone(), b.clone()])),
        ("min", ..) => each(&|a, b| term!(if (lt a b) a b)),
        ("max", ..) => each(&|a, b| term!(if (gt a b) a b)),
        ("dot" | "length_squared", ..) => vec![sum(&product)],
        ("length", ..) => vec![root(sum(&product))],
        ("length_recip", ..) => vec![Term::Apply("recip", vec![root(sum(&product))])],
        ("distance_squared", ..) => vec![sum(&gap)],
        ("distance", ..) => vec![root(sum(&gap))],
        ("cross", ..) if vector.name == "Vec3A" && fuses_cross() => {
            return refuse("glam rounds `Vec3A::cross` in its own way on this processor; use a `Vec3`");
        }
        ("cross", [x, y, z], [u, v, w]) => {
            vec![term!(sub (mul y w) (mul v z)), term!(sub (mul z u) (mul w x)), term!(sub (mul x v) (mul u y))]
        }
        _ => return call.unknown(),
    };
    term::result(writer, call, &terms)
}

/// Adds in the order of that vector's `dot`. For `Vec4` that depends on the processor and on glam's features.
fn sum(vector: &str, terms: Vec<Term>) -> Term {
    // A 1 is lost where it meets the large part alone, so the total shows the order.
    let total = black_box(Vec4::new(1e9, 1.0, -1e9, 1.0)).dot(Vec4::ONE);
    match &terms[..] {
        [x, y, z, w] if vector == "Vec4" && total == 2.0 => term!(add (add x z) (add y w)),
        [x, y, z, w] if vector == "Vec4" && total == 0.0 => term!(add (add x y) (add z w)),
        _ => terms.into_iter().reduce(|sum, next| term!(add sum next)).expect("a vector has parts"),
    }
}

/// Whether one of the two products goes unrounded, which leaves something of a vector's product with itself.
fn fuses_cross() -> bool {
    let vector = black_box(Vec3A::new(0.1, 0.7, 1.3));
    vector.cross(vector) != Vec3A::ZERO
}
