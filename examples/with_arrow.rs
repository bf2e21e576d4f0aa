//! Reduces an Arrow array with nulls, and each list of a list array.

use arrow_array::{Float64Array, ListArray, types::Float64Type};
use gpured::ops::{ArgMax, Max};
use gpured::{ArrowColumn, prelude::*};

fn main() -> gpured::Result<()> {
    let prices = Float64Array::from(vec![Some(3.5), None, Some(9.0)]);
    println!("the dearest: {:?}", ArgMax.reduce(&ArrowColumn::new(&prices))?);

    let baskets = [Some(vec![Some(3.5), None]), None, Some(vec![Some(1.0), Some(2.0)])];
    let baskets = ListArray::from_iter_primitive::<Float64Type, _, _>(baskets);
    let items = ArrowColumn::list_items::<Float64Type>(&baskets)?.upload(&Device::auto()?)?;
    // As in Arrow, a list with no items gives a null.
    let dearest = Max.then(lambda!(|price: f64| Some(price))).or(None::<f64>);
    let maxima = Float64Array::from(dearest.reduce(items.segments(baskets.value_offsets()))?.to_vec()?);
    println!("the dearest of each basket: {maxima:?}");
    Ok(())
}
