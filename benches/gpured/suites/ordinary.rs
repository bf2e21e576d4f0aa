//! Operators that are written as for the CPU, beside the same code in CUDA C++ under CUB.
#![allow(clippy::incompatible_msrv, reason = "only the benchmark needs the carrying arithmetic of Rust 1.91")]

use gpured::prelude::*;

use super::flat::Flat;
use crate::check::Group;
use crate::data::{Data, Item, MIB};
use crate::trial::Case;

const BYTES: usize = 256 * MIB;
const TARGET: f64 = 1.2;

/// The order of the group of the curve BN254, lowest limb first.
const MODULUS: [u64; 4] = [0x43E1_F593_F000_0001, 0x2833_E848_79B9_7091, 0xB850_45B6_8181_585D, 0x3064_4E72_E131_A029];
/// Its product with the modulus is -1 in 64 bits.
const INVERSE: u64 = 0xC2E1_F593_EFFF_FFFF;

/// A number below the modulus, in Montgomery's form.
#[derive(Clone, Copy, Value)]
struct Residue([u64; 4]);

#[device]
impl Residue {
    /// It clears the highest bits, so that any words are below the modulus.
    fn new(words: [u32; 8]) -> Self {
        let mut limbs: [u64; 4] = std::array::from_fn(|i| u64::from(words[2 * i]) | u64::from(words[2 * i + 1]) << 32);
        limbs[3] >>= 3;
        Self(limbs)
    }

    /// For limbs below twice the modulus.
    fn reduced(limbs: [u64; 4]) -> Self {
        let (mut less, mut borrow) = (limbs, false);
        for (limb, part) in less.iter_mut().zip(MODULUS) {
            (*limb, borrow) = limb.borrowing_sub(part, borrow);
        }
        Self(if borrow { limbs } else { less })
    }
}

#[reduction(lift = |words: [u32; 8]| Residue::new(words), finish = |sum: Residue| -> u32 { sum.0[0] as u32 })]
fn field_sum(mut a: Residue, b: Residue) -> Residue {
    let mut carry = false;
    for (limb, other) in a.0.iter_mut().zip(b.0) {
        (*limb, carry) = limb.carrying_add(other, carry);
    }
    Residue::reduced(a.0)
}

#[reduction(lift = |words: [u32; 8]| Residue::new(words), finish = |product: Residue| -> u32 { product.0[0] as u32 })]
fn field_product(a: Residue, b: Residue) -> Residue {
    let mut total = [0u64; 4];
    for digit in b.0 {
        let mut top = 0;
        for (limb, factor) in total.iter_mut().zip(a.0) {
            (*limb, top) = factor.carrying_mul_add(digit, top, *limb);
        }
        let multiple = total[0].wrapping_mul(INVERSE);
        let (_, mut carry) = multiple.carrying_mul(MODULUS[0], total[0]);
        for i in 1..4 {
            (total[i - 1], carry) = multiple.carrying_mul_add(MODULUS[i], carry, total[i]);
        }
        total[3] = top + carry;
    }
    Residue::reduced(total)
}

fn field_tree(group: Group, op: fn(Residue, Residue) -> Residue) -> u32 {
    let leaf = |index: u64| Residue::new(std::array::from_fn(|word| u32::at(8 * index + word as u64)));
    group.tree(leaf, op).map_or(0, |root| root.0[0] as u32)
}

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    macro_rules! field {
        ($name:literal, $op:ident, $function:ident) => {
            Flat {
                name: $name,
                item_bytes: 32,
                expected: |group| field_tree(group, $function),
                reduce: |data, items, out| {
                    let words = data.arena::<u32>()?.slice(items.start * 8..items.end * 8);
                    Ok($op.reduce_into(words.cast::<[u32; 8]>(), out)?)
                },
            }
        };
    }
    vec![
        field!("field sum", FieldSum, field_sum).within(TARGET, BYTES),
        field!("field product", FieldProduct, field_product).within(TARGET, BYTES),
        #[cfg(feature = "glam-0_34")]
        forces::PULL.within(TARGET, BYTES),
    ]
}

#[cfg(feature = "glam-0_34")]
mod forces {
    use glam::Vec3;
    use gpured::prelude::*;

    use super::{Flat, Item};

    const PROBE: Vec3 = Vec3::new(4000.0, -3000.0, 5000.0);

    const MASS: f32 = 1e8;

    /// The softened pull of a body on the probe.
    #[device]
    fn pull(body: Vec3) -> Vec3 {
        let gap = body - PROBE;
        let square = gap.length_squared() + 0.01;
        gap * (MASS / (square * square.sqrt()))
    }

    #[reduction(lift = |body: Vec3| pull(body), finish = |force: Vec3| -> f32 { force.length() })]
    fn net_force(a: Vec3, b: Vec3) -> Vec3 {
        a + b
    }

    pub const PULL: Flat<f32> = Flat {
        name: "pair forces",
        item_bytes: 12,
        expected: |group| {
            let leaf = |index: u64| pull(Vec3::from_array([0, 1, 2].map(|axis| f32::at(3 * index + axis))));
            group.tree(leaf, net_force).map_or(0.0, Vec3::length)
        },
        reduce: |data, items, out| {
            let bodies = data.arena::<f32>()?.slice(items.start * 3..items.end * 3).cast::<Vec3>();
            Ok(NetForce.reduce_into(bodies, out)?)
        },
    };
}
