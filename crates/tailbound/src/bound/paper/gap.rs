//! Section 3.2: chains with a spectral gap, reversible or not.

use std::f64::consts::LN_2;

use super::{OperatorBound, TwoTerms, require_burn_in, riesz_thorin};
use crate::bound::{ChainConstants, MARGIN, Moment, Schedule, ln_decay, upper_from_ln};
use crate::numeric::ln_add;
use crate::quantity::{Exponent, SpectralGap, require, whole};
use crate::{Error, Result};

fn require_delta(delta: f64) -> Result<f64> {
    require(delta > 0.0 && delta <= 1.0, "delta", delta, "above 0 and at most 1")
}

/// 1 − (1 + δ)/p, the order of convergence in Theorem 2.
fn order(exponent: Exponent, delta: f64) -> Result<f64> {
    let p = exponent.at_most_two().get();
    if require_delta(delta)? >= p - 1.0 {
        return Err(Error::input(format!(
            "Theorem 2 and inequality (10) need p > 1 + delta, with p at most 2, but p is {p} and \
             delta is {delta}; choose a smaller delta"
        )));
    }
    Ok((p - 1.0 - delta) / p)
}

/// ln(D λ^(power · n₀)).
fn ln_start(chain: &ChainConstants, burn_in: f64, power: f64, result: &str) -> Result<f64> {
    let ln_ratio = chain.start_ratio_for(result)?.ln();
    Ok(ln_ratio + ln_decay(chain.gap.ln_contraction(), power * burn_in))
}

/// Theorem 2's burn-in ln(64D/δ)/(δ·gap), or 0 if that is negative. It is not rounded.
///
/// # Errors
/// Without a start ratio, or unless 0 < δ ≤ 1.
pub fn theorem2_burn_in(chain: &ChainConstants, delta: f64) -> Result<f64> {
    let ln = 6.0 * LN_2 + chain.start_ratio_for("Theorem 2")?.ln() - require_delta(delta)?.ln();
    Ok(ln.max(0.0) / delta / chain.gap.get() * (1.0 + MARGIN))
}

/// The finer burn-in of section 3.2, which also suffices for Theorem 2's bound:
/// (1 + δ)/(2δ) · ln(32(1 + δ)D/δ)/ln(1/λ). It is 0 if that is negative, else at least 1.
///
/// # Errors
/// As for [`theorem2_burn_in`].
pub fn finer_burn_in(chain: &ChainConstants, delta: f64) -> Result<f64> {
    let spread = (1.0 + delta) / require_delta(delta)?;
    let ln = 5.0 * LN_2 + spread.ln() + chain.start_ratio_for("Theorem 2")?.ln();
    let steps = spread / 2.0 * ln / -chain.gap.ln_contraction() * (1.0 + MARGIN);
    Ok(if ln > 0.0 { steps.max(1.0) } else { 0.0 })
}

pub(crate) fn theorem2_terms(gap: SpectralGap, moment: Moment, delta: f64) -> Result<TwoTerms> {
    let rate = order(moment.exponent, delta)?;
    let ln_first = -rate * gap.get().ln();
    let terms = TwoTerms { ln_first, ln_second: 2.0 * ln_first, rate };
    Ok(terms.scaled(3.0 * LN_2 + moment.norm.ln()))
}

/// Theorem 2: e₁ ≤ 8F (y + y²) with y = (n·gap)^((1+δ)/p − 1), after [`theorem2_burn_in`].
///
/// ```
/// use tailbound::bound::{ChainConstants, Moment, Schedule, paper};
/// use tailbound::quantity::{SpectralGap, StartRatio};
/// let chain = ChainConstants::new(SpectralGap::new(0.01)?, StartRatio::new(1e30)?);
/// let schedule = Schedule::new(4e6, 1e8, 1.0)?;
/// assert!(paper::theorem2(&chain, Moment::new(1.5, 1.0)?, 0.002, schedule)? < 0.083);
/// # Ok::<(), tailbound::Error>(())
/// ```
///
/// # Errors
/// Without a start ratio, unless 0 < δ < p − 1, or when the burn-in is too short.
pub fn theorem2(
    chain: &ChainConstants,
    moment: Moment,
    delta: f64,
    schedule: Schedule,
) -> Result<f64> {
    let terms = theorem2_terms(chain.gap, moment, delta)?;
    require_burn_in(schedule.burn_in, theorem2_burn_in(chain, delta)?.ceil(), "Theorem 2")?;
    Ok(terms.at(schedule.draws))
}

pub(crate) fn eq10_terms(
    chain: &ChainConstants,
    moment: Moment,
    delta: f64,
    burn_in: f64,
) -> Result<TwoTerms> {
    let (rate, share) = (order(moment.exponent, delta)?, delta / (1.0 + delta));
    let ln_start = ln_start(chain, burn_in, 2.0 * share, "inequality (10)")?;
    let ln_front = LN_2 + (1.0 - 2.0 * rate) * (LN_2 + ln_add(0.0, LN_2 + ln_start));
    let ln_gap = chain.gap.get().ln();
    let ln_first = rate * (LN_2 - ln_gap);
    let ln_second = rate * (6.0 * LN_2 - share.ln() + ln_start - 2.0 * ln_gap);
    Ok(TwoTerms { ln_first, ln_second, rate }.scaled(ln_front + moment.norm.ln()))
}

/// Inequality (10): e₁ ≤ 2 (2 + 4x)^(1−2r) ((2/(n·gap))^r + (64x(1 + δ)/(δ n² gap²))^r) F, with
/// r = 1 − (1 + δ)/p and x = D λ^(2n₀δ/(1+δ)), for any burn-in.
///
/// # Errors
/// Without a start ratio, or unless 0 < δ < p − 1. (At δ = p − 1 it does not fall with n.)
pub fn eq10(chain: &ChainConstants, moment: Moment, delta: f64, schedule: Schedule) -> Result<f64> {
    Ok(eq10_terms(chain, moment, delta, schedule.burn_in)?.at(schedule.draws))
}

/// Proposition 5: e₂ ≤ √(2/(n·gap)) + 8 √(D p₂/(p₂ − 2)) λ^(n₀(p₂−2)/p₂)/(n·gap) for ‖f‖_p₂ ≤ 1.
///
/// # Errors
/// Without a start ratio, or unless 2 < p₂ ≤ 4.
pub fn proposition5(chain: &ChainConstants, p2: f64, schedule: Schedule) -> Result<f64> {
    require(p2 > 2.0 && p2 <= 4.0, "p2", p2, "above 2 and at most 4 for Proposition 5")?;
    let share = (p2 - 2.0) / p2;
    let ln_start = ln_start(chain, schedule.burn_in, 2.0 * share, "Proposition 5")?;
    let ln_size = schedule.draws.ln() + chain.gap.get().ln();
    let ln_second = 3.0 * LN_2 + (ln_start - share.ln()) / 2.0 - ln_size;
    Ok(upper_from_ln(ln_add((LN_2 - ln_size) / 2.0, ln_second)))
}

/// 2(p₁ − 1)/p₁.
fn decay_power(p1: f64) -> Result<f64> {
    require((1.0..=2.0).contains(&p1), "p1", p1, "from 1 to 2")?;
    Ok(2.0 * (p1 - 1.0) / p1)
}

/// Lemma 6: e₁ ≤ 2 + 4D λ^(2n₀(p₁−1)/p₁) for ‖f‖_p₁ ≤ 1.
///
/// # Errors
/// Without a start ratio, or unless 1 ≤ p₁ ≤ 2.
pub fn lemma6(chain: &ChainConstants, p1: f64, burn_in: f64) -> Result<f64> {
    let ln_start = ln_start(chain, whole("the burn-in", burn_in, 0)?, decay_power(p1)?, "Lemma 6")?;
    Ok(upper_from_ln(LN_2 + ln_add(0.0, LN_2 + ln_start)))
}

/// Inequality (11), in its first and finer form: ‖Pⁿ − E_π‖ ≤ 2^(2/p₁−1) λ^(2n(p₁−1)/p₁) on L_p₁.
///
/// # Errors
/// Unless 1 ≤ p₁ ≤ 2 and n is a positive whole number.
pub fn eq11(gap: SpectralGap, p1: f64, steps: f64) -> Result<f64> {
    let (power, steps) = (decay_power(p1)?, whole("the number of steps", steps, 1)?);
    Ok(upper_from_ln((1.0 - power) * LN_2 + ln_decay(gap.ln_contraction(), power * steps)))
}

/// Lemma 7: e_q ≤ 2 M₁^(1−t) M₂^t for ‖f‖_p ≤ 1, with M₁ from Lemma 6 and M₂ from Proposition 5.
/// The result's `target` is q.
///
/// # Errors
/// Those of both, or unless p₁ ≤ p ≤ p₂.
pub fn lemma7(
    chain: &ChainConstants,
    [p1, p2]: [f64; 2],
    p: f64,
    schedule: Schedule,
) -> Result<OperatorBound> {
    let first =
        OperatorBound { source: p1, target: 1.0, norm: lemma6(chain, p1, schedule.burn_in)? };
    let second =
        OperatorBound { source: p2, target: 2.0, norm: proposition5(chain, p2, schedule)? };
    require((p1..=p2).contains(&p), "the exponent p", p, "from p1 to p2 for Lemma 7")?;
    riesz_thorin(first, second, (p2 / (p2 - p1) * (p - p1) / p).min(1.0))
}
