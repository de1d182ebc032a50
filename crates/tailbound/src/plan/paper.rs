//! Plans from the paper's bounds, with p and δ chosen where they are free.

use super::route::{Method, Route, Target, best_moment};
use super::{Bound, Criterion, Delta, Estimator, Plan, Problem, Theorem};
use crate::bound::Moment;
use crate::bound::paper::{self, TwoTerms};
use crate::numeric::minimize;
use crate::quantity::MAX_COUNT;
use crate::{Error, Result};

pub(super) fn plan(problem: &Problem, target: Target) -> Result<Option<Plan>> {
    let route = |moment| Paper::for_target(problem, moment, target);
    let cost = |moment| route(moment).map_or(f64::INFINITY, |route| route.optimum(target).value);
    Ok(route(best_moment(&problem.tail, cost)?)?.plan(target))
}

/// ln of the factor that turns a bound on e_r into the criterion's error. Markov's inequality
/// gives P(|Z| > e_r β^(−1/r)) ≤ β.
pub(super) fn ln_markov_factor(criterion: Criterion, order: f64) -> f64 {
    match criterion {
        Criterion::Confidence(confidence) => -confidence.failure().ln() / order,
        Criterion::MeanError => 0.0,
    }
}

struct Paper<'a> {
    problem: &'a Problem,
    moment: Moment,
    theorem: Theorem,
    delta: Option<f64>,
    recipe: Option<f64>,
}

impl<'a> Paper<'a> {
    fn for_target(problem: &'a Problem, moment: Moment, target: Target) -> Result<Self> {
        let (theorem, choice) = match problem.bound {
            Bound::Theorem2(choice) => (Theorem::Theorem2, choice),
            Bound::Eq10(choice) => (Theorem::Eq10, choice),
            Bound::Eq6 => return Self::new(problem, moment, Theorem::Eq6, None),
            _ => return Self::new(problem, moment, Theorem::Theorem1, None),
        };
        let route = |delta| Self::new(problem, moment, theorem, Some(delta));
        let mean_error = |error: f64| error / ln_markov_factor(problem.criterion, 1.0).exp();
        route(match (choice, target) {
            (Delta::Fixed(delta), _) => delta,
            (Delta::Heuristic, Target::Error(error)) => {
                paper::heuristic_delta(&problem.chain, moment, mean_error(error))?
            }
            (Delta::Heuristic, _) => {
                return Err(Error::input(
                    "the heuristic delta of (5) depends on the target error; plan for an error, or \
                     use the optimal delta",
                ));
            }
            (Delta::Optimal, Target::Error(error)) if theorem == Theorem::Theorem2 => {
                paper::optimal_delta(&problem.chain, moment, mean_error(error))?
            }
            (Delta::Optimal, _) => {
                // Below 10⁻¹⁶ (p − 1) the order of convergence no longer changes.
                let top = (moment.exponent.get() - 1.0).ln() - 1e-6;
                let cost = |ln: f64| route(ln.exp()).map_or(f64::NAN, |r| r.optimum(target).value);
                minimize(top - 37.0, top, 18, 1e-7, cost).at.exp()
            }
        })
    }

    /// Checks every hypothesis but the length of the burn-in.
    fn new(
        problem: &'a Problem,
        moment: Moment,
        theorem: Theorem,
        delta: Option<f64>,
    ) -> Result<Self> {
        let mut route = Self { problem, moment, theorem, delta, recipe: None };
        route.terms(1.0)?;
        route.recipe = match (theorem, delta) {
            (Theorem::Theorem1, _) => Some(paper::theorem1_burn_in(&problem.chain)?),
            (Theorem::Theorem2, Some(delta)) => {
                Some(paper::theorem2_burn_in(&problem.chain, delta)?.ceil())
            }
            _ => None,
        };
        Ok(route)
    }

    fn terms(&self, burn_in: f64) -> Result<TwoTerms> {
        let (chain, moment) = (&self.problem.chain, self.moment);
        // Only (6) is stated for e_p; the others bound e₁.
        let (terms, order) = match (self.theorem, self.delta) {
            (Theorem::Theorem2, Some(delta)) => {
                (paper::theorem2_terms(chain.gap, moment, delta)?, 1.0)
            }
            (_, Some(delta)) => (paper::eq10_terms(chain, moment, delta, burn_in)?, 1.0),
            (Theorem::Eq6, _) => (paper::eq6_terms(chain, moment, burn_in)?, moment.exponent.get()),
            _ => (paper::theorem1_terms(chain, moment)?, 1.0),
        };
        Ok(terms.scaled(ln_markov_factor(self.problem.criterion, order)))
    }
}

impl Route for Paper<'_> {
    fn chains(&self) -> f64 {
        self.problem.chains as f64
    }

    fn error(&self, burn_in: f64, draws: f64) -> f64 {
        if self.recipe.is_some_and(|recipe| burn_in < recipe) {
            return f64::INFINITY;
        }
        self.terms(burn_in).map_or(f64::INFINITY, |terms| terms.at(draws))
    }

    fn method(&self, _: f64, _: f64) -> Method {
        let p = Some(self.moment.exponent.get());
        Method { bound: self.theorem, estimator: Estimator::MEAN, delta: self.delta, p }
    }

    fn draws_for(&self, error: f64) -> impl Fn(f64) -> f64 {
        move |burn_in| match self.terms(burn_in).map(|terms| terms.ln_draws_for(error).exp()) {
            Ok(draws) if draws <= MAX_COUNT => draws.max(1.0),
            _ => f64::INFINITY,
        }
    }

    fn prescribed_burn_in(&self) -> Option<f64> {
        self.recipe
    }
}
