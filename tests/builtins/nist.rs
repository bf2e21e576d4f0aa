//! Two of NIST's Statistical Reference Datasets for univariate summary statistics, which are public data:
//! <https://www.itl.nist.gov/div898/strd/univ/homepage.html>. The certified values are NIST's too.

use crate::support::{reduced, singles};
use gpured::ops::{Mean, Std};

/// Michelson's measurements of the speed of light in 1879, in thousands of kilometres a second.
const MICHELSO: &str = "
    299.85 299.74 299.90 300.07 299.93 299.85 299.95 299.98 299.98 299.88
    300.00 299.98 299.93 299.65 299.76 299.81 300.00 300.00 299.96 299.96
    299.96 299.94 299.96 299.94 299.88 299.80 299.85 299.88 299.90 299.84
    299.83 299.79 299.81 299.88 299.88 299.83 299.80 299.79 299.76 299.80
    299.88 299.88 299.88 299.86 299.72 299.72 299.62 299.86 299.97 299.95
    299.88 299.91 299.85 299.87 299.84 299.84 299.85 299.84 299.84 299.84
    299.89 299.81 299.81 299.82 299.80 299.77 299.76 299.74 299.75 299.76
    299.91 299.92 299.89 299.86 299.88 299.72 299.84 299.85 299.85 299.78
    299.89 299.84 299.78 299.81 299.76 299.81 299.79 299.81 299.82 299.85
    299.87 299.87 299.81 299.74 299.81 299.94 299.95 299.80 299.81 299.87";

/// Radu Mavrodineanu's measurements of a filter's transmittance.
const MAVRO: &str = "
    2.0018 2.0017 2.0018 2.0019 2.0018 2.0017 2.0015 2.0014 2.0015 2.0015
    2.0017 2.0018 2.0018 2.0019 2.0019 2.0021 2.0020 2.0016 2.0014 2.0013
    2.0013 2.0015 2.0015 2.0016 2.0015 2.0014 2.0013 2.0014 2.0015 2.0014
    2.0015 2.0016 2.0015 2.0016 2.0019 2.0020 2.0020 2.0021 2.0022 2.0023
    2.0024 2.0025 2.0027 2.0026 2.0026 2.0026 2.0027 2.0026 2.0025 2.0024";

#[track_caller]
fn assert_digits(actual: impl Into<f64>, certified: f64, least: f64) {
    let digits = -((actual.into() - certified) / certified).abs().log10();
    assert!((digits * 10.0).round() / 10.0 >= least, "{digits:.2} digits of {certified} are right, and not {least}");
}

/// The digits are NumPy's, and all that rounding the items to a float leaves.
#[test]
fn the_deviation_has_the_digits_of_two_passes() {
    let sets =
        [(MICHELSO, 299.8524, 0.079_010_547_819_051_8, 13.8), (MAVRO, 2.001_856, 0.000_429_123_454_003_053, 13.1)];
    for (text, mean, deviation, digits) in sets {
        let items: Vec<f64> = text.split_whitespace().map(|item| item.parse().unwrap()).collect();
        let (double, single) =
            (reduced(&(Mean, Std::sample()), &items), reduced(&(Mean, Std::sample()), &singles(&items)));
        assert_digits(double.0, mean, 15.0);
        assert_digits(double.1, deviation, digits);
        assert_digits(single.0, mean, 6.9);
        assert_digits(single.1, deviation, 4.7);
    }
}
