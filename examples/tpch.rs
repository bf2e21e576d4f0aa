//! Queries 1 and 6 of TPC-H, in exact decimals, over the data of the `tpchgen` crate. At scale factor 1 it checks the
//! answers that the TPC publishes.
//!
//! `cargo run --release --features _tpchgen --example tpch [SCALE_FACTOR]`

use gpured::ops::{Count, Sum};
use gpured::prelude::*;
use rayon::prelude::*;
use tpchgen::distribution::Distributions;
use tpchgen::generators::LineItemGenerator;
use tpchgen::q_and_a::answers_sf1::{Q1_ANSWER, Q6_ANSWER};
use tpchgen::text::TextPool;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const RETURN_FLAGS: [&str; 3] = ["A", "N", "R"];
const LINE_STATUSES: [&str; 2] = ["F", "O"];

/// In days from the start of 1992: 90 days before 1 December 1998, and the year 1994.
const LAST_SHIP_DATE: i32 = 2436;
const YEAR: [i32; 2] = [731, 1096];

/// Those columns of the table that the queries read. Prices, discounts and taxes are in hundredths.
struct LineItems {
    ship_dates: Buffer<i32>,
    return_flags: Buffer<u8>,
    line_statuses: Buffer<u8>,
    quantities: Buffer<i64>,
    prices: Buffer<i64>,
    discounts: Buffer<i64>,
    taxes: Buffer<i64>,
}

impl LineItems {
    fn generate(device: &Device, scale_factor: f64) -> Result<Self> {
        const PARTS: i32 = 64;
        // No query reads the comments, so a little text will do for those.
        let distributions = Distributions::static_default();
        let text = TextPool::new(1 << 16, distributions);
        let part = |part| {
            LineItemGenerator::new_with_distributions_and_text_pool(scale_factor, part, PARTS, distributions, &text)
                .iter()
        };
        let code = |names: &[&str], name| names.iter().take_while(|&&known| known != name).count() as u8;
        let rows: Vec<_> = (1..=PARTS)
            .into_par_iter()
            .flat_map_iter(part)
            .map(|row| {
                let codes = [code(&RETURN_FLAGS, row.l_returnflag), code(&LINE_STATUSES, row.l_linestatus)];
                (
                    row.l_shipdate.into_inner(),
                    codes,
                    [row.l_quantity, row.l_extendedprice.0, row.l_discount.0, row.l_tax.0],
                )
            })
            .collect();
        let codes = |column: usize| device.upload(&rows.iter().map(|row| row.1[column]).collect::<Vec<_>>());
        let amounts = |column: usize| device.upload(&rows.iter().map(|row| row.2[column]).collect::<Vec<_>>());
        Ok(Self {
            ship_dates: device.upload(&rows.iter().map(|row| row.0).collect::<Vec<_>>())?,
            return_flags: codes(0)?,
            line_statuses: codes(1)?,
            quantities: amounts(0)?,
            prices: amounts(1)?,
            discounts: amounts(2)?,
            taxes: amounts(3)?,
        })
    }

    /// The pricing summary: a row of cells for each flag and status that occur together. It is one pass.
    fn query_1(&self) -> Result<Vec<Vec<String>>> {
        let keys = self.ship_dates.zip(self.return_flags.zip(&self.line_statuses));
        let keys =
            keys.filter_map(lambda!(|(date, (flag, status))| (date <= LAST_SHIP_DATE).then_some(2 * flag + status)));
        let amounts = self.quantities.zip(&self.prices).zip(self.discounts.zip(&self.taxes));
        // The last sums have six decimals, and would outgrow 64 bits near scale factor 80.
        let terms = amounts.map(lambda!(|((quantity, price), (discount, tax))| {
            let discounted = price * (100 - discount);
            [quantity, price, discounted, discounted * (100 + tax), discount].map(|term| term as i128)
        }));
        let totals = (Sum, Count).reduce(terms.by_key(keys, RETURN_FLAGS.len() * LINE_STATUSES.len()))?.to_vec()?;

        let row = |(key, ([quantity, price, discounted, charged, discount], count)): (usize, ([i128; 5], u64))| {
            let (names, rows) = ([RETURN_FLAGS[key / 2], LINE_STATUSES[key % 2]].map(String::from), i128::from(count));
            let sums = [(quantity, 1), (price, 100), (discounted, 10_000), (charged, 1_000_000)];
            let means = [(quantity, rows), (price, 100 * rows), (discount, 100 * rows)];
            names.into_iter().chain(sums.into_iter().chain(means).map(to_cents)).chain([count.to_string()]).collect()
        };
        Ok(totals.into_iter().enumerate().filter(|(_, (_, count))| *count > 0).map(row).collect())
    }

    /// The revenue that small discounts cost in one year.
    fn query_6(&self) -> Result<Vec<Vec<String>>> {
        let rows = self.ship_dates.zip(&self.quantities).zip(self.prices.zip(&self.discounts));
        let forgone = rows.filter_map(lambda!(|((date, quantity), (price, discount))| {
            let is_selected = (YEAR[0]..YEAR[1]).contains(&date) && (5..=7).contains(&discount) && quantity < 24;
            is_selected.then_some(price * discount)
        }));
        Ok(vec![vec![to_cents((Sum.reduce(forgone)?.into(), 10_000))]])
    }
}

/// A fraction that is not negative, rounded to two decimals.
fn to_cents((numerator, denominator): (i128, i128)) -> String {
    let cents = (200 * numerator + denominator) / (2 * denominator);
    format!("{}.{:02}", cents / 100, cents % 100)
}

/// The cells of a published answer, without its heading.
fn cells(answer: &str) -> Vec<Vec<&str>> {
    answer.trim().lines().skip(1).map(|row| row.split('|').map(str::trim).collect()).collect()
}

fn run(scale_factor: f64) -> Result<()> {
    let device = Device::auto()?;
    let table = LineItems::generate(&device, scale_factor)?;
    println!("{} line items on {device}", table.prices.len());
    for (query, rows, published) in [(1, table.query_1()?, Q1_ANSWER), (6, table.query_6()?, Q6_ANSWER)] {
        println!("Query {query}:");
        rows.iter().for_each(|row| println!("  {}", row.join(" ")));
        if scale_factor == 1.0 {
            assert_eq!(rows, cells(published));
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let scale_factor = std::env::args().nth(1).map_or(Some(1.0), |text| text.parse().ok());
    run(scale_factor
        .filter(|factor| (0.001..=100.0).contains(factor))
        .ok_or("the scale factor is a number from 0.001 to 100")?)
}

#[test]
fn gives_the_published_answers() -> Result<()> {
    run(1.0)
}
