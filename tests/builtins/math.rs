use crate::support::{assert_same, uniform, upload, words};
use gpured::{math, prelude::*};

macro_rules! against_std {
    ($($module:ident: $type:ident,)*) => {$(
        mod $module {
            use super::*;

            /// Random bit patterns, the range of `exp`, the neighbours of 1, subnormal numbers, and the edges.
            fn arguments(each: usize) -> Vec<$type> {
                let (most, least) = ($type::MAX.ln(), $type::from_bits(1).ln());
                let spans = [(least - 2.0, most + 2.0), (-1.0, 1.0), (0.5, 2.0), (0.999, 1.001), (0.0, $type::MIN_POSITIVE)];
                let edges = [0.0, 1.0, most, least, least - 0.7, $type::MIN_POSITIVE, $type::MAX, $type::INFINITY, $type::NAN];
                let spread = spans.into_iter().flat_map(|(low, high)| uniform(each, low.into(), high.into()));
                let near = edges.into_iter().flat_map(|edge| [edge.next_down(), edge, edge.next_up(), -edge]);
                words(each).map(|word| $type::from_bits(word as _)).chain(spread.map(|x| x as $type)).chain(near).collect()
            }

            #[test]
            fn exp_and_ln_are_within_two_ulp_of_std() {
                for x in arguments(200_000) {
                    for (name, ours, std) in [("exp", math::exp(x), x.exp()), ("ln", math::ln(x), x.ln())] {
                        let close = ours.to_bits().abs_diff(std.to_bits()) <= 2 && ours.is_finite() == std.is_finite();
                        assert!(close || (ours.is_nan() && std.is_nan()), "{name}({x:e}) is {ours:e}, not {std:e}");
                    }
                }
            }

            #[test]
            fn exact_values_are_exact() {
                assert_same([0.0, -0.0, $type::NEG_INFINITY].map(math::exp), [1.0, 1.0, 0.0]);
                assert_same([1.0, 0.0, -0.0].map(math::ln), [0.0, $type::NEG_INFINITY, $type::NEG_INFINITY]);
            }

            #[test]
            fn the_device_gives_the_bits_of_the_host() {
                let arguments = arguments(5_000);
                let results = upload(&arguments).map(lambda!(|x: $type| (math::exp(x), math::ln(x)))).collect();
                for (&x, (exp, ln)) in arguments.iter().zip(results.unwrap().to_vec().unwrap()) {
                    assert_same((x, exp, ln), (x, math::exp(x), math::ln(x)));
                }
            }
        }
    )*};
}

against_std! {
    single: f32,
    double: f64,
}
