use gpured::ops::*;
use gpured::{Reduction, prelude::*};

fn can_panic<T: Value + Default, Op: Reduction<T>>(op: Op) -> bool {
    let source = op.cuda_sources(&[T::default(); 100]).unwrap().remove(0);
    assert!(source.contains("PANICS = "));
    source.contains("PANICS = true")
}

#[reduction]
fn quotient(a: u32, b: u32) -> u32 {
    a / b
}

/// A kernel that can panic carries a state word in every node.
#[test]
fn no_built_in_can_panic() {
    assert!(can_panic::<u32, _>(Quotient));
    let statistics = (Mean, Variance::sample(), Std::sample(), Norm2, LogSumExp, CompensatedSum);
    assert!(!can_panic::<f32, _>(statistics));
    assert!(!can_panic::<f64, _>(statistics));
    assert!(!can_panic::<i32, _>((Min, Max, MinMax, ArgMin, ArgMax, First, Last, TopK::<5>)));
    assert!(!can_panic::<i32, _>((Sum, Product, Count, BitAnd, BitOr, BitXor)));
    assert!(!can_panic::<bool, _>((All, Any)));
    assert!(!can_panic::<[i8; 3], _>(Sum));
}
