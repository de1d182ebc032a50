//! Products of powers of small variables t and of their logarithms L = −log t.

use std::cmp::Ordering;

use crate::certify::number::Number;
use crate::interval::Interval;

/// The most small variables that one cell can have.
pub(in crate::certify) const SYMBOLS: usize = 6;

/// Exponents count in steps of one over this: thousandths, ninths, sevenths and so on.
pub(super) const UNIT: i32 = 252_000;
/// Keeps the sum of two exponents from overflowing.
const LARGEST: i32 = 1000 * UNIT;

/// The product over the small variables of tᵃ·Lᵇ, as the pairs (a, −b).
///
/// With those signs, the smaller pair belongs to the factor that is larger as t → 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Monomial(pub [(i32, i32); SYMBOLS]);

/// An exponent as a number.
pub(super) fn exponent(steps: i32) -> Number {
    Number::ratio(steps, UNIT)
}

/// A number as an exponent, if it is exactly one.
pub(super) fn steps(number: Number) -> Option<i32> {
    let steps = (number * Number::whole(UNIT.into())).as_whole()?;
    i32::try_from(steps).ok().filter(|steps| steps.unsigned_abs() <= LARGEST.unsigned_abs())
}

impl Monomial {
    pub const ONE: Self = Self([(0, 0); SYMBOLS]);

    /// L to a power, in steps.
    pub fn logarithm(symbol: usize, power: i32) -> Self {
        let mut monomial = Self::ONE;
        monomial.0[symbol].1 = -power;
        monomial
    }

    /// The symbol whose L this is, if any.
    pub fn as_logarithm(self) -> Option<usize> {
        let symbol = self.0.iter().position(|&pair| pair != (0, 0))?;
        (self == Self::logarithm(symbol, UNIT)).then_some(symbol)
    }

    pub fn times(self, other: Self) -> Option<Self> {
        let product = self.over(Self::ONE.over(other));
        product.0.iter().all(|(a, b)| a.abs().max(b.abs()) <= LARGEST).then_some(product)
    }

    pub fn over(mut self, other: Self) -> Self {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            *own = (own.0 - other.0, own.1 - other.1);
        }
        self
    }

    pub fn pow(mut self, power: Number) -> Option<Self> {
        for own in self.0.iter_mut().flat_map(|(a, b)| [a, b]).filter(|own| **own != 0) {
            *own = steps(exponent(*own) * power)?;
        }
        Some(self)
    }

    /// Whether the other is at most a constant times this one near the corner.
    pub fn dominates(self, other: Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, other)| own <= other)
    }

    pub fn is_bounded(self) -> bool {
        Self::ONE.dominates(self)
    }

    /// The least monomial that dominates both.
    pub fn cover(self, other: Self) -> Self {
        Self(std::array::from_fn(|symbol| self.0[symbol].min(other.0[symbol])))
    }

    /// A total order in which a monomial comes before those that it dominates.
    pub fn rank(&self, other: &Self) -> Ordering {
        let degree = |monomial: &Self| {
            monomial
                .0
                .iter()
                .fold((0, 0), |sum, pair| (sum.0 + i64::from(pair.0), sum.1 + i64::from(pair.1)))
        };
        degree(self).cmp(&degree(other)).then_with(|| self.0.cmp(&other.0))
    }
}

/// The region in which each small variable's L is at least some depth.
#[derive(Clone, Debug)]
pub(in crate::certify) struct Corner {
    /// For each symbol, the least L and its logarithm.
    depths: Vec<(Interval, Interval)>,
}

impl Corner {
    /// The corner where each variable lies between 0 and its limit, which is at most 1.
    pub fn new(limits: impl IntoIterator<Item = f64>) -> Self {
        let depth = |limit| -Interval::point(limit).ln();
        Self { depths: limits.into_iter().map(depth).map(|depth| (depth, depth.ln())).collect() }
    }

    /// The part of this corner where the symbols in the mask are beyond any float's reach.
    pub fn deepened(&self, mask: usize) -> Self {
        let (mut corner, depth) = (self.clone(), Interval::point(1e15));
        for symbol in (0..self.symbols()).filter(|symbol| mask >> symbol & 1 == 1) {
            corner.depths[symbol] = (depth, depth.ln());
        }
        corner
    }

    pub fn symbols(&self) -> usize {
        self.depths.len()
    }

    /// The least value of a symbol's L.
    pub fn depth(&self, symbol: usize) -> Interval {
        self.depths[symbol].0
    }

    pub(super) fn range(&self, monomial: Monomial) -> Interval {
        if monomial == Monomial::ONE {
            return Interval::ONE;
        }
        let mut log = Interval::ZERO;
        for (symbol, &(a, b)) in monomial.0.iter().enumerate() {
            log = log
                + match (a, b).cmp(&(0, 0)) {
                    Ordering::Equal => continue,
                    Ordering::Greater => self.log_range(symbol, a, -b),
                    Ordering::Less => -self.log_range(symbol, -a, b),
                };
        }
        log.exp()
    }

    /// The range of −aL + b log L, which tends to −∞. It falls from L = b/a on.
    fn log_range(&self, symbol: usize, a: i32, b: i32) -> Interval {
        let (depth, log_depth) = self.depths[symbol];
        let [a, b] = [a, b].map(|steps| Interval::point(steps.into()));
        let top = if b.hi() <= 0.0 || (a * depth).lo() >= b.hi() {
            b * log_depth - a * depth
        } else {
            b * ((b / a).ln() - 1.0)
        };
        Interval::new(f64::NEG_INFINITY, (top / f64::from(UNIT)).hi())
    }
}
