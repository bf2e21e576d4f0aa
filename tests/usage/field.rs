//! Sums and products over the scalar field of BN254, in Montgomery form, against big integers.

use crate::common::Outcome;
use gpured::{laws, prelude::*};
use num_bigint::BigUint;
use std::iter::successors;
use std::ops::{Add, Mul};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Value)]
struct Fr([u64; 4]);

const MODULUS: [u64; 4] = [0x43e1f593f0000001, 0x2833e84879b97091, 0xb85045b68181585d, 0x30644e72e131a029];
const INV: u64 = 0xc2e1f593efffffff;

#[device]
const fn adc(a: u64, b: u64, carry: u64) -> (u64, u64) {
    let t = a as u128 + b as u128 + carry as u128;
    (t as u64, (t >> 64) as u64)
}

#[device]
fn mac(a: u64, b: u64, c: u64, carry: &mut u64) -> u64 {
    let t = u128::from(a) + u128::from(b) * u128::from(c) + u128::from(*carry);
    *carry = (t >> 64) as u64;
    t as u64
}

#[device]
impl Fr {
    const ZERO: Self = Self([0; 4]);
    const ONE: Self = Self([0xac96341c4ffffffb, 0x36fc76959f60cd29, 0x666ea36f7879462e, 0x0e0a77c19a07df2f]);
    const R2: Self = Self([0x1bb8e645ae216da7, 0x53fe3ab1e35c59e3, 0x8c49833d53bb8085, 0x0216d0b17f4e44a5]);

    fn at_least_modulus(&self) -> bool {
        for (limb, m) in self.0.iter().zip(MODULUS.iter()).rev() {
            if limb != m {
                return limb > m;
            }
        }
        true
    }

    fn reduce(mut self) -> Self {
        if self.at_least_modulus() {
            let mut borrow = false;
            for (limb, &m) in self.0.iter_mut().zip(&MODULUS) {
                let (d, b1) = limb.overflowing_sub(m);
                let (d, b2) = d.overflowing_sub(borrow as u64);
                *limb = d;
                borrow = b1 | b2;
            }
        }
        self
    }
}

impl Fr {
    fn to_big(self) -> BigUint {
        big((self * Fr([1, 0, 0, 0])).0)
    }
}

#[device]
impl From<u64> for Fr {
    fn from(n: u64) -> Self {
        Fr([n, 0, 0, 0]) * Self::R2
    }
}

#[device]
impl Add for Fr {
    type Output = Fr;
    fn add(self, rhs: Fr) -> Fr {
        let mut out = [0u64; 4];
        let mut carry = 0;
        for (i, limb) in out.iter_mut().enumerate() {
            (*limb, carry) = adc(self.0[i], rhs.0[i], carry);
        }
        Fr(out).reduce()
    }
}

#[device]
impl Mul for Fr {
    type Output = Fr;
    fn mul(self, rhs: Fr) -> Fr {
        let mut t = [0u64; 8];
        for i in 0..4 {
            let mut carry = 0;
            for j in 0..4 {
                t[i + j] = mac(t[i + j], self.0[i], rhs.0[j], &mut carry);
            }
            t[i + 4] = carry;
        }
        let mut high = 0;
        for i in 0..4 {
            let k = t[i].wrapping_mul(INV);
            let mut carry = 0;
            for j in 0..4 {
                t[i + j] = mac(t[i + j], k, MODULUS[j], &mut carry);
            }
            (t[i + 4], high) = adc(t[i + 4], high, carry);
        }
        Fr([t[4], t[5], t[6], t[7]]).reduce()
    }
}

#[reduction(identity = Fr::ZERO)]
fn field_sum(a: Fr, b: Fr) -> Fr {
    a + b
}

#[reduction(identity = Fr::ONE)]
fn field_product(a: Fr, b: Fr) -> Fr {
    a * b
}

fn big(limbs: [u64; 4]) -> BigUint {
    BigUint::from_bytes_le(&limbs.map(u64::to_le_bytes).concat())
}

/// The same sequence in the field and in big integers.
fn sequence(len: usize) -> (Vec<Fr>, Vec<BigUint>) {
    let items = successors(Some(Fr::from(7)), |&x| Some(x * x + Fr::from(5)));
    let plain = successors(Some(BigUint::from(7u8)), |x| Some((x * x + 5u8) % big(MODULUS)));
    (items.take(len).collect(), plain.take(len).collect())
}

#[test]
fn a_sum_and_a_product_in_one_pass() -> Outcome {
    let ((items, plain), p) = (sequence(10_007), big(MODULUS));
    laws::check((FieldSum, FieldProduct), &items[..4]).unwrap();
    let (sum, product) = (FieldSum, FieldProduct).reduce(&Device::auto()?.upload(&items)?)?;
    assert_eq!(sum.to_big(), plain.iter().sum::<BigUint>() % &p);
    assert_eq!(product.to_big(), plain.iter().fold(BigUint::from(1u8), |a, b| a * b % &p));
    Ok(())
}

#[test]
fn elements_made_on_the_device() -> Outcome {
    let factorial = FieldProduct.reduce(Device::auto()?.range(1000).map(lambda!(|i| Fr::from(i + 1))))?;
    assert_eq!(factorial.to_big(), (1..=1000u32).map(BigUint::from).product::<BigUint>() % big(MODULUS));
    Ok(())
}
