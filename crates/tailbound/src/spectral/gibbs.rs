//! Gibbs samplers for a Gaussian target, whose gap is that of their linear part.

use faer::{Mat, Side};

use super::{margin, unconverged};
use crate::quantity::{SpectralGap, StartRatio};
use crate::{Error, Result};

/// The order in which a Gibbs sampler updates the coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scan {
    /// One uniformly random coordinate per step. The chain is reversible.
    Random,
    /// Every coordinate in turn, as one step. The chain is not reversible in general.
    Systematic,
}

/// The constants of a Gaussian Gibbs sampler.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GibbsConstants {
    /// The absolute spectral gap.
    pub gap: SpectralGap,
    /// The start ratio of N(mean, I/λ_max(Q)), whose density ratio is at most √(λ_max^dim/det Q).
    pub start_ratio: StartRatio,
}

/// The Gibbs sampler for the Gaussian with the given precision matrix Q, one row after another.
///
/// Scale Q to a unit diagonal. The random scan has gap λ_min(Q)/dim. For the systematic scan, with
/// T the lower triangle of Q and R = I − T⁻¹Q, λ is the largest singular value of Q^(1/2) R Q^(−1/2),
/// which exceeds the usual rate, the spectral radius of R.
///
/// ```
/// use tailbound::spectral::{Scan, gaussian_gibbs};
/// let gibbs = gaussian_gibbs(&[1.0, -0.9, -0.9, 1.0], Scan::Systematic)?;
/// assert!((gibbs.gap.get() - 0.1).abs() < 1e-9);
/// # Ok::<(), tailbound::Error>(())
/// ```
///
/// # Errors
/// Unless Q is square, symmetric and clearly positive definite.
pub fn gaussian_gibbs(precision: &[f64], scan: Scan) -> Result<GibbsConstants> {
    let refusal = |what: &str| Error::input(format!("the precision matrix must be {what}"));
    let n = precision.len().isqrt();
    if n == 0 || n * n != precision.len() {
        return Err(refusal("square and not empty"));
    }
    let scales: Vec<f64> = precision.iter().step_by(n + 1).map(|entry| entry.sqrt()).collect();
    let unit = Mat::from_fn(n, n, |i, j| precision[i * n + j] / scales[i] / scales[j]);
    if !unit.as_ref().is_all_finite() {
        return Err(refusal("finite, with a positive diagonal"));
    }
    let asymmetry = (&unit - unit.transpose()).norm_l2();
    if asymmetry > 1e-9 {
        return Err(refusal("symmetric"));
    }
    let indefinite = || refusal("positive definite, by more than rounding error");
    let factor = unit.llt(Side::Lower).map_err(|_| indefinite())?.L().to_owned();
    let eigenvalues = unit.self_adjoint_eigenvalues(Side::Lower).map_err(unconverged)?;
    let allowance = 4.0 * (margin(n) * eigenvalues[n - 1] + asymmetry);
    let least = eigenvalues[0] - allowance;
    let gap = match scan {
        Scan::Random => least / n as f64,
        Scan::Systematic => {
            // Q − RᵀQR = Q T⁻ᵀ T⁻¹ Q, so with Q = LLᵀ, 1 − λ² = σ_min(T⁻¹L)², without cancellation.
            let mut solved = factor.clone();
            unit.solve_lower_triangular_in_place(&mut solved);
            let shrinkage =
                solved.singular_values().map_err(unconverged)?[n - 1].powi(2) - allowance;
            shrinkage / (1.0 + (1.0 - shrinkage).sqrt())
        }
    };
    let gap = SpectralGap::new(gap).ok().filter(|_| least > 0.0).ok_or_else(indefinite)?;
    let largest = scales.iter().copied().fold(0.0, f64::max);
    let relative = |i: usize| scales[i] / largest;
    let rescaled = Mat::from_fn(n, n, |i, j| unit[(i, j)] * relative(i) * relative(j));
    let top = rescaled.self_adjoint_eigenvalues(Side::Lower).map_err(unconverged)?[n - 1];
    let ln_ratio =
        |i: usize| top.ln() / 2.0 - (factor[(i, i)] * relative(i)).ln() + allowance / least;
    let start_ratio = StartRatio::from_ln_density_bound((0..n).map(ln_ratio).sum())?;
    Ok(GibbsConstants { gap, start_ratio })
}
