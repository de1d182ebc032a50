//! A guarantee for your own Markov chain: random-scan Gibbs on two correlated normals.
//!
//! The integrand |x − y|^(−2/3) has infinite variance. Its mean is Γ(1/6) / (∛2 √π).

use rand_xoshiro::rand_core::Rng;
use tailbound::bound::ChainConstants;
use tailbound::estimate::{Job, Options, Target};
use tailbound::model::DeclaredTail;
use tailbound::numeric::normal_quantile;
use tailbound::quantity::{SpectralGap, StartRatio};
use tailbound::report::Report;
use tailbound::sample::{Kernel, Random};

const CORRELATION: f64 = 0.5;
const TRUE_MEAN: f64 = 2.492_583;

struct Gibbs;

fn normal(random: &mut Random) -> f64 {
    normal_quantile(((random.next_u64() >> 12) as f64 + 0.5) * f64::EPSILON)
}

/// One coordinate, given the other.
fn conditional(other: f64, random: &mut Random) -> f64 {
    CORRELATION * other + (1.0 - CORRELATION.powi(2)).sqrt() * normal(random)
}

impl Kernel for Gibbs {
    type State = [f64; 2];

    fn start(&self, random: &mut Random) -> [f64; 2] {
        let x = normal(random);
        [x, conditional(x, random)]
    }

    fn step(&self, state: &mut [f64; 2], random: &mut Random) {
        let chosen = (random.next_u64() >> 63) as usize;
        state[chosen] = conditional(state[1 - chosen], random);
    }

    fn integrands(&self, &[x, y]: &[f64; 2], values: &mut [f64]) {
        values[0] = (x - y).abs().powf(-2.0 / 3.0);
    }
}

fn main() -> tailbound::Result<()> {
    // This sampler's gap is known exactly, and `start` draws from the target itself.
    let gap = SpectralGap::new((1.0 - CORRELATION) / 2.0)?;
    let chain = ChainConstants::new(gap, StartRatio::STATIONARY);
    // x − y is standard normal, so P(f > t) ≤ √(2/π) t^(−3/2) ≤ (0.861/t)^(3/2).
    let tail = DeclaredTail::Power { index: 1.5, scale: 0.861 };
    let options = Options { target: Target::Error(0.1), ..Options::default() };
    let run = Job::for_kernel(Gibbs, chain, &[("f", Some(tail))], &options, &())?.run(&())?;
    print!("{}", run.table());
    assert!((run.results[0].lower..run.results[0].upper).contains(&TRUE_MEAN));
    Ok(())
}
