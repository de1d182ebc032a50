//! The choice of δ in Theorem 2: N(δ), δ̂ of equation (5), and δ*.

use std::f64::consts::LN_2;

use super::{theorem2_burn_in, theorem2_terms};
use crate::bound::{ChainConstants, Moment, upper_from_ln};
use crate::numeric::{ln_add, minimize};
use crate::quantity::positive;
use crate::{Error, Result};

/// N(δ) = n(δ) + n₀(δ) of Tables 1 and 2, not rounded: the exact root of Theorem 2's bound at
/// `error`, plus Theorem 2's burn-in.
///
/// # Errors
/// Without a start ratio, or unless 0 < δ < p − 1 and the error is positive.
pub fn total_steps(chain: &ChainConstants, moment: Moment, error: f64, delta: f64) -> Result<f64> {
    let terms = theorem2_terms(chain.gap, moment, delta)?;
    let draws = upper_from_ln(terms.ln_draws_for(positive("the error", error)?));
    Ok(draws + theorem2_burn_in(chain, delta)?)
}

/// δ̂ = √(θ ln(64D) / ((16/ε)^q ln(16/ε))) of equation (5), where ε is the error over F.
///
/// # Errors
/// Where erratum E5 finds it undefined or inadmissible: D ≤ 1/64, ε ≥ 16 or δ̂ ≥ p − 1.
pub fn heuristic_delta(chain: &ChainConstants, moment: Moment, error: f64) -> Result<f64> {
    let refusal = |why: &str| {
        Err(Error::input(format!("the heuristic delta of (5) {why}; use the optimal delta")))
    };
    let ln_start = 6.0 * LN_2 + chain.start_ratio_for("Theorem 2")?.ln();
    let ln_accuracy = 4.0 * LN_2 + moment.norm.ln() - positive("the error", error)?.ln();
    if ln_start <= 0.0 {
        return refusal("needs a start ratio above 1/64");
    }
    if ln_accuracy <= 0.0 {
        return refusal("needs an error below 16 times the norm");
    }
    let rate = moment.exponent.rate();
    match (((rate * ln_start / ln_accuracy).ln() - ln_accuracy / rate) / 2.0).exp() {
        0.0 => refusal("is below 1e-308 here"),
        delta if delta >= moment.exponent.get() - 1.0 => refusal("breaks p > 1 + delta here"),
        delta => Ok(delta),
    }
}

/// δ*, which minimises [`total_steps`].
///
/// From a stationary start N(δ) falls all the way to δ = 0, and 10⁻¹⁶ (p − 1) stands for that.
///
/// ```
/// use tailbound::bound::{ChainConstants, Moment, paper};
/// use tailbound::quantity::{SpectralGap, StartRatio};
/// let chain = ChainConstants::new(SpectralGap::new(0.01)?, StartRatio::new(1e30)?);
/// let delta = paper::optimal_delta(&chain, Moment::new(1.5, 1.0)?, 0.1)?;
/// assert_eq!(format!("{delta:.2e}"), "2.31e-3");
/// # Ok::<(), tailbound::Error>(())
/// ```
///
/// # Errors
/// Without a start ratio, or unless the error is positive.
pub fn optimal_delta(chain: &ChainConstants, moment: Moment, error: f64) -> Result<f64> {
    let room = moment.exponent.get() - 1.0;
    let least = 1e-16 * room;
    let terms = theorem2_terms(chain.gap, moment, least)?;
    let ln_draws = terms.ln_draws_for(positive("the error", error)?);
    if chain.start_ratio_for("Theorem 2")?.is_stationary() {
        return Ok(least);
    }
    // N is flat to 8 digits around its minimum, so its excess over n(0) is minimised instead:
    // n(δ) = n(0) (n(0)·gap)^(δ/(p − 1 − δ)). If n(0)·gap < 1, N itself has no such plateau.
    let ln_size = ln_draws + chain.gap.get().ln();
    let cost = |ln_delta: f64| {
        let delta = ln_delta.exp();
        let growth = ln_size * delta / (room - delta);
        let ln_kept = ln_draws + if ln_size > 0.0 { growth.exp_m1().ln() } else { growth };
        ln_add(ln_kept, theorem2_burn_in(chain, delta).map_or(f64::NAN, f64::ln))
    };
    Ok(minimize(-400.0, room.ln() - 1e-6, 16, 1e-8, cost).at.exp())
}
