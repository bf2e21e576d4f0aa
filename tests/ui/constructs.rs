#![allow(unused)]
use gpured::prelude::*;

#[device]
fn heap(a: u32) -> u32 {
    vec![a][0]
}

#[device]
fn heap_parameter(a: Vec<u32>) -> u32 {
    a[0]
}

#[device]
fn string() -> usize {
    "text".len()
}

#[device]
fn printing(a: u32) {
    println!("{a}");
}

#[device]
fn other_macro() -> u32 {
    line!()
}

#[device]
fn recursion(a: u32) -> u32 {
    if a == 0 { 0 } else { recursion(a - 1) }
}

#[device]
fn unsafe_code(a: u32) -> u32 {
    unsafe { a.unchecked_add(1) }
}

#[device]
fn conditional(mut a: u32) -> u32 {
    #[cfg(windows)]
    let a = a + 1;
    a
}

#[device]
fn inner_item(a: u32) -> u32 {
    if a > 0 {
        const ONE: u32 = 1;
        return ONE;
    }
    a
}

#[device]
fn chosen_borrow(mut a: u32, mut b: u32) {
    *(if a > b { &mut a } else { return }) += 1;
}

#[device]
fn returned_borrow(a: &mut u32) -> &mut u32 {
    a
}

#[device]
fn takes_a_function<F: Fn(u32) -> u32>(f: F) -> u32 {
    f(1)
}

#[device]
fn guarded_alternatives(a: (u32, u32)) -> u32 {
    match a {
        (x, 0) | (0, x) if x > 1 => x,
        _ => 0,
    }
}

#[device]
fn open_range(a: u32) {
    for _ in a.. {}
}

#[derive(Clone, Copy, Value)]
struct Borrows<'a>(&'a u32);

#[derive(Clone, Copy, Value)]
union Either {
    a: u32,
}

#[device]
struct NotCode;

#[device]
fn stored_borrows(mut a: u32, mut b: u32) {
    let _ = ([&mut a], Some(&mut b));
}

macro_rules! square {
    ($x:expr) => {
        $x * $x
    };
}

#[device]
fn own_macro(a: u32) -> u32 {
    square!(a)
}

fn main() {}
