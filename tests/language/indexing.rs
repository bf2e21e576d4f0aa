//! The user's `Index` and `IndexMut`.

use std::ops::{Index, IndexMut};

use gpured::ops::Sum;
use gpured::{Error, prelude::*};

use crate::compare::same;

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Matrix<T, const N: usize>([[T; N]; N]);

#[device]
impl<T, const N: usize> Index<(usize, usize)> for Matrix<T, N> {
    type Output = T;

    fn index(&self, (row, column): (usize, usize)) -> &T {
        &self.0[column][row]
    }
}

#[device]
impl<T, const N: usize> IndexMut<(usize, usize)> for Matrix<T, N> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut Self::Output {
        &mut self.0[column][row]
    }
}

#[device]
impl<T, const N: usize> Index<usize> for Matrix<T, N> {
    type Output = [T; N];

    fn index(&self, column: usize) -> &Self::Output {
        &self.0[column]
    }
}

#[device]
impl<T, const N: usize> IndexMut<usize> for Matrix<T, N> {
    fn index_mut(&mut self, column: usize) -> &mut [T; N] {
        &mut self.0[column]
    }
}

#[device]
fn product(a: &Matrix<u32, 3>, b: Matrix<u32, 3>) -> Matrix<u32, 3> {
    let mut out = Matrix([[0u32; 3]; 3]);
    for i in 0..3 {
        for j in 0..3 {
            for k in 0..3 {
                out[(i, j)] += a[(i, k)] * b[(k, j)];
            }
        }
    }
    out
}

#[test]
fn a_matrix_is_read_and_written_by_its_indices() {
    let places: Vec<_> = (0..16).map(|at| (at / 4, at % 4)).collect();
    let changed = lambda!(|(i, j): (usize, usize)| {
        let mut m = Matrix([[7, 2, 3], [9, 5, 4], [1, 8, 6]]);
        let before = m[(i, j)];
        m[(j, i)] = before + 10;
        m[i][j] *= 2;
        let column = &mut m[j];
        column.sort();
        let item = &mut m[(0, i)];
        *item += 1;
        (product(&m, m), before, m[j].iter().sum::<u32>())
    });
    same(changed, &places);
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Point {
    x: i32,
    y: i32,
}

#[device]
impl Index<u8> for Point {
    type Output = i32;

    fn index(&self, axis: u8) -> &i32 {
        if axis == 0 { &self.x } else { &self.y }
    }
}

/// It differs from `index`, which shows which of the two ran.
#[device]
impl IndexMut<u8> for Point {
    fn index_mut(&mut self, axis: u8) -> &mut i32 {
        match axis {
            0 => &mut self.y,
            1 if self.x > 0 => &mut self.x,
            _ => panic!("no such axis"),
        }
    }
}

#[test]
fn each_use_has_the_trait_that_rust_chose() {
    let moved = lambda!(|(axis, x): (u8, i32)| {
        let mut points = [Point { x, y: 20 }; 2];
        points[1][axis] -= points[0][axis];
        points
    });
    same(moved, &[(0, 1), (1, 3), (1, -3), (2, 5)]);
}

#[test]
fn a_change_that_the_macro_cannot_see_is_refused() {
    let sorted = lambda!(|at: u64| {
        let mut m = Matrix([[2u32, 1], [4, 3]]);
        m[at as usize].sort();
        m[(0, 0)]
    });
    let refused = Sum.cuda_sources(Device::cpu().range(2).map(sorted));
    assert!(matches!(refused, Err(Error::Unsupported { reason, .. }) if reason.contains("`let item = &mut a[i];`")));
}

mod own {
    use gpured::prelude::*;

    #[device]
    pub trait Index<I> {
        type Output;
        fn index(&self, at: I) -> &Self::Output;
    }
}

mod of_own {
    use super::own::Index;
    use gpured::prelude::*;

    #[derive(Clone, Copy, Value)]
    struct Ends(u8, u8);

    #[device]
    impl Index<bool> for Ends {
        type Output = u8;

        fn index(&self, is_last: bool) -> &u8 {
            if is_last { &self.1 } else { &self.0 }
        }
    }

    #[test]
    fn a_trait_of_ones_own_may_look_like_index() {
        crate::compare::same(lambda!(|v: u8| *Ends(v, !v).index(v > 9)), &[3, 200]);
    }
}
