//! S3 and S4: what is known of an integrand's tail, and where that says to clip it.
//!
//! Write f − c = g + r with g = clip(f − c, −L, L). Every sharp bound has the form
//! A‖g‖₂ + B‖r‖₁ for weights A and B, and T(A, B) is its least bound over the level L.

use std::sync::Arc;

use super::{Profile, TailProfile, ln_power, upper_from_ln};
use crate::Result;
use crate::numeric::ln_add;
use crate::quantity::{Exponent, positive};

/// A clipping level and the bound that it attains.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    /// The level L; infinite if nothing is to be clipped.
    pub level: f64,
    /// The bound.
    pub bound: f64,
    /// What to add to a clipped mean to centre its bias; zero unless a profile is lopsided.
    pub shift: f64,
}

impl Split {
    pub(super) fn from_ln(ln_level: f64, ln_bound: f64) -> Self {
        Self { level: ln_level.exp(), bound: upper_from_ln(ln_bound), shift: 0.0 }
    }
}

/// A bound F ≥ ‖f − c‖_p.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    pub(crate) exponent: Exponent,
    pub(crate) norm: f64,
}

impl Moment {
    /// From p and F. An exponent above 2 is used as 2, whose norm F bounds as well.
    ///
    /// # Errors
    /// Unless p > 1 and F is positive and finite.
    pub fn new(exponent: f64, norm: f64) -> Result<Self> {
        let exponent = Exponent::new(exponent)?.at_most_two();
        Ok(Self { exponent, norm: positive("the norm", norm)? })
    }

    /// p, which is at most 2.
    pub fn exponent(self) -> Exponent {
        self.exponent
    }

    /// F.
    pub fn norm(self) -> f64 {
        self.norm
    }

    /// S3: at L = 2θ (B/A)^(2/p) F, A‖g‖₂ + B‖r‖₁ ≤ A^(2θ) B^(2/p−1) F.
    ///
    /// ```
    /// let split = tailbound::bound::Moment::new(1.5, 1.0)?.split(0.001, 1.0)?;
    /// assert!((split.bound - 0.01).abs() < 1e-9);
    /// # Ok::<(), tailbound::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless both weights are positive and finite.
    pub fn split(self, clipped_weight: f64, excess_weight: f64) -> Result<Split> {
        let (ln_a, ln_b) = ln_weights(clipped_weight, excess_weight)?;
        Ok(self.split_ln(ln_a, ln_b))
    }

    pub(super) fn split_ln(self, ln_a: f64, ln_b: f64) -> Split {
        let scale = (2.0 * self.exponent.rate()).ln() + self.norm.ln();
        let ln_level = scale + 2.0 / self.exponent.get() * (ln_b - ln_a);
        Split::from_ln(ln_level, self.ln_split_bound(ln_a, ln_b))
    }

    pub(super) fn ln_split_bound(self, ln_a: f64, ln_b: f64) -> f64 {
        let power = 2.0 * self.exponent.rate();
        power * ln_a + ln_power(ln_b, 1.0 - power) + self.norm.ln()
    }
}

fn ln_weights(clipped: f64, excess: f64) -> Result<(f64, f64)> {
    Ok((positive("the weight A", clipped)?.ln(), positive("the weight B", excess)?.ln()))
}

/// The statement π(|f − c| > t) ≤ (s/t)ᵏ for every t > 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PowerTail {
    index: f64,
    scale: f64,
}

impl PowerTail {
    /// From k and s. The index may be above 2.
    ///
    /// # Errors
    /// Unless k > 1, s > 0 and both are finite.
    pub fn new(index: f64, scale: f64) -> Result<Self> {
        let index = Exponent::tail_index(index)?.get();
        Ok(Self { index, scale: positive("the tail scale", scale)? })
    }

    /// k.
    pub fn index(self) -> f64 {
        self.index
    }

    /// s.
    pub fn scale(self) -> f64 {
        self.scale
    }

    /// ‖f − c‖_p ≤ s (k/(k − p))^(1/p), for 1 < p < k.
    pub fn moment(self, exponent: f64) -> Option<Moment> {
        let ratio = (exponent < self.index).then(|| self.index / (self.index - exponent))?;
        Moment::new(exponent, upper_from_ln(self.scale.ln() + ratio.ln() / exponent)).ok()
    }

    /// S4: T(A, B) = min over L ≥ s of A√V(L) + B sᵏ L^(1−k)/(k − 1), where
    /// V(L) = (2sᵏ L^(2−k) − k s²)/(2 − k) bounds ‖g‖₂².
    ///
    /// # Errors
    /// Unless both weights are positive and finite.
    pub fn split(self, clipped_weight: f64, excess_weight: f64) -> Result<Split> {
        let (ln_a, ln_b) = ln_weights(clipped_weight, excess_weight)?;
        Ok(self.split_ln(ln_a, ln_b))
    }

    pub(super) fn split_ln(self, ln_a: f64, ln_b: f64) -> Split {
        // With u = ln(L/s), the best level solves u − ln √V(u) = ln(B/A), whose left side is convex
        // and increasing, so Newton's method converges. Any u ≥ 0 gives a valid bound.
        let target = ln_b - ln_a;
        let mut u = 0.0;
        if target > 0.0 {
            u = target + 1.0;
            for _ in 0..60 {
                let ln_v = self.ln_second_moment(u);
                let step = (u - ln_v / 2.0 - target) / -((2.0 - self.index) * u - ln_v).exp_m1();
                u = (u - step).max(target);
                if step.abs() < 1e-7 {
                    break;
                }
            }
        }
        let ln_excess = (1.0 - self.index) * u - (self.index - 1.0).ln();
        let ln_bound = ln_add(ln_a + self.ln_second_moment(u) / 2.0, ln_b + ln_excess);
        Split::from_ln(self.scale.ln() + u, self.scale.ln() + ln_bound)
    }

    /// ln(V(L)/s²) at u = ln(L/s) ≥ 0, stable near k = 2.
    fn ln_second_moment(self, u: f64) -> f64 {
        let power = 2.0 - self.index;
        match power * u {
            0.0 => (2.0 * u).ln_1p(),
            // What this leaves out is negative and below one part in 10¹⁷.
            growth if growth > 40.0 => growth + (2.0 / power).ln(),
            growth => (2.0 * growth.exp_m1() / power).ln_1p(),
        }
    }
}

/// What is known about the size of f − c under π.
#[derive(Clone, Debug)]
pub enum Tail {
    /// A bound on one norm.
    Moment(Moment),
    /// A power law above the tail.
    Power(PowerTail),
    /// Any other bound on the tail.
    Profile(Profile),
}

impl Tail {
    /// ‖f − c‖_p ≤ F.
    ///
    /// # Errors
    /// Those of [`Moment::new`].
    pub fn norm(exponent: f64, norm: f64) -> Result<Self> {
        Moment::new(exponent, norm).map(Self::Moment)
    }

    /// π(|f − c| > t) ≤ (s/t)ᵏ.
    ///
    /// # Errors
    /// Those of [`PowerTail::new`].
    pub fn power(index: f64, scale: f64) -> Result<Self> {
        PowerTail::new(index, scale).map(Self::Power)
    }

    /// A general profile, which is evaluated here, once, at a few thousand levels.
    ///
    /// # Errors
    /// Those of [`Profile::new`].
    pub fn profile(profile: Arc<dyn TailProfile>) -> Result<Self> {
        Profile::new(profile).map(Self::Profile)
    }

    /// A bound on the norm of order `exponent` in (1, 2], if one follows.
    pub fn moment(&self, exponent: f64) -> Option<Moment> {
        match self {
            Self::Moment(moment) if exponent > moment.exponent.get() => None,
            Self::Moment(moment) => Moment::new(exponent, moment.norm).ok(),
            Self::Power(tail) => tail.moment(exponent),
            Self::Profile(profile) => profile.moment(exponent),
        }
    }

    /// The least bound on A‖g‖₂ + |πr − shift|, from ln A.
    pub(crate) fn clip(&self, ln_weight: f64) -> Split {
        match self {
            // With a variance alone, clipping gains nothing: r = 0 attains the same bound.
            Self::Moment(moment) if moment.exponent == Exponent::TWO => {
                Split::from_ln(f64::INFINITY, ln_weight + moment.norm.ln())
            }
            Self::Moment(moment) => moment.split_ln(ln_weight, 0.0),
            Self::Power(tail) => tail.split_ln(ln_weight, 0.0),
            Self::Profile(profile) => profile.clip(ln_weight),
        }
    }
}
