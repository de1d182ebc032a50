//! Forecasts, known tail indices, derived quantities and guarantees.

use tailbound::Evidence;
use tailbound::bound::ChainConstants;
use tailbound::check::{Concern, Constants, Derived, Options, Target, check};
use tailbound::draws::{Context, Origin, Weights};
use tailbound::expr::ColumnExpression;
use tailbound::quantity::{Exponent, SpectralGap, StartRatio};

use tailbound::summary::Series;

use crate::random::Random;
use crate::{checked, covers, draws, percent, quantile};

fn pareto(random: &mut Random, count: usize, index: f64) -> Vec<f64> {
    random.many(count, |random| random.uniform().powf(-1.0 / index))
}

fn aiming(target: Target) -> Options {
    Options { target: Some(target), ..Options::default() }
}

/// AR(0.99) has autocorrelation time 199, so ±0.02 takes (1.96 / 0.02)² × 199 draws in all. The
/// limits are over three standard errors from the rates seen on 2000 runs.
#[test]
fn the_forecast_for_a_slow_chain_brackets_the_closed_form() {
    let mut random = Random::new(1);
    let columns = (0..100).map(|_| random.autoregression((4, 1000), 0.99)).collect();
    let result = checked(4, columns, &aiming(Target::Absolute(0.02)));
    let exact = (1.96f64 / 0.02).powi(2) * 199.0 / 4.0;
    let typical = quantile(result.variables.iter().map(|row| row.draws_needed.unwrap()), 0.5);
    assert!((0.6..1.7).contains(&(typical / exact)), "{typical} against {exact}");
    let brackets = |[fewest, most]: [f64; 2]| fewest <= exact && exact <= most;
    assert!(percent(&result.variables, |row| brackets(row.draws_needed_range.unwrap())) >= 80.0);
    assert!(result.advice().concat().contains("more. This assumes"));
}

/// Forty pilots of 4000 draws forecast the half-width that 100,000 give. The usual square-root
/// rule would be short by a factor of 5; the limit of 3 is over three standard errors away.
#[test]
fn the_forecast_for_a_heavy_tail_is_near_what_a_longer_run_gives() {
    let mut random = Random::new(2);
    let mut interval =
        |count| Series::new(&pareto(&mut random, count, 1.5), 4).unwrap().interval(0.95).unwrap();
    let target = quantile((0..21).map(|_| interval(100_000).half_width()), 0.5);
    let needed = quantile((0..41).map(|_| interval(4000).draws_needed(target).draws), 0.5);
    assert!((1.0 / 3.0..3.0).contains(&(needed / 1e5)), "{needed}");
}

#[test]
fn a_relative_error_is_out_of_reach_if_the_mean_may_be_zero() {
    let noise = Random::new(3).many(4000, Random::normal);
    let columns = vec![noise.iter().map(|z| z + 100.0).collect(), noise];
    let rows = checked(4, columns, &aiming(Target::Relative(0.01))).variables;
    assert_eq!(rows[0].draws_needed_range, Some([1000.0; 2]));
    assert!(covers(&rows[1], 0.0) && rows[1].draws_needed_range.unwrap()[1] == f64::INFINITY);
}

#[test]
fn a_known_index_bounds_the_interval_unless_the_draws_contradict_it() {
    let values = pareto(&mut Random::new(4), 4000, 1.1);
    let knowing = |name: &str, index| Options {
        tail_indices: vec![(name.into(), Exponent::tail_index(index).unwrap())],
        ..Options::default()
    };
    let result = checked(4, vec![values.clone(), values.clone()], &knowing("x1", 1.1));
    let [known, unknown] = &result.variables[..] else { panic!() };
    assert!(covers(known, 11.0) && known.upper < Some(30.0) && known.upper < unknown.upper);
    assert_eq!((known.evidence, result.is_contradicted()), (Evidence::Estimated, false));

    let wrong = checked(4, vec![values.clone()], &knowing("x1", 3.0));
    assert!(wrong.is_contradicted() && wrong.variables[0].upper == unknown.upper);
    let error = check(draws(4, vec![values], Context::default()), &knowing("x2", 3.0)).unwrap_err();
    assert!(error.to_string().contains("did you mean `x1`"));
}

#[test]
fn a_derived_quantity_is_checked_like_a_column() {
    let mut random = Random::new(5);
    let (mu, sigma) = (random.many(1001, Random::normal), random.many(1001, Random::uniform));
    let direct =
        mu.iter().zip(&sigma).map(|(mu, sigma)| (mu + sigma * sigma / 2.0).exp()).collect();
    let derive = |name: &str, text| Derived {
        name: name.into(),
        expression: ColumnExpression::parse("", text).unwrap(),
    };
    let options = Options {
        derived: vec![derive("log", "x1 + x2^2/2"), derive("average", "exp(`log`)")],
        selected: Some(vec!["x3".into()]),
        ..Options::default()
    };
    let rows = checked(1, vec![mu, sigma, direct], &options).variables;
    assert_eq!(rows.iter().map(|row| &row.name).collect::<Vec<_>>(), ["x3", "log", "average"]);
    assert!((rows[0].upper.unwrap() / rows[2].upper.unwrap() - 1.0).abs() < 1e-9);
}

fn declaring(norm: f64, gap: f64, start_ratio: f64) -> Options {
    let chain =
        ChainConstants::new(SpectralGap::new(gap).unwrap(), StartRatio::new(start_ratio).unwrap());
    let constants =
        Constants { chain, exponent: Exponent::new(1.5).unwrap(), norms: vec![(None, norm)] };
    Options { constants: Some(constants), ..Options::default() }
}

/// For independent draws S5(a) has radius (1 / (N β))^θ F about the mean clipped at
/// 2θ (N β)^(1/p) F.
#[test]
fn declared_constants_give_the_theorems_interval() {
    let values = [pareto(&mut Random::new(6), 3999, 1.8), vec![1e4]].concat();
    let norm = 6f64.powf(1.0 / 1.5);
    let (radius, clip) =
        (200f64.powf(-1.0 / 3.0) * norm, 2.0 / 3.0 * 200f64.powf(1.0 / 1.5) * norm);
    let clipped = values.iter().map(|x| x.min(clip)).sum::<f64>() / 4000.0;
    let result = checked(4, vec![values], &declaring(norm, 1.0, 0.0));
    let row = &result.variables[0];
    assert_eq!(row.evidence, Evidence::Declared);
    assert!((row.estimate.unwrap() - clipped).abs() < 1e-6 && row.mean.unwrap() > clipped + 2.0);
    assert!((row.upper.unwrap() - clipped - radius).abs() < 1e-6 && covers(row, 2.25));
    assert!(result.advice().concat().contains("not jointly"));
}

#[test]
fn the_burn_in_is_left_out_of_a_guaranteed_estimate() {
    let mut values = Random::new(7).autoregression((2, 2000), 0.5);
    values[..20].fill(500.0);
    let row = checked(2, vec![values.clone()], &declaring(1.0, 0.5, 1e30)).variables.remove(0);
    // The start is forgotten once 2 chains × √D λⁿ / 2 is well below 0.05, so after n = 55.
    assert!((55.0..70.0).contains(&row.guarantee.unwrap().burn_in));
    assert!(row.estimate.unwrap().abs() < 0.15 && row.mean > Some(2.0));
    let error = check(draws(2, vec![values], Context::default()), &declaring(1.0, 0.001, 1e30))
        .unwrap_err();
    assert!(error.to_string().contains("burn-in"), "{error}");
}

#[test]
fn false_constants_are_caught_and_true_ones_pass() {
    let mut random = Random::new(8);
    for _ in 0..30 {
        let values = random.autoregression((4, 1000), 0.8);
        let concern = |norm, gap| {
            let row =
                checked(4, vec![values.clone()], &declaring(norm, gap, 0.0)).variables.remove(0);
            let is_contradicted = matches!(row.warnings.first(), Some(Concern::Contradicted(_)));
            assert_eq!(row.evidence == Evidence::Estimated, is_contradicted);
            is_contradicted
        };
        // E|z|^1.5 = 0.8600, so the norm is 0.9044.
        assert!(!concern(0.905, 0.2) && concern(0.2, 0.2) && concern(0.905, 0.8));
    }
}

#[test]
fn a_guarantee_is_refused_where_the_theorems_do_not_apply() {
    let refusal = |columns: usize, context| {
        let values = Random::new(9).many(400, Random::normal);
        check(draws(4, vec![values; columns], context), &declaring(1.0, 1.0, 0.0))
            .unwrap_err()
            .to_string()
    };
    let from = |origin| Context { origin, ..Context::default() };
    assert!(refusal(2, Context::default()).contains("--norm NAME=1"));
    assert!(refusal(1, from(Origin::Ensemble { walkers: 4 })).contains("walkers"));
    assert!(refusal(1, from(Origin::NotMcmc { method: "laplace".into() })).contains("not MCMC"));
    let weights = Some(Weights::Block(vec![1.0; 400]));
    assert!(refusal(1, Context { weights, ..Context::default() }).contains("weights"));
}
