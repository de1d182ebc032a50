//! S2: how far the density h = d(νP^n₀)/dπ of the first kept draw is from 1.

use std::f64::consts::LN_2;

use super::{ChainConstants, ln_decay, ln_power, upper_from_ln};
use crate::numeric::ln_add;
use crate::quantity::{Exponent, whole};
use crate::{Error, Result};

/// Logarithms of d ≥ ‖h − 1‖∞ and v ≥ ‖h − 1‖₂². Both hold for every later draw too.
#[derive(Clone, Copy)]
pub(super) struct Density {
    pub ln_sup: f64,
    pub ln_variance: f64,
}

impl Density {
    /// d = D, or (D + min(D, 1)) M α^n₀ if less for a reversible chain with n₀ ≥ 1;
    /// v = min(D min(D, 1) λ^(2n₀), d min(d, 1)).
    pub fn after(chain: &ChainConstants, burn_in: f64) -> Result<Self> {
        let ln_ratio = chain.start_ratio_for("a bound on the mean error")?.ln();
        let mut ln_sup = ln_ratio;
        if let Some(ln_distance) = ln_uniform_distance(chain, burn_in).filter(|_| chain.reversible)
        {
            ln_sup = ln_sup.min(ln_add(ln_ratio, ln_ratio.min(0.0)) + ln_distance);
        }
        let contracted =
            ln_ratio + ln_ratio.min(0.0) + 2.0 * ln_decay(chain.gap.ln_contraction(), burn_in);
        Ok(Self { ln_sup, ln_variance: contracted.min(ln_sup + ln_sup.min(0.0)) })
    }

    pub fn is_stationary(self) -> bool {
        self.ln_variance == f64::NEG_INFINITY
    }

    /// ln η, where η = v^θ d^(1−2θ) ≥ ‖h − 1‖_q.
    pub fn ln_deviation(self, rate: f64) -> f64 {
        rate * self.ln_variance + ln_power(self.ln_sup, 1.0 - 2.0 * rate)
    }

    /// ln Γ, where Γ = (1 + vφ)^(1/q) ≥ ‖h‖_q and φ = ((1 + d)^q − 1 − qd) / d².
    pub fn ln_factor(self, rate: f64) -> f64 {
        let (q, d) = (1.0 / rate, self.ln_sup.exp());
        let ln_base = ln_add(0.0, self.ln_sup);
        let ln_top = q * ln_base;
        let ln_phi = if ln_top < 1e-4 {
            // Taylor's remainder bounds φ from above where its numerator cancels.
            (q * (q - 1.0) / 2.0).ln() + (q - 2.0) * ln_base
        } else if ln_top < 30.0 {
            (ln_top.exp_m1() - q * d).ln() - 2.0 * self.ln_sup
        } else {
            let ln_linear = ln_add(0.0, q.ln() + self.ln_sup);
            ln_top + (-(ln_linear - ln_top).exp()).ln_1p() - 2.0 * self.ln_sup
        };
        rate * ln_add(0.0, self.ln_variance + ln_phi)
    }
}

/// ln(M α^n₀), which uniform ergodicity gives only for n₀ ≥ 1.
fn ln_uniform_distance(chain: &ChainConstants, burn_in: f64) -> Option<f64> {
    let uniform = chain.ergodicity.filter(|_| burn_in >= 1.0)?;
    Some(uniform.constant().ln() + ln_decay(uniform.ln_alpha(), burn_in))
}

/// S2: Γ ≥ ‖h‖_q, the factor by which one chain's start can raise the mean error.
///
/// # Errors
/// Without a start ratio, or unless `burn_in` is a whole number.
pub fn start_factor(chain: &ChainConstants, exponent: Exponent, burn_in: f64) -> Result<f64> {
    let density = Density::after(chain, whole("the burn-in", burn_in, 0)?)?;
    Ok(upper_from_ln(density.ln_factor(exponent.rate())))
}

/// S2: η ≥ ‖h − 1‖_q.
///
/// # Errors
/// As for [`start_factor`].
pub fn start_deviation(chain: &ChainConstants, exponent: Exponent, burn_in: f64) -> Result<f64> {
    let density = Density::after(chain, whole("the burn-in", burn_in, 0)?)?;
    Ok(upper_from_ln(density.ln_deviation(exponent.rate())))
}

/// S5: TV(νP^n₀, π) ≤ min(1, √(D min(D, 1)) λ^n₀ / 2, M α^n₀), the last for n₀ ≥ 1 and any start.
///
/// # Errors
/// With neither a start ratio nor (α, M), or unless `burn_in` is a whole number.
pub fn start_total_variation(chain: &ChainConstants, burn_in: f64) -> Result<f64> {
    whole("the burn-in", burn_in, 0)?;
    if chain.start_ratio.is_none() && chain.ergodicity.is_none() {
        return Err(Error::input(
            "nothing is known about the start: give a start ratio (0 for a stationary start), or \
             alpha and the ergodicity constant, which cover any start",
        ));
    }
    let by_density = chain.start_ratio.map_or(0.0, |ratio| {
        let ln_variance = ratio.ln() + ratio.ln().min(0.0);
        ln_variance / 2.0 + ln_decay(chain.gap.ln_contraction(), burn_in) - LN_2
    });
    let by_ergodicity = ln_uniform_distance(chain, burn_in).unwrap_or(0.0);
    Ok(upper_from_ln(by_density.min(by_ergodicity)).min(1.0))
}
