//! A user's own Markov kernel.

use fearless_simd::dispatch;

use super::accept::accumulate;
use super::{Chains, Events, Sampler, Sums};
use crate::lanes::{Register, Stream, set_lane, splat};
use crate::{Error, Result};

/// The generator that a [`Kernel`] draws from. It implements the traits of `rand_core`.
pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// A Markov chain on any state space, with the functions to average along it.
///
/// For results that depend on the seed alone, take all randomness from the generator passed in.
/// [`Job::for_kernel`](crate::estimate::Job::for_kernel) has an example.
pub trait Kernel: Send + Sync + 'static {
    /// A state of the chain.
    type State;

    /// Draws a first state.
    fn start(&self, random: &mut Random) -> Self::State;

    /// Makes one transition. The rule must be the same at every step: no adaptation.
    fn step(&self, state: &mut Self::State, random: &mut Random);

    /// Writes the value of each integrand at a state.
    fn integrands(&self, state: &Self::State, values: &mut [f64]);
}

pub(crate) struct OwnSampler<K> {
    pub kernel: K,
    pub names: Vec<String>,
}

struct OwnChains<'a, K: Kernel> {
    sampler: &'a OwnSampler<K>,
    stream: Stream,
    states: Vec<K::State>,
    values: Vec<Register>,
    row: Vec<f64>,
}

impl<K: Kernel> Sampler for OwnSampler<K> {
    fn start(&self, mut stream: Stream, lanes: usize, _: bool) -> Result<Box<dyn Chains + '_>> {
        let states = (0..lanes).map(|_| self.kernel.start(stream.scalar())).collect();
        let (values, row) = (vec![splat(0.0); self.names.len()], vec![0.0; self.names.len()]);
        let mut chains = OwnChains { sampler: self, stream, states, values, row };
        (0..lanes).try_for_each(|at| chains.observe(at))?;
        Ok(Box::new(chains))
    }

    fn cost(&self) -> f64 {
        1000.0
    }
}

impl<K: Kernel> OwnChains<'_, K> {
    fn observe(&mut self, at: usize) -> Result<()> {
        self.sampler.kernel.integrands(&self.states[at], &mut self.row);
        for ((register, &value), name) in
            self.values.iter_mut().zip(&self.row).zip(&self.sampler.names)
        {
            if value.is_nan() {
                return Err(Error::input(format!(
                    "`{name}` is NaN at a state that the chain visits"
                )));
            }
            set_lane(register, at, value);
        }
        Ok(())
    }
}

impl<K: Kernel> Chains for OwnChains<'_, K> {
    fn advance(&mut self, steps: u64, sums: &mut [Sums]) -> Result<()> {
        for _ in 0..steps {
            for (values, sums) in self.values.iter().zip(&mut *sums) {
                dispatch!(self.stream.level(), simd => accumulate(simd, values, sums));
            }
            for at in 0..self.states.len() {
                self.sampler.kernel.step(&mut self.states[at], self.stream.scalar());
                self.observe(at)?;
            }
        }
        Ok(())
    }

    fn values(&self) -> &[Register] {
        &self.values
    }

    fn point(&self) -> &[Register] {
        &[]
    }

    fn take_events(&mut self) -> Events {
        Events::default()
    }
}
