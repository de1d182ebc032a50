//! The constants of known samplers against the same samplers on a finite space.

use tailbound::bound::{ChainConstants, samplers};
use tailbound::spectral::{Scan, gaussian_gibbs};

use crate::{Matrix, Random, analyze, assert_close, normalized, stochastic};

fn start_ratio(constants: ChainConstants) -> f64 {
    constants.start_ratio.unwrap().get()
}

fn largest_ratio(start: &[f64], target: &[f64]) -> f64 {
    start.iter().zip(target).map(|(start, target)| start / target - 1.0).fold(0.0, f64::max)
}

/// Proposals that are accepted with probability min(1, w(y)/w(x)).
fn metropolis(proposal: &Matrix, weight: &[f64]) -> Matrix {
    let accepted = |x: usize, y: usize| proposal[x][y] * (weight[y] / weight[x]).min(1.0);
    let rejected =
        |x: usize| (0..weight.len()).map(|y| proposal[x][y] - accepted(x, y)).sum::<f64>();
    stochastic(weight.len(), |x, y| accepted(x, y) + if x == y { rejected(x) } else { 0.0 })
}

/// Points 0.2 apart, on which sums of Gaussians equal their integrals to many digits.
fn point(index: usize) -> f64 {
    (index as f64 - 40.0) * 0.2
}

fn autoregression(rho: f64) -> Matrix {
    stochastic(81, |x, y| (-(point(y) - rho * point(x)).powi(2) / (2.0 - 2.0 * rho * rho)).exp())
}

#[test]
fn independence_metropolis_has_the_stated_gap_and_start() {
    let random = &mut Random::new(3);
    for _ in 0..100 {
        let laws = stochastic(5, |_, _| random.scale(0.01, 1.0));
        let (target, proposal) = (&laws[0], &laws[1]);
        let weight: Vec<f64> = target.iter().zip(proposal).map(|(p, q)| p / q).collect();
        let largest = weight.iter().copied().fold(0.0, f64::max);
        let constants = samplers::independence_metropolis(largest, Some(weight[0])).unwrap();
        let exact = analyze(&metropolis(&vec![proposal.clone(); 5], &weight));
        assert_close(constants.gap.get(), exact.gap, 1e-10);
        let first = normalized((0..5).map(|y| proposal[y] * weight[y].min(weight[0])).collect());
        assert!(largest_ratio(&first, target) <= start_ratio(constants));
    }
}

#[test]
fn autoregression_has_the_stated_gap_and_start() {
    for rho in [-0.8_f64, 0.6, 0.9] {
        let (matrix, origin) = (autoregression(rho), 40 + (rho.abs() * 20.0).round() as usize);
        let (exact, distance) = (analyze(&matrix), point(origin).abs());
        let constants = samplers::autoregressive(rho, 1.0, Some(distance)).unwrap();
        assert_close(constants.gap.get(), exact.gap, 1e-6);
        assert_close(
            start_ratio(constants),
            largest_ratio(&matrix[origin], &exact.stationary),
            1e-6,
        );
        let cubed = samplers::autoregressive(rho, 3.0, Some(distance)).unwrap();
        assert_close(
            (start_ratio(cubed) + 1.0) / (start_ratio(constants) + 1.0),
            1.0 / (1.0 - rho * rho),
            1e-9,
        );
    }
}

#[test]
fn pcn_has_at_least_the_stated_gap() {
    for (rho, barrier) in [(0.5, 0.0), (0.5, 1.0), (0.9, 4.0)] {
        let potential = |x: usize| if point(x).abs() < 1.0 { barrier } else { 0.0 };
        let weight: Vec<f64> = (0..81).map(|x| f64::exp(-potential(x))).collect();
        let (prior, constants) = (autoregression(rho), samplers::pcn(rho, barrier).unwrap());
        let exact = analyze(&metropolis(&prior, &weight));
        assert!(constants.gap.get() <= exact.gap && exact.gap < 10.0 * constants.gap.get());
        assert!(
            largest_ratio(&analyze(&prior).stationary, &exact.stationary) <= start_ratio(constants)
        );
    }
}

#[test]
fn dobrushin_and_doeblin_bound_the_gap() {
    let random = &mut Random::new(4);
    for _ in 0..300 {
        let (weights, symmetry) =
            (stochastic(4, |_, _| random.scale(1e-3, 1.0)), random.pick(&[0.0, 1.0]));
        let matrix = stochastic(4, |x, y| weights[x][y] + symmetry * weights[y][x]);
        let exact = analyze(&matrix);
        let shared = |rows: &[usize]| -> f64 {
            (0..4).map(|y| rows.iter().map(|&x| matrix[x][y]).fold(1.0, f64::min)).sum()
        };
        let coefficient =
            1.0 - (0..16).map(|pair| shared(&[pair / 4, pair % 4])).fold(1.0, f64::min);
        let mass = exact.stationary[0];
        let dobrushin = samplers::dobrushin(coefficient, exact.reversible, Some(mass)).unwrap();
        let doeblin = samplers::doeblin(shared(&[0, 1, 2, 3]), exact.reversible, None).unwrap();
        assert!(dobrushin.gap.get() <= exact.gap);
        assert!(doeblin.gap.get() <= dobrushin.gap.get() + 1e-15 && doeblin.start_ratio.is_none());
        assert_close(start_ratio(dobrushin), (1.0 / mass - 1.0).max(1.0), 1e-10);
    }
}

#[test]
fn only_independent_sampling_gets_a_gap_of_one() {
    let gap = |constants: tailbound::Result<ChainConstants>| constants.unwrap().gap.get();
    for (size, is_one) in [(0.0, true), (1e-20, false)] {
        assert_eq!(gap(samplers::autoregressive(size, 1.0, Some(100.0))) == 1.0, is_one);
        assert_eq!(gap(samplers::pcn(size, 0.0)) == 1.0, is_one);
        assert_eq!(gap(samplers::dobrushin(size, true, None)) == 1.0, is_one);
    }
}

#[test]
fn gibbs_gaps_match_the_samplers_on_a_grid() {
    const SIDE: usize = 21;
    let (rho, place) = (0.6, |index: usize| (index as f64 - 10.0) * 0.6);
    let given = stochastic(SIDE, |other, own| {
        (-(place(own) - rho * place(other)).powi(2) / (2.0 - 2.0 * rho * rho)).exp()
    });
    for scan in [Scan::Random, Scan::Systematic] {
        let matrix = stochastic(SIDE * SIDE, |from, to| {
            let [x, y, new_x, new_y] = [from / SIDE, from % SIDE, to / SIDE, to % SIDE];
            match scan {
                Scan::Random => {
                    given[y][new_x] * f64::from(y == new_y)
                        + given[x][new_y] * f64::from(x == new_x)
                }
                Scan::Systematic => given[y][new_x] * given[new_x][new_y],
            }
        });
        let (exact, gibbs) = (analyze(&matrix), gaussian_gibbs(&[1.0, -rho, -rho, 1.0], scan));
        assert_close(gibbs.unwrap().gap.get(), exact.gap, 1e-4);
        assert_eq!(exact.reversible, scan == Scan::Random);
    }
}

/// The values are NumPy's, from the matrices in `docs/theory.md`.
#[test]
fn gibbs_constants_match_their_definitions_for_unequal_scales() {
    let precision = [4.0, 1.5, -0.6, 1.5, 1.0, -0.1, -0.6, -0.1, 0.25];
    for (scan, gap) in
        [(Scan::Random, 0.043_621_247_144_725), (Scan::Systematic, 0.119_088_338_870_487)]
    {
        let gibbs = gaussian_gibbs(&precision, scan).unwrap();
        assert!(gibbs.gap.get() < gap);
        assert_close(gibbs.gap.get(), gap, 1e-10);
        assert_close(gibbs.start_ratio.get(), 20.850_414_880_375_65, 1e-10);
    }
}
