//! Statistics of draws that carry block or importance weights.

use super::series::MAD_SCALE;
use super::{MeanInterval, Series, kernels};

/// A series with a weight for each draw.
///
/// The self-normalised mean m errs, to first order, by the plain mean of the terms w (x − m) with
/// the weights scaled to average 1. Its interval is theirs, and so sees the tail of the weights.
#[derive(Clone, Debug)]
pub struct Weighted<'a> {
    series: &'a Series<'a>,
    weights: &'a [f64],
    mean: f64,
}

impl<'a> Weighted<'a> {
    /// Pairs draws with weights that are not negative and average 1.
    ///
    /// # Panics
    /// When there is not one weight per draw.
    pub fn new(series: &'a Series<'a>, weights: &'a [f64]) -> Self {
        assert_eq!(weights.len(), series.values.len(), "one weight per draw");
        let centre = series.median() * series.scale;
        let terms = series.values.iter().zip(weights).map(|(x, w)| w * (x * series.scale - centre));
        let mean = (centre + terms.sum::<f64>() / weights.len() as f64) / series.scale;
        Self { series, weights, mean }
    }

    /// The weighted mean.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The weighted standard deviation, which equal weights make the usual one.
    pub fn sd(&self) -> f64 {
        let (scale, total) = (self.series.scale, self.weights.len() as f64);
        let pairs = self.series.values.iter().zip(self.weights);
        let squares: f64 = pairs.map(|(x, w)| w * (x * scale - self.mean * scale).powi(2)).sum();
        (squares / (total - kernels::sum_by(self.weights, |w| w * w) / total)).sqrt() / scale
    }

    /// The first of the ascending (value, position) pairs by which the weight reaches a share.
    fn reach(&self, ascending: impl Iterator<Item = (f64, u32)>, share: f64) -> f64 {
        let (mut missing, mut last) = (share * self.weights.len() as f64, f64::NAN);
        for (value, position) in ascending.filter(|&(_, at)| self.weights[at as usize] > 0.0) {
            (missing, last) = (missing - self.weights[position as usize], value);
            if missing <= 0.0 {
                break;
            }
        }
        last
    }

    /// The least draw at or below which lies the given share of the weight.
    pub fn quantile(&self, probability: f64) -> f64 {
        let series = self.series;
        self.reach(series.sorted.iter().copied().zip(series.order.iter().copied()), probability)
    }

    /// The weighted median absolute deviation, scaled like [`Series::mad`].
    pub fn mad(&self) -> f64 {
        let median = self.quantile(0.5);
        let mut distances: Vec<(f64, u32)> =
            self.series.values.iter().map(|value| (value - median).abs()).zip(0..).collect();
        distances.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        MAD_SCALE * self.reach(distances.into_iter(), 0.5)
    }

    /// The terms w (x − m), whose plain mean has the error of the weighted one.
    pub fn terms(&self) -> Vec<f64> {
        let term = |(x, w): (&f64, &f64)| (w * (x - self.mean)).clamp(f64::MIN, f64::MAX);
        self.series.values.iter().zip(self.weights).map(term).collect()
    }

    /// The interval for the weighted mean, from the series of its [`Weighted::terms`].
    pub fn interval(&self, terms: &Series, level: f64) -> Option<MeanInterval> {
        Some(terms.interval(level)?.moved_to(self.mean))
    }
}
