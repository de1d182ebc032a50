//! Inputs outside a result's hypotheses are refused by name, and none panics.

use std::fmt::Debug;

use tailbound::Result;
use tailbound::bound::{self, ChainConstants, Tail, paper, samplers};
use tailbound::plan::{Bound, Criterion, Delta, Goal, Groups, Problem};
use tailbound::quantity::{Confidence, Ergodicity, SpectralGap, StartRatio};
use tailbound::report::Report;
use tailbound::spectral::{Kernel, Scan, gaussian_gibbs};

use crate::{Random, chain, reversible, schedule, unit_norm};

#[track_caller]
fn refuses(result: Result<impl Debug>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn quantities_refuse_values_out_of_range() {
    for bad in [f64::NAN, -1.0, f64::INFINITY] {
        refuses(SpectralGap::new(bad), "the spectral gap");
        refuses(StartRatio::new(bad), "the start ratio");
        refuses(Confidence::new(bad), "the level");
        refuses(Ergodicity::new(bad, 1.0), "alpha");
        refuses(Ergodicity::new(0.5, bad), "the ergodicity constant");
        refuses(Tail::norm(1.5, bad), "the norm");
        refuses(Tail::power(bad, 1.0), "the tail index");
    }
    refuses(SpectralGap::new(0.0), "thinned or made lazy");
    refuses(Tail::norm(1.0, 1.0), "above 1");
    refuses(bound::median_failure(4, 0.1), "odd");
}

#[test]
fn the_papers_results_name_the_missing_hypothesis() {
    let (plain, moment, run) = (chain(0.1, 100.0), unit_norm(1.5), schedule(10.0, 100.0, 1.0));
    let uniform = reversible(plain, 0.9, 1.0);
    let directed = ChainConstants { reversible: false, ..uniform };
    refuses(paper::theorem1(&directed, moment, run), "Theorem 1 needs a reversible chain");
    refuses(paper::proposition3(&directed, run), "Proposition 3 needs a reversible chain");
    refuses(paper::lemma4(&directed, 1.0), "Lemma 4 needs a reversible chain");
    let only_reversible = ChainConstants { reversible: true, ..plain };
    refuses(paper::eq6(&only_reversible, moment, run), "needs uniform ergodicity");
    refuses(paper::theorem1(&uniform, moment, run), "at least 53 for Theorem 1");
    refuses(paper::theorem2(&plain, moment, 0.5, run), "p > 1 + delta");
    refuses(paper::theorem2(&plain, moment, 0.1, run), "at least 1107 for Theorem 2");
    refuses(paper::eq10(&plain, moment, 0.0, run), "delta is 0");
    let point = ChainConstants { start_ratio: None, ..uniform };
    refuses(paper::theorem2(&point, moment, 0.1, run), "a start with a bounded density");
    refuses(paper::proposition5(&plain, 2.0, run), "p2 is 2");
    refuses(paper::lemma6(&plain, 2.5, 1.0), "p1 is 2.5");
    refuses(paper::lemma7(&plain, [1.5, 3.0], 1.2, run), "from p1 to p2");
    refuses(paper::heuristic_delta(&chain(0.1, 0.01), moment, 0.1), "above 1/64");
    refuses(paper::heuristic_delta(&plain, moment, 16.0), "below 16");
    refuses(paper::heuristic_delta(&plain, moment, 15.0), "p > 1 + delta");
}

#[test]
fn the_planner_says_what_is_out_of_reach() -> Result<()> {
    let level = Criterion::Confidence(Confidence::default());
    let problem = Problem::new(chain(0.01, 1e30), Tail::norm(1.5, 1.0)?, level);
    // √D λ^n₀ / 2 first falls below 0.05 at ln(1e16)/ln(1/0.99) = 3665.7.
    refuses(problem.plan(Goal::Budget(1000.0)), "a burn-in of 3666 steps");
    refuses(problem.plan(Goal::Fixed { burn_in: 5.0, draws: 1e6 }), "the burn-in is 5");
    refuses(problem.plan(Goal::Error(1e-200)), "more than 1e300 steps");
    refuses(problem.plan(Goal::Error(0.0)), "the error is 0");
    let median = Problem { groups: Groups::Exactly(3), criterion: Criterion::MeanError, ..problem };
    refuses(median.plan(Goal::Error(0.1)), "a median of groups needs");
    Ok(())
}

#[test]
fn samplers_and_matrices_refuse_what_is_not_one() {
    refuses(samplers::independence_metropolis(0.5, None), "normalised");
    refuses(samplers::autoregressive(1.0, 1.0, None), "the correlation");
    refuses(samplers::pcn(-0.5, 1.0), "the correlation");
    refuses(samplers::dobrushin(1.0, true, None), "thin by j");
    refuses(gaussian_gibbs(&[1.0, 0.5, 0.4, 1.0], Scan::Random), "symmetric");
    refuses(gaussian_gibbs(&[1.0, 1.0, 1.0, 1.0], Scan::Systematic), "positive definite");
    refuses(gaussian_gibbs(&[1.0, 0.0], Scan::Random), "square");
    refuses(Kernel::new(5001, Vec::new(), None), "from 1 to 5000");
    refuses(Kernel::new(1, vec![f64::NAN], None), "row 1, column 1 is NaN");
}

#[test]
fn extreme_inputs_give_a_finite_plan_or_a_refusal() -> Result<()> {
    let (mut planned, best) = (0, Delta::Optimal);
    for seed in 0..400 {
        let random = &mut Random::new(seed);
        let sizes = [5e-324, 1e-300, 1e-8, 1.0, 1.0, 1e30, 1e308];
        let mut chain = chain(random.pick(&[5e-324, 1e-200, 1e-17, 0.5, 1.0]), 0.0);
        chain.start_ratio = Some(StartRatio::from_log10(random.pick(&[-1e99, -400.0, 0.0, 1e99]))?);
        let chain =
            reversible(chain, random.pick(&[0.0, 0.5, 1f64.next_down()]), random.pick(&sizes));
        let order = random.pick(&[1f64.next_up(), 1.001, 1.5, 2f64.next_down(), 2.0, 1e300]);
        let tail = random.pick(&[Tail::norm, Tail::power])(order, random.pick(&sizes))?;
        let level = Confidence::new(random.pick(&[1e-300, 0.95, 1f64.next_down()]))?;
        let problem = Problem {
            bound: random.pick(&[Bound::Sharp, Bound::Sharp, Bound::Eq6, Bound::Theorem2(best)]),
            chains: random.pick(&[1, 1_000_000_000_000_000_000]),
            ..Problem::new(
                chain,
                tail,
                random.pick(&[Criterion::MeanError, Criterion::Confidence(level)]),
            )
        };
        let (error, count) = (random.pick(&sizes), random.pick(&[1.0, 1e6, 1e300]));
        let goal = random.pick(&[Goal::Error(error), Goal::Budget(count), Goal::Draws(count)]);
        let Ok(comparison) = problem.compare(goal) else { continue };
        let plan = comparison.plan;
        let is_sane = plan.error > 0.0 && plan.error.is_finite() && plan.draws >= 1.0;
        assert!(is_sane && !comparison.table().is_empty(), "seed {seed}: {comparison:?}");
        planned += 1;
    }
    assert!(planned > 100);
    Ok(())
}
