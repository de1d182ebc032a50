//! Plans put back into their bounds, over many orders of magnitude.

use std::sync::Arc;

use tailbound::Result;
use tailbound::bound::{self, Tail, paper};
use tailbound::plan::{Bound, Criterion, Delta, Goal, Groups, Plan, Problem, Theorem};
use tailbound::quantity::{Confidence, StartRatio};
use tailbound::report::Report;

use crate::exact::Law;
use crate::{Random, assert_close, chain, reversible, schedule};

fn random_problem(random: &mut Random) -> Problem {
    let size = random.scale(1e-7, 2.0).min(1.0);
    let mut chain = chain(size, 0.0);
    let log10 = random.pick(&[f64::NEG_INFINITY, -3.0, 0.5, 30.0, 2000.0]);
    chain.start_ratio = Some(StartRatio::from_log10(log10).unwrap());
    if random.pick(&[false, true]) {
        chain = reversible(chain, 1.0 - size * random.between(0.2, 1.0), random.scale(0.5, 100.0));
    }
    let order = random.pick(&[1.1, 1.3, 1.5, 1.9, 2.0, 4.0]);
    let tail = match random.pick(&["norm", "norm", "power", "power", "profile"]) {
        "norm" => Tail::norm(order, 1.0),
        "power" => Tail::power(order, 1.0),
        _ => Tail::profile(Arc::new(Law(vec![(-0.5, 0.9), (4.0, 0.099), (300.0, 0.001)]))),
    };
    let level = Confidence::from_failure(random.pick(&[0.3, 0.05, 1e-3, 1e-9])).unwrap();
    let criterion = random.pick(&[Criterion::MeanError, Criterion::Confidence(level)]);
    Problem { chains: random.pick(&[1, 1, 3, 64]), ..Problem::new(chain, tail.unwrap(), criterion) }
}

/// The bound that the plan names, at its burn-in and this many draws.
fn put_back(problem: &Problem, plan: &Plan, draws: f64) -> Result<f64> {
    let (chain, tail, groups) = (&problem.chain, &problem.tail, plan.estimator.groups);
    let run = schedule(plan.burn_in, draws, plan.chains / f64::from(groups));
    let moment = || tail.moment(plan.p.unwrap()).unwrap();
    let level = match problem.criterion {
        Criterion::Confidence(level) => Some(level),
        Criterion::MeanError => None,
    };
    let markov = |order: f64| level.map_or(1.0, |level| level.failure().powf(-1.0 / order));
    Ok(match (plan.bound, tail) {
        (Theorem::S2, _) => bound::mean_error(chain, moment(), run)?,
        (Theorem::S4, Tail::Power(tail)) => bound::tail_error(chain, *tail, None, run)?,
        (Theorem::S7, Tail::Profile(profile)) => bound::profile_error(chain, profile, run)?,
        (Theorem::S5, _) => {
            let each = bound::group_failure(groups, level.unwrap())?;
            assert!(bound::median_failure(groups, each.failure())? <= level.unwrap().failure());
            bound::clipped_radius(chain, tail, run, each)?.bound
        }
        (Theorem::S5Plain, _) => bound::plain_radius(chain, moment(), run, level.unwrap())?,
        (Theorem::Theorem1, _) => paper::theorem1(chain, moment(), run)? * markov(1.0),
        (Theorem::Eq6, _) => paper::eq6(chain, moment(), run)? * markov(plan.p.unwrap()),
        (Theorem::Theorem2, _) => {
            paper::theorem2(chain, moment(), plan.delta.unwrap(), run)? * markov(1.0)
        }
        (Theorem::Eq10, _) => paper::eq10(chain, moment(), plan.delta.unwrap(), run)? * markov(1.0),
        _ => panic!("{plan:?} does not fit {problem:?}"),
    })
}

#[test]
fn each_plan_meets_its_target_in_its_own_bound_and_sharp_is_the_cheapest() {
    for seed in 0..200 {
        let random = &mut Random::new(seed);
        let (problem, error) = (random_problem(random), random.scale(1e-3, 3.0));
        let comparison = problem.compare(Goal::Error(error)).unwrap();
        for plan in comparison.alternatives.iter().chain([&comparison.plan]) {
            let bound = put_back(&problem, plan, plan.draws).unwrap();
            assert!(plan.error <= error, "seed {seed}: {plan:?}");
            assert_close(bound, plan.error, 1e-13);
            if plan.draws > 1.0 {
                let fewer = (plan.draws * (1.0 - 1e-6)).floor();
                assert!(put_back(&problem, plan, fewer).unwrap() > error, "seed {seed}: {plan:?}");
            }
            assert_eq!(plan.total_steps, plan.chains * (plan.burn_in + plan.draws));
            assert!(comparison.plan.total_steps <= plan.total_steps, "seed {seed}: {comparison:?}");
        }
        for limit in &comparison.lower_limits {
            assert!(limit.total_draws <= comparison.plan.total_steps, "seed {seed}");
        }
    }
}

#[test]
fn the_steps_for_an_error_buy_that_error_as_a_budget() {
    let (theorem2, eq10) = (Bound::Theorem2(Delta::Optimal), Bound::Eq10(Delta::Optimal));
    for seed in 0..300 {
        let random = &mut Random::new(seed);
        let bound = random.pick(&[Bound::Sharp, Bound::Sharp, Bound::Plain, theorem2, eq10]);
        let (problem, error) =
            (Problem { bound, ..random_problem(random) }, random.scale(1e-3, 1.0));
        let steps = problem.plan(Goal::Error(error)).unwrap().total_steps;
        let plan = problem.plan(Goal::Budget(steps)).unwrap();
        assert!(plan.total_steps <= steps * (1.0 + 1e-15), "seed {seed}");
        assert!(plan.error <= error * 1.001, "seed {seed}: {plan:?} for {error}");
        assert_close(put_back(&problem, &plan, plan.draws).unwrap(), plan.error, 1e-13);
    }
}

#[test]
fn the_burn_in_for_given_draws_forgets_the_start() -> Result<()> {
    let problem = Problem::new(chain(0.01, 1e30), Tail::norm(1.5, 1.0)?, Criterion::MeanError);
    let plan = problem.plan(Goal::Draws(397_951.0))?;
    // The reference's cheapest plan for 0.1 has these draws and a burn-in of 7320.
    assert_close(plan.burn_in, 7320.0, 1e-3);
    assert_close(plan.error, 0.1, 1e-5);
    Ok(())
}

#[test]
fn a_power_tail_never_needs_more_steps_than_a_norm_that_it_implies() -> Result<()> {
    let random = &mut Random::new(6);
    let mut by_norm = 0;
    for _ in 0..200 {
        let (chain, index) = (chain(0.01, random.scale(1.0, 1e300)), random.between(1.5, 2.5));
        let (chains, goal) = (random.pick(&[1, 1000]), Goal::Error(random.scale(0.1, 10.0)));
        let plan =
            |tail| Problem { chains, ..Problem::new(chain, tail, Criterion::MeanError) }.plan(goal);
        let tail = Tail::power(index, 1.0)?;
        let norm = Tail::Moment(tail.moment(index.min(2.0) - random.between(0.01, 0.3)).unwrap());
        let (own, implied) = (plan(tail)?, plan(norm)?);
        assert!(own.total_steps <= 1.002 * implied.total_steps, "{own:?} against {implied:?}");
        by_norm += usize::from(own.bound == Theorem::S2 && index < 2.0);
    }
    assert!(by_norm > 0);
    Ok(())
}

#[test]
fn the_best_number_of_groups_is_found() -> Result<()> {
    for failure in [0.05, 0.03, 0.01, 1e-3, 1e-6, 1e-12] {
        let criterion = Criterion::Confidence(Confidence::from_failure(failure)?);
        let problem = Problem::new(chain(0.01, 1e30), Tail::norm(1.5, 1.0)?, criterion);
        let steps = |groups| {
            Problem { groups, ..problem.clone() }.plan(Goal::Error(0.1)).unwrap().total_steps
        };
        let each = (1..120).step_by(2).map(|groups| steps(Groups::Exactly(groups)));
        assert_eq!(steps(Groups::Best), each.fold(f64::INFINITY, f64::min));
    }
    Ok(())
}

#[test]
fn given_chains_are_divided_into_groups_and_not_multiplied() -> Result<()> {
    let criterion = Criterion::Confidence(Confidence::new(0.9999)?);
    let problem =
        Problem { chains: 30, ..Problem::new(chain(0.5, 0.0), Tail::norm(1.5, 1.0)?, criterion) };
    let plan = problem.plan(Goal::Fixed { burn_in: 0.0, draws: 1e4 })?;
    assert_eq!((plan.chains, plan.estimator.groups), (30.0, 15));
    Ok(())
}

#[test]
fn the_table_states_a_shift() -> Result<()> {
    let tail = Tail::profile(Arc::new(Law(vec![(0.1, 0.999_999), (1e4, 1e-6)])))?;
    let problem = Problem::new(chain(0.5, 0.0), tail, Criterion::Confidence(Confidence::default()));
    let comparison = problem.compare(Goal::Error(0.1))?;
    let level = comparison.plan.estimator.clip.unwrap();
    let half_excess = (0.999_999 * (0.1 - level).max(0.0) + 1e-6 * (1e4 - level)) / 2.0;
    let table = comparison.table();
    let printed = table.split(", shifted by ").nth(1).unwrap().lines().next().unwrap();
    assert_close(printed.parse().unwrap(), half_excess, 1e-5);
    Ok(())
}
