//! Discounted returns and an exponential moving average, both as one linear recurrence, and the largest drawdown.

use gpured::ops::{Max, Product, Sum};
use gpured::{Result, prelude::*};

/// The step `state = keep * state + add`.
#[derive(Clone, Copy, Value)]
struct Step {
    keep: f64,
    add: f64,
}

/// Two steps in turn are one step. From a state of 0, it ends at its `add`.
#[reduction(finish = |step: Step| -> f64 { step.add })]
fn recurrence(first: Step, second: Step) -> Step {
    Step { keep: first.keep * second.keep, add: first.add * second.keep + second.add }
}

const DISCOUNT: f64 = 0.99;
const SMOOTHING: f64 = 0.05;
const WINDOW: usize = 20;

/// A day's price over that of the day before.
#[device]
fn growth(day: u64) -> f64 {
    let mixed = (day + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    1.0 + (((mixed ^ (mixed >> 29)).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 40) as f64 / 16_777_216.0 - 0.5) / 500.0
}

fn run(days: usize) -> Result<()> {
    let device = Device::auto()?;
    let growths = device.range(days as u64).map(lambda!(|day| growth(day)));
    let prices = growths.scan(Product).collect()?;

    // A day's return is its reward and the discounted return of the next, so the scan runs from the end.
    let rewards = growths.map(lambda!(|growth| Step { keep: DISCOUNT, add: growth - 1.0 }));
    let returns = rewards.scan(Recurrence).from_end().collect()?.to_vec()?;
    let smoothing = prices.map(lambda!(|price| Step { keep: 1.0 - SMOOTHING, add: SMOOTHING * price }));
    let averages = smoothing.scan(Recurrence).collect()?.to_vec()?;
    let window_sums = Sum.reduce(prices.windows(WINDOW))?.to_vec()?;
    let drawdown = Max.reduce(prices.scan(Max).zip(&prices).map(lambda!(|(peak, price)| 1.0 - price / peak)))?;
    println!(
        "{days} days on {device}: the first return is {:.5}, the last averages are {:.4} and {:.4}, and the largest drawdown is {:.1}%",
        returns[0],
        averages[days - 1],
        window_sums[days - WINDOW] / WINDOW as f64,
        100.0 * drawdown
    );

    // Plain loops round in another order, and so agree only closely.
    let (prices, is_near) = (prices.to_vec()?, |a: f64, b: f64| (a - b).abs() < 1e-9);
    let first_return = (0..days as u64).rev().fold(0.0, |later, day| growth(day) - 1.0 + DISCOUNT * later);
    let last_average = prices.iter().fold(0.0, |average, price| average + SMOOTHING * (price - average));
    let (_, deepest) = prices
        .iter()
        .fold((0.0f64, 0.0f64), |(peak, deepest), &price| (peak.max(price), deepest.max(1.0 - price / peak)));
    assert!(
        is_near(returns[0], first_return) && is_near(averages[days - 1], last_average) && is_near(drawdown, deepest)
    );
    assert!(is_near(window_sums[days - WINDOW], prices[days - WINDOW..].iter().sum()));
    Ok(())
}

fn main() -> Result<()> {
    run(1_000_000)
}

#[test]
fn agrees_with_plain_loops() -> Result<()> {
    run(10_000)
}
