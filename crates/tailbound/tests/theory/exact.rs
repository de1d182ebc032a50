//! The exact law of an estimate's error on a chain of three states, by summing over visit counts.

use std::ops::RangeInclusive;

use tailbound::bound::{ChainConstants, Moment, PowerTail, TailProfile};
use tailbound::plan::{Estimator, FiniteChain};
use tailbound::quantity::StartRatio;

use crate::{Matrix, Random, analyze, normalized, step, stochastic};

/// A law on finitely many points, as (value, mass).
#[derive(Clone, Debug)]
pub struct Law(pub Vec<(f64, f64)>);

impl Law {
    fn expect(&self, function: impl Fn(f64) -> f64) -> f64 {
        self.0.iter().map(|&(value, mass)| mass * function(value)).sum()
    }

    pub fn lp(&self, p: f64) -> f64 {
        self.expect(|value| value.abs().powf(p)).powf(1.0 / p)
    }

    pub fn moment(&self, p: f64) -> Moment {
        Moment::new(p, self.lp(p)).unwrap()
    }

    /// The least power tail of this index.
    pub fn power_tail(&self, index: f64) -> PowerTail {
        let at_least = |size: f64| self.expect(|value| f64::from(value.abs() >= size));
        let scales =
            self.0.iter().map(|atom| atom.0.abs() * at_least(atom.0.abs()).powf(1.0 / index));
        PowerTail::new(index, scales.fold(0.0, f64::max)).unwrap()
    }

    /// The least r with P(|value| > r) ≤ `failure`.
    pub fn radius(mut self, failure: f64) -> f64 {
        self.0.sort_by(|x, y| y.0.abs().total_cmp(&x.0.abs()));
        let mut beyond = 0.0;
        let crossing = self.0.iter().find(|atom| {
            beyond += atom.1;
            beyond > failure
        });
        crossing.unwrap().0.abs()
    }

    /// The law of the median of an odd number of independent copies.
    fn median(mut self, copies: u32) -> Self {
        let ways =
            |j: u32| (0..j).map(|i| f64::from(copies - i) / f64::from(i + 1)).product::<f64>();
        let term =
            |j: u32, p: f64| ways(j) * p.powi(j as i32) * (1.0 - p).powi((copies - j) as i32);
        let majority = |p: f64| (copies / 2 + 1..=copies).map(|j| term(j, p)).sum::<f64>();
        self.0.sort_by(|x, y| x.0.total_cmp(&y.0));
        let mut below = 0.0;
        for (_, mass) in &mut self.0 {
            (*mass, below) = (majority(below + *mass) - majority(below), below + *mass);
        }
        self
    }
}

impl TailProfile for Law {
    fn clipped_second_moment(&self, level: f64) -> f64 {
        self.expect(|value| value.abs().min(level).powi(2))
    }

    fn excess_above(&self, level: f64) -> f64 {
        self.expect(|value| (value - level).max(0.0))
    }

    fn excess_below(&self, level: f64) -> f64 {
        self.expect(|value| (-value - level).max(0.0))
    }

    fn levels(&self) -> RangeInclusive<f64> {
        self.lp(1.0) / 10.0..=self.0.iter().map(|atom| atom.0.abs()).fold(0.0, f64::max)
    }

    fn norm(&self, exponent: f64) -> Option<f64> {
        Some(self.lp(exponent))
    }
}

/// A chain, a start and an integrand. The constants are those that `tailbound chain` finds.
#[derive(Debug)]
pub struct Case {
    pub matrix: Matrix,
    pub stationary: Vec<f64>,
    pub constants: ChainConstants,
    pub start: Vec<f64>,
    pub values: Vec<f64>,
    pub centre: f64,
}

impl Case {
    pub fn random(random: &mut Random) -> Self {
        let weights = stochastic(3, |_, _| random.scale(1e-3, 1.0));
        let law = normalized(vec![1.0, random.scale(1e-3, 1.0), random.scale(1e-4, 1.0)]);
        let rate = random.scale(0.05, 1.0);
        let matrix = match random.pick(&["any", "reversible", "cycle", "worst", "worst"]) {
            "any" => weights,
            "reversible" => stochastic(3, |x, y| (weights[x][y] + weights[y][x]) * law[x] * law[y]),
            "cycle" => stochastic(3, |x, y| rate * weights[x][y] + f64::from(y == (x + 1) % 3)),
            _ => stochastic(3, |x, y| (1.0 - rate) * f64::from(x == y) + rate * law[y]),
        };
        let analysis = analyze(&matrix);
        let (stationary, rarest) = (analysis.stationary.clone(), analysis.rarest_state());
        let (origin, cold) =
            (random.pick(&[rarest, rarest, 0, 1]), random.pick(&[0.0, 0.01, 1.0, 1.0]));
        let start: Vec<f64> =
            (0..3).map(|x| (1.0 - cold) * stationary[x] + cold * f64::from(x == origin)).collect();
        let ratio = (0..3).map(|x| (start[x] / stationary[x] - 1.0).abs()).fold(0.0, f64::max);
        let constants = ChainConstants {
            start_ratio: Some(StartRatio::new(ratio).unwrap()),
            ..FiniteChain::new(analysis, None).unwrap().constants().unwrap()
        };
        let (spike, noise) = (random.pick(&[1.0, -1.0]), random.pick(&[1e-9, 1e-9, 0.01, 1.0]));
        let values =
            (0..3).map(|x| spike * f64::from(x == rarest) + noise * random.between(-1.0, 1.0));
        let (values, centre) = (values.collect(), 0.0);
        let case = Self { matrix, stationary, constants, start, values, centre };
        Self { centre: random.pick(&[0.0, 0.0, case.mean(), 0.3]), ..case }
    }

    pub fn mean(&self) -> f64 {
        self.stationary.iter().zip(&self.values).map(|(mass, value)| mass * value).sum()
    }

    /// The law under π of a function of the state.
    pub fn law_of(&self, function: impl Fn(usize) -> f64) -> Law {
        Law((0..3).map(|x| (function(x), self.stationary[x])).collect())
    }

    /// The law of f − c.
    pub fn integrand(&self) -> Law {
        self.law_of(|x| self.values[x] - self.centre)
    }

    /// The law after this many steps from `law`.
    pub fn after(&self, law: &[f64], mut steps: u64) -> Vec<f64> {
        let (mut law, mut power) = (law.to_vec(), self.matrix.clone());
        while steps > 0 {
            if steps % 2 == 1 {
                law = step(&law, &power);
            }
            power = power.iter().map(|row| normalized(step(row, &power))).collect();
            steps /= 2;
        }
        law
    }

    /// The law of the share of the kept draws in each state, over independent chains.
    pub fn visits(&self, burn_in: f64, draws: f64, chains: f64) -> Visits<'_> {
        let (first, total) = (self.after(&self.start, burn_in as u64), (draws * chains) as usize);
        // Indexed by the visits to states 0 and 1, and then by the current state.
        let size = total + 1;
        let mut masses = vec![[0.0; 3]; size * size];
        masses[0][0] = 1.0;
        for time in 0..total {
            let mut next = vec![[0.0; 3]; size * size];
            for index in (0..=time).flat_map(|zeros| zeros * size..=zeros * size + time - zeros) {
                for (from, mass) in masses[index].into_iter().enumerate() {
                    let row = if time % draws as usize == 0 { &first } else { &self.matrix[from] };
                    for (to, offset) in [size, 1, 0].into_iter().enumerate() {
                        next[index + offset][to] += mass * row[to];
                    }
                }
            }
            masses = next;
        }
        let shares = |index: usize| {
            let (zeros, ones) = (index / size, index % size);
            [zeros, ones, total - zeros - ones].map(|count| count as f64 / total as f64)
        };
        let seen = masses
            .iter()
            .map(|mass| mass.iter().sum())
            .enumerate()
            .filter(|cell: &(_, f64)| cell.1 > 0.0);
        Visits { case: self, shares: seen.map(|(index, mass)| (shares(index), mass)).collect() }
    }
}

pub struct Visits<'a> {
    case: &'a Case,
    shares: Vec<([f64; 3], f64)>,
}

impl Visits<'_> {
    /// The law of the estimate minus πf, where these are the visits of one group.
    pub fn error(&self, estimator: Estimator) -> Law {
        let (case, one_group) = (self.case, Estimator { groups: 1, ..estimator });
        let error = |shares: &[f64; 3]| {
            let term = |x: usize| shares[x] * estimator.term(case.centre, case.values[x]);
            one_group.combine(case.centre, &[(0..3).map(term).sum()]) - case.mean()
        };
        let law = Law(self.shares.iter().map(|(shares, mass)| (error(shares), *mass)).collect());
        if estimator.groups == 1 { law } else { law.median(estimator.groups) }
    }
}
