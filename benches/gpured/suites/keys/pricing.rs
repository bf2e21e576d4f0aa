//! TPC-H query 1 as examples/tpch.rs has it, in exact decimals and to the host, over columns that are drawn at random.

use gpured::ops::{Count, Sum};
use gpured::prelude::*;
use rayon::prelude::*;

use crate::check::same;
use crate::data::scramble;
use crate::error::Result;
use crate::race::Race;
use crate::trial::Trial;

/// Those of the table `lineitem` at scale factor 10.
const ROWS: usize = 59_986_052;

/// Three return flags by two line statuses.
const GROUPS: usize = 6;

/// In days from the start of 1992.
const LAST_SHIP_DATE: i32 = 2436;

/// The bounds of the date, the flag, the status, and in hundredths the quantity, price, discount and tax.
const BOUNDS: [u64; 7] = [2526, 3, 2, 5000, 10_500_000, 11, 9];

#[device]
fn cell(row: u64, column: u64, bound: u64) -> i64 {
    ((scramble(8 * row + column) >> 32) % bound) as i64
}

#[device]
fn terms(quantity: i64, price: i64, discount: i64, tax: i64) -> [i64; 5] {
    let discounted = price * (100 - discount);
    [quantity, price, discounted, discounted * (100 + tax), discount]
}

pub fn query_1(trial: &mut Trial<'_>) -> Result {
    let rows = trial.data.count(ROWS) as u64;
    let column = |number: u64| {
        let bound = BOUNDS[number as usize];
        trial.data.device.range(rows).map(lambda!(|row| cell(row, number, bound)))
    };
    let small = |number| column(number).map(lambda!(|value| value as u8)).collect();
    let (dates, flags, statuses) = (column(0).map(lambda!(|date| date as i32)).collect()?, small(1)?, small(2)?);
    let [quantities, prices, discounts, taxes] = [3, 4, 5, 6].map(|number| column(number).collect());
    let (quantities, prices, discounts, taxes) = (quantities?, prices?, discounts?, taxes?);
    let query = || {
        let group =
            lambda!(|(date, (flag, status)): (i32, (u8, u8))| (date <= LAST_SHIP_DATE).then_some(2 * flag + status));
        let (keys, amounts) =
            (dates.zip(flags.zip(&statuses)).filter_map(group), quantities.zip(&prices).zip(discounts.zip(&taxes)));
        let items = amounts.map(lambda!(|((quantity, price), (discount, tax))| terms(quantity, price, discount, tax)));
        let mut totals = [([0; 5], 0); GROUPS];
        (Sum, Count).reduce_into(items.by_key(keys, GROUPS), &mut totals).map(|()| totals)
    };

    let of_last_group = (0..rows).into_par_iter().filter_map(|row| {
        let [date, flag, status, quantity, price, discount, tax] =
            std::array::from_fn(|at| cell(row, at as u64, BOUNDS[at]));
        (date <= LAST_SHIP_DATE.into() && (flag, status) == (2, 1)).then(|| (terms(quantity, price, discount, tax), 1))
    });
    let add = |a: ([i64; 5], u64), b: ([i64; 5], u64)| (std::array::from_fn(|at| a.0[at] + b.0[at]), a.1 + b.1);
    same("the last group", query()?[GROUPS - 1], of_last_group.reduce(Default::default, add))?;
    Race::new(|| Ok(query().map(drop)?)).waits().floor(Some(3.0), rows as usize * (4 + 2 + 4 * 8)).run(trial)
}
