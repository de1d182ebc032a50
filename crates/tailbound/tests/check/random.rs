//! Seeded random numbers, and stationary chains built from them.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// Uniform on (0, 1).
    pub fn uniform(&mut self) -> f64 {
        ((self.0.next_u64() >> 12) as f64 + 0.5) / 2f64.powi(52)
    }

    pub fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }

    pub fn many(&mut self, count: usize, mut draw: impl FnMut(&mut Self) -> f64) -> Vec<f64> {
        (0..count).map(|_| draw(self)).collect()
    }

    /// Chains, one after another, that start at a normal draw and keep what follows the warm-up.
    pub fn chains(
        &mut self,
        (chains, length): (usize, usize),
        warm_up: usize,
        mut step: impl FnMut(&mut Self, f64) -> f64,
    ) -> Vec<f64> {
        let mut values = Vec::with_capacity(chains * length);
        for _ in 0..chains {
            let mut state = self.normal();
            for time in 0..warm_up + length {
                values.extend((time >= warm_up).then_some(state));
                state = step(self, state);
            }
        }
        values
    }

    /// Stationary AR(1) chains with standard normal margins.
    pub fn autoregression(&mut self, shape: (usize, usize), rho: f64) -> Vec<f64> {
        let noise = (1.0 - rho * rho).sqrt();
        self.chains(shape, 0, |random, z| rho * z + noise * random.normal())
    }

    /// The Metropolis choice between two states, given the logarithm of their weight.
    pub fn accept(&mut self, state: f64, proposal: f64, log_weight: impl Fn(f64) -> f64) -> f64 {
        if self.uniform().ln() < log_weight(proposal) - log_weight(state) {
            proposal
        } else {
            state
        }
    }
}
