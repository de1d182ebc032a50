//! The bounds and the planner against reference values, closed forms and exact errors.
#![cfg(feature = "spectral")]

mod exact;
mod finite;
mod limits;
mod paper;
mod planner;
mod reference;
mod refusals;
mod samplers;
mod validity;

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use tailbound::bound::{ChainConstants, Moment, Schedule};
use tailbound::quantity::{Ergodicity, SpectralGap, StartRatio};
use tailbound::spectral::{Analysis, Kernel};

#[track_caller]
fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    let is_close = (actual - expected).abs() <= tolerance * expected.abs();
    assert!(is_close, "{actual:e} is not within {tolerance:e} of {expected:e}");
}

fn gap(gap: f64) -> SpectralGap {
    SpectralGap::new(gap).unwrap()
}

fn chain(size: f64, start_ratio: f64) -> ChainConstants {
    ChainConstants::new(gap(size), StartRatio::new(start_ratio).unwrap())
}

fn reversible(chain: ChainConstants, alpha: f64, constant: f64) -> ChainConstants {
    let ergodicity = Some(Ergodicity::new(alpha, constant).unwrap());
    ChainConstants { ergodicity, reversible: true, ..chain }
}

fn unit_norm(p: f64) -> Moment {
    Moment::new(p, 1.0).unwrap()
}

fn schedule(burn_in: f64, draws: f64, chains: f64) -> Schedule {
    Schedule::new(burn_in, draws, chains).unwrap()
}

type Matrix = Vec<Vec<f64>>;

fn normalized(weights: Vec<f64>) -> Vec<f64> {
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

/// The transition matrix whose rows are proportional to these weights.
fn stochastic(states: usize, mut weight: impl FnMut(usize, usize) -> f64) -> Matrix {
    (0..states).map(|x| normalized((0..states).map(|y| weight(x, y)).collect())).collect()
}

fn kernel(matrix: &Matrix) -> Kernel {
    Kernel::new(matrix.len(), matrix.concat(), None).unwrap()
}

fn analyze(matrix: &Matrix) -> Analysis {
    kernel(matrix).analyze().unwrap()
}

/// The law one step later.
fn step(law: &[f64], matrix: &Matrix) -> Vec<f64> {
    (0..law.len()).map(|y| law.iter().zip(matrix).map(|(mass, row)| mass * row[y]).sum()).collect()
}

struct Random(Xoshiro256PlusPlus);

impl Random {
    fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.0.next_u64() >> 11) as f64 / 2f64.powi(53)
    }

    /// Uniform in the logarithm.
    fn scale(&mut self, low: f64, high: f64) -> f64 {
        self.between(low.ln(), high.ln()).exp()
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.next_u64() as usize % choices.len()]
    }
}
