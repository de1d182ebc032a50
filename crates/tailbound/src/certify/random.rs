//! Draws from the laws that serve as references, made apart from the engine's.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::model::{Distribution, Factor};

pub(super) struct Random(Xoshiro256PlusPlus);

impl Random {
    /// One of a seed's streams. The constant keeps them apart from the chains'.
    pub fn new(seed: u64, stream: usize) -> Self {
        let mut first = Xoshiro256PlusPlus::seed_from_u64(seed ^ u64::from_be_bytes(*b"certify!"));
        Self(Xoshiro256PlusPlus::seed_from_u64(first.next_u64().wrapping_add(stream as u64)))
    }

    /// Strictly between 0 and 1.
    pub fn uniform(&mut self) -> f64 {
        ((self.0.next_u64() >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in 1..items.len() {
            items.swap(last, (self.uniform() * (last + 1) as f64) as usize % (last + 1));
        }
    }

    fn normal(&mut self) -> f64 {
        crate::numeric::normal_quantile(self.uniform())
    }

    /// Marsaglia and Tsang's method, with a unit rate.
    fn gamma(&mut self, shape: f64) -> f64 {
        if shape < 1.0 {
            return self.gamma(shape + 1.0) * self.uniform().powf(shape.recip());
        }
        let mode = shape - 1.0 / 3.0;
        loop {
            let normal = self.normal();
            let cube = (1.0 + normal / (9.0 * mode).sqrt()).powi(3);
            if cube > 0.0
                && self.uniform().ln() < normal * normal / 2.0 + mode * (1.0 - cube + cube.ln())
            {
                return mode * cube;
            }
        }
    }

    /// A point of the unit sphere.
    pub fn direction(&mut self, dimension: usize) -> Vec<f64> {
        let normals: Vec<f64> = (0..dimension).map(|_| self.normal()).collect();
        let length = normals.iter().map(|x| x * x).sum::<f64>().sqrt();
        normals.iter().map(|x| x / length).collect()
    }

    /// What turns a normal into a Student t.
    fn stretch(&mut self, degrees: f64) -> f64 {
        (degrees / 2.0 / self.gamma(degrees / 2.0)).sqrt()
    }

    /// Appends a draw from a factor.
    pub fn draw(&mut self, factor: &Factor, point: &mut Vec<f64>) {
        match *factor {
            Factor::Scalar(distribution) => point.push(match distribution {
                Distribution::Normal { mean, sd } => mean + sd * self.normal(),
                Distribution::StudentT { degrees, location, scale } => {
                    location + scale * self.stretch(degrees) * self.normal()
                }
                Distribution::Uniform { lower, upper } => lower + (upper - lower) * self.uniform(),
                Distribution::Exponential { rate } => -self.uniform().ln() / rate,
                Distribution::LogNormal { mu, sigma } => (mu + sigma * self.normal()).exp(),
                Distribution::Gamma { shape, rate } => self.gamma(shape) / rate,
            }),
            Factor::Ball { dimension, radius } => {
                let length = radius * self.uniform().powf((dimension as f64).recip());
                point.extend(self.direction(dimension).iter().map(|x| length * x));
            }
            Factor::StudentT { degrees, ref location, ref whitening } => {
                let (stretch, mut offsets) = (self.stretch(degrees), Vec::new());
                for row in whitening {
                    let known: f64 =
                        row.iter().zip(&offsets).map(|(entry, offset)| entry * offset).sum();
                    offsets.push((stretch * self.normal() - known) / row[offsets.len()]);
                }
                point.extend(offsets.iter().zip(location).map(|(offset, centre)| centre + offset));
            }
        }
    }
}
