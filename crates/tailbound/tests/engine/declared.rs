//! Guarantees from declared constants, and the audit of those constants.

use tailbound::Evidence;
use tailbound::estimate::{Job, Options, Outcome, Tally, Target};
use tailbound::model::Model;
use tailbound::plan::Bound;
use tailbound::quantity::Confidence;
use tailbound::report::Report;

use crate::{assert_says, example, run, try_run, unproved};

const SINGULAR: f64 = 2.392_918_832_0;

/// A guarantee allows 5% of misses, and this one is loose enough that none are seen. No audit may
/// object either: each does with probability below 1e-6.
#[test]
fn the_main_example_covers_for_200_seeds() {
    let text = example("singular_declared");
    let covers = |seed: &u64| {
        let found = run(&text, &unproved(Target::Error(0.02), *seed));
        let f = &found.results[0];
        assert!(
            found.total_steps <= 1.3e7 && f.error <= 0.02 && f.evidence == Evidence::Declared,
            "{found:?}"
        );
        f.lower <= SINGULAR && SINGULAR <= f.upper
    };
    assert!((0..200).filter(covers).count() >= 190);
}

#[test]
fn a_seed_gives_one_result_on_any_number_of_threads_and_in_any_order() {
    for (name, target) in
        [("singular_declared", Target::Error(0.03)), ("michelson", Target::Steps(3_000_000))]
    {
        let job =
            Job::new(Model::parse(&example(name)).unwrap(), &unproved(target, 5), &()).unwrap();
        let on = |threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| job.run(&()))
        };
        let expected = on(1).unwrap().json();
        assert!(job.blocks() > 1);
        assert_eq!(on(3).unwrap().json(), expected);

        let (mut tally, backwards) = (Tally::default(), Vec::from_iter((0..job.blocks()).rev()));
        job.sample(&backwards, &(), &mut |part| tally.merge(part)).unwrap();
        let Outcome::Done(found) = job.finish(&tally).unwrap() else {
            panic!("one round is enough")
        };
        assert_eq!(found.json(), expected);
        assert_ne!(
            run(&example(name), &unproved(target, 6)).results[0].mean,
            found.results[0].mean
        );
    }
}

#[test]
fn each_kind_of_guarantee_meets_its_target_and_holds() {
    let text = example("singular_declared");
    let base = unproved(Target::Error(0.05), 3);
    let high = run(&text, &Options { level: Confidence::new(0.999_999).unwrap(), ..base });
    assert_eq!(high.results[0].plan.unwrap().estimator.name(), "median_of_clipped_means");
    assert!(
        high.results[0].lower < SINGULAR
            && SINGULAR < high.results[0].upper
            && high.results[0].error <= 0.05
    );

    for bound in [Bound::Sharp, Bound::Theorem1, Bound::Eq6] {
        let f = &run(&text, &Options { mean_error: true, bound, ..base }).results[0];
        assert!(f.estimate == f.mean && f.lower.is_nan() && f.mean_error <= 0.05, "{f:?}");
        // By Markov's inequality this could fail one time in one; in truth the bound is far looser.
        assert!((f.mean - SINGULAR).abs() < 0.05, "{f:?}");
    }

    let budget = run(&text, &unproved(Target::Steps(1_000_000), 3));
    assert!((990_000.0..=1e6).contains(&budget.total_steps));

    let f = &run(&text, &unproved(Target::RelativeError(0.02), 3)).results[0];
    assert!(f.target_met == Some(true) && (0.018..0.02).contains(&(f.error / f.lower)), "{f:?}");
}

#[test]
fn a_plan_of_over_an_hour_gives_its_cost_and_waits() {
    let message = try_run(&example("singular_declared"), &unproved(Target::Error(1e-6), 1))
        .unwrap_err()
        .to_string();
    for words in ["e16 steps", "One minute would buy", "for an error of", "--allow-long"] {
        assert_says(&message, words);
    }
}

fn coulomb(assumptions: &str) -> tailbound::estimate::Run {
    run(
        &format!("{}\n[assume]\n{assumptions}", example("coulomb")),
        &unproved(Target::Steps(20_000_000), 2),
    )
}

#[test]
fn exact_constants_pass_the_audit_and_wrong_ones_do_not() {
    let chain = "gap = 0.2359\nstart_ratio = 108.7\n";
    let (norm, tail) =
        ("f = { p = 1.4, norm = 11.252 }", "f = { tail_index = 1.5, tail_scale = 1.7012 }");
    for exact in [norm, tail] {
        let found = coulomb(&format!("{chain}{exact}"));
        assert!(
            !found.has_failed()
                && found.results[0].lower < 4.214_734_930_6
                && 4.214_734_930_6 < found.results[0].upper
        );
    }
    let wrong = [
        (format!("{chain}f = {{ p = 1.4, norm = 4 }}"), "declared 1.4-norm is 4"),
        (format!("{chain}f = {{ p = 2, norm = 13 }}"), "declared 2-norm is 13"),
        (format!("{chain}f = {{ tail_index = 1.5, tail_scale = 1.4 }}"), "declared tail allows"),
        (format!("{chain}f = {{ tail_index = 1.9, tail_scale = 4 }}"), "declared tail allows"),
        (format!("gap = 0.6\nstart_ratio = 108.7\n{norm}"), "cannot exceed the acceptance rate"),
        (format!("gap = 0.45\nstart_ratio = 108.7\n{norm}"), "mix more slowly"),
    ];
    for (assumptions, words) in wrong {
        let found = coulomb(&assumptions);
        let f = &found.results[0];
        assert!(
            found.has_failed() && f.lower.is_nan() && f.evidence == Evidence::Estimated,
            "{assumptions}"
        );
        assert_says(&found.warnings.concat(), words);
    }
}

/// With no likelihood pCN is an autoregression, always accepts, and has gap 1 − √(1 − step²).
#[test]
fn a_slow_chain_that_always_accepts_still_betrays_a_wrong_gap() {
    let model = |gap: f64| {
        let text = format!(
            "parameters.x.prior = 'normal(0, 1)'\nmodel.log_density = 0\nexpect.f = 'x'
             sampler = {{ kind = 'pcn', step = 0.28 }}
             assume = {{ gap = {gap}, start_ratio = 0, f = {{ p = 2, norm = 1 }} }}"
        );
        run(&text, &unproved(Target::Steps(4_000_000), 1))
    };
    assert!(!model(0.04).has_failed());
    assert!(model(0.12).has_failed());
}

/// The simplex fills 1/24 of its box. Uniform proposals on it give gap 1, and on the box 1/24.
#[test]
fn a_declared_independence_sampler_proposes_inside_the_constraints() {
    let text = "parameters.x = { dim = 4, lower = 0, upper = 1 }
                model = { log_density = 0, constraints = ['sum(x) <= 1'] }
                expect = { f = 'x[1]', g = 'x[2]^2' }
                sampler.kind = 'independence'
                assume = { gap = 1, start_ratio = 0, f = { p = 2, norm = 0.26 } }";
    let found = run(text, &unproved(Target::Error(0.002), 1));
    assert_eq!(found.acceptance_rate, 1.0);
    let [f, g] = &found.results[..] else { panic!("two results") };
    assert!(f.evidence == Evidence::Declared && f.lower < 0.2 && 0.2 < f.upper, "{f:?}");
    assert!(g.evidence == Evidence::Estimated && (g.estimate - 1.0 / 15.0).abs() < 0.002, "{g:?}");
}
