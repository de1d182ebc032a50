//! Section 3.1: reversible, uniformly ergodic chains.

use std::f64::consts::LN_2;

use super::{TwoTerms, require_burn_in};
use crate::bound::{ChainConstants, MARGIN, Moment, Schedule, ln_decay, ln_power, upper_from_ln};
use crate::numeric::ln_add;
use crate::quantity::{Ergodicity, StartRatio, whole};
use crate::{Error, Result};

fn hypotheses(chain: &ChainConstants, result: &str) -> Result<(Ergodicity, StartRatio)> {
    let needs = |what: &str| {
        Error::input(format!("{result} needs {what}; the sharp bound and Theorem 2 do not"))
    };
    if !chain.reversible {
        return Err(needs("a reversible chain (--reversible, if yours is)"));
    }
    let uniform = chain.ergodicity;
    let uniform =
        uniform.ok_or_else(|| needs("uniform ergodicity (--alpha and --ergodicity-constant)"))?;
    Ok((uniform, chain.start_ratio_for(result)?))
}

/// Erratum E3: ergodicity says nothing about step 0 unless M ≥ 1.
fn least_burn_in(uniform: Ergodicity, ratio: StartRatio) -> f64 {
    f64::from(uniform.constant() < 1.0 && !ratio.is_stationary())
}

/// ln(2 M D α^n₀) and ln(1 − α).
fn ln_start(chain: &ChainConstants, burn_in: f64, result: &str) -> Result<(f64, f64)> {
    let (uniform, ratio) = hypotheses(chain, result)?;
    require_burn_in(burn_in, least_burn_in(uniform, ratio), result)?;
    let ln = LN_2 + uniform.constant().ln() + ratio.ln() + ln_decay(uniform.ln_alpha(), burn_in);
    Ok((ln, uniform.one_minus_alpha().ln()))
}

/// Theorem 1's burn-in: ln(2MD)/(1 − α) rounded up, at least 0, and at least 1 if M < 1 and D > 0.
///
/// # Errors
/// Unless the chain is reversible, uniformly ergodic and has a start ratio; so for all of 3.1.
pub fn theorem1_burn_in(chain: &ChainConstants) -> Result<f64> {
    let (uniform, ratio) = hypotheses(chain, "Theorem 1")?;
    let steps = (LN_2 + uniform.constant().ln() + ratio.ln()) / uniform.one_minus_alpha();
    Ok((steps.max(0.0) * (1.0 + MARGIN)).ceil().max(least_burn_in(uniform, ratio)))
}

pub(crate) fn theorem1_terms(chain: &ChainConstants, moment: Moment) -> Result<TwoTerms> {
    let (uniform, _) = hypotheses(chain, "Theorem 1")?;
    let rate = moment.exponent.rate();
    let ln_first = -rate * chain.gap.get().ln();
    let ln_second = -2.0 * rate * uniform.one_minus_alpha().ln();
    Ok(TwoTerms { ln_first, ln_second, rate }.scaled(2.0 * LN_2 + moment.norm.ln()))
}

/// Theorem 1: e₁ ≤ 4F/(n·gap)^θ + 4F/(n(1 − α))^(2θ), after [`theorem1_burn_in`].
///
/// ```
/// use tailbound::bound::{Moment, Schedule, paper, samplers};
/// let independent = samplers::independence_metropolis(1.0, None)?;
/// let error = paper::theorem1(&independent, Moment::new(2.0, 1.0)?, Schedule::new(0.0, 100.0, 1.0)?)?;
/// assert!((error - 0.44).abs() < 1e-9);
/// # Ok::<(), tailbound::Error>(())
/// ```
///
/// # Errors
/// As for [`theorem1_burn_in`], or when the burn-in is shorter than that.
pub fn theorem1(chain: &ChainConstants, moment: Moment, schedule: Schedule) -> Result<f64> {
    require_burn_in(schedule.burn_in, theorem1_burn_in(chain)?, "Theorem 1")?;
    Ok(theorem1_terms(chain, moment)?.at(schedule.draws))
}

pub(crate) fn eq6_terms(chain: &ChainConstants, moment: Moment, burn_in: f64) -> Result<TwoTerms> {
    let (ln_start, ln_mixing) = ln_start(chain, burn_in, "inequality (6)")?;
    let rate = moment.exponent.rate();
    let ln_front = ln_power(LN_2 + ln_add(0.0, ln_start), 1.0 - 2.0 * rate);
    let ln_first = rate * (LN_2 - chain.gap.get().ln());
    let ln_second = rate * (LN_2 + ln_start - 2.0 * ln_mixing);
    Ok(TwoTerms { ln_first, ln_second, rate }.scaled(ln_front + moment.norm.ln()))
}

/// Inequality (6): e_p ≤ (2 + 2x)^(1−2θ) ((2/(n·gap))^θ + (2x/(n(1 − α))²)^θ) F, x = 2MDα^n₀.
///
/// # Errors
/// As for [`theorem1_burn_in`], or for a burn-in of 0 when M < 1 and D > 0.
pub fn eq6(chain: &ChainConstants, moment: Moment, schedule: Schedule) -> Result<f64> {
    Ok(eq6_terms(chain, moment, schedule.burn_in)?.at(schedule.draws))
}

/// Proposition 3: e₂ ≤ √(2/(n·gap)) + 2√(MDα^n₀)/(n(1 − α)) for ‖f‖₂ ≤ 1.
///
/// # Errors
/// As for [`eq6`].
pub fn proposition3(chain: &ChainConstants, schedule: Schedule) -> Result<f64> {
    hypotheses(chain, "Proposition 3")?;
    // At p = 2 the interpolation that gives (6) returns this proposition unchanged.
    eq6(chain, Moment::new(2.0, 1.0)?, schedule)
}

/// Lemma 4: e₁ ≤ 2 + 4MDα^n₀ for ‖f‖₁ ≤ 1.
///
/// # Errors
/// As for [`eq6`].
pub fn lemma4(chain: &ChainConstants, burn_in: f64) -> Result<f64> {
    let (ln_start, _) = ln_start(chain, whole("the burn-in", burn_in, 0)?, "Lemma 4")?;
    Ok(upper_from_ln(LN_2 + ln_add(0.0, ln_start)))
}
