//! A plan beside the plans of the other bounds and the lower limits.

use serde::Serialize;

use super::{Bound, Criterion, Delta, Goal, Limit, Plan, Problem, Scope};
use crate::Result;

/// Every bound, each at its best δ.
pub(super) const BOUNDS: [Bound; 6] = [
    Bound::Sharp,
    Bound::Plain,
    Bound::Eq6,
    Bound::Theorem1,
    Bound::Eq10(Delta::Optimal),
    Bound::Theorem2(Delta::Optimal),
];

/// The result of `tailbound plan`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The plan under the bound that was asked for.
    #[serde(flatten)]
    pub plan: Plan,
    /// What the error means.
    #[serde(flatten)]
    pub criterion: Criterion,
    /// The plans of the other bounds that apply, for the same goal.
    pub alternatives: Vec<Plan>,
    /// The lower limits that are known, tightest first.
    pub lower_limits: Vec<Limit>,
    /// What was planned.
    #[serde(skip)]
    pub problem: Problem,
    /// What was given.
    #[serde(skip)]
    pub goal: Goal,
}

impl Problem {
    /// The plan for `goal`, with what each other bound would need and the lower limits.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan).
    pub fn compare(&self, goal: Goal) -> Result<Comparison> {
        let plan = self.plan(goal)?;
        let mut alternatives: Vec<Plan> = (BOUNDS.into_iter().filter(|&bound| bound != self.bound))
            .filter_map(|bound| self.plan_under(bound, goal))
            .filter(|other| *other != plan)
            .collect();
        alternatives.dedup();
        let limit = |scope| {
            let (draws, error) = match goal {
                Goal::Error(error) => (self.least_draws(scope, error, plan.chains)?, error),
                _ => (plan.draws, self.least_error(scope, plan.draws, plan.chains)?),
            };
            Some(Limit { scope, total_draws: draws * plan.chains, error })
        };
        let scopes = [Scope::PlainMean, Scope::AnyEstimator, Scope::AnyAlgorithm];
        let lower_limits = scopes.into_iter().filter_map(limit).collect();
        let (problem, criterion) = (self.clone(), self.criterion);
        Ok(Comparison { plan, criterion, alternatives, lower_limits, problem, goal })
    }
}

impl Serialize for Criterion {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields {
            criterion: &'static str,
            level: Option<f64>,
        }
        let (criterion, level) = match self {
            Self::Confidence(confidence) => ("confidence", Some(confidence.level())),
            Self::MeanError => ("mean-error", None),
        };
        Fields { criterion, level }.serialize(serializer)
    }
}
