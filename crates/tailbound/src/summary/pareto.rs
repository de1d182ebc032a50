//! Generalised Pareto fits by Zhang and Stephens' (2009) likelihood-weighted grid.

use super::{Series, kernels};

/// The (shape, scale) of ascending excesses over a threshold, of which `quartile` is the lower
/// quartile. Grid points with a shape below `least_shape` get no weight.
pub(super) fn fit(mut excesses: Vec<f64>, quartile: usize, least_shape: f64) -> (f64, f64) {
    let count = excesses.len();
    let largest = excesses[count - 1];
    excesses.iter_mut().for_each(|excess| *excess /= largest);
    let points = 30 + count.isqrt();
    let spacing = 1.0 / (3.0 * excesses[quartile].max(1e-300));
    let thetas: Vec<f64> = (0..points)
        .map(|point| ((points as f64 / (point as f64 + 0.5)).sqrt() - 1.0) * spacing - 1.0)
        .collect();
    let likelihoods: Vec<f64> = (thetas.iter().zip(kernels::mean_logs(&thetas, &excesses)))
        .map(|(theta, shape)| {
            let counts = shape >= least_shape && shape != 0.0;
            if counts { count as f64 * ((theta / shape).ln() - shape) } else { f64::NEG_INFINITY }
        })
        .collect();
    let peak = likelihoods.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let (mut weighted, mut total) = (0.0, 0.0);
    for (theta, likelihood) in thetas.iter().zip(likelihoods).filter(|pair| pair.1 > peak - 40.0) {
        let weight = (likelihood - peak).exp();
        weighted += weight * theta;
        total += weight;
    }
    let theta = weighted / total;
    let shape = kernels::mean_logs(&[theta], &excesses)[0];
    (shape, largest * if shape == 0.0 { kernels::mean(&excesses) } else { shape / theta })
}

impl Series<'_> {
    /// The Pareto k of Vehtari, Simpson, Gelman, Yao and Gabry (2024): the larger of the two tails'
    /// shapes, fitted to a number of draws that depends on the tail ESS.
    pub fn pareto_khat(&self, ess_tail: f64) -> Option<f64> {
        let total = self.sorted.len() as f64;
        let length =
            if ess_tail > 225.0 { 3.0 * (total * total / ess_tail).sqrt() } else { total / 5.0 };
        self.pareto_khat_of(length as usize)
    }

    /// The Pareto k from the given number of draws in each tail.
    pub fn pareto_khat_of(&self, length: usize) -> Option<f64> {
        if !self.has_diagnostics() {
            return None;
        }
        let total = self.sorted.len();
        let length = length.max(5).min(total / 2);
        let quartile = (length + 2) / 4 - 1;
        let shape = |cutoff: f64, tail: &mut dyn Iterator<Item = &f64>| {
            let excesses: Vec<f64> =
                tail.map(|value| (value * self.scale - cutoff * self.scale).abs()).collect();
            (excesses[quartile] > excesses[0]).then(|| fit(excesses, quartile, f64::NEG_INFINITY).0)
        };
        let right =
            shape(self.sorted[total - length - 1], &mut self.sorted[total - length..].iter());
        let left = shape(self.sorted[length], &mut self.sorted[..length].iter().rev());
        let larger = left.into_iter().chain(right).reduce(f64::max)?;
        // A weak prior worth ten draws pulls the shape towards 1/2.
        Some((length as f64 * larger + 5.0) / (length as f64 + 10.0))
    }
}
