//! Guaranteed intervals from declared constants, and tests of those constants against the draws.

use super::options::{require_variable, value_for};
use super::{Concern, Constants, Options, Summary};
use crate::bound::Tail;
use crate::draws::{Draws, Origin};
use crate::plan::{Criterion, Goal, Groups, Plan, Problem};
use crate::summary::{NormalScores, Series, Verdict};
use crate::{Error, Evidence, Result};

/// The chance that one test calls a true norm contradicted.
const FALSE_ALARM: f64 = 1e-4;

/// A declared norm, and the plan that follows from it for the chains at hand.
struct Norm {
    bound: f64,
    problem: Problem,
    plan: Plan,
}

/// The plans of every variable that has a declared norm.
pub(super) struct Guarantees<'a> {
    constants: &'a Constants,
    options: &'a Options,
    length: usize,
    norms: Vec<(String, Norm)>,
}

impl<'a> Guarantees<'a> {
    pub fn new(constants: &'a Constants, draws: &Draws, options: &'a Options) -> Result<Self> {
        let obstacle = match (&draws.context().origin, &draws.context().weights) {
            (Origin::Ensemble { .. }, _) => Some("these are walkers of an ensemble"),
            (Origin::NotMcmc { .. }, _) => Some("this output is not MCMC"),
            (_, Some(_)) => Some("these draws have weights"),
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            return Err(Error::input(format!(
                "a guarantee needs independent, unweighted Markov chains, but {obstacle}; leave \
                 out --p, --norm, --gap and --start-ratio for the estimated interval"
            )));
        }
        let (variables, length) = (draws.variables(), draws.draws_per_chain());
        let norm = |(name, bound): &(Option<String>, f64)| {
            let name = match (name, variables) {
                (Some(name), _) => name,
                (None, [only]) => &only.name,
                (None, _) => {
                    return Err(Error::input(format!(
                        "--norm {bound} does not say which of the {} variables it bounds; write \
                         --norm NAME={bound}, or select one with --variables",
                        variables.len()
                    )));
                }
            };
            require_variable("--norm", name, variables)?;
            let tail = Tail::norm(constants.exponent.get(), *bound)?;
            let mut problem =
                Problem::new(constants.chain, tail, Criterion::Confidence(options.level));
            problem.chains = draws.chains() as u64;
            let plan = (problem.plan(Goal::Length(length as f64)))
                .map_err(|error| error.at(format!("each chain has {length} draws")))?;
            Ok((name.clone(), Norm { bound: *bound, problem, plan }))
        };
        let norms = constants.norms.iter().map(norm).collect::<Result<_>>()?;
        Ok(Self { constants, options, length, norms })
    }

    /// Puts the guaranteed interval in place of the estimated one, if the variable has a norm and
    /// its draws do not contradict the constants.
    pub fn apply(&self, values: &[f64], summary: &mut Summary) {
        let Some(norm) = value_for(&self.norms, &summary.name) else { return };
        let chains: Vec<&[f64]> =
            values.chunks(self.length).map(|chain| &chain[norm.plan.burn_in as usize..]).collect();
        if let Some(reason) = self.against_norm(norm, &chains).or_else(|| self.against_gap(&chains))
        {
            summary.warnings.insert(0, Concern::Contradicted(reason));
            return;
        }
        let (estimate, error) = (norm.plan.estimator.estimate(0.0, &chains), norm.plan.error);
        summary.estimate = Some(estimate);
        summary.lower = Some((estimate - error).next_down());
        summary.upper = Some((estimate + error).next_up());
        summary.evidence = Evidence::Declared;
        summary.guarantee = Some(norm.plan);
        // A finite norm settles that the mean exists, so the tails need no warning unless they look
        // heavier than it allows. A start needs none if the burn-in covers it.
        let order = self.constants.exponent.get();
        let is_heavier = summary.interval.is_some_and(|seen| seen.contradicts_tail_index(order));
        summary.warnings.retain(|concern| match *concern {
            Concern::MeanMayNotExist | Concern::InfiniteVariance | Concern::Unresolved => {
                is_heavier
            }
            Concern::Transient(discard) => discard as f64 > 2.0 * norm.plan.burn_in,
            _ => true,
        });
        if summary.verdict == Verdict::MeanMayNotExist && !is_heavier {
            let is_heavy = summary.tail_index_upper.is_some_and(|index| index < 2.0);
            summary.verdict =
                if is_heavy { Verdict::InfiniteVariance } else { Verdict::Borderline };
        }
        if let Some(target) = self.options.target {
            let target = target.half_width(estimate);
            let problem = Problem { groups: Groups::Exactly(1), ..norm.problem.clone() };
            let needed = match problem.plan(Goal::Error(target)) {
                _ if error <= target => self.length as f64,
                Ok(plan) => plan.burn_in + plan.draws,
                Err(_) => f64::INFINITY,
            };
            summary.draws_needed = Some(needed);
            summary.draws_needed_range = Some([needed; 2]);
        }
    }

    /// Tests E|f|ᵖ ≤ Fᵖ twice: by Markov's inequality on the plain mean of |f/F|ᵖ, and on the mean
    /// of its values capped at c by Hoeffding's inequality for chains (Fan, Jiang and Sun, 2021).
    fn against_norm(&self, norm: &Norm, chains: &[&[f64]]) -> Option<String> {
        let (p, gap) = (self.constants.exponent.get(), self.constants.chain.gap.get());
        let powers: Vec<f64> =
            chains.iter().copied().flatten().map(|x| (x.abs() / norm.bound).powf(p)).collect();
        let total = powers.len() as f64;
        let capped_mean = |cap: f64| powers.iter().map(|x| x.min(cap)).sum::<f64>() / total;
        let slack = (-FALSE_ALARM.ln() * (2.0 - gap) / (2.0 * gap * total)).sqrt();
        let moment = capped_mean(f64::INFINITY);
        let is_contradicted = moment > 1.0 / FALSE_ALARM
            || [2.0, 4.0, 16.0, 64.0].iter().any(|&cap| capped_mean(cap) > 1.0 + cap * slack);
        let seen = norm.bound * moment.powf(1.0 / p);
        is_contradicted
            .then(|| format!("the norm is declared at most {} but is {seen:.2e}", norm.bound))
    }

    /// No function of a chain has an autocorrelation time above (2 − gap) / gap. The ranks' time
    /// is taken with a wide margin for its own error.
    fn against_gap(&self, chains: &[&[f64]]) -> Option<String> {
        let (gap, kept) = (self.constants.chain.gap.get(), chains.concat());
        let scores = NormalScores::new(chains.len(), chains[0].len());
        let ess = Series::new(&kept, chains.len()).ok()?.mixing(&scores)?.ess_bulk;
        let (time, most) = (kept.len() as f64 / ess, (2.0 - gap) / gap);
        let margin = 1.2 + 8.0 * (10.0 * most / kept.len() as f64).sqrt();
        (time > margin * most).then(|| {
            format!(
                "a gap of {gap} allows {most:.1} draws per effective draw, but there are {time:.1}"
            )
        })
    }
}
