use crate::Outcome;
use crate::common::{noise, tree};
use glam::{DVec3, I16Vec3, IVec3, U8Vec4, Vec2, Vec3, Vec3A, Vec4};
use gpured::prelude::*;

/// Each field depends on the order, and on another field.
#[reduction]
fn blend(a: Vec3A, b: Vec3A) -> Vec3A {
    Vec3A::new(a.x + b.y, a.y - b.z, a.z * 0.5 + b.x)
}

#[test]
fn simd_vectors_are_items_and_accumulators() -> Outcome {
    let host: Vec<_> = noise(3 * 5001).chunks(3).map(Vec3A::from_slice).collect();
    assert_eq!(Blend.reduce(&Device::auto()?.upload(&host)?)?, tree(&host, blend));
    Ok(())
}

#[test]
fn fields_are_where_glam_has_them() -> Outcome {
    let item = (Vec2::new(1.0, 2.0), Vec4::new(3.0, 4.0, 5.0, 6.0), I16Vec3::new(7, 8, -9), U8Vec4::new(1, 2, 3, 4));
    let (x, shift) = (Device::auto()?.upload(&[item])?, DVec3::new(10.0, 20.0, 30.0));
    let last = x.map(lambda!(|(a, b, c, d)| (a.y, b.z, b.w, c.z, d.w, shift.z, Some(Vec4::new(b.w, b.z, b.y, b.x)))));
    assert_eq!(last.collect()?.to_vec()?, [(2.0, 5.0, 6.0, -9, 4, 30.0, Some(Vec4::new(6.0, 5.0, 4.0, 3.0)))]);
    Ok(())
}

/// Collects the function's results on the device, and compares them with the host's. `Debug` tells `-0.0` from `0.0`.
fn agrees<T: Value, F: gpured::Func<T, Out: std::fmt::Debug>>(function: F, items: &[T]) -> Outcome {
    let expected: Vec<_> = items.iter().map(|&item| function.call(item)).collect();
    let got = Device::auto()?.upload(items)?.map(function).collect()?.to_vec()?;
    got.iter().zip(expected).for_each(|(got, expected)| assert_eq!(format!("{got:?}"), format!("{expected:?}")));
    Ok(())
}

macro_rules! geometry {
    ($vector:ident, $numbers:expr) => {{
        let pairs = $numbers.chunks_exact(8).map(|it| ($vector::from_slice(it), $vector::from_slice(&it[4..])));
        let function = lambda!(|(a, b): ($vector, $vector)| {
            let mut c = (a + b) * a - b / 3.0;
            c *= 2.0 - -a;
            c /= $vector::splat(b.x);
            let lengths =
                [a.dot(b), a.length(), b.length_squared(), a.length_recip(), a.distance(b), b.distance_squared(a)];
            (c, lengths, a.min(b), a.max(b), $vector::from_array(a.abs().to_array()), a == b, a != a)
        });
        agrees(function, &pairs.collect::<Vec<_>>())
    }};
}

#[test]
fn vectors_have_the_bits_of_glam() -> Outcome {
    let mut numbers = noise(800);
    numbers.extend([0.0, -0.0, f32::NAN, 1.0, -0.0, 0.0, 1.0, f32::NAN, 1.0, 2.0, 3.0, 4.0, 1.0, 2.0, 3.0, 4.0]);
    geometry!(Vec2, numbers)?;
    geometry!(Vec3, numbers)?;
    geometry!(Vec3A, numbers)?;
    geometry!(Vec4, numbers)?;
    let wide: Vec<_> = numbers.iter().map(|&x| f64::from(x) / 3.0).collect();
    geometry!(DVec3, wide)?;
    let pairs: Vec<_> = numbers.chunks_exact(6).map(|it| (Vec3::from_slice(it), Vec3::from_slice(&it[3..]))).collect();
    agrees(lambda!(|(a, b): (Vec3, Vec3)| a.cross(b)), &pairs)?;
    let whole = lambda!(|(a, b): (IVec3, IVec3)| (a.cross(b) / 2, a.dot(-b), a.min(b), a.distance_squared(b)));
    agrees(whole, &[(IVec3::new(1, -20, 3), IVec3::new(-4, 5, 60))])
}

#[test]
fn numbers_are_cast_to_vectors() -> Outcome {
    let numbers = Device::auto()?.upload(&noise(3 * 1001))?;
    let host: Vec<_> = noise(3 * 1001).chunks(3).map(Vec3::from_slice).collect();
    assert_eq!(numbers.cast::<Vec3>().collect()?.to_vec()?, host);
    Ok(())
}
