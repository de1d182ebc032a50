//! The lower limits S6, in the terms of a problem.

use serde::Serialize;

use super::{Criterion, Problem};
use crate::bound::{Moment, Schedule, Tail, lower};
use crate::numeric::least_whole;
use crate::quantity::{MAX_COUNT, serialize_count};

/// The methods that a lower limit binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// S6(ii): the plain mean of one chain with this gap.
    PlainMean,
    /// S6(iii): any estimator from as many chains with this gap.
    AnyEstimator,
    /// S6(i): any method that evaluates f, with or without a chain.
    AnyAlgorithm,
}

/// For some chain with this gap and some integrand with this tail, fewer draws miss this error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Limit {
    /// The methods that it binds.
    pub scope: Scope,
    /// Kept draws over all chains.
    #[serde(serialize_with = "serialize_count")]
    pub total_draws: f64,
    /// The error.
    pub error: f64,
}

impl Problem {
    /// The least error that `chains` chains of `draws` kept draws can guarantee, if S6 gives one.
    pub fn least_error(&self, scope: Scope, draws: f64, chains: f64) -> Option<f64> {
        let spike = match self.tail {
            Tail::Moment(moment) => moment,
            // A spike with ‖f‖_k = s has a tail below (s/t)ᵏ.
            Tail::Power(tail) if tail.index() <= 2.0 => {
                Moment::new(tail.index(), tail.scale()).ok()?
            }
            _ => return None,
        };
        let (gap, schedule) = (self.chain.gap, Schedule::new(0.0, draws, chains).ok()?);
        match (scope, self.criterion) {
            (Scope::AnyEstimator, Criterion::Confidence(confidence)) => {
                Some(lower::any_interval(gap, spike, schedule, confidence)).filter(|&r| r > 0.0)
            }
            (_, Criterion::Confidence(_)) => None,
            (Scope::AnyEstimator, _) => Some(lower::any_estimator(gap, spike, schedule)),
            (Scope::AnyAlgorithm, _) => lower::any_algorithm(spike, draws * chains).ok(),
            (Scope::PlainMean, _) if chains == 1.0 => lower::plain_mean(gap, spike, draws).ok(),
            (Scope::PlainMean, _) => None,
        }
    }

    /// The kept draws per chain below which `error` is out of reach, rounded down by up to 0.01%.
    pub fn least_draws(&self, scope: Scope, error: f64, chains: f64) -> Option<f64> {
        const STEP: f64 = 1e-4;
        self.least_error(scope, 1.0, chains)?;
        let draws = |rung: f64| (rung * STEP).exp().floor();
        let is_possible =
            |rung| self.least_error(scope, draws(rung), chains).is_none_or(|least| least <= error);
        let rung = least_whole(0.0, (MAX_COUNT.ln() / STEP).floor(), is_possible)?;
        Some(draws(rung - 1.0) + 1.0)
    }
}
