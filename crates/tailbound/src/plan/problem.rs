//! What is to be planned.

use super::route::Target;
use super::{Plan, paper, sharp};
use crate::bound::{ChainConstants, Tail};
use crate::numeric::least_whole;
use crate::quantity::{Confidence, MAX_COUNT, positive, whole};
use crate::{Error, Result};

/// What the error of a plan means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Criterion {
    /// The half-width of an interval that holds with this confidence.
    Confidence(Confidence),
    /// The paper's E|S f − πf|, for the plain mean.
    MeanError,
}

/// How the δ of Theorem 2 and inequality (10) is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Delta {
    /// δ*, which gives the best plan.
    #[default]
    Optimal,
    /// δ̂ of the paper's equation (5), which needs a target error.
    Heuristic,
    /// This number, which must lie in (0, p − 1).
    Fixed(f64),
}

/// The bound to plan with.
///
/// The paper's bounds are mean errors of one chain. Several chains get the bound of one, and a
/// confidence goes through Markov's inequality. Their estimator is always the plain mean.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Bound {
    /// The best of S2 to S7 that applies.
    #[default]
    Sharp,
    /// The best of them for the plain mean, which needs no centre: S5(c) for an interval.
    Plain,
    /// Theorem 1, for reversible, uniformly ergodic chains.
    Theorem1,
    /// Theorem 2.
    Theorem2(Delta),
    /// Inequality (6), from which Theorem 1 follows.
    Eq6,
    /// Inequality (10), from which Theorem 2 follows.
    Eq10(Delta),
}

/// Whether a sharp interval may be centred on a median of independent groups of chains.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Groups {
    /// As many as is best. For an error or a budget each group has `chains` chains of its own. For
    /// the other goals, which describe given chains, those are divided evenly.
    #[default]
    Best,
    /// This odd number, each of `chains` chains of its own; 1 forbids the median.
    Exactly(u32),
}

/// What is given; the planner chooses the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// The fewest steps that guarantee this error.
    Error(f64),
    /// The least error within this many steps, over all chains and with their burn-in.
    Budget(f64),
    /// The least error from chains of this length, burn-in included.
    Length(f64),
    /// The error from this many kept draws per chain, after the burn-in that suits them.
    Draws(f64),
    /// The error of a run that is already laid out.
    Fixed {
        /// Draws that each chain discards.
        burn_in: f64,
        /// Draws that each chain keeps.
        draws: f64,
    },
}

/// A chain, an integrand and the kind of guarantee that is wanted.
#[derive(Clone, Debug)]
pub struct Problem {
    /// What is known about the chain and its start.
    pub chain: ChainConstants,
    /// What is known about the integrand.
    pub tail: Tail,
    /// What the error means.
    pub criterion: Criterion,
    /// The bound to use.
    pub bound: Bound,
    /// The number of independent chains.
    pub chains: u64,
    /// Whether a median of groups may be used.
    pub groups: Groups,
}

impl Problem {
    /// A problem for one chain, the sharp bound and the best number of groups.
    pub fn new(chain: ChainConstants, tail: Tail, criterion: Criterion) -> Self {
        Self { chain, tail, criterion, bound: Bound::Sharp, chains: 1, groups: Groups::Best }
    }

    /// The best plan for `goal`.
    ///
    /// # Errors
    /// When a hypothesis of the bound is missing, the burn-in cannot be long enough, or the plan
    /// would exceed 1e300 steps. The message says which.
    pub fn plan(&self, goal: Goal) -> Result<Plan> {
        let target = self.target(goal)?;
        self.search(target)?.ok_or_else(|| self.out_of_reach(target))
    }

    /// The plan for `goal` under another bound, if that applies.
    pub(super) fn plan_under(&self, bound: Bound, goal: Goal) -> Option<Plan> {
        let groups = if bound == self.bound { self.groups } else { Groups::Best };
        let problem = Self { bound, groups, ..self.clone() };
        problem.search(problem.target(goal).ok()?).ok()?
    }

    fn target(&self, goal: Goal) -> Result<Target> {
        whole("the number of chains", self.chains as f64, 1)?;
        let kept = |draws| whole("the number of draws", draws, 1);
        Ok(match goal {
            Goal::Error(error) => Target::Error(positive("the error", error)?),
            Goal::Budget(steps) => Target::Budget(whole("the number of steps", steps, 1)?),
            Goal::Length(length) => Target::Length(whole("the length of a chain", length, 1)?),
            Goal::Draws(draws) => Target::Fixed(self.burn_in_for(kept(draws)?)?, draws),
            Goal::Fixed { burn_in, draws } => {
                Target::Fixed(whole("the burn-in", burn_in, 0)?, kept(draws)?)
            }
        })
    }

    /// The best plan, or `None` if the hypotheses hold but no plan has a finite error and size.
    fn search(&self, target: Target) -> Result<Option<Plan>> {
        let is_median = matches!(self.groups, Groups::Exactly(groups) if groups != 1);
        if is_median && (self.bound != Bound::Sharp || self.criterion == Criterion::MeanError) {
            return Err(Error::input(
                "a median of groups needs the sharp bound and the confidence criterion; the others \
                 are about the plain mean",
            ));
        }
        match self.bound {
            Bound::Sharp | Bound::Plain => sharp::plan(self, target),
            _ => paper::plan(self, target),
        }
    }

    /// The burn-in n₀ for which (n₀, draws) is the best split of n₀ + draws, approached from above.
    fn burn_in_for(&self, draws: f64) -> Result<f64> {
        let uniform = self.chain.ergodicity.map_or(1.0, |uniform| uniform.one_minus_alpha());
        let ln_ratio = self.chain.start_ratio.map_or(0.0, |ratio| ratio.ln().max(0.0));
        let forgetting = (1.0 + ln_ratio) / self.chain.gap.get().min(uniform);
        let mut burn_in = (1e6 * (draws + forgetting)).ceil().min(MAX_COUNT);
        for _ in 0..12 {
            match self.search(Target::Length(burn_in + draws))? {
                Some(plan) if plan.burn_in < burn_in => burn_in = plan.burn_in,
                _ => break,
            }
        }
        Ok(burn_in)
    }

    fn out_of_reach(&self, target: Target) -> Error {
        let too_many = "more than 1e300 steps are needed; accept a larger error, or state a higher \
                        moment or a larger gap";
        if let Target::Error(_) = target {
            return Error::input(too_many);
        }
        let applies = |burn_in| matches!(self.search(Target::Fixed(burn_in, 1.0)), Ok(Some(_)));
        let Some(least) = least_whole(0.0, MAX_COUNT, applies) else {
            return Error::input(too_many);
        };
        let need = format!("the bound says nothing before a burn-in of {least:.0} steps per chain");
        Error::input(match target {
            Target::Fixed(burn_in, _) => {
                format!("the burn-in is {burn_in:.0}, but {need}; lengthen it, or start closer")
            }
            _ => format!("too few steps: {need}, and at least one more must be kept"),
        })
    }
}
