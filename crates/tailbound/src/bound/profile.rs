//! S7: tails of any shape, given by bounds on the clipped second moment and on the excess.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Moment, Split, upper_from_ln};
use crate::numeric::ln_add;
use crate::{Error, Result};

/// Upper bounds on the parts of f − c at each clipping level L > 0.
///
/// From H(t) ≥ π(|f − c| > t) take V(L) = ∫₀ᴸ 2t H(t) dt, and for each side the integral of its
/// tail from L to infinity. Nothing needs to be smooth or monotone. Return infinity for no bound.
pub trait TailProfile: Send + Sync {
    /// V(L) ≥ E min(|f − c|, L)².
    fn clipped_second_moment(&self, level: f64) -> f64;

    /// A bound on E max(f − c − L, 0).
    fn excess_above(&self, level: f64) -> f64;

    /// A bound on E max(c − f − L, 0).
    fn excess_below(&self, level: f64) -> f64;

    /// The positive levels worth a fine search. Higher ones are searched coarsely.
    fn levels(&self) -> RangeInclusive<f64>;

    /// A bound on ‖f − c‖_p for p in (1, 2], which lets the paper's bounds use the profile.
    fn norm(&self, _exponent: f64) -> Option<f64> {
        None
    }
}

#[derive(Clone, Copy)]
struct Row {
    level: f64,
    deviation: f64,
    above: f64,
    below: f64,
}

/// A [`TailProfile`] tabulated on fixed levels, so that every search sees the same candidates.
#[derive(Clone)]
pub struct Profile {
    source: Arc<dyn TailProfile>,
    rows: Arc<[Row]>,
}

impl Profile {
    /// Evaluates `source` at levels 3% apart over its range (at most 43 decades of it), and from
    /// there a factor 2 apart until nothing is left to clip.
    ///
    /// # Errors
    /// When no level has finite bounds.
    pub fn new(source: Arc<dyn TailProfile>) -> Result<Self> {
        let (low, high) = source.levels().into_inner();
        let mut level = low.max(1e-300);
        let mut rows = Vec::new();
        let fine_until = high.min(level * 1e43);
        while level < 1e300 {
            let row = Row {
                level,
                deviation: source.clipped_second_moment(level).sqrt(),
                above: source.excess_above(level),
                below: source.excess_below(level),
            };
            if [row.deviation, row.above, row.below].iter().all(|x| (0.0..f64::MAX).contains(x)) {
                rows.push(row);
                if level >= high && row.above + row.below == 0.0 {
                    break;
                }
            }
            level = if level < fine_until { fine_until.min(level * 1.03) } else { level * 2.0 };
        }
        if rows.is_empty() {
            return Err(Error::input("the tail's profile is finite at no clipping level"));
        }
        Ok(Self { source, rows: rows.into() })
    }

    pub(super) fn moment(&self, exponent: f64) -> Option<Moment> {
        let norm = self.source.norm(exponent).filter(|norm| *norm >= 0.0)?;
        Moment::new(exponent, norm.max(f64::MIN_POSITIVE)).ok()
    }

    /// The row with the least A√V + B (R₊ + R₋), and the logarithm of that sum.
    fn best(&self, ln_a: f64, ln_b: f64) -> (Row, f64) {
        // The weights may be beyond the range of a float, so the search uses their ratio alone.
        let ln_scale = ln_a.max(ln_b);
        let [a, b] = [ln_a, ln_b].map(|ln| (ln - ln_scale).exp().max(1e-300));
        let cost = |row: &Row| a * row.deviation + b * (row.above + row.below);
        let row = *self.rows.iter().min_by(|x, y| cost(x).total_cmp(&cost(y))).expect("not empty");
        let ln_excess = (row.above + row.below).ln();
        (row, ln_add(ln_a + row.deviation.ln(), ln_b + ln_excess))
    }

    /// ln T(A, B), from ln A and ln B.
    pub(super) fn ln_split_bound(&self, ln_a: f64, ln_b: f64) -> f64 {
        self.best(ln_a, ln_b).1
    }

    /// As πr lies in [−R₋, R₊], it is within (R₊ + R₋)/2 of the shift (R₊ − R₋)/2.
    pub(super) fn clip(&self, ln_weight: f64) -> Split {
        let (row, ln_bound) = self.best(ln_weight, -std::f64::consts::LN_2);
        let shift = (row.above - row.below) / 2.0;
        Split { level: row.level, bound: upper_from_ln(ln_bound), shift }
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Profile({:?})", self.source.levels())
    }
}
