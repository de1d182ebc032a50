//! S1, S2, S4 and S7: the mean error e₁ = E|S f − πf| of the plain mean.

use std::f64::consts::LN_2;

use super::start::Density;
use super::variance::ln_deviation;
use super::{ChainConstants, Moment, PowerTail, Profile, Schedule, ln_decay, upper_from_ln};
use crate::numeric::ln_add;
use crate::quantity::{Exponent, SpectralGap, require};
use crate::{Error, Result};

/// ln E, where E = 2^(2/p−1) a^(2θ) F.
pub(super) fn ln_stationary_error(gap: SpectralGap, moment: Moment, schedule: Schedule) -> f64 {
    moment.ln_split_bound(ln_deviation(gap, schedule), LN_2)
}

/// S1: from a stationary start, e₁ ≤ e_p ≤ E = 2^(2/p−1) a^(2θ) F, with a² from S0.
///
/// This rate under a spectral gap alone (δ = 0 in the paper's Theorem 2) is due to Hofstadler,
/// [arXiv:2403.16920](https://arxiv.org/abs/2403.16920).
pub fn stationary_error(gap: SpectralGap, moment: Moment, schedule: Schedule) -> f64 {
    upper_from_ln(ln_stationary_error(gap, moment, schedule))
}

/// S2: from a start with a bounded density, e₁ ≤ Γᵐ E. The chain need not be reversible.
///
/// ```
/// use tailbound::bound::{ChainConstants, Moment, Schedule, mean_error};
/// use tailbound::quantity::{SpectralGap, StartRatio};
/// let chain = ChainConstants::new(SpectralGap::new(0.01)?, StartRatio::new(1e30)?);
/// assert!(mean_error(&chain, Moment::new(1.5, 1.0)?, Schedule::new(7400.0, 4e5, 1.0)?)? < 0.1);
/// # Ok::<(), tailbound::Error>(())
/// ```
///
/// # Errors
/// Without a start ratio.
pub fn mean_error(chain: &ChainConstants, moment: Moment, schedule: Schedule) -> Result<f64> {
    let ln_factor = Density::after(chain, schedule.burn_in)?.ln_factor(moment.exponent.rate());
    Ok(upper_from_ln(
        schedule.chains * ln_factor + ln_stationary_error(chain.gap, moment, schedule),
    ))
}

/// S2 in its simpler and weaker form: e₁ ≤ (1 + D λ^(2θn₀))ᵐ E.
///
/// # Errors
/// Without a start ratio.
pub fn mean_error_simple(
    chain: &ChainConstants,
    moment: Moment,
    schedule: Schedule,
) -> Result<f64> {
    let ln_decay = ln_decay(chain.gap.ln_contraction(), schedule.burn_in);
    let ln_excess = chain.start_ratio_for("S2")?.ln() + 2.0 * moment.exponent.rate() * ln_decay;
    let ln_start = schedule.chains * ln_add(0.0, ln_excess);
    Ok(upper_from_ln(ln_start + ln_stationary_error(chain.gap, moment, schedule)))
}

/// S4: under a power tail, e₁ ≤ T(a, 2) + ((1 + η)ᵐ − 1) E.
///
/// η and E are taken at `exponent`, which may be any p in (1, 2] below the tail index, or at the
/// best one if none is given.
///
/// # Errors
/// Without a start ratio, or when the exponent is not below the tail index.
pub fn tail_error(
    chain: &ChainConstants,
    tail: PowerTail,
    exponent: Option<Exponent>,
    schedule: Schedule,
) -> Result<f64> {
    let density = Density::after(chain, schedule.burn_in)?;
    let ln_a = ln_deviation(chain.gap, schedule);
    if let Some(p) = exponent {
        require(p.get() < tail.index(), "the exponent p", p.get(), "below the tail index")?;
    }
    let stationary = tail.split_ln(ln_a, LN_2).bound;
    if density.is_stationary() {
        return Ok(stationary);
    }
    let p = exponent.map_or_else(|| start_exponent(tail, density, ln_a), |p| p.get().min(2.0));
    let moment = tail.moment(p).ok_or_else(|| {
        Error::input("the tail index is too close to 1, or the scale too large, to bound a norm")
    })?;
    let ln_eta = density.ln_deviation(moment.exponent.rate());
    let growth = (schedule.chains * ln_add(0.0, ln_eta)).exp_m1();
    Ok(stationary + upper_from_ln(growth.ln() + moment.ln_split_bound(ln_a, LN_2)))
}

/// The p that minimises ηE: y = k/(k − p) solves y − 1 − ln y = ln(4d²/(va²)).
fn start_exponent(tail: PowerTail, density: Density, ln_a: f64) -> f64 {
    let target = (2.0 * (LN_2 + density.ln_sup - ln_a) - density.ln_variance).clamp(0.0, 1e6);
    let y = (0..3).fold(target + 2.0, |y: f64, _| target + 1.0 + y.ln());
    let index = tail.index();
    (index * (1.0 - 1.0 / y)).max(1.0 + (index - 1.0) / 100.0).min(2.0)
}

/// S7: under any profile, e₁ ≤ T(a (1 + v)^(m/2), 2) + T(√v, d), with v and d from S2.
///
/// Cauchy–Schwarz against the start's density bounds the clipped part. The remainder costs
/// 2‖r‖₁ + π((h − 1)₊ |f − c|), and a second split bounds the last term.
///
/// # Errors
/// Without a start ratio.
pub fn profile_error(chain: &ChainConstants, profile: &Profile, schedule: Schedule) -> Result<f64> {
    let density = Density::after(chain, schedule.burn_in)?;
    let ln_inflation = schedule.chains / 2.0 * ln_add(0.0, density.ln_variance);
    let mut ln = profile.ln_split_bound(ln_deviation(chain.gap, schedule) + ln_inflation, LN_2);
    if !density.is_stationary() {
        ln = ln_add(ln, profile.ln_split_bound(density.ln_variance / 2.0, density.ln_sup));
    }
    Ok(upper_from_ln(ln))
}
