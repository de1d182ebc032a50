//! Samplers whose constants are known in closed form. `docs/theory.md` has the proofs.
//!
//! Gaussian Gibbs samplers and finite chains need linear algebra, and are in `spectral`.

use super::{ChainConstants, MARGIN};
use crate::Result;
use crate::quantity::{Ergodicity, SpectralGap, StartRatio, require, whole};

/// A gap of 1 forgets any start in one step, so it is never reached by rounding.
fn rounded_down(gap: f64, is_independent: bool) -> Result<SpectralGap> {
    SpectralGap::new(if is_independent { 1.0 } else { gap * (1.0 - MARGIN) })
}

/// The start ratio from ln W if there is one, else that of an exact draw from π.
fn start(ln_density_bound: Option<f64>) -> Result<StartRatio> {
    ln_density_bound.map_or(Ok(StartRatio::STATIONARY), |ln| {
        StartRatio::from_ln_density_bound(ln * (1.0 + MARGIN))
    })
}

/// Independence Metropolis with w = target density / proposal density ≤ w*, both normalised:
/// gap = 1/w*, α = 1 − 1/w*, M = 1, reversible.
///
/// The chain starts at the first proposal accepted from a point where w = `start_weight`, so that
/// dν/dπ ≤ w*/w; or with `None` by rejection sampling, which is stationary.
///
/// ```
/// let chain = tailbound::bound::samplers::independence_metropolis(4.0, Some(0.5))?;
/// assert!((chain.gap.get() - 0.25).abs() < 1e-9);
/// assert!((chain.start_ratio.unwrap().get() - 7.0).abs() < 1e-9);
/// # Ok::<(), tailbound::Error>(())
/// ```
///
/// # Errors
/// Unless 1 ≤ w* < ∞ and 0 < `start_weight` ≤ w*.
pub fn independence_metropolis(
    max_weight: f64,
    start_weight: Option<f64>,
) -> Result<ChainConstants> {
    let requirement = "finite and at least 1, as both densities are normalised";
    require((1.0..=f64::MAX).contains(&max_weight), "the largest weight", max_weight, requirement)?;
    if let Some(weight) = start_weight {
        let holds = weight > 0.0 && weight <= max_weight;
        require(holds, "the start's weight", weight, "positive and at most the largest weight")?;
    }
    let gap = rounded_down(1.0 / max_weight, max_weight == 1.0)?;
    let start = start(start_weight.map(|weight| max_weight.ln() - weight.ln()))?;
    let ergodicity = Some(Ergodicity::from_gap(gap));
    Ok(ChainConstants { ergodicity, reversible: true, ..ChainConstants::new(gap, start) })
}

/// x′ = ρx + √(1 − ρ²) ξ on N(0, I): λ = |ρ|, reversible, not uniformly ergodic.
///
/// The chain starts one step from a point at `start_distance` from 0, so that
/// dν/dπ ≤ (1 − ρ²)^(−dimension/2) exp(distance²/2); or with `None` from an exact draw.
///
/// # Errors
/// Unless |ρ| < 1, the dimension is a positive whole number and the distance is not negative.
pub fn autoregressive(
    correlation: f64,
    dimension: f64,
    start_distance: Option<f64>,
) -> Result<ChainConstants> {
    let size = correlation.abs();
    require(size < 1.0, "the correlation", correlation, "between -1 and 1")?;
    let ln_spread = -whole("the dimension", dimension, 1)? / 2.0 * ((-size).ln_1p() + size.ln_1p());
    if let Some(distance) = start_distance {
        require(distance >= 0.0, "the start's distance", distance, "at least 0")?;
    }
    let start = start(start_distance.map(|distance| ln_spread + distance * distance / 2.0))?;
    let gap = rounded_down(1.0 - size, size == 0.0)?;
    Ok(ChainConstants { reversible: true, ..ChainConstants::new(gap, start) })
}

/// Preconditioned Crank–Nicolson with correlation ρ for π ∝ exp(−Φ) N(0, Σ), where
/// sup Φ − inf Φ ≤ B: gap ≥ (1 − ρ) e^−B, reversible. From the start N(0, Σ), dν/dπ ≤ e^B.
///
/// # Errors
/// Unless 0 ≤ ρ < 1 and 0 ≤ B ≤ 600.
pub fn pcn(correlation: f64, oscillation: f64) -> Result<ChainConstants> {
    require((0.0..1.0).contains(&correlation), "the correlation", correlation, "in [0, 1)")?;
    require((0.0..=600.0).contains(&oscillation), "the oscillation", oscillation, "from 0 to 600")?;
    let is_independent = correlation == 0.0 && oscillation == 0.0;
    let gap = rounded_down((1.0 - correlation) * (-oscillation).exp(), is_independent)?;
    Ok(ChainConstants { reversible: true, ..ChainConstants::new(gap, start(Some(oscillation))?) })
}

/// A chain with Dobrushin coefficient max TV(K(x, ·), K(y, ·)) ≤ κ: α = κ and M = 1, with λ ≤ κ if
/// it is reversible and λ ≤ √κ otherwise.
///
/// It starts at an atom of π with the given mass, or with `None` anywhere, without a start ratio.
///
/// # Errors
/// Unless 0 ≤ κ < 1 and 0 < mass ≤ 1.
pub fn dobrushin(
    coefficient: f64,
    reversible: bool,
    start_mass: Option<f64>,
) -> Result<ChainConstants> {
    let requirement = "at least 0 and below 1; if it is below 1 only for j steps, thin by j";
    require(
        (0.0..1.0).contains(&coefficient),
        "Dobrushin's coefficient",
        coefficient,
        requirement,
    )?;
    let gap = (1.0 - coefficient) / if reversible { 1.0 } else { 1.0 + coefficient.sqrt() };
    let from_atom = |mass: f64| {
        require(mass > 0.0 && mass <= 1.0, "the start's mass", mass, "above 0 and at most 1")?;
        start(Some(-mass.ln()))
    };
    Ok(ChainConstants {
        gap: rounded_down(gap, coefficient == 0.0)?,
        start_ratio: start_mass.map(from_atom).transpose()?,
        ergodicity: Some(Ergodicity::new(coefficient, 1.0)?),
        reversible,
    })
}

/// A chain whose rows all share the mass Σ_y min_x K(x, y) ≥ `overlap`, so that κ ≤ 1 − overlap.
///
/// # Errors
/// Unless 0 < overlap ≤ 1, or as for [`dobrushin`].
pub fn doeblin(overlap: f64, reversible: bool, start_mass: Option<f64>) -> Result<ChainConstants> {
    require(overlap > 0.0 && overlap <= 1.0, "the overlap", overlap, "above 0 and at most 1")?;
    dobrushin((1.0 - overlap).next_up(), reversible, start_mass)
}
