//! The measured mean error of two samplers against the bounds: `study FIGURE.svg`.
//!
//! The target is N(0, I₂) times (1 + 2 exp(−|x|²/2))/2. With T(x) its mass within |x| of the origin,
//! f = T^(−1/k) has a pole there, the exact tail P(f > t) = t^(−k), and the mean k/(k − 1).

use std::error::Error;

use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rayon::prelude::*;
use tailbound::bound::{ChainConstants, Tail};
use tailbound::plan::{Bound, Criterion, Delta, Goal, Problem};
use tailbound::quantity::{Ergodicity, SpectralGap, StartRatio};
use tailbound::report::text::{Align, columns};
use tailbound::sample::Random;
use tailbound_report::{Axis, Colour, Plot, Stroke};

const INDICES: [f64; 3] = [1.2, 1.5, 1.8];
const CHAINS: u64 = 500;
/// The error is measured after 2⁴, 2⁵, …, 2¹⁶ draws.
const DOUBLINGS: std::ops::RangeInclusive<u32> = 4..=16;
/// The order is fitted to this many of the longest lengths.
const FITTED: usize = 9;

/// Metropolis with the proposal ρx + √(1 − ρ²) ξ, which for ρ = 0 is independent of x.
struct Sampler {
    name: &'static str,
    correlation: f64,
    gap: f64,
}

/// The target's density over the normal one lies between 1/2 and 3/2. The independence sampler's
/// gap is then 1/(3/2), and that of pCN at least (1 − ρ)(1/2)/(3/2).
const SAMPLERS: [Sampler; 2] = [
    Sampler { name: "independence", correlation: 0.0, gap: 2.0 / 3.0 },
    Sampler { name: "pCN", correlation: 0.8, gap: 0.2 / 3.0 },
];

fn uniform(random: &mut Random) -> f64 {
    ((random.next_u64() >> 12) as f64 + 0.5) * f64::EPSILON
}

/// A proposal, and the normal law's mass within its distance of the origin.
fn propose([x, y]: [f64; 2], correlation: f64, random: &mut Random) -> ([f64; 2], f64) {
    let radius = (-2.0 * (1.0 - correlation.powi(2)) * uniform(random).ln()).sqrt();
    let (sine, cosine) = (std::f64::consts::TAU * uniform(random)).sin_cos();
    let (x, y) = (correlation * x + radius * cosine, correlation * y + radius * sine);
    ([x, y], -(-(x * x + y * y) / 2.0).exp_m1())
}

/// The errors of one stationary chain's mean, for each length and tail index.
fn errors(sampler: &Sampler, seed: u64) -> Vec<[f64; 3]> {
    let random = &mut Random::seed_from_u64(seed);
    let weight = |mass: f64| 1.5 - mass;
    let (mut point, mut mass) = loop {
        let candidate = propose([0.0; 2], 0.0, random);
        if 1.5 * uniform(random) < weight(candidate.1) {
            break candidate;
        }
    };
    let (mut sums, mut errors) = ([0.0; 3], Vec::new());
    for length in 1..=1_u32 << DOUBLINGS.end() {
        let ln_within = (mass * (3.0 - mass) / 2.0).ln();
        for (sum, index) in sums.iter_mut().zip(INDICES) {
            *sum += (-ln_within / index).exp() - index / (index - 1.0);
        }
        if length.is_power_of_two() && DOUBLINGS.contains(&length.ilog2()) {
            errors.push(sums.map(|sum| sum / f64::from(length)));
        }
        let candidate = propose(point, sampler.correlation, random);
        if uniform(random) * weight(mass) < weight(candidate.1) {
            (point, mass) = candidate;
        }
    }
    errors
}

/// E|error| against the length. The error has mean 0, so this is twice the mean shortfall, which is
/// bounded. Averaging |error| itself would meet the very tail that is being studied.
fn measured(chains: &[Vec<[f64; 3]>], slot: usize) -> Vec<(f64, f64)> {
    let point = |(row, doubling): (usize, u32)| {
        let shortfall: f64 = chains.iter().map(|errors| (-errors[row][slot]).max(0.0)).sum();
        (f64::from(1 << doubling), 2.0 * shortfall / chains.len() as f64)
    };
    DOUBLINGS.enumerate().map(point).collect()
}

/// The least-squares slope on logarithmic axes.
fn order(points: &[(f64, f64)]) -> f64 {
    let centre = points.iter().map(|point| point.0.ln()).sum::<f64>() / points.len() as f64;
    let moment = |of: fn(&(f64, f64)) -> f64| {
        points.iter().map(|point| (point.0.ln() - centre) * of(point).ln()).sum::<f64>()
    };
    moment(|point| point.1) / moment(|point| point.0)
}

/// One sampler at one tail index: its plot, and its row of the table.
fn compare(
    sampler: &Sampler,
    index: f64,
    measured: &[(f64, f64)],
) -> tailbound::Result<(Plot, Vec<String>)> {
    let gap = SpectralGap::new(sampler.gap)?;
    let ergodicity = (sampler.correlation == 0.0).then(|| Ergodicity::from_gap(gap));
    let chain = ChainConstants {
        ergodicity,
        reversible: true,
        ..ChainConstants::new(gap, StartRatio::STATIONARY)
    };
    let problem = Problem::new(chain, Tail::power(index, 1.0)?, Criterion::MeanError);
    let (longest, least) = measured[measured.len() - 1];
    let expected = 1.0 / index - 1.0;
    let mut row = vec![sampler.name.into(), index.to_string(), format!("{expected:.3}")];
    row.extend([
        format!("{:.3}", order(&measured[measured.len() - FITTED..])),
        format!("{least:.3}"),
    ]);

    let title = format!("{}, tail index {index}", sampler.name);
    let mut plot = Plot::new(title, Axis::log("draws n"), Axis::log("mean absolute error"));
    for (name, bound, colour, stroke) in [
        ("sharp bound", Bound::Sharp, Colour::Blue, Stroke::Line),
        ("Theorem 1", Bound::Theorem1, Colour::Green, Stroke::Line),
        ("Theorem 2", Bound::Theorem2(Delta::Optimal), Colour::Orange, Stroke::Line),
    ] {
        if bound == Bound::Theorem1 && ergodicity.is_none() {
            row.push("-".into());
            continue;
        }
        let mut points = Vec::new();
        for &(draws, error) in measured {
            let plan =
                Problem { bound, ..problem.clone() }.plan(Goal::Fixed { burn_in: 0.0, draws })?;
            assert!(
                error <= plan.error,
                "{name} is {} at {draws} draws, below {error}",
                plan.error
            );
            points.push((draws, plan.error));
        }
        row.push(format!("{:.1}×", points[points.len() - 1].1 / least));
        plot.add(name, colour, stroke, points);
    }
    plot.add("measured", Colour::Ink, Stroke::Dots, measured.iter().copied());
    let line = measured.iter().map(|&(draws, _)| (draws, least * (draws / longest).powf(expected)));
    plot.guide(&format!("slope 1/{index} − 1"), Colour::Ink, Stroke::Dotted, line);
    Ok((plot, row))
}

fn main() -> Result<(), Box<dyn Error>> {
    let figure = std::env::args_os().nth(1).ok_or("usage: study FIGURE.svg")?;
    let header = [
        "sampler",
        "k",
        "1/k - 1",
        "measured order",
        "last error",
        "sharp",
        "Theorem 1",
        "Theorem 2",
    ];
    let (mut plots, mut rows) = (Vec::new(), vec![header.map(String::from).to_vec()]);
    for sampler in &SAMPLERS {
        let chains: Vec<_> =
            (0..CHAINS).into_par_iter().map(|seed| errors(sampler, seed)).collect();
        for (slot, index) in INDICES.into_iter().enumerate() {
            let (plot, row) = compare(sampler, index, &measured(&chains, slot))?;
            plots.push(plot);
            rows.push(row);
        }
    }
    let mut alignment = [Align::Right; 8];
    alignment[0] = Align::Left;
    print!("{}", columns(&alignment, &rows));
    Ok(tailbound_io::write_file(figure, Plot::grid(&plots, INDICES.len()))?)
}
