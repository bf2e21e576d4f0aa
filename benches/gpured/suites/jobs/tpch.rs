//! TPC-H queries 1 and 6, to the host. The columns are drawn at random from the standard's ranges, with `f64` for money.

use gpured::ops::Sum;
use gpured::prelude::*;

use crate::check::near;
use crate::data::scramble;
use crate::error::Result;
use crate::race::Race;
use crate::trial::Trial;

const ROWS: usize = 1 << 24;
const TOLERANCE: f64 = 1e-9;

/// Three return flags by two line statuses.
const GROUPS: usize = 6;

/// A number below `bound` for one cell of the table.
fn draw(row: u64, column: u64, bound: u64) -> u64 {
    (scramble(8 * row + column) >> 32) % bound
}

/// In days from the start of 1992.
fn ship_date(row: u64) -> i32 {
    draw(row, 0, 2526) as i32
}

fn quantity(row: u64) -> f64 {
    (1 + draw(row, 1, 50)) as f64
}

fn price(row: u64) -> f64 {
    (90_000 + draw(row, 2, 10_400_000)) as f64 / 100.0
}

fn discount(row: u64) -> f64 {
    draw(row, 3, 11) as f64 / 100.0
}

fn tax(row: u64) -> f64 {
    draw(row, 4, 9) as f64 / 100.0
}

fn return_flag(row: u64) -> u8 {
    draw(row, 5, 3) as u8
}

fn line_status(row: u64) -> u8 {
    draw(row, 6, 2) as u8
}

/// What a row adds to query 6, if the query selects it.
#[device]
fn forgone_revenue(ship_date: i32, quantity: f64, price: f64, discount: f64) -> Option<f64> {
    let selected = (731..1096).contains(&ship_date) && (0.05..=0.07).contains(&discount) && quantity < 24.0;
    selected.then_some(price * discount)
}

pub fn query_6(trial: &mut Trial<'_>) -> Result {
    let (data, rows) = (trial.data, trial.data.count(ROWS));
    let (dates, quantities) = (data.upload(rows, ship_date)?, data.upload(rows, quantity)?);
    let (prices, discounts) = (data.upload(rows, price)?, data.upload(rows, discount)?);
    let query = || {
        let table = dates.zip(&quantities).zip(prices.zip(&discounts));
        Sum.reduce(table.filter_map(lambda!(|((date, quantity), (price, discount))| {
            forgone_revenue(date, quantity, price, discount)
        })))
    };
    let of_row = |row| forgone_revenue(ship_date(row), quantity(row), price(row), discount(row));
    let expected: f64 = (0..rows as u64).filter_map(of_row).sum();
    near("the revenue", query()?, expected, TOLERANCE * expected)?;
    Race::new(|| Ok(query().map(drop)?)).waits().floor_and_frameworks(rows * (4 + 3 * 8)).run(trial)
}

/// Query 1 leaves out what was shipped later.
const LAST_SHIP_DATE: i32 = 2436;

/// What a row adds to its group in query 1. The last term counts the rows, from which the query's averages follow.
#[device]
fn pricing_terms(quantity: f64, price: f64, discount: f64, tax: f64) -> [f64; 6] {
    let discounted = price * (1.0 - discount);
    [quantity, price, discounted, discounted * (1.0 + tax), discount, 1.0]
}

pub fn query_1(trial: &mut Trial<'_>) -> Result {
    let (data, rows) = (trial.data, trial.data.count(ROWS));
    let (dates, quantities) = (data.upload(rows, ship_date)?, data.upload(rows, quantity)?);
    let (prices, discounts, taxes) = (data.upload(rows, price)?, data.upload(rows, discount)?, data.upload(rows, tax)?);
    let (flags, statuses) = (data.upload(rows, return_flag)?, data.upload(rows, line_status)?);
    let query = || {
        let group =
            lambda!(|(date, (flag, status)): (i32, (u8, u8))| (date <= LAST_SHIP_DATE).then_some(2 * flag + status));
        let (keys, amounts) =
            (dates.zip(flags.zip(&statuses)).filter_map(group), quantities.zip(&prices).zip(discounts.zip(&taxes)));
        let terms = lambda!(|((quantity, price), (discount, tax)): ((f64, f64), (f64, f64))| pricing_terms(
            quantity, price, discount, tax
        ));
        let mut totals = [[0.0; 6]; GROUPS];
        Sum.of(terms).reduce_into(amounts.by_key(keys, GROUPS), &mut totals).map(|()| totals)
    };

    let mut expected = [[0.0; 6]; GROUPS];
    for row in (0..rows as u64).filter(|&row| ship_date(row) <= LAST_SHIP_DATE) {
        let totals = &mut expected[usize::from(return_flag(row) * 2 + line_status(row))];
        let terms = pricing_terms(quantity(row), price(row), discount(row), tax(row));
        totals.iter_mut().zip(terms).for_each(|(total, term)| *total += term);
    }
    for (&got, &expected) in query()?.as_flattened().iter().zip(expected.as_flattened()) {
        near("a total", got, expected, TOLERANCE * expected)?;
    }
    Race::new(|| Ok(query().map(drop)?)).waits().floor_and_frameworks(rows * (4 + 2 + 4 * 8)).run(trial)
}
