//! Weighted draws and ensembles of walkers.
//!
//! Coverage is measured on 300 runs. A true 95% falls below the limit of 91% once in a thousand.

use tailbound::check::{Check, Concern, Options, check};
use tailbound::draws::{Context, Origin, Weights};
use tailbound::report::Report;

use crate::random::Random;
use crate::{checked, covers, draws, percent};

fn weighted(values: Vec<f64>, weights: Weights) -> Check {
    let context = Context { weights: Some(weights), ..Context::default() };
    check(draws(1, vec![values], context), &Options::default()).unwrap()
}

fn ensemble(chains: usize, walkers: usize, columns: Vec<Vec<f64>>) -> Check {
    let context = Context { origin: Origin::Ensemble { walkers }, ..Context::default() };
    check(draws(chains, columns, context), &Options::default()).unwrap()
}

#[test]
fn block_weights_weight_the_mean() {
    let result = weighted(vec![-21.497_437_216, -21.533_011_570], Weights::Block(vec![32.0, 12.0]));
    assert!((result.variables[0].mean.unwrap() + 21.507_139).abs() < 1e-6);
}

#[test]
fn equal_weights_change_nothing() {
    let values = Random::new(1).many(500, Random::normal);
    let plain = checked(1, vec![values.clone()], &Options::default());
    assert_eq!(weighted(values, Weights::Block(vec![600.0; 500])).json(), plain.json());
}

#[test]
fn block_averages_are_covered() {
    let mut random = Random::new(2);
    let run = |_| {
        let sizes = random.many(400, |random| (1.0 + 99.0 * random.uniform().powi(3)).round());
        let averages = sizes.iter().map(|size| 3.0 + random.normal() / size.sqrt()).collect();
        let exact = sizes.iter().sum::<f64>().powf(-0.5);
        let row = weighted(averages, Weights::Block(sizes)).variables.remove(0);
        assert!((0.7..1.5).contains(&(row.mcse_mean.unwrap() / exact)));
        row
    };
    let rows: Vec<_> = (0..300).map(run).collect();
    assert!(percent(&rows, |row| covers(row, 3.0)) >= 91.0);
}

/// Standard exponential draws, weighted to an exponential law of mean 3 by weights of index 1.5.
#[test]
fn the_interval_allows_for_the_tail_of_importance_weights() {
    let mut random = Random::new(3);
    let mut run = |function: fn(f64) -> f64| {
        let values = random.many(4000, |random| -random.uniform().ln());
        let weights = values.iter().map(|x| (x / 1.5).exp()).collect();
        weighted(values.into_iter().map(function).collect(), Weights::Importance(weights))
    };
    let bounded: fn(f64) -> f64 = |x| f64::from(x > 3.0);
    for (function, truth) in [(bounded, (-1f64).exp()), (|x| x, 3.0), (|x| (-x).exp(), 0.25)] {
        let runs: Vec<Check> = (0..300).map(|_| run(function)).collect();
        let coverage = percent(&runs, |run| covers(&run.variables[0], truth));
        let usual = percent(&runs, |run| {
            let row = &run.variables[0];
            (row.mean.unwrap() - truth).abs() < 1.96 * row.mcse_mean.unwrap()
        });
        let bounded = percent(&runs, |run| {
            run.variables[0].interval.is_some_and(|it| it.half_width().is_finite())
        });
        println!(
            "importance weights: covered {coverage:.1}, usual {usual:.1}, bounded {bounded:.1}"
        );
        assert!(coverage >= 91.0 && usual < 88.0);
        assert!(
            percent(&runs, |run| run.warnings.concat().contains("weights are very uneven")) > 50.0
        );
    }
}

#[test]
fn importance_weights_move_the_quantiles_and_the_spread() {
    let values = Random::new(4).many(40_000, |random| 2.0 * random.normal());
    let weights = values.iter().map(|x| (x * x / 8.0 - (x - 1.0).powi(2) / 2.0).exp()).collect();
    let row = weighted(values, Weights::Importance(weights)).variables.remove(0);
    // Five standard errors.
    for (value, expected) in
        [(row.mean, 1.0), (row.median, 1.0), (row.q95, 2.645), (row.sd, 1.0), (row.mad, 1.0)]
    {
        assert!((value.unwrap() - expected).abs() < 0.05);
    }
    assert!(row.upper.unwrap() - row.lower.unwrap() < 0.03 && row.ess_bulk < Some(30_000.0));
}

#[test]
fn one_dominant_weight_gives_no_bound() {
    let weights = [vec![1.0], vec![1e-9; 999]].concat();
    let result = weighted(Random::new(5).many(1000, Random::normal), Weights::Importance(weights));
    assert_eq!(result.variables[0].lower, Some(f64::NEG_INFINITY));
    assert!(result.warnings[0].contains("amount to 1 equal"));
    assert_ne!(result.variables[0].verdict, tailbound::summary::Verdict::LightTails);
}

#[test]
fn the_interval_allows_for_dependence_between_walkers() {
    let mut random = Random::new(6);
    let column = |_| {
        let (common, own) =
            (random.autoregression((1, 600), 0.7), random.autoregression((8, 600), 0.7));
        own.iter().zip(common.iter().cycle()).map(|(own, common)| own + common).collect()
    };
    let columns: Vec<Vec<f64>> = (0..300).map(column).collect();
    let as_chains = checked(8, columns.clone(), &Options::default());
    let result = ensemble(8, 8, columns);
    assert!(percent(&result.variables, |row| covers(row, 0.0)) >= 91.0);
    assert!(percent(&as_chains.variables, |row| covers(row, 0.0)) < 80.0);
    assert_eq!((result.runs, result.variables[0].rhat_runs), (1, None));
    assert!(result.notes[0].contains("between-run R-hat needs several ensembles"));
}

#[test]
fn a_frozen_walker_is_named() {
    let mut values = Random::new(7).autoregression((8, 1000), 0.5);
    values[2000..3000].fill(0.25);
    let result = ensemble(8, 8, vec![values]);
    assert_eq!(result.variables[0].warnings[0], Concern::Frozen("walker 3".into()));
    assert!(result.warnings[0].contains("walker 3"));
}

#[test]
fn several_ensembles_are_compared_as_runs() {
    let mut values = Random::new(8).autoregression((16, 500), 0.5);
    let rhat =
        |values: &[f64]| ensemble(16, 8, vec![values.to_vec()]).variables[0].rhat_runs.unwrap();
    assert!(rhat(&values) < 1.01);
    values[..4000].iter_mut().for_each(|value| *value += 1.0);
    assert!(rhat(&values) > 1.1);
}
