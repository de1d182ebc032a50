//! Real numbers that are known exactly where that is cheap, and are always enclosed.
//!
//! Exactness lets `x - 0.7` vanish at 0.7, and decides whether an order is exactly 1.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use crate::interval::Interval;

/// A fraction in lowest terms, with a positive denominator.
pub(super) type Fraction = (i64, i64);

/// A finite real number.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub range: Interval,
    /// The denominator is 0 where the value is not known exactly.
    fraction: Fraction,
}

fn common_divisor(x: u128, y: u128) -> u128 {
    if x == 0 || y <= 1 {
        return y.max(1);
    }
    let twos = (x | y).trailing_zeros();
    let (mut x, mut y) = (x >> x.trailing_zeros(), y >> y.trailing_zeros());
    while x != y && x.min(y) != 1 {
        let difference = x.abs_diff(y);
        (x, y) = (x.min(y), difference >> difference.trailing_zeros());
    }
    x.min(y) << twos
}

fn enclose(whole: i128) -> Interval {
    match i64::try_from(whole) {
        Ok(small) if small.unsigned_abs() <= 1 << 53 => Interval::point(small as f64),
        _ => Interval::around(whole as f64),
    }
}

impl Number {
    pub const ZERO: Self = Self { range: Interval::ZERO, fraction: (0, 1) };
    pub const ONE: Self = Self { range: Interval::ONE, fraction: (1, 1) };

    /// A quotient with a positive denominator.
    pub fn ratio(numerator: impl Into<i128>, denominator: impl Into<i128>) -> Self {
        let (mut top, mut bottom) = (numerator.into(), denominator.into());
        let divisor = common_divisor(top.unsigned_abs(), bottom.unsigned_abs()) as i128;
        if divisor > 1 {
            (top, bottom) = (top / divisor, bottom / divisor);
        }
        let range = if bottom == 1 { enclose(top) } else { enclose(top) / enclose(bottom) };
        let fits = top.abs().max(bottom) <= i64::MAX.into();
        Self { range, fraction: if fits { (top as i64, bottom as i64) } else { (0, 0) } }
    }

    pub fn whole(value: i64) -> Self {
        Self::ratio(value, 1)
    }

    /// The shortest decimal that reads back as this finite float.
    pub fn decimal(value: f64) -> Self {
        if value.fract() == 0.0 && value.abs() < 1e15 {
            return Self::whole(value as i64);
        }
        let exact = || {
            let text = format!("{value:e}");
            let (digits, exponent) = text.split_once('e')?;
            let places = digits.split_once('.').map_or(0, |(_, places)| places.len());
            let exponent = exponent.parse::<i32>().ok()? - places as i32;
            let digits: i128 = digits.replace('.', "").parse().ok()?;
            let shift = 10_i128.checked_pow(exponent.unsigned_abs())?;
            Some(if exponent < 0 {
                Self::ratio(digits, shift)
            } else {
                Self::ratio(digits.checked_mul(shift)?, 1)
            })
        };
        let around = Interval::around(value);
        exact()
            .map_or(around.into(), |number| Self { range: number.range.tighten(around), ..number })
    }

    /// Whether a float has so many digits that it is likely the rounded value of a formula.
    pub fn is_rounded(value: f64) -> bool {
        format!("{value:.13e}").parse() != Ok(value)
    }

    /// The simple fraction that a rounded float is next to, if any.
    pub fn simple(value: f64) -> Option<Self> {
        let fraction = |bottom: i32| {
            let top = (value * f64::from(bottom)).round();
            ((top / f64::from(bottom) - value).abs() <= 4e-16 * value.abs())
                .then(|| Self::ratio(top as i64, bottom))
        };
        (value.abs() < 1e6 && Self::is_rounded(value)).then(|| (1..=10_000).find_map(fraction))?
    }

    /// A parameter's limit. A rounded one stands for a simple fraction if it is next to one. Otherwise
    /// it is its decimal, enclosed on one side by the float itself, which keeps `pi` below π.
    pub fn limit(value: f64) -> Self {
        if let Some(simple) = Self::simple(value) {
            return simple;
        }
        let (number, size) = (Self::decimal(value), value.abs());
        let (short, full) = (format!("{size:e}"), format!("{size:.40e}"));
        let (Some((short, place)), Some((full, full_place))) =
            (short.split_once('e'), full.split_once('e'))
        else {
            return number;
        };
        let short = format!(
            "{:0<42}",
            if short.len() == 1 { format!("{short}.") } else { short.to_owned() }
        );
        let side = match short.as_str().cmp(full) {
            Ordering::Less if place == full_place => Interval::new(0.0, size),
            Ordering::Greater if place == full_place => Interval::new(size, f64::INFINITY),
            _ => Interval::ENTIRE,
        };
        Self { range: number.range.tighten(side * value.signum()), ..number }
    }

    pub fn fraction(self) -> Option<Fraction> {
        (self.fraction.1 != 0).then_some(self.fraction)
    }

    pub fn as_whole(self) -> Option<i64> {
        (self.fraction.1 == 1).then_some(self.fraction.0)
    }

    pub fn is_zero(self) -> bool {
        self.range == Interval::ZERO
    }

    /// Whether the two are known to be the same number.
    pub fn equals(self, other: Self) -> bool {
        self.fraction().is_some() && self.fraction == other.fraction
    }

    pub fn recip(self) -> Self {
        match self.fraction() {
            Some((top, bottom)) if top != 0 => Self::ratio(bottom * top.signum(), top.abs()),
            _ => self.range.recip().into(),
        }
    }

    /// A whole power, or any power of a positive number.
    pub fn pow(self, exponent: Self) -> Self {
        let exact = || {
            let ((top, bottom), (power, root)) = (self.fraction()?, exponent.fraction()?);
            let raise = |whole: i64| {
                let guess = if root == 1 {
                    whole
                } else {
                    (whole as f64).powf(1.0 / root as f64).round() as i64
                };
                (guess.checked_pow(root.try_into().ok()?)? == whole).then_some(())?;
                guess.checked_pow(power.unsigned_abs().try_into().ok()?)
            };
            let raised = Self::ratio(raise(top)?, raise(bottom)?);
            Some(if power < 0 { raised.recip() } else { raised })
        };
        exact().unwrap_or_else(|| exponent.raise(self.range).into())
    }

    /// The base to this power. Unless the power is whole, negative values of the base are left out.
    pub fn raise(self, base: Interval) -> Interval {
        self.as_whole().map_or_else(|| base.pow(self.range), |power| base.powi(power))
    }

    /// Either of the two.
    pub fn hull(self, other: Self) -> Self {
        if self.equals(other) { self } else { self.range.hull(other.range).into() }
    }

    fn with(self, other: Self) -> Option<[i128; 4]> {
        let ((a, b), (c, d)) = (self.fraction()?, other.fraction()?);
        Some([a, b, c, d].map(i128::from))
    }
}

impl From<Interval> for Number {
    fn from(range: Interval) -> Self {
        const GRID: i64 = 1 << 40;
        let scaled = range.lo() * GRID as f64;
        if range.lo() == range.hi() && scaled.abs() < 1e30 && scaled.fract() == 0.0 {
            return Self { range, ..Self::ratio(scaled as i128, GRID) };
        }
        Self { range, fraction: (0, 0) }
    }
}

impl Neg for Number {
    type Output = Self;

    fn neg(self) -> Self {
        Self { range: -self.range, fraction: (-self.fraction.0, self.fraction.1) }
    }
}

impl Add for Number {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match self.with(other) {
            Some([0, ..]) => other,
            Some([_, _, 0, _]) => self,
            Some([a, b, c, d]) if b == d => Self::ratio(a + c, b),
            Some([a, b, c, d]) => Self::ratio(a * d + c * b, b * d),
            None => (self.range + other.range).into(),
        }
    }
}

impl Sub for Number {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Number {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        match self.with(other) {
            Some([1, 1, ..]) => other,
            Some([_, _, 1, 1]) => self,
            Some([a, b, c, d]) => Self::ratio(a * c, b * d),
            None => (self.range * other.range).into(),
        }
    }
}
