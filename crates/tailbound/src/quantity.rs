//! Validated numbers. Each is checked once, in its constructor, by a condition that NaN fails.

use std::f64::consts::{LN_2, LN_10};

use serde::{Serialize, Serializer};

use crate::{Error, Result};

/// The largest number of steps or draws that can be planned.
pub const MAX_COUNT: f64 = 1e300;

/// Refuses `value` unless the requirement `holds`.
pub(crate) fn require(holds: bool, name: &str, value: f64, requirement: &str) -> Result<f64> {
    if holds {
        return Ok(value);
    }
    let written = format!("{value:?}");
    let written = written.trim_end_matches(".0");
    Err(Error::input(format!("{name} is {written}, but must be {requirement}")))
}

/// `value` if it is positive and finite; `name` says what it is, as in "the error".
///
/// # Errors
/// For any other value.
pub fn positive(name: &str, value: f64) -> Result<f64> {
    require(value > 0.0 && value.is_finite(), name, value, "a positive, finite number")
}

/// `value` if it is a whole number from `least` to [`MAX_COUNT`].
///
/// # Errors
/// For any other value.
pub fn whole(name: &str, value: f64, least: u8) -> Result<f64> {
    if value >= least.into() && value <= MAX_COUNT && value.fract() == 0.0 {
        return Ok(value.abs());
    }
    require(false, name, value, &format!("a whole number from {least} to 1e300"))
}

/// Writes a count as an integer where every integer is a float, and as a float beyond.
///
/// # Errors
/// Those of the serializer.
pub fn serialize_count<S: Serializer>(count: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if (0.0..=2f64.powi(53)).contains(count) {
        serializer.serialize_u64(*count as u64)
    } else {
        serializer.serialize_f64(*count)
    }
}

/// A lower bound on 1 − ‖P − E_π‖, the norm being that of operators on L2(π).
///
/// Negative eigenvalues count, and the second eigenvalue of a non-reversible chain is no substitute.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
pub struct SpectralGap(f64);

impl SpectralGap {
    /// A gap in (0, 1].
    ///
    /// # Errors
    /// For any other value.
    pub fn new(gap: f64) -> Result<Self> {
        let requirement = "above 0 and at most 1 (1 is independent sampling); a chain without a \
                           gap may gain one if it is thinned or made lazy";
        require(gap > 0.0 && gap <= 1.0, "the spectral gap", gap, requirement).map(Self)
    }

    /// The gap.
    pub fn get(self) -> f64 {
        self.0
    }

    /// ln λ, where λ = 1 − gap.
    pub fn ln_contraction(self) -> f64 {
        (-self.0).ln_1p()
    }
}

/// The probability with which an interval is to hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Confidence {
    level: f64,
    failure: f64,
}

impl Confidence {
    /// A level in (0, 1), such as 0.95.
    ///
    /// # Errors
    /// For any other value.
    pub fn new(level: f64) -> Result<Self> {
        require(level > 0.0 && level < 1.0, "the level", level, "between 0 and 1, such as 0.95")?;
        // The decimal that was typed may lie half a unit in the last place above `level`.
        Ok(Self { level, failure: (1.0 - level - f64::EPSILON / 4.0).min(1f64.next_down()) })
    }

    /// The confidence whose interval may fail with probability β.
    ///
    /// # Errors
    /// Unless 1e-100 ≤ β < 1.
    pub fn from_failure(failure: f64) -> Result<Self> {
        let holds = (1e-100..1.0).contains(&failure);
        require(holds, "the failure probability", failure, "at least 1e-100 and below 1")?;
        Ok(Self { level: 1.0 - failure, failure })
    }

    /// The same level, with `spent` of its failure probability used elsewhere, as by a proof.
    ///
    /// # Errors
    /// When nothing is left.
    pub fn after_spending(self, spent: f64) -> Result<Self> {
        let requirement = format!("below {:?}, as the constants may fail too", 1.0 - spent);
        require((0.0..self.failure).contains(&spent), "the level", self.level, &requirement)?;
        Ok(Self { failure: self.failure - spent, ..self })
    }

    /// The level as it was asked for.
    pub fn level(self) -> f64 {
        self.level
    }

    /// The failure probability β that is left for the interval.
    pub fn failure(self) -> f64 {
        self.failure
    }
}

impl Default for Confidence {
    /// 95%.
    fn default() -> Self {
        Self::new(0.95).expect("0.95 is a level")
    }
}

/// The order p of a finite moment, or a tail index k: a number above 1, so that the mean exists.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
pub struct Exponent(f64);

impl Exponent {
    /// The exponent of a finite variance.
    pub const TWO: Self = Self(2.0);

    /// A moment's order; infinity stands for a bounded function.
    ///
    /// # Errors
    /// Unless it is above 1.
    pub fn new(p: f64) -> Result<Self> {
        let requirement = "above 1: with a first moment alone no rate of convergence holds";
        require(p > 1.0, "the exponent p", p, requirement).map(Self)
    }

    /// A tail index.
    ///
    /// # Errors
    /// Unless it is above 1 and finite.
    pub fn tail_index(index: f64) -> Result<Self> {
        let requirement = "finite and above 1: at 1 or below the mean need not exist";
        require(index > 1.0 && index.is_finite(), "the tail index", index, requirement).map(Self)
    }

    /// The exponent.
    pub fn get(self) -> f64 {
        self.0
    }

    /// The exponent, lowered to 2 if above it. A bound on a norm holds for every lower one.
    #[must_use]
    pub fn at_most_two(self) -> Self {
        Self(self.0.min(2.0))
    }

    /// θ = 1 − 1/min(p, 2): the error falls like n^−θ.
    pub fn rate(self) -> f64 {
        let p = self.0.min(2.0);
        (p - 1.0) / p
    }
}

/// An upper bound D on ‖dν/dπ − 1‖∞ for the start's law ν, held as a logarithm.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct StartRatio(f64);

impl StartRatio {
    /// D = 0: the chain starts from π itself.
    pub const STATIONARY: Self = Self(f64::NEG_INFINITY);

    /// From D.
    ///
    /// # Errors
    /// Unless D is finite and not negative.
    pub fn new(ratio: f64) -> Result<Self> {
        let requirement = "finite and at least 0 (a stationary start); give one above 1e308 by its \
                           logarithm, with --log10-start-ratio";
        require(ratio >= 0.0 && ratio.is_finite(), "the start ratio", ratio, requirement)?;
        Ok(Self(ratio.ln()))
    }

    /// From ln D.
    ///
    /// # Errors
    /// Unless it is at most 1e100.
    pub fn from_ln(ln: f64) -> Result<Self> {
        require(ln <= 1e100, "the logarithm of the start ratio", ln, "at most 1e100").map(Self)
    }

    /// From log₁₀ D.
    ///
    /// # Errors
    /// Unless it is at most 1e99.
    pub fn from_log10(log10: f64) -> Result<Self> {
        require(log10 <= 1e99, "log10 of the start ratio", log10, "at most 1e99")?;
        Ok(Self(log10 * LN_10))
    }

    /// From ln W, where dν/dπ ≤ W. The density may vanish, so D = max(W − 1, 1).
    ///
    /// # Errors
    /// As for [`from_ln`](Self::from_ln).
    pub fn from_ln_density_bound(ln: f64) -> Result<Self> {
        Self::from_ln(if ln <= LN_2 { 0.0 } else { ln + (-(-ln).exp()).ln_1p() })
    }

    /// D, which is infinite if it is beyond the range of a float.
    pub fn get(self) -> f64 {
        self.0.exp()
    }

    /// ln D.
    pub fn ln(self) -> f64 {
        self.0
    }

    /// Whether D = 0.
    pub fn is_stationary(self) -> bool {
        self == Self::STATIONARY
    }
}

/// Uniform ergodicity: TV(Kʲ(x, ·), π) ≤ M αʲ for every x and every j ≥ 1, with TV in [0, 1].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ergodicity {
    ln_alpha: f64,
    constant: f64,
}

impl Ergodicity {
    /// From α and M.
    ///
    /// # Errors
    /// Unless 0 ≤ α < 1 and M is positive and finite.
    pub fn new(alpha: f64, constant: f64) -> Result<Self> {
        require((0.0..1.0).contains(&alpha), "alpha", alpha, "at least 0 and below 1")?;
        Ok(Self { ln_alpha: alpha.ln(), constant: positive("the ergodicity constant", constant)? })
    }

    /// α = 1 − gap and M = 1, as for independence Metropolis; exact however small the gap.
    pub fn from_gap(gap: SpectralGap) -> Self {
        Self { ln_alpha: gap.ln_contraction(), constant: 1.0 }
    }

    /// α.
    pub fn alpha(self) -> f64 {
        self.ln_alpha.exp()
    }

    /// ln α.
    pub fn ln_alpha(self) -> f64 {
        self.ln_alpha
    }

    /// 1 − α.
    pub fn one_minus_alpha(self) -> f64 {
        -self.ln_alpha.exp_m1()
    }

    /// M.
    pub fn constant(self) -> f64 {
        self.constant
    }
}
