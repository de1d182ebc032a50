//! S5: intervals around the clipped mean C = c + S g + shift, and the median of such means.
//!
//! The kept draws are within m·tv of stationary ones in total variation, so an event that has
//! probability β − m·tv from a stationary start has at most β from the real one.

use super::mean::ln_stationary_error;
use super::variance::ln_deviation;
use super::{
    ChainConstants, MARGIN, Moment, Schedule, Split, Tail, start_total_variation, upper_from_ln,
};
use crate::numeric::last_true;
use crate::quantity::{Confidence, SpectralGap, require};
use crate::{Error, Result};

/// The largest number of groups whose median can be taken.
pub const MAX_GROUPS: u32 = 999;

/// ln(β − m·tv), or NaN if the start uses up the failure probability.
pub(crate) fn ln_stationary_share(failure: f64, chains: f64, distance: f64) -> f64 {
    let share = failure - chains * distance;
    if share > 0.0 { share.ln() } else { f64::NAN }
}

fn checked_share(chain: &ChainConstants, schedule: Schedule, failure: f64) -> Result<f64> {
    let distance = start_total_variation(chain, schedule.burn_in)?;
    let ln_share = ln_stationary_share(failure, schedule.chains, distance);
    if ln_share.is_nan() {
        return Err(Error::input(
            "S5 needs chains × distance from stationarity to be below 1 − level: burn in longer",
        ));
    }
    Ok(ln_share)
}

/// S5(a): P(|C − πf| > T(a/√(β − m·tv), 1)) ≤ β, by Chebyshev's inequality for S g.
///
/// Under a norm the radius is (a²/(β − m·tv))^θ F. It belongs to the mean clipped at the level
/// returned, and does not hold for the plain mean.
///
/// ```
/// use tailbound::bound::{ChainConstants, Schedule, Tail, clipped_radius};
/// use tailbound::quantity::{Confidence, SpectralGap, StartRatio};
/// let chain = ChainConstants::new(SpectralGap::new(1.0)?, StartRatio::STATIONARY);
/// let schedule = Schedule::new(0.0, 20_000.0, 1.0)?;
/// let split = clipped_radius(&chain, &Tail::norm(1.5, 1.0)?, schedule, Confidence::new(0.95)?)?;
/// assert!((split.bound - 0.1).abs() < 1e-9);
/// # Ok::<(), tailbound::Error>(())
/// ```
///
/// # Errors
/// When nothing is known about the start, or m·tv ≥ β.
pub fn clipped_radius(
    chain: &ChainConstants,
    tail: &Tail,
    schedule: Schedule,
    confidence: Confidence,
) -> Result<Split> {
    let ln_share = checked_share(chain, schedule, confidence.failure())?;
    Ok(tail.clip(ln_deviation(chain.gap, schedule) - ln_share / 2.0))
}

/// S5(b): from a stationary start, the root mean square error of C is at most T(a, 1).
pub fn clipped_rmse(gap: SpectralGap, tail: &Tail, schedule: Schedule) -> Split {
    match tail {
        // A finite level even at p = 2, which `clipped_mean_error` relies on.
        Tail::Moment(moment) => moment.split_ln(ln_deviation(gap, schedule), 0.0),
        _ => tail.clip(ln_deviation(gap, schedule)),
    }
}

/// S5(b): from any start, E|C − πf| ≤ T(a, 1) + 2L·m·tv, as C ranges over a length of 2L.
///
/// # Errors
/// When nothing is known about the start.
pub fn clipped_mean_error(
    chain: &ChainConstants,
    tail: &Tail,
    schedule: Schedule,
) -> Result<Split> {
    let distance = schedule.chains * start_total_variation(chain, schedule.burn_in)?;
    let split = clipped_rmse(chain.gap, tail, schedule);
    let start = if distance > 0.0 { 2.0 * split.level * distance } else { 0.0 };
    Ok(Split { bound: split.bound + start, ..split })
}

/// S5(c): P(|S f − πf| > E (β − m·tv)^(−1/p)) ≤ β for the plain mean, by Markov's inequality.
///
/// # Errors
/// As for [`clipped_radius`].
pub fn plain_radius(
    chain: &ChainConstants,
    moment: Moment,
    schedule: Schedule,
    confidence: Confidence,
) -> Result<f64> {
    let ln_share = checked_share(chain, schedule, confidence.failure())?;
    let ln_error = ln_stationary_error(chain.gap, moment, schedule);
    Ok(upper_from_ln(ln_error - ln_share / moment.exponent.get()))
}

/// P(Binomial(G, b) > G/2) as a function of b, rounded up.
fn majority_probability(groups: u32) -> Result<impl Fn(f64) -> f64> {
    let holds = groups % 2 == 1 && groups <= MAX_GROUPS;
    require(holds, "the number of groups", groups.into(), "odd and at most 999")?;
    let minority = groups / 2;
    let ways: f64 = (1..=minority).map(|j| f64::from(groups + 1 - j) / f64::from(j)).product();
    let ln_ways = ways.ln();
    let below_half = move |b: f64| {
        let (mut term, mut sum) = (1.0, 1.0);
        for j in minority + 1..groups {
            term *= f64::from(groups - j) / f64::from(j + 1) * b / (1.0 - b);
            sum += term;
        }
        sum * (ln_ways + f64::from(minority) * (b * (1.0 - b)).ln()).exp() * b
    };
    Ok(move |b: f64| {
        let exact = match b {
            _ if groups == 1 => return b,
            ..=0.5 => below_half(b),
            _ => 1.0 - below_half(1.0 - b),
        };
        (exact * (1.0 + MARGIN)).min(1.0)
    })
}

/// S5(d): the median of G independent estimates, each of which misses with probability at most b,
/// misses with probability at most P(Binomial(G, b) > G/2).
///
/// # Errors
/// Unless G is odd and at most [`MAX_GROUPS`], and b is a probability.
pub fn median_failure(groups: u32, failure: f64) -> Result<f64> {
    require((0.0..=1.0).contains(&failure), "a group's failure probability", failure, "in [0, 1]")?;
    Ok(majority_probability(groups)?(failure))
}

/// S5(d): the confidence that each of G groups needs for their median to have `confidence`.
///
/// # Errors
/// Unless G is odd and at most [`MAX_GROUPS`].
pub fn group_failure(groups: u32, confidence: Confidence) -> Result<Confidence> {
    let majority = majority_probability(groups)?;
    if groups == 1 {
        return Ok(confidence);
    }
    Confidence::from_failure(last_true(1e-100, 1.0, |b| majority(b) <= confidence.failure()))
}
