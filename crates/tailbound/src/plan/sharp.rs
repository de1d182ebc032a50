//! The sharp planner: S2, S4 or S7 for a mean error, and S5 for an interval.

use super::route::{Method, Route, Target, best_moment};
use super::{Bound, Criterion, Estimator, Groups, Plan, Problem, Theorem};
use crate::Result;
use crate::bound::{self, ChainConstants, MAX_GROUPS, Moment, Schedule, Split, Tail};
use crate::numeric::{minimize_whole, root};
use crate::quantity::Confidence;

pub(super) fn plan(problem: &Problem, target: Target) -> Result<Option<Plan>> {
    let Criterion::Confidence(confidence) = problem.criterion else {
        return plan_mean(problem, target);
    };
    bound::start_total_variation(&problem.chain, 0.0)?;
    if problem.bound == Bound::Sharp {
        return plan_interval(problem, confidence, target);
    }
    let route = |moment| PlainInterval { problem, moment, confidence };
    let moment = best_moment(&problem.tail, |moment| route(moment).optimum(target).value)?;
    Ok(route(moment).plan(target))
}

fn plan_mean(problem: &Problem, target: Target) -> Result<Option<Plan>> {
    problem.chain.start_ratio_for("the mean error of the plain mean")?;
    let route = |tail| Mean { chain: &problem.chain, tail, chains: problem.chains as f64 };
    let cost = |tail| route(tail).optimum(target).value;
    // S2 has the shorter burn-in, so it can win where a norm is nearly as good as the tail.
    let moment = match &problem.tail {
        Tail::Moment(_) => None,
        tail => best_moment(tail, |moment| cost(Tail::Moment(moment))).ok(),
    };
    let better =
        moment.map(Tail::Moment).filter(|norm| cost(norm.clone()) < cost(problem.tail.clone()));
    Ok(route(better.unwrap_or_else(|| problem.tail.clone())).plan(target))
}

fn plan_interval(problem: &Problem, level: Confidence, target: Target) -> Result<Option<Plan>> {
    let route = |groups: u32, chains: u64| -> Result<Interval> {
        let confidence = bound::group_failure(groups, level)?;
        Ok(Interval { problem, chains: chains as f64, groups, confidence })
    };
    let cost = |groups, chains| route(groups, chains).map_or(f64::NAN, |r| r.optimum(target).value);
    // Three groups first beat one at β = 0.04, and the best number stays below 3 ln(1/β).
    let most = (3.0 * -level.failure().ln()).min(MAX_GROUPS.into());
    let (groups, chains) = match (problem.groups, target) {
        (Groups::Exactly(groups), _) => (groups, problem.chains),
        _ if level.failure() > 0.045 => (1, problem.chains),
        (Groups::Best, Target::Error(_) | Target::Budget(_)) => {
            let odd = |half: f64| 2 * half as u32 + 1;
            let halves = (most / 2.0).floor();
            let best = minimize_whole(0.0, halves, 2, |half| cost(odd(half), problem.chains));
            (odd(best.at), problem.chains)
        }
        (Groups::Best, _) => (1..=MAX_GROUPS)
            .step_by(2)
            .filter(|&groups| problem.chains.is_multiple_of(groups.into()))
            .map(|groups| (groups, problem.chains / u64::from(groups)))
            .map(|layout| (cost(layout.0, layout.1), layout))
            .min_by(|x, y| x.0.total_cmp(&y.0))
            .map_or((1, problem.chains), |(_, layout)| layout),
    };
    Ok(route(groups, chains)?.plan(target))
}

fn norm_order(tail: &Tail) -> Option<f64> {
    match tail {
        Tail::Moment(moment) => Some(moment.exponent.get()),
        _ => None,
    }
}

/// The mean error of the plain mean.
struct Mean<'a> {
    chain: &'a ChainConstants,
    tail: Tail,
    chains: f64,
}

impl Route for Mean<'_> {
    fn chains(&self) -> f64 {
        self.chains
    }

    fn error(&self, burn_in: f64, draws: f64) -> f64 {
        let schedule = Schedule { burn_in, draws, chains: self.chains };
        let error = match &self.tail {
            Tail::Moment(moment) => bound::mean_error(self.chain, *moment, schedule),
            Tail::Power(tail) => bound::tail_error(self.chain, *tail, None, schedule),
            Tail::Profile(profile) => bound::profile_error(self.chain, profile, schedule),
        };
        error.unwrap_or(f64::INFINITY)
    }

    fn method(&self, _: f64, _: f64) -> Method {
        let bound = match &self.tail {
            Tail::Moment(_) => Theorem::S2,
            Tail::Power(_) => Theorem::S4,
            Tail::Profile(_) => Theorem::S7,
        };
        Method { bound, estimator: Estimator::MEAN, delta: None, p: norm_order(&self.tail) }
    }
}

/// S5(a) for each group, at the confidence that S5(d) asks of it.
struct Interval<'a> {
    problem: &'a Problem,
    /// Chains in each group.
    chains: f64,
    groups: u32,
    confidence: Confidence,
}

impl Interval<'_> {
    fn split(&self, burn_in: f64, draws: f64) -> Result<Split> {
        let schedule = Schedule { burn_in, draws, chains: self.chains };
        bound::clipped_radius(&self.problem.chain, &self.problem.tail, schedule, self.confidence)
    }
}

impl Route for Interval<'_> {
    fn chains(&self) -> f64 {
        self.chains * f64::from(self.groups)
    }

    fn error(&self, burn_in: f64, draws: f64) -> f64 {
        self.split(burn_in, draws).map_or(f64::INFINITY, |split| split.bound)
    }

    fn method(&self, burn_in: f64, draws: f64) -> Method {
        let split = self.split(burn_in, draws).expect("a plan's error is finite");
        let clip = split.level.is_finite().then_some(split.level);
        let estimator = Estimator { clip, shift: split.shift, groups: self.groups };
        Method { bound: Theorem::S5, estimator, delta: None, p: norm_order(&self.problem.tail) }
    }

    /// The radius depends on the run only through A = a/√(β − m·tv), so A is solved for once.
    fn draws_for(&self, error: f64) -> impl Fn(f64) -> f64 {
        let Problem { chain, tail, .. } = self.problem;
        let ln_weight = root(-400.0, 200.0, |ln| tail.clip(ln).bound.ln() - error.ln());
        move |burn_in| {
            let distance = bound::start_total_variation(chain, burn_in).unwrap_or(1.0);
            let share =
                bound::ln_stationary_share(self.confidence.failure(), self.chains, distance);
            bound::draws_for_variance(chain.gap, 2.0 * ln_weight + share + self.chains.ln())
        }
    }
}

/// S5(c), the interval around the plain mean.
struct PlainInterval<'a> {
    problem: &'a Problem,
    moment: Moment,
    confidence: Confidence,
}

impl Route for PlainInterval<'_> {
    fn chains(&self) -> f64 {
        self.problem.chains as f64
    }

    fn error(&self, burn_in: f64, draws: f64) -> f64 {
        let schedule = Schedule { burn_in, draws, chains: self.chains() };
        bound::plain_radius(&self.problem.chain, self.moment, schedule, self.confidence)
            .unwrap_or(f64::INFINITY)
    }

    fn method(&self, _: f64, _: f64) -> Method {
        let p = Some(self.moment.exponent.get());
        Method { bound: Theorem::S5Plain, estimator: Estimator::MEAN, delta: None, p }
    }
}
