use crate::Outcome;
use crate::common::{bits, noise, tree_sum};
use gpured::ops::{ArgMax, Max, Min, Sum};
use gpured::{Error, ReduceArray, View, prelude::*};
use ndarray::{Array, Array2, Array3, ArrayView3, Axis, arr0, array, s};

/// Whole, permuted, with gaps, backwards and broadcast.
fn views<T>(x: &Array3<T>) -> [ArrayView3<'_, T>; 4] {
    [x.view(), x.view().permuted_axes([2, 0, 1]), x.slice(s![1.., ..;2, 3..30]), x.slice(s![..;-1, .., ..;-3])]
}

#[test]
fn sums_and_extremes_agree_with_ndarray_on_strided_views() -> Outcome {
    let x = Array::from_iter(noise(5 * 7 * 41).into_iter().map(|v| (v * 1000.0) as i64))
        .into_shape_with_order([5, 7, 41])?;
    let row = x.slice(s![0, 0, ..]);
    for part in views(&x).into_iter().chain(row.broadcast([2, 3, 41])) {
        assert_eq!(Sum.reduce(&part)?, part.sum());
        for axis in (0..3).map(Axis) {
            assert_eq!(part.reduce_axis(Sum, axis)?, part.sum_axis(axis));
            assert_eq!(part.reduce_axis(Min, axis)?, part.fold_axis(axis, i64::MAX, |a, b| *a.min(b)));
            assert_eq!(part.reduce_axis(Max, axis)?, part.fold_axis(axis, i64::MIN, |a, b| *a.max(b)));
        }
        assert_eq!(part.reduce_axes(Sum, [2, 0])?, part.sum_axis(Axis(2)).sum_axis(Axis(0)).into_dyn());
    }
    Ok(())
}

#[test]
fn items_are_in_the_views_order_on_every_device() -> Outcome {
    let x = Array::from_vec(noise(5 * 7 * 41)).into_shape_with_order([5, 7, 41])?;
    let mut sum = Device::auto()?.filled(1, 0.0f32)?;
    for part in views(&x) {
        Sum.reduce_into(&part, &mut sum)?;
        assert_eq!(bits(&sum.to_vec()?), bits(&[tree_sum(&part.iter().copied().collect::<Vec<_>>())]));
    }
    Ok(())
}

#[test]
fn results_go_to_arrays() -> Outcome {
    let x = array![[1i32, 9, 5], [7, 2, 3]];
    let mut out = Array2::<i64>::zeros([2, 2]);
    Sum.reduce_into(View::from(x.view()).map(lambda!(|v| v * 10)).axis(1), &mut out.row_mut(1))?;
    assert_eq!(out, array![[0, 0], [150, 120]]);
    assert!(matches!(
        Sum.reduce_into(View::from(x.view()).axis(1), &mut out.column_mut(0)),
        Err(Error::Unsupported { .. })
    ));
    assert_eq!(x.reduce_axis(ArgMax, Axis(1))?, array![(1, 9), (0, 7)]);

    let buffer = Device::auto()?.upload(&[1u8, 2, 3, 4])?;
    assert_eq!(buffer.to_ndarray([2, 2])?, array![[1, 2], [3, 4]]);
    assert!(matches!(buffer.to_ndarray([3, 1]), Err(Error::Shape { .. })));
    Ok(())
}

#[test]
fn odd_arrays_give_results_or_errors() -> Outcome {
    assert_eq!(Array2::<f32>::zeros([2, 0]).reduce_axis(Sum, Axis(1))?, array![0.0, 0.0]);
    assert_eq!(Sum.reduce(&arr0(4i32))?, 4);
    assert!(matches!(array![1i32].reduce_axis(Sum, Axis(1)), Err(Error::Shape { .. })));
    assert!(matches!(Sum.reduce(&Array::<i32, _>::zeros(vec![1; 9])), Err(Error::Shape { .. })));
    let options = array![Some(1i32), None, Some(2)];
    assert_eq!(View::from(options.slice(s![..;-1])).collect()?.to_vec()?, [Some(2), None, Some(1)]);
    assert!(matches!(View::from(options.slice(s![..;2])).collect(), Err(Error::Unsupported { .. })));
    Ok(())
}

#[test]
fn gaps_between_options_are_refused_even_when_broadcast() {
    let x = array![Some(1u8), None, Some(3)];
    let with_gaps = x.slice(s![..;2]);
    let refusal = View::from(with_gaps.broadcast((10, 2)).unwrap()).collect().unwrap_err();
    assert!(refusal.to_string().contains("gaps"));
}

#[test]
fn a_transposed_array_goes_through_scans_keys_stages_and_selection() -> Outcome {
    let (x, keys) = (ndarray::array![[1i64, 20], [5, 10], [3, 60]], ndarray::array![1u8, 0, 1]);
    let rows = gpured::View::from(x.t());
    let mut sums = ndarray::Array2::zeros((2, 3));
    rows.axis(1).scan(Sum).collect_into(&mut sums)?;
    assert_eq!(sums, ndarray::array![[1, 6, 9], [20, 30, 90]]);
    assert_eq!(Sum.reduce(rows.axis(1).by_key(&keys, 2))?.to_ndarray((2, 2))?, ndarray::array![[5, 4], [10, 80]]);
    let rest = rows.axis(0).with(Sum).map(lambda!(|(v, total)| total - v)).collect()?;
    assert_eq!(rest.to_ndarray((2, 3))?, ndarray::array![[20, 10, 60], [1, 5, 3]]);
    assert_eq!(rows.axis(1).median()?.to_vec()?, [3.0, 20.0]);
    Ok(())
}
