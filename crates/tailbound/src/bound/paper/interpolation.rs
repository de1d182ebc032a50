//! Proposition 8: the Riesz–Thorin theorem for real functions.

use crate::Result;
use crate::bound::{ln_power, upper_from_ln};
use crate::quantity::require;

/// The statement that a linear operator from L_source to L_target has at most this norm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OperatorBound {
    /// The exponent p of the domain, from 1 to infinity.
    pub source: f64,
    /// The exponent q of the range, from 1 to infinity.
    pub target: f64,
    /// The bound on the norm.
    pub norm: f64,
}

/// Interpolates two bounds on one operator: the reciprocals of the exponents mix linearly with
/// weight t on the second, and the norm is at most M₁^(1−t) M₂^t, or twice that if either bound has
/// its source above its target.
///
/// ```
/// use tailbound::bound::paper::{OperatorBound, riesz_thorin};
/// let on_l1 = OperatorBound { source: 1.0, target: 1.0, norm: 2.0 };
/// let on_l2 = OperatorBound { source: 2.0, target: 2.0, norm: 0.08 };
/// let between = riesz_thorin(on_l1, on_l2, 0.5)?;
/// assert!((between.source - 4.0 / 3.0).abs() < 1e-12 && (between.norm - 0.4).abs() < 1e-9);
/// # Ok::<(), tailbound::Error>(())
/// ```
///
/// # Errors
/// Unless the exponents are at least 1, the norms are not negative and 0 ≤ t ≤ 1.
pub fn riesz_thorin(
    first: OperatorBound,
    second: OperatorBound,
    weight: f64,
) -> Result<OperatorBound> {
    require((0.0..=1.0).contains(&weight), "the interpolation weight", weight, "from 0 to 1")?;
    for OperatorBound { source, target, norm } in [first, second] {
        require(source >= 1.0, "the domain's exponent", source, "at least 1")?;
        require(target >= 1.0, "the range's exponent", target, "at least 1")?;
        require(norm >= 0.0, "an operator's norm", norm, "at least 0")?;
    }
    let mix = |x: f64, y: f64| 1.0 / ((1.0 - weight) / x + weight / y);
    let factor =
        if first.source <= first.target && second.source <= second.target { 1.0 } else { 2.0 };
    let ln_norm = ln_power(first.norm.ln(), 1.0 - weight) + ln_power(second.norm.ln(), weight);
    Ok(OperatorBound {
        source: mix(first.source, second.source),
        target: mix(first.target, second.target),
        norm: factor * upper_from_ln(ln_norm),
    })
}
