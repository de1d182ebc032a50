//! The search over burn-in and draws that every bound shares.
//!
//! Searches only propose. A plan's error is always the bound itself at the plan's whole numbers,
//! so a search that misses the optimum costs steps and never validity.

use super::{Estimator, Plan, Theorem};
use crate::bound::{Moment, Tail};
use crate::numeric::{Minimum, least_whole, minimize, minimize_whole, root};
use crate::quantity::MAX_COUNT;
use crate::{Error, Result};

/// A validated goal.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Error(f64),
    Budget(f64),
    Length(f64),
    /// Burn-in and draws.
    Fixed(f64, f64),
}

/// What a plan reports besides its numbers of steps.
pub(super) struct Method {
    pub bound: Theorem,
    pub estimator: Estimator,
    pub delta: Option<f64>,
    pub p: Option<f64>,
}

/// One bound with every parameter chosen but the burn-in and the number of draws.
pub(super) trait Route {
    /// The number of chains, over all groups.
    fn chains(&self) -> f64;

    /// The bound, infinite where it does not apply. It does not grow with either argument.
    fn error(&self, burn_in: f64, draws: f64) -> f64;

    fn method(&self, burn_in: f64, draws: f64) -> Method;

    /// The real number of draws that reaches `error`, as a function of the burn-in.
    fn draws_for(&self, error: f64) -> impl Fn(f64) -> f64 {
        move |burn_in| {
            let top = MAX_COUNT.ln();
            let ln = root(0.0, top, |ln| error.ln() - self.error(burn_in, ln.exp()).ln());
            if ln < top { ln.exp() } else { f64::INFINITY }
        }
    }

    /// The burn-in, if the bound prescribes one and gains nothing from more.
    fn prescribed_burn_in(&self) -> Option<f64> {
        None
    }

    /// The burn-ins worth searching for about this many draws: up to where the start is forgotten.
    fn burn_ins(&self, draws: f64) -> [f64; 2] {
        if let Some(recipe) = self.prescribed_burn_in() {
            return [recipe, recipe];
        }
        let limit = self.error(MAX_COUNT, draws) * (1.0 + 1e-14);
        let forgotten = least_whole(0.0, MAX_COUNT, |burn_in| self.error(burn_in, draws) <= limit);
        [0.0, forgotten.unwrap_or(0.0)]
    }

    /// The best burn-in and its cost: total steps for a target error, else the error.
    fn optimum(&self, target: Target) -> Minimum {
        const CELLS: u32 = 12;
        match self.per_chain(target) {
            Target::Error(error) => {
                let draws = self.draws_for(error);
                let [low, high] = self.burn_ins(draws(MAX_COUNT).min(MAX_COUNT));
                let best = minimize_whole(low, high, CELLS, |burn_in| burn_in + draws(burn_in));
                Minimum { value: best.value * self.chains(), ..best }
            }
            Target::Length(length) | Target::Budget(length) => {
                let [low, high] = self.burn_ins(length.max(1.0));
                let high = high.min(length.next_down().floor());
                if low > high {
                    return Minimum { at: low, value: f64::INFINITY };
                }
                minimize_whole(low, high, CELLS, |burn_in| self.error(burn_in, length - burn_in))
            }
            Target::Fixed(burn_in, draws) => {
                Minimum { at: burn_in, value: self.error(burn_in, draws) }
            }
        }
    }

    /// The plan at the optimum, if its error and its size are finite.
    fn plan(&self, target: Target) -> Option<Plan> {
        let best = Some(self.optimum(target)).filter(|best| best.value.is_finite())?;
        let burn_in = best.at;
        let draws = match self.per_chain(target) {
            Target::Error(error) => {
                least_whole(1.0, MAX_COUNT, |draws| self.error(burn_in, draws) <= error)?
            }
            Target::Length(length) | Target::Budget(length) => length - burn_in,
            Target::Fixed(_, draws) => draws,
        };
        let Method { bound, estimator, delta, p } = self.method(burn_in, draws);
        let (chains, error) = (self.chains(), self.error(burn_in, draws));
        let total_steps = chains * (burn_in + draws);
        let plan = Plan { burn_in, draws, chains, total_steps, error, bound, estimator, delta, p };
        total_steps.is_finite().then_some(plan)
    }

    /// The target with a budget shared out among the chains.
    fn per_chain(&self, target: Target) -> Target {
        match target {
            Target::Budget(steps) => Target::Length((steps / self.chains()).floor()),
            other => other,
        }
    }
}

/// The norm with the least `cost` among those that follow from the tail.
pub(super) fn best_moment(tail: &Tail, cost: impl Fn(Moment) -> f64) -> Result<Moment> {
    let (top, cells) = match tail {
        Tail::Moment(moment) => return Ok(*moment),
        Tail::Power(tail) => (tail.index().min(2.0), 4),
        Tail::Profile(_) => (2.0, 20),
    };
    // A norm that exists beats one that does not, so that the caller can say why it has no plan.
    let finite_cost = |p| tail.moment(p).map_or(f64::INFINITY, |norm| cost(norm).min(f64::MAX / p));
    let best = minimize(1.0, top, cells, 1e-3 * (top - 1.0), finite_cost);
    tail.moment(best.at).ok_or_else(|| {
        Error::input("this bound needs a finite p-norm, and none is known; use the sharp bound")
    })
}
