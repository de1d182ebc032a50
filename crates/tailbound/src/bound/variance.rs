//! S0: the variance of a mean over stationary chains.

use super::{Schedule, upper_from_ln};
use crate::Result;
use crate::numeric::root;
use crate::quantity::{MAX_COUNT, SpectralGap, whole};

/// τ_n for any real n ≥ 1.
fn tau(gap: SpectralGap, draws: f64) -> f64 {
    let (g, lambda) = (gap.get(), 1.0 - gap.get());
    if draws * g >= 0.25 {
        return 1.0
            + 2.0 * lambda * (1.0 + (draws * gap.ln_contraction()).exp_m1() / (draws * g)) / g;
    }
    // The closed form cancels here. Sum C(n, j) (−gap)^(j−2) / n over j ≥ 2 instead.
    let (mut term, mut series) = ((draws - 1.0) / 2.0, 0.0);
    for j in 2..32 {
        series += term;
        term *= -g * (draws - f64::from(j)) / f64::from(j + 1);
    }
    1.0 + 2.0 * lambda * series
}

/// ln a, where a² = τ_n / (mn).
pub(super) fn ln_deviation(gap: SpectralGap, schedule: Schedule) -> f64 {
    ((tau(gap, schedule.draws) / schedule.draws).ln() - schedule.chains.ln()) / 2.0
}

/// The real n at which ln(τ_n / n) falls to `ln_variance`; infinite beyond [`MAX_COUNT`].
pub(crate) fn draws_for_variance(gap: SpectralGap, ln_variance: f64) -> f64 {
    // τ_n is below its limit (2 − gap)/gap, so this many draws are enough.
    let ln_enough = ((2.0 - gap.get()) / gap.get()).ln() - ln_variance;
    if ln_enough > MAX_COUNT.ln() || ln_enough.is_nan() {
        return f64::INFINITY;
    }
    root(0.0, ln_enough.max(0.0), |ln| ln_variance + ln - tau(gap, ln.exp()).ln()).exp()
}

/// τ_n = 1 + 2 Σ (1 − k/n) λᵏ over 0 < k < n: the worst autocorrelation time of n draws.
///
/// ```
/// use tailbound::{bound::autocorrelation_time, quantity::SpectralGap};
/// let time = autocorrelation_time(SpectralGap::new(0.5)?, 2.0)?;
/// assert!((time - 1.5).abs() < 1e-9);
/// # Ok::<(), tailbound::Error>(())
/// ```
///
/// # Errors
/// Unless `draws` is a positive whole number.
pub fn autocorrelation_time(gap: SpectralGap, draws: f64) -> Result<f64> {
    Ok(upper_from_ln(tau(gap, whole("the number of draws", draws, 1)?).ln()))
}

/// S0: from a stationary start, Var(S g) ≤ a² Var_π(g) with a² = τ_n / (mn). Returns a².
pub fn variance_factor(gap: SpectralGap, schedule: Schedule) -> f64 {
    upper_from_ln(2.0 * ln_deviation(gap, schedule))
}
