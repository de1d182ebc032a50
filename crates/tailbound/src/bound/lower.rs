//! S6: errors that no bound can go below, for the worst f with ‖f‖_p ≤ F and π without atoms.
//!
//! The worst f is a spike of height F w^(−1/p) on a set of mass w, and the worst chain is
//! K = λI + gap·π, started from π. Results are rounded down.

use super::{MARGIN, Moment, Schedule};
use crate::Result;
use crate::numeric::{last_true, minimize};
use crate::quantity::{Confidence, SpectralGap, require, whole};

fn lower_from_ln(moment: Moment, ln: f64) -> f64 {
    (moment.norm.ln() + ln).exp() * (1.0 - MARGIN)
}

/// S6(i): any method that reads n values of f has a mean error of at least (1 − n/J) J^−θ F for
/// each whole J > n. This is the paper's (2), with the explicit constant c = θ^θ/(1 + θ)^(1+θ) as n
/// grows.
///
/// ```
/// use tailbound::bound::{Moment, lower};
/// assert!(lower::any_algorithm(Moment::new(1.5, 1.0)?, 100.0)? > 0.1);
/// # Ok::<(), tailbound::Error>(())
/// ```
///
/// # Errors
/// Unless `evaluations` is a positive whole number.
pub fn any_algorithm(moment: Moment, evaluations: f64) -> Result<f64> {
    let (rate, n) = (moment.exponent.rate(), whole("the number of draws", evaluations, 1)?);
    let best = (n * (1.0 + rate) / rate).min(f64::MAX);
    let ln_error = |cells: f64| (-n / cells).ln_1p() - rate * cells.ln();
    Ok(lower_from_ln(moment, ln_error(best.floor()).max(ln_error(best.ceil()))))
}

/// ln P(no chain visits a set of mass w) = m ln((1 − w)(1 − gap·w)^(n−1)).
fn ln_unseen(gap: SpectralGap, schedule: Schedule, mass: f64) -> f64 {
    schedule.chains * ((-mass).ln_1p() + (schedule.draws - 1.0) * (-gap.get() * mass).ln_1p())
}

/// m (1 + (n − 1) gap), the expected number of fresh draws from π.
fn refreshes(gap: SpectralGap, schedule: Schedule) -> f64 {
    schedule.chains * (1.0 + (schedule.draws - 1.0) * gap.get())
}

/// S6(iii): any estimator built from the kept draws has a mean error of at least
/// F w^θ P(the spike is unseen), here at w = θ/(θ + m(1 + (n − 1) gap)).
pub fn any_estimator(gap: SpectralGap, moment: Moment, schedule: Schedule) -> f64 {
    let rate = moment.exponent.rate();
    let mass = rate / (rate + refreshes(gap, schedule));
    lower_from_ln(moment, rate * mass.ln() + ln_unseen(gap, schedule, mass))
}

/// S6(iii) for intervals: for one of ±f, any estimator is off by F w^θ with half the probability
/// that the spike is unseen. Returns the largest such radius at which that exceeds 1 − level.
pub fn any_interval(
    gap: SpectralGap,
    moment: Moment,
    schedule: Schedule,
    confidence: Confidence,
) -> f64 {
    let ln_needed = (2.0 * (confidence.failure() + f64::EPSILON)).ln() + MARGIN;
    let mass = last_true(0.0, 1.0, |mass| ln_unseen(gap, schedule, mass) > ln_needed);
    lower_from_ln(moment, moment.exponent.rate() * mass.ln())
}

/// S6(ii): the mean error of the plain mean of one chain for the spike of the given `mass`.
///
/// Exact if n·w ≤ 2048 and n·w·gap is below about 15; otherwise a lower bound, within 0.1% while
/// n·w·gap is near 1, where the worst spike lies.
///
/// # Errors
/// Unless `draws` is a positive whole number and 0 < mass < 1.
pub fn spike_error(gap: SpectralGap, moment: Moment, draws: f64, mass: f64) -> Result<f64> {
    require(mass > 0.0 && mass < 1.0, "the spike's mass", mass, "between 0 and 1")?;
    let draws = whole("the number of draws", draws, 1)?;
    Ok(Spike { gap: gap.get(), draws, mass }.error(moment, 2048.0))
}

/// S6(ii) at the worst mass: the plain mean of one chain has at least this mean error.
///
/// # Errors
/// Unless `draws` is a positive whole number.
pub fn plain_mean(gap: SpectralGap, moment: Moment, draws: f64) -> Result<f64> {
    let scale = refreshes(gap, Schedule::new(0.0, draws, 1.0)?);
    let most = (scale / 2.0).min(3.0);
    let spike = |visits: f64| Spike { gap: gap.get(), draws, mass: visits / scale };
    let worst = minimize(most / 1e3, most, 2, most / 500.0, |x| -spike(x).error(moment, 128.0));
    spike_error(gap, moment, draws, worst.at / scale)
}

struct Spike {
    gap: f64,
    draws: f64,
    mass: f64,
}

impl Spike {
    /// As E Z = 0, e₁ = 2F w^θ Σ (1 − j/(nw)) P(N = j) over j < nw, with N the draws in the spike.
    fn error(&self, moment: Moment, blocks: f64) -> f64 {
        let expected = self.draws * self.mass;
        let last = expected.ceil() - 1.0;
        let width = (last / blocks).ceil();
        let mut shortfall = (1.0 - self.mass) * self.stays_out(self.draws - 1.0);
        for block in 0..(last / width).ceil() as u32 {
            let first = 1.0 + f64::from(block) * width;
            let count = width.min(last - first + 1.0);
            let end = first + count - 1.0;
            shortfall +=
                count * (1.0 - first.midpoint(end) / expected) * self.least_mass(first, end);
        }
        lower_from_ln(moment, moment.exponent.rate() * self.mass.ln() + (2.0 * shortfall).ln())
    }

    fn stays_out(&self, steps: f64) -> f64 {
        (steps * (-self.gap * self.mass).ln_1p()).exp()
    }

    /// A lower bound on P(N = j) for first ≤ j ≤ last, which is exact if the two are equal.
    ///
    /// With x = gap·w, y = gap·(1 − w), o = n − j and cᵢ = C(o − 1, i) (x/(1 − x))ⁱ, paths with k runs
    /// in the spike have mass b_k (1 − x)^(o−1) ((1 − w)(y c_k + 2x c_(k−1)) + w x c_(k−2)). Here
    /// b_k = P(Binomial(j − 1, y) = k − 1) is log-concave in j, so it is least at an end, and the
    /// other factors are monotone in j.
    fn least_mass(&self, first: f64, last: f64) -> f64 {
        let outside = 1.0 - self.mass;
        let (enter, leave) = (self.gap * self.mass, self.gap * outside);
        let (enter_odds, leave_odds) = (enter / (1.0 - enter), leave / (1.0 - leave));
        let gaps = self.draws - last - 1.0;
        let mut breaks = [first, last].map(|j| (j, ((j - 1.0) * (-leave).ln_1p()).exp()));
        let mut ways = [0.0, 1.0, gaps * enter_odds];
        let mut total = 0.0;
        for runs in (1..=60).map(f64::from) {
            let placements =
                outside * (leave * ways[2] + 2.0 * enter * ways[1]) + self.mass * enter * ways[0];
            let term = breaks[0].1.min(breaks[1].1) * placements;
            total += term;
            if term <= 1e-14 * total {
                break;
            }
            breaks = breaks.map(|(j, mass)| (j, mass * (j - runs) * leave_odds / runs));
            ways =
                [ways[1], ways[2], ways[2] * ((gaps - runs).max(0.0) * enter_odds / (runs + 1.0))];
        }
        (total * self.stays_out(self.draws - first - 1.0)).max(0.0)
    }
}
