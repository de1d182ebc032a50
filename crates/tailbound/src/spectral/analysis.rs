//! The constants of a finite chain.
//!
//! In the basis 1ₓ/√π(x) of L2(π), P − E_π is the matrix B(x, y) = √π(x) (K(x, y) − π(y))/√π(y).

use std::f64::consts::LN_2;

use faer::{Col, Mat};
use serde::Serialize;

use super::stationary::{EXACT_BALANCE, Wide, stationary_law};
use super::{Kernel, margin, norm, pattern};
use crate::numeric::sum;
use crate::quantity::StartRatio;
use crate::{Error, Result, did_you_mean};

/// A chain counts as reversible if each flow matches its reverse to this relative precision.
///
/// The bounds use reversibility only to carry (α, M) over to the time reversal. So for such a chain
/// (α, M) is widened until it holds for both, and what is left of the imbalance does no harm.
const REVERSIBLE_WITHIN: f64 = 1e-9;

/// A chain without a gap may be stationary after j steps. Its M is of the order 1/‖Bʲ‖, so that norm
/// is taken to be at least this.
const LEAST_THINNED_NORM: f64 = 0.01;

/// The constants of an irreducible, aperiodic chain.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Analysis {
    /// The number of states.
    pub states: usize,
    /// Whether π(x)K(x, y) = π(y)K(y, x) for all states, to nine digits.
    pub reversible: bool,
    /// A lower bound on 1 − ‖P − E_π‖, which may be 0.
    pub gap: f64,
    /// α in TV(Kʲ(x, ·), π) ≤ M αʲ for j ≥ 1; `None` if it is too near 1 to be resolved.
    pub alpha: Option<f64>,
    /// The M that goes with α.
    pub ergodicity_constant: Option<f64>,
    /// The least j for which every j-th step has a positive gap; 1 unless the gap is exactly 0.
    pub thinning: usize,
    /// π. Entries below 10⁻³⁰⁸ are 0.
    pub stationary: Vec<f64>,
    /// The states' names, if they have any.
    pub labels: Option<Vec<String>>,
    /// What the user should know besides.
    pub warnings: Vec<String>,
    #[serde(skip)]
    ln_stationary: Vec<f64>,
}

impl Kernel {
    /// The stationary law, the gap and the ergodicity constants.
    ///
    /// # Errors
    /// When the chain is reducible or periodic.
    pub fn analyze(&self) -> Result<Analysis> {
        pattern::require_irreducible(self)?;
        let thinning = pattern::least_thinning(self)?;
        let (law, imbalance) = stationary_law(self)?;
        let operator = Operator::new(self, &law);
        let contraction = if thinning == 1 { operator.norm(imbalance)?.min(1.0) } else { 1.0 };
        let reversible = imbalance <= REVERSIBLE_WITHIN;
        let reversal = if reversible { 2.0 * imbalance } else { 0.0 };
        let by_spectrum = operator.mixing(thinning, contraction, reversal)?;
        let ln_alpha = (dobrushin_coefficient(self) + reversal).ln();
        let by_overlap = Mixing { ln_alpha, ln_constant: 0.0 };
        let mixing = [by_spectrum.representable(), by_overlap]
            .into_iter()
            .filter(|mixing| mixing.alpha() < 1.0)
            .min_by(|x, y| x.time().total_cmp(&y.time()));
        let gap = (1.0 - contraction).next_down().max(0.0);
        let mut analysis = Analysis {
            states: self.states,
            reversible,
            gap,
            alpha: mixing.map(Mixing::alpha),
            ergodicity_constant: mixing.map(|mixing| mixing.ln_constant.exp()),
            thinning,
            stationary: law.iter().map(|mass| mass.get()).collect(),
            labels: self.labels.clone(),
            warnings: Vec::new(),
            ln_stationary: law.iter().map(|mass| mass.ln()).collect(),
        };
        analysis.warnings.extend(analysis.why_no_gap());
        if self.row_error > 1e-9 {
            let error = self.row_error;
            analysis
                .warnings
                .push(format!("rows sum to 1 only within {error:.1e}, and were rescaled"));
        }
        if !analysis.reversible && imbalance < 1.0 {
            analysis.warnings.push(format!(
                "detailed balance holds only within {imbalance:.1e}; if the chain is meant to be \
                 reversible, save the matrix with more digits"
            ));
        }
        Ok(analysis)
    }
}

impl Analysis {
    /// If the gap is 0, the cause and the way out.
    pub fn why_no_gap(&self) -> Option<String> {
        (self.gap == 0.0).then(|| match self.thinning {
            1 => format!(
                "the gap is positive but below {:.0e}, too small to resolve, and is given as 0: the \
                 chain is nearly reducible, nearly periodic or nearly deterministic; add moves between \
                 its parts, make it lazy with --lazy, or thin it with --thin",
                4.0 * margin(self.states)
            ),
            every => format!(
                "the gap is 0 although the chain converges: the gap is an operator norm, and some \
                 function keeps its variance for one step; thin by {every} with --thin {every}, or \
                 make the chain lazy with --lazy"
            ),
        })
    }

    /// The index of the state with this label, or else with this number, counting from 1.
    ///
    /// # Errors
    /// When there is no such state.
    pub fn state(&self, name: &str) -> Result<usize> {
        let labels = || self.labels.iter().flatten().map(String::as_str);
        let by_number = || name.parse::<usize>().ok()?.checked_sub(1).filter(|&x| x < self.states);
        labels().position(|label| label == name).or_else(by_number).ok_or_else(|| {
            Error::input(format!(
                "there is no state `{name:.40}`: give a state's label, its number from 1 to {}, or \
                 `stationary`{}",
                self.states,
                did_you_mean(name, labels().chain(["stationary"]))
            ))
        })
    }

    /// The index of the least likely state, which is the worst start.
    pub fn rarest_state(&self) -> usize {
        let order =
            |x: &usize, y: &usize| self.ln_stationary[*x].total_cmp(&self.ln_stationary[*y]);
        (0..self.states).min_by(order).unwrap_or(0)
    }

    /// The start ratio max(1/π(x) − 1, 1) of the state with this index.
    ///
    /// # Errors
    /// When there is no such state.
    pub fn start_ratio(&self, state: usize) -> Result<StartRatio> {
        match self.ln_stationary.get(state) {
            Some(_) if self.states == 1 => Ok(StartRatio::STATIONARY),
            Some(ln) => StartRatio::from_ln_density_bound(margin(self.states) - ln * (1.0 + 1e-14)),
            None => Err(Error::input(format!("there is no state with index {state}"))),
        }
    }
}

/// TV(Kʲ(x, ·), π) ≤ M αʲ, in logarithms.
#[derive(Clone, Copy)]
struct Mixing {
    ln_alpha: f64,
    ln_constant: f64,
}

impl Mixing {
    fn alpha(self) -> f64 {
        self.ln_alpha.exp().next_up().next_up()
    }

    /// The steps to a distance of about 10⁻⁹.
    fn time(self) -> f64 {
        (self.ln_constant + 20.0) / -self.ln_alpha
    }

    /// As TV ≤ 1, any power below 1 of the bound holds too. This one keeps M within a float.
    fn representable(self) -> Self {
        let power = 690.0 / self.ln_constant.max(690.0);
        Self { ln_alpha: self.ln_alpha * power, ln_constant: self.ln_constant * power }
    }
}

/// A bound on max TV(K(x, ·), K(y, ·)): itself for a small chain, else Doeblin's bound on it.
fn dobrushin_coefficient(kernel: &Kernel) -> f64 {
    let overlap = if kernel.states <= 200 {
        let shared = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(p, q)| p.min(*q)).sum::<f64>();
        let pairs = kernel
            .rows()
            .enumerate()
            .flat_map(|(index, x)| kernel.rows().take(index).map(move |y| shared(x, y)));
        pairs.fold(1.0, f64::min)
    } else {
        let mut least = vec![1.0; kernel.states];
        for row in kernel.rows() {
            least.iter_mut().zip(row).for_each(|(least, entry)| *least = entry.min(*least));
        }
        sum(least)
    };
    1.0 - overlap + margin(kernel.states)
}

/// P − E_π.
struct Operator {
    /// Bᵀ, so that a column is a row of the kernel.
    transposed: Mat<f64>,
    roots: Vec<Wide>,
    /// The entries of B + √π√πᵀ that are not zero, if they are few.
    sparse: Option<Vec<(usize, usize, f64)>>,
    /// The least probability of staying put.
    holding: f64,
}

impl Operator {
    fn new(kernel: &Kernel, law: &[Wide]) -> Self {
        let n = kernel.states;
        let roots: Vec<Wide> = law.iter().map(|mass| mass.sqrt()).collect();
        // Products of smaller roots would be subnormal, slow, and far inside the margin.
        let small: Vec<f64> = roots.iter().map(|root| flushed(root.get())).collect();
        let moved = |x: usize, y: usize| kernel.get(x, y) * roots[x].over(roots[y]);
        let transposed = Mat::from_fn(n, n, |y, x| flushed(moved(x, y)) - small[x] * small[y]);
        let is_sparse = kernel.entries().iter().filter(|&&entry| entry > 0.0).count() < n * n / 50;
        let sparse = is_sparse.then(|| {
            let moves = kernel.entries().iter().enumerate().filter(|(_, entry)| **entry > 0.0);
            moves.map(|(index, _)| (index / n, index % n, moved(index / n, index % n))).collect()
        });
        let holding = (0..n).map(|x| kernel.get(x, x)).fold(1.0, f64::min);
        Self { transposed, roots, sparse, holding }
    }

    /// An upper bound on λ = ‖B‖.
    fn norm(&self, imbalance: f64) -> Result<f64> {
        let n = self.roots.len();
        let root = Col::from_fn(n, |x| flushed(self.roots[x].get()));
        let product = |moves: &[(usize, usize, f64)], transpose: bool, vector: &Col<f64>| {
            let mut image = -(root.transpose() * vector) * &root;
            for &(x, y, entry) in moves {
                let (to, from) = if transpose { (y, x) } else { (x, y) };
                image[to] += entry * vector[from];
            }
            image
        };
        let moves = self.sparse.as_deref();
        let norm = if imbalance <= EXACT_BALANCE {
            let apply = moves.map(|moves| move |x: &Col<f64>| product(moves, false, x));
            // By Gershgorin's theorem no eigenvalue of K is below 2 min K(x, x) − 1.
            let floor = (2.0 * self.holding - 1.0).min(0.0);
            norm::symmetric(&self.transposed, floor, apply)? + imbalance
        } else {
            let twice = |moves, x: &Col<f64>| product(moves, false, &product(moves, true, x));
            norm::general(&self.transposed, moves.map(|moves| move |x: &Col<f64>| twice(moves, x)))?
        };
        Ok(norm + margin(n))
    }

    /// (α, M) from 2 TV(Kᵗ(x, ·), π) ≤ ‖Kᵗ(x, ·)/π − 1‖₂ ≤ ‖B(x, ·)‖ ‖Bᵗ⁻¹‖/√π(x).
    ///
    /// With ‖Bʲ‖ ≤ μ < 1, ‖Bᵗ⁻¹‖ ≤ μ^⌊(t−1)/j⌋ ≤ μ^(t/j − 1). A row of the time reversal's matrix
    /// Bᵀ is longer than that of B by at most `reversal`.
    fn mixing(&self, thinning: usize, contraction: f64, reversal: f64) -> Result<Mixing> {
        let allowance = margin(self.roots.len());
        let steps = thinning.next_power_of_two();
        let contraction = if steps == 1 {
            contraction
        } else {
            let square = |matrix: &Mat<f64>| (matrix * matrix).map(|entry| flushed(*entry));
            let power =
                (1..steps.ilog2()).fold(square(&self.transposed), |power, _| square(&power));
            let norm = norm::general(&power, None::<fn(&Col<f64>) -> Col<f64>>)?;
            (norm + steps as f64 * allowance).max(LEAST_THINNED_NORM)
        };
        let ln_first_step = (self.transposed.col_iter().zip(&self.roots))
            .map(|(row, root)| (row.norm_l2() + allowance + reversal).ln() - root.ln())
            .fold(f64::NEG_INFINITY, f64::max);
        let ln_constant = ln_first_step - LN_2 - contraction.ln() + 1e-11;
        Ok(Mixing { ln_alpha: contraction.ln() / steps as f64, ln_constant })
    }
}

fn flushed(value: f64) -> f64 {
    if value.abs() < 1e-50 { 0.0 } else { value }
}
