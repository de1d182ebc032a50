//! The stationary law, with every entry accurate relative to its own size.
//!
//! The gap depends on ratios π(x)/π(y), so an entry of 10⁻⁴⁰⁰ matters as much as one of 0.1.

use faer::{Accum, MatMut, MatRef};

use super::Kernel;
use super::pattern::spanning_tree;
use crate::numeric::sum;
use crate::{Error, Result};

/// A positive number beyond the range of a float: mantissa × 2^exponent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wide {
    mantissa: f64,
    exponent: i32,
}

/// 2^exponent, which is 0 below the normal range and saturates above it.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-1023, 1020) + 1023) as u64) << 52)
}

impl Wide {
    const ONE: Self = Self { mantissa: 1.0, exponent: 0 };

    fn new(value: f64, exponent: i32) -> Self {
        let shift = value.log2().floor().clamp(-1000.0, 1000.0) as i32;
        Self { mantissa: value * power_of_two(-shift), exponent: exponent + shift }
    }

    fn scaled(self, times: f64, over: f64) -> Self {
        let (times, over) = (Self::new(times, self.exponent), Self::new(over, 0));
        Self::new(self.mantissa * times.mantissa / over.mantissa, times.exponent - over.exponent)
    }

    /// Σ weight × number over the positive weights.
    fn combination(terms: impl Iterator<Item = (f64, Self)> + Clone) -> Self {
        let terms = terms.filter(|&(weight, _)| weight > 0.0);
        let top = terms.clone().map(|(_, number)| number.exponent).max().unwrap_or(0);
        let unit = Self { mantissa: 1.0, exponent: top };
        Self::new(sum(terms.map(|(weight, number)| weight * number.over(unit))), top)
    }

    pub fn over(self, other: Self) -> f64 {
        self.mantissa / other.mantissa * power_of_two(self.exponent - other.exponent)
    }

    pub fn sqrt(self) -> Self {
        let mantissa = (self.mantissa * f64::from(1 + (self.exponent & 1))).sqrt();
        Self { mantissa, exponent: self.exponent >> 1 }
    }

    pub fn get(self) -> f64 {
        self.over(Self::ONE)
    }

    pub fn ln(self) -> f64 {
        self.mantissa.ln() + f64::from(self.exponent) * std::f64::consts::LN_2
    }
}

/// Up to this imbalance a chain is reversible to working precision.
pub(super) const EXACT_BALANCE: f64 = 1e-13;

/// π, and the largest relative difference between π(x)K(x, y) and π(y)K(y, x).
pub(super) fn stationary_law(kernel: &Kernel) -> Result<(Vec<Wide>, f64)> {
    let (weights, imbalance) = match balanced_weights(kernel) {
        Some(balanced) => balanced,
        None => {
            let weights = censored_weights(kernel);
            require_invariant(kernel, &weights)?;
            let imbalance = imbalance(kernel, &weights);
            (weights, imbalance)
        }
    };
    let total = Wide::combination(weights.iter().map(|&weight| (1.0, weight)));
    let share = |w: &Wide| Wide::new(w.mantissa / total.mantissa, w.exponent - total.exponent);
    Ok((weights.iter().map(share).collect(), imbalance))
}

/// The weights that detailed balance forces along a spanning tree, if they balance every move.
fn balanced_weights(kernel: &Kernel) -> Option<(Vec<Wide>, f64)> {
    let tree =
        spanning_tree(kernel.states, |x, y| kernel.get(x, y) > 0.0 && kernel.get(y, x) > 0.0);
    let mut weights = vec![Wide::ONE; kernel.states];
    for &[to, from] in &tree[1..] {
        weights[to] = weights[from].scaled(kernel.get(from, to), kernel.get(to, from));
    }
    let imbalance = (tree.len() == kernel.states).then(|| imbalance(kernel, &weights))?;
    (imbalance <= EXACT_BALANCE).then_some((weights, imbalance))
}

/// The imbalance, or 1 as soon as it is beyond what rounded entries could explain.
fn imbalance(kernel: &Kernel, weights: &[Wide]) -> f64 {
    let mut worst: f64 = 0.0;
    for (x, row) in kernel.rows().enumerate() {
        for (y, &forward) in row[..x].iter().enumerate() {
            let backward = kernel.get(y, x);
            if forward + backward > 0.0 {
                let mismatch = (forward * weights[x].over(weights[y]) / backward - 1.0).abs();
                if mismatch > 1e-4 || mismatch.is_nan() {
                    return 1.0;
                }
                worst = worst.max(mismatch);
            }
        }
    }
    worst
}

/// The elimination of Grassmann, Taksar and Heyman, in blocks. Removing a state and rerouting the
/// paths through it adds only positive terms, so nothing cancels.
fn censored_weights(kernel: &Kernel) -> Vec<Wide> {
    const BLOCK: usize = 48;
    let n = kernel.states;
    let (mut entries, mut leaving) = (kernel.entries().to_vec(), vec![0.0; n]);
    let mut entering = Vec::new();
    for start in (0..n).step_by(BLOCK) {
        let end = n.min(start + BLOCK);
        let (panel, below) = entries[start * n..].split_at_mut((end - start) * n);
        for state in start..end {
            let (done, row) = panel.split_at_mut((state - start) * n);
            reroute(&mut row[..n], done, start);
            leaving[state] = sum(row[state + 1..n].iter().copied());
            row[state + 1..n].iter_mut().for_each(|entry| *entry /= leaving[state]);
        }
        if end == n {
            break;
        }
        entering.clear();
        for row in below.chunks_mut(n) {
            for (removed, exits) in (start..end).zip(panel.chunks(n)) {
                add_paths(&mut row[removed..end], &exits[removed..end]);
            }
            entering.extend_from_slice(&row[start..end]);
        }
        faer::linalg::matmul::matmul(
            MatMut::from_row_major_slice_mut(below, n - end, n).subcols_mut(end, n - end),
            Accum::Add,
            MatRef::from_row_major_slice(&entering, n - end, BLOCK),
            MatRef::from_row_major_slice(panel, BLOCK, n).subcols(end, n - end),
            1.0,
            faer::get_global_parallelism(),
        );
    }
    let mut weights = vec![Wide::ONE; n];
    for state in (0..n - 1).rev() {
        let inflow: Vec<_> = (state + 1..n).map(|x| (entries[x * n + state], weights[x])).collect();
        weights[state] = Wide::combination(inflow.iter().copied()).scaled(1.0, leaving[state]);
    }
    weights
}

/// Adds to `row` the paths through each removed state, whose rows of `exits` begin at `first`.
fn reroute(row: &mut [f64], exits: &[f64], first: usize) {
    for (removed, exits) in (first..).zip(exits.chunks(row.len())) {
        add_paths(&mut row[removed..], &exits[removed..]);
    }
}

/// Both slices begin at a removed state: what enters it goes on along its exits.
fn add_paths(row: &mut [f64], exits: &[f64]) {
    let enters = row[0];
    if enters > 0.0 {
        row[1..].iter_mut().zip(&exits[1..]).for_each(|(entry, exit)| *entry += enters * exit);
    }
}

/// Checks πK = π entry by entry, which fails only if the elimination underflowed.
fn require_invariant(kernel: &Kernel, weights: &[Wide]) -> Result<()> {
    let mut inflow = vec![0.0; kernel.states];
    for (row, &from) in kernel.rows().zip(weights) {
        for ((total, entry), &to) in inflow.iter_mut().zip(row).zip(weights) {
            *total += entry * from.over(to);
        }
    }
    if inflow.iter().all(|total| (total - 1.0).abs() < 1e-11) {
        return Ok(());
    }
    Err(Error::input(
        "some states reach each other only with probabilities below 1e-308, which cannot be \
         computed with; remove the least likely states, or number neighbours consecutively",
    ))
}
