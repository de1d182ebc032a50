//! Short sums of monomials with enclosed coefficients.

use super::monomial::{Corner, Monomial, SYMBOLS, UNIT};
use crate::certify::number::Number;
use crate::interval::Interval;

const MOST_TERMS: usize = 8;

/// A function that, at each point of a corner, equals the sum for some choice of coefficients.
///
/// The terms are ranked, with those that may be largest first.
#[derive(Clone, Debug, Default)]
pub(in crate::certify) struct Series(pub(super) Vec<(Monomial, Number)>);

/// An upper bound that is affine in the logarithms L.
#[derive(Clone, Copy, Debug)]
pub(in crate::certify) struct Majorant {
    /// The bound where every L is least.
    pub start: f64,
    /// Its rise with each L. Those past the corner's symbols are 0.
    pub slopes: [f64; SYMBOLS],
}

impl Series {
    pub fn constant(value: impl Into<Number>) -> Self {
        Self::term(Monomial::ONE, value.into())
    }

    /// A multiple of a symbol's L.
    pub fn logarithm(symbol: usize, factor: Number) -> Self {
        Self::term(Monomial::logarithm(symbol, UNIT), factor)
    }

    /// A factor times whole powers of the small variables.
    pub fn monomial(factor: Number, powers: &[i32]) -> Self {
        let mut monomial = Monomial::ONE;
        for (pair, power) in monomial.0.iter_mut().zip(powers) {
            pair.0 = power * UNIT;
        }
        Self::term(monomial, factor)
    }

    pub(super) fn term(monomial: Monomial, factor: Number) -> Self {
        Self(if factor.is_zero() { Vec::new() } else { vec![(monomial, factor)] })
    }

    /// Collects terms. The weakest of too many are folded into terms that dominate them.
    pub(super) fn collect(
        terms: impl IntoIterator<Item = (Monomial, Number)>,
        corner: &Corner,
    ) -> Self {
        let mut sum: Vec<(Monomial, Number)> = Vec::with_capacity(MOST_TERMS);
        for (monomial, factor) in terms {
            match sum.iter_mut().find(|term| term.0 == monomial) {
                Some(term) => term.1 = term.1 + factor,
                None => sum.push((monomial, factor)),
            }
        }
        sum.retain(|term| !term.1.is_zero());
        sum.sort_unstable_by(|one, other| one.0.rank(&other.0));
        while sum.len() > MOST_TERMS {
            let host = |weak: usize| {
                Some((weak, sum[..weak].iter().rposition(|term| term.0.dominates(sum[weak].0))?))
            };
            let Some((weak, host)) = (1..sum.len()).rev().find_map(host) else {
                let (cover, factor) = Self(sum).factored(corner);
                return Self::term(cover, factor.into());
            };
            let (monomial, factor) = sum.remove(weak);
            let share = factor.range * corner.range(monomial.over(sum[host].0));
            sum[host].1 = (sum[host].1.range + share).into();
        }
        Self(sum)
    }

    pub fn scaled(&self, factor: Number) -> Self {
        let terms = self.0.iter().map(|&(monomial, own)| (monomial, own * factor));
        Self(terms.filter(|term| !term.1.is_zero()).collect())
    }

    pub fn negated(&self) -> Self {
        Self(self.0.iter().map(|&(monomial, factor)| (monomial, -factor)).collect())
    }

    pub fn plus(&self, other: &Self, corner: &Corner) -> Self {
        Self::collect(self.0.iter().chain(&other.0).copied(), corner)
    }

    pub(super) fn minus(&self, other: &Self, corner: &Corner) -> Self {
        self.plus(&other.negated(), corner)
    }

    pub(super) fn times(&self, other: &Self, corner: &Corner) -> Option<Self> {
        let mut terms = Vec::with_capacity(self.0.len() * other.0.len());
        for (one, two) in self.0.iter().flat_map(|one| other.0.iter().map(move |two| (one, two))) {
            terms.push((one.0.times(two.0)?, one.1 * two.1));
        }
        Some(Self::collect(terms, corner))
    }

    pub(super) fn square(&self, corner: &Corner) -> Option<Self> {
        let two = Number::whole(2);
        let mut terms = Vec::new();
        for (position, one) in self.0.iter().enumerate() {
            terms.push((one.0.times(one.0)?, one.1.pow(two)));
            for other in &self.0[..position] {
                terms.push((one.0.times(other.0)?, one.1 * other.1 * two));
            }
        }
        Some(Self::collect(terms, corner))
    }

    /// Anything between the two.
    pub fn hull(&self, other: &Self, corner: &Corner) -> Self {
        let own = self
            .0
            .iter()
            .map(|&(monomial, factor)| (monomial, factor.hull(other.coefficient(monomial))));
        let rest = other.0.iter().filter(|term| self.0.iter().all(|own| own.0 != term.0));
        Self::collect(
            own.chain(rest.map(|&(monomial, factor)| (monomial, factor.hull(Number::ZERO)))),
            corner,
        )
    }

    pub(super) fn coefficient(&self, monomial: Monomial) -> Number {
        self.0.iter().find(|term| term.0 == monomial).map_or(Number::ZERO, |term| term.1)
    }

    /// The least monomial that dominates every term.
    pub(super) fn cover(&self) -> Monomial {
        self.0.iter().map(|term| term.0).reduce(Monomial::cover).unwrap_or_default()
    }

    /// The sum as its cover times a number in an interval.
    pub(super) fn factored(&self, corner: &Corner) -> (Monomial, Interval) {
        let cover = self.cover();
        (cover, self.0.iter().map(|term| term.1.range * corner.range(term.0.over(cover))).sum())
    }

    /// The range, and whether the function is nowhere 0.
    pub(super) fn range(&self, corner: &Corner) -> (Interval, bool) {
        let (cover, factor) = self.factored(corner);
        let mut range = factor * corner.range(cover);
        if self.0.len() > 1 && cover != Monomial::ONE {
            range =
                range.tighten(self.0.iter().map(|term| term.1.range * corner.range(term.0)).sum());
        }
        (range, !factor.contains(0.0))
    }

    /// If no term dominates all others, a mask of symbols whose relative sizes decide between them.
    pub fn tangle(&self) -> Option<usize> {
        let (cover, mut mask) = (self.cover(), 0_usize);
        for (position, term) in self.0.iter().enumerate() {
            if !self.0[..position].iter().any(|other| other.0.dominates(term.0)) {
                let excess = term.0.over(cover).0;
                mask |= 1
                    << (0..SYMBOLS)
                        .filter(|&symbol| excess[symbol].0 > 0)
                        .max_by_key(|&symbol| excess[symbol].0)?;
            }
        }
        (mask.count_ones() > 1).then_some(mask)
    }

    /// A mask of symbols whose logarithms multiply one another, as in (L₁ − L₂)², if there are any.
    pub fn mixed_logarithms(&self) -> Option<usize> {
        let mask = |term: &(Monomial, Number)| {
            (0..SYMBOLS)
                .filter(|&symbol| term.0.0[symbol].0 == 0 && term.0.0[symbol].1 < 0)
                .map(|symbol| 1 << symbol)
                .sum::<usize>()
        };
        self.0.iter().map(mask).find(|mask| mask.count_ones() > 1)
    }

    /// An affine upper bound, unless the function may grow faster than the logarithms.
    pub fn majorant(&self, corner: &Corner) -> Option<Majorant> {
        let mut terms: Vec<(Monomial, f64)> =
            self.0.iter().map(|term| (term.0, term.1.range.hi())).collect();
        // A rising term that is unbounded is paid for by a falling one that dominates it.
        for rising in 0..terms.len() {
            let (monomial, factor) = terms[rising];
            if factor <= 0.0 || monomial.is_bounded() || monomial.as_logarithm().is_some() {
                continue;
            }
            let pay = |host: usize| {
                let (larger, own) = terms[host];
                (own < 0.0 && larger.dominates(monomial)).then_some(())?;
                let left = (corner.range(monomial.over(larger)) * factor + own).hi();
                (left < 0.0).then_some((host, left))
            };
            if let Some((host, left)) = (0..rising).find_map(pay) {
                (terms[host].1, terms[rising].1) = (left, 0.0);
            }
        }
        let (mut start, mut slopes) = (Interval::ZERO, [Interval::ZERO; SYMBOLS]);
        for (monomial, factor) in terms.into_iter().filter(|term| term.1 != 0.0) {
            let logarithms =
                (0..corner.symbols()).map(|symbol| (symbol, Monomial::logarithm(symbol, UNIT)));
            let per = |logarithm| corner.range(monomial.over(logarithm)) * factor;
            let outgrown: Vec<_> = logarithms
                .clone()
                .filter(|(_, logarithm)| monomial.dominates(*logarithm))
                .collect();
            if factor > 0.0 && !monomial.is_bounded() {
                let (symbol, logarithm) =
                    logarithms.clone().find(|(_, logarithm)| logarithm.dominates(monomial))?;
                slopes[symbol] = slopes[symbol] + per(logarithm);
            } else if factor < 0.0 && !outgrown.is_empty() {
                for &(symbol, logarithm) in &outgrown {
                    slopes[symbol] = slopes[symbol] + per(logarithm) / outgrown.len() as f64;
                }
            } else {
                start = start + corner.range(monomial) * factor;
            }
        }
        let slopes = slopes.map(Interval::hi);
        let start = (0..corner.symbols())
            .fold(start, |sum, symbol| sum + corner.depth(symbol) * slopes[symbol])
            .hi();
        slopes
            .iter()
            .chain([&start])
            .all(|&bound| bound < f64::INFINITY)
            .then_some(Majorant { start, slopes })
    }

    /// An upper bound.
    pub fn supremum(&self, corner: &Corner) -> f64 {
        let falling =
            self.majorant(corner).filter(|bound| bound.slopes.iter().all(|&slope| slope <= 0.0));
        falling.map_or(f64::INFINITY, |bound| bound.start)
    }
}

impl Majorant {
    /// An upper bound on the logarithm of the integral of its exponential over the logarithms L.
    pub fn log_integral(&self, corner: &Corner) -> Option<f64> {
        let slopes = &self.slopes[..corner.symbols()];
        slopes.iter().all(|&slope| slope < 0.0).then(|| {
            slopes
                .iter()
                .fold(Interval::point(self.start), |total, &slope| {
                    total - Interval::point(-slope).ln()
                })
                .hi()
        })
    }
}
