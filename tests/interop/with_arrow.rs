use crate::Outcome;
use crate::common::noise;
use arrow_arith::aggregate::{max, min, sum};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Int64Type};
use arrow_array::{Array, Float32Array, Int64Array, LargeListArray, ListArray};
use gpured::ops::{ArgMin, Max, Min, Sum};
use gpured::{ArrowColumn, Error, prelude::*};

/// The slots under the nulls hold numbers too.
fn with_nulls(len: usize) -> Int64Array {
    let values: Vec<i64> = noise(len).into_iter().map(|v| (v * 1000.0) as i64).collect();
    let is_valid: Vec<bool> = values.iter().map(|v| v % 3 != 0).collect();
    Int64Array::new(values.into(), Some(is_valid.into()))
}

#[test]
fn sums_and_extremes_agree_with_arrow_on_slices_with_nulls() -> Outcome {
    let whole = with_nulls(40_000);
    let without_nulls = Int64Array::new(whole.values().clone(), None);
    for array in [whole.slice(0, 40_000), whole.slice(13, 39_000), whole.slice(7, 20), without_nulls.slice(5, 999)] {
        let expected = (sum(&array), min(&array), max(&array));
        for device in [Device::cpu(), Device::auto()?] {
            let (total, least, most) = (Sum, Min, Max).reduce(&ArrowColumn::new(&array).upload(&device)?)?;
            assert_eq!((Some(total), Some(least), Some(most)), expected);
        }
    }
    Ok(())
}

#[test]
fn a_null_is_a_hole_that_keeps_its_position() -> Outcome {
    let device = Device::auto()?;
    let array = Float32Array::from_iter(noise(5000).into_iter().map(|v| (v > -1.0).then_some(v)));
    let (column, holes) = (ArrowColumn::new(&array).upload(&device)?, noise(5000));
    let holes = view(&holes).filter(lambda!(|v| v > -1.0));
    assert_eq!((Sum, ArgMin).reduce(&column)?, (Sum, ArgMin).reduce(holes)?);
    let nothing = Float32Array::new_null(9);
    assert!(matches!(Min.reduce(&ArrowColumn::new(&nothing).upload(&device)?), Err(Error::Empty { .. })));
    Ok(())
}

#[test]
fn lists_are_segments_and_a_null_one_is_empty() -> Outcome {
    let (device, items) = (Device::auto()?, with_nulls(3003).slice(3, 3000));
    let lengths = [5, 0, 1000, 17, 1, 1977].map(|len| Some(vec![Some(0i64); len]));
    let (field, offsets, ..) = ListArray::from_iter_primitive::<Int64Type, _, _>(lengths).into_parts();
    for items in [Int64Array::new(items.values().clone(), None), items] {
        let nulls = vec![true, true, true, false, true, true];
        let lists = ListArray::new(field.clone(), offsets.clone(), std::sync::Arc::new(items), Some(nulls.into()));
        let lists = lists.slice(1, 5);
        let sum_of = |list: Option<arrow_array::ArrayRef>| sum(list?.as_primitive::<Int64Type>());
        let expected: Vec<i64> = lists.iter().map(|list| sum_of(list).unwrap_or(0)).collect();
        let column = ArrowColumn::list_items::<Int64Type>(&lists)?.upload(&device)?;
        assert_eq!(Sum.reduce(column.segments(lists.value_offsets()))?.to_vec()?, expected);
        assert!(lists.is_null(2) && lists.value_length(2) > 0);
    }
    Ok(())
}

#[test]
fn a_slice_of_lists_has_only_its_own_items() -> Outcome {
    let rows = [vec![Some(100), None], vec![Some(1), Some(2)], vec![Some(200)]].map(Some);
    let lists = ListArray::from_iter_primitive::<Int64Type, _, _>(rows).slice(1, 1);
    let column = ArrowColumn::list_items::<Int64Type>(&lists)?.upload(&Device::auto()?)?;
    assert_eq!(Sum.reduce(&column)?, 3);
    assert_eq!(column.segments(lists.value_offsets()).with(Max).collect()?.to_vec()?, [(1, 2), (2, 2)]);
    Ok(())
}

#[test]
fn lists_of_another_type_and_columns_of_another_device_are_errors() -> Outcome {
    let lists = LargeListArray::from_iter_primitive::<Int64Type, _, _>([Some([Some(1), None])]);
    assert!(ArrowColumn::list_items::<Float32Type>(&lists).is_err_and(|error| error.to_string().contains("Int64")));
    let (column, device) = (ArrowColumn::list_items::<Int64Type>(&lists)?, Device::auto()?);
    let outcome = Sum.reduce_into(&column, &mut device.filled(1, 0i64)?);
    assert_eq!(matches!(outcome, Err(Error::DeviceMismatch { .. })), device.is_gpu());
    Ok(())
}

#[test]
fn an_item_whose_key_is_null_is_in_no_group() -> Outcome {
    let device = Device::auto()?;
    let keys = Int64Array::from(vec![Some(9), Some(1), None, Some(1), Some(0), Some(1)]).slice(1, 5);
    let items = Float32Array::from(vec![Some(1.0), Some(2.0), None, Some(8.0), Some(16.0)]);
    let (keys, items) = (ArrowColumn::new(&keys).upload(&device)?, ArrowColumn::new(&items).upload(&device)?);
    assert_eq!(Sum.reduce(items.by_key(&keys, 2))?.to_vec()?, [8.0, 17.0]);
    assert_eq!(Min.reduce(items.by_key(&keys, 2))?.to_vec()?, [8.0, 1.0]);
    let (found, sums) = Sum.reduce(items.group_by(&keys))?;
    assert_eq!((found.to_vec()?, sums.to_vec()?), (vec![0, 1], vec![8.0, 17.0]));
    Ok(())
}

#[test]
fn dictionary_keys_and_list_offsets_group_scans_stages_and_selection() -> Outcome {
    use arrow_array::{DictionaryArray, types::Int8Type};
    let device = Device::auto()?;
    let shops: DictionaryArray<Int8Type> = [Some("b"), Some("a"), None, Some("b"), Some("b")].into_iter().collect();
    let sales = Int64Array::from(vec![Some(5), Some(7), Some(100), None, Some(1)]);
    let (keys, sales) = (ArrowColumn::new(shops.keys()).upload(&device)?, ArrowColumn::new(&sales).upload(&device)?);
    let by_shop = || sales.by_key(&keys, shops.values().len());
    assert_eq!(by_shop().scan(Sum).collect()?.to_vec()?, [5, 7, 0, 5, 6]);
    assert_eq!(by_shop().with(Sum).collect()?.to_vec()?, [(5, 6), (7, 7), (100, 0), (1, 6)]);
    assert_eq!(by_shop().median()?.to_vec()?, [3.0, 7.0]);

    let rows = [Some(vec![Some(4), None, Some(9)]), None, Some(vec![Some(2)])];
    let lists = ListArray::from_iter_primitive::<Int64Type, _, _>(rows);
    let items = ArrowColumn::list_items::<Int64Type>(&lists)?.upload(&device)?;
    assert_eq!(items.segments(lists.value_offsets()).scan(Sum).collect()?.to_vec()?, [4, 4, 13, 2]);
    assert_eq!(items.segments(lists.value_offsets()).top_k(1)?.counts.to_vec()?, [1, 0, 1]);
    let largest = Max.then(lambda!(|top: i64| Some(top))).or(None).reduce(items.segments(lists.value_offsets()))?;
    assert_eq!(Int64Array::from(largest.to_vec()?), Int64Array::from(vec![Some(9), None, Some(2)]));
    Ok(())
}
