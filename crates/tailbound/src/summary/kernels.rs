//! The inner loops, as plain arithmetic on fixed lanes compiled for each instruction set.
//!
//! The order of operations is fixed and nothing is fused, so every processor gives the same bits.

use fearless_simd::{Level, dispatch};

const WIDTH: usize = 16;

/// How many lags [`lagged_products`] takes in one pass.
pub(super) const LAGS: usize = 4;

/// The sum of `term` over the values.
#[inline]
pub(super) fn sum_by(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (blocks, rest) = values.as_chunks::<WIDTH>();
    let mut sums = [0.0; WIDTH];
    for block in blocks {
        for (sum, &value) in sums.iter_mut().zip(block) {
            *sum += term(value);
        }
    }
    sums.iter().sum::<f64>() + rest.iter().map(|&value| term(value)).sum::<f64>()
}

pub(super) fn mean(values: &[f64]) -> f64 {
    sum_by(values, |value| value) / values.len() as f64
}

/// The mean, and the variance with divisor count − 1.
pub(super) fn moments(values: &[f64]) -> (f64, f64) {
    let mean = mean(values);
    (mean, sum_by(values, |value| (value - mean).powi(2)) / (values.len() - 1) as f64)
}

/// Σ x(t) x(t + lag) for the [`LAGS`] lags from `first` on.
pub(super) fn lagged_products(values: &[f64], first: usize) -> [f64; LAGS] {
    const STEP: usize = 8;
    let later = values.get(first..).unwrap_or_default();
    let whole = later.len().saturating_sub(LAGS - 1) / STEP * STEP;
    let sums = dispatch!(Level::new(), _ => {
        let mut sums = [[0.0; STEP]; LAGS];
        let blocks = values[..whole].as_chunks::<STEP>().0;
        for (block, window) in blocks.iter().zip(later.windows(STEP + LAGS - 1).step_by(STEP)) {
            for (lag, sum) in sums.iter_mut().enumerate() {
                for lane in 0..STEP {
                    sum[lane] += block[lane] * window[lag + lane];
                }
            }
        }
        sums
    });
    std::array::from_fn(|lag| {
        let rest = values[whole..].iter().zip(later.iter().skip(whole + lag));
        sums[lag].iter().sum::<f64>() + rest.map(|(a, b)| a * b).sum::<f64>()
    })
}

/// The mean of ln(1 + θ y) for each θ > −1, over values y in [0, 1].
///
/// One logarithm of a running product stands in for a logarithm per term.
pub(super) fn mean_logs(thetas: &[f64], values: &[f64]) -> Vec<f64> {
    const FRACTION: u64 = (1 << 52) - 1;
    let mut means = Vec::with_capacity(thetas.len());
    for group in thetas.chunks(WIDTH) {
        let mut lanes = [0.0; WIDTH];
        lanes[..group.len()].copy_from_slice(group);
        let (products, exponents) = dispatch!(Level::new(), _ => {
            let (mut products, mut exponents) = ([1.0; WIDTH], [0i64; WIDTH]);
            for run in values.chunks(16) {
                for value in run {
                    for lane in 0..WIDTH {
                        products[lane] *= 1.0 + lanes[lane] * value;
                    }
                }
                for lane in 0..WIDTH {
                    let bits = f64::to_bits(products[lane]);
                    exponents[lane] += (bits >> 52) as i64 - 1023;
                    products[lane] = f64::from_bits(bits & FRACTION | 1f64.to_bits());
                }
            }
            (products, exponents)
        });
        means.extend(group.iter().enumerate().map(|(lane, &theta)| {
            // Outside this range the product loses its digits, or overflows within one run.
            let sum = if (1e-5..1e18).contains(&theta.abs()) {
                products[lane].ln() + exponents[lane] as f64 * std::f64::consts::LN_2
            } else {
                values.iter().map(|value| (theta * value).ln_1p()).sum()
            };
            sum / values.len() as f64
        }));
    }
    means
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lagged_products_match_the_definition_at_every_length() {
        for length in 0..40 {
            let values: Vec<f64> = (0..length).map(|i| f64::from(i * i % 7) - 3.0).collect();
            for first in [0, 4, 36] {
                let direct = |lag: usize| {
                    values.iter().zip(values.iter().skip(first + lag)).map(|(a, b)| a * b).sum()
                };
                assert_eq!(
                    lagged_products(&values, first),
                    std::array::from_fn::<f64, 4, _>(direct)
                );
            }
        }
    }

    #[test]
    fn mean_logs_match_the_definition_at_extreme_parameters() {
        let values: Vec<f64> = (1..=1000).map(|i| f64::from(i) / 1000.0).collect();
        let thetas = [-0.999_999, -0.3, -1e-12, 2e-5, 1.0, 9e17, 1e200];
        for (theta, fast) in thetas.iter().zip(mean_logs(&thetas, &values)) {
            let direct = values.iter().map(|y| (theta * y).ln_1p()).sum::<f64>() / 1000.0;
            assert!((fast / direct - 1.0).abs() < 1e-10, "{theta}: {fast} against {direct}");
        }
    }
}
