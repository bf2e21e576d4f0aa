use crate::Outcome;
use crate::common::{noise, tree};
use glam::{DVec3, I16Vec3, U8Vec4, Vec2, Vec3A, Vec4};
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
