//! Elementary and special functions of intervals.

use super::Interval;

/// `pxfm` tests its functions to half a unit in the last place; this allows two.
fn widen(value: f64) -> Interval {
    Interval::new(value.next_down().next_down(), value.next_up().next_up())
}

impl Interval {
    /// The hull of a function's values at the limits. It is known exactly at one argument.
    fn at_limits(self, function: impl Fn(f64) -> f64, (argument, value): (f64, f64)) -> Self {
        let at = |x: f64| if x == argument { Self::point(value) } else { widen(function(x)) };
        if self.lo == self.hi { at(self.lo) } else { at(self.lo).hull(at(self.hi)) }
    }

    /// The exponential.
    pub fn exp(self) -> Self {
        self.at_limits(pxfm::f_exp, (0.0, 1.0)).max(Self::ZERO)
    }

    /// The natural logarithm of the positive values.
    pub fn ln(self) -> Self {
        let ln = |x: f64| if x > 0.0 { pxfm::f_log(x) } else { f64::NEG_INFINITY };
        self.at_limits(ln, (1.0, 0.0))
    }

    /// The square root of the values that are not negative.
    pub fn sqrt(self) -> Self {
        let root = |x: f64| {
            let root = x.max(0.0).sqrt();
            let exact = Self::point(root) * root == Self::point(x.max(0.0));
            if exact { Self::point(root) } else { Self::around(root) }
        };
        Self::new(root(self.lo).lo, root(self.hi).hi)
    }

    /// A power of the values that are not negative.
    pub fn pow(self, exponent: Self) -> Self {
        let (base, twice) = (self.max(Self::ZERO), 2.0 * exponent.lo);
        if exponent.lo < exponent.hi || twice.fract() != 0.0 || twice.abs() > 128.0 {
            (base.ln() * exponent).exp()
        } else if exponent.lo.fract() == 0.0 {
            base.powi(exponent.lo as i64)
        } else {
            base.sqrt().powi(twice as i64)
        }
    }

    /// The sine.
    pub fn sin(self) -> Self {
        self.wave(pxfm::f_sin, 0.0, 1)
    }

    /// The cosine.
    pub fn cos(self) -> Self {
        self.wave(pxfm::f_cos, 1.0, 0)
    }

    /// A sinusoid that peaks at `crest` quarter turns.
    fn wave(self, function: fn(f64) -> f64, at_zero: f64, crest: i64) -> Self {
        let whole = Self::new(-1.0, 1.0);
        if self.width() > 7.0 || self.magnitude() > 1e12 {
            return whole;
        }
        let quarters = self * 2.0 / Self::PI;
        let mut range = self.at_limits(function, (0.0, at_zero));
        for quarter in quarters.lo.ceil() as i64..=quarters.hi.floor() as i64 {
            match (quarter - crest).rem_euclid(4) {
                0 => range.hi = 1.0,
                2 => range.lo = -1.0,
                _ => {}
            }
        }
        range.tighten(whole)
    }

    /// The hyperbolic tangent.
    pub fn tanh(self) -> Self {
        self.at_limits(pxfm::f_tanh, (0.0, 0.0)).tighten(Self::new(-1.0, 1.0))
    }

    /// log(exp(x) + exp(y)), which increases in both.
    pub fn ln_add(self, other: Self) -> Self {
        let at = |x: f64, y: f64| {
            let (small, large) = (Self::point(x.min(y)), Self::point(x.max(y)));
            let ratio = (small - large).exp().tighten(Self::UNIT);
            large + ratio.at_limits(pxfm::f_log1p, (0.0, 0.0)).max(Self::ZERO)
        };
        Self::new(at(self.lo, other.lo).lo, at(self.hi, other.hi).hi)
    }

    /// log |Γ|, which is enclosed only where no value is negative.
    pub fn ln_gamma(self) -> Self {
        // The function is convex, with its least value −0.12148629053585 at 1.46163214496836.
        const TROUGH: Interval = Interval { lo: 1.461_632_144, hi: 1.461_632_146 };
        if self.lo < 0.0 {
            return Self::ENTIRE;
        }
        let at = |x: f64| match x {
            1.0 | 2.0 => Self::ZERO,
            _ if x == 0.0 => Self::point(f64::INFINITY),
            _ if x > 1e300 => Self::new(1e300, f64::INFINITY),
            _ => widen(pxfm::f_lgamma(x)),
        };
        let range = at(self.lo).hull(at(self.hi));
        if self.intersect(TROUGH).is_some() {
            range.hull(Self::point(-0.121_486_290_536))
        } else {
            range
        }
    }

    /// The derivative of log Γ, which is enclosed only where every value is positive.
    pub fn digamma(self) -> Self {
        if self.lo <= 0.0 {
            return Self::ENTIRE;
        }
        // It increases. After four steps of its recurrence, the asymptotic series envelops it.
        let at = |x: f64| {
            let (x, y) = (Self::point(x), Self::point(x) + 4.0);
            let steps: Self = (0..4).map(|step| (x + f64::from(step)).recip()).sum();
            y.ln() - y.recip() * 0.5 - y.powi(-2) / 12.0 + Self::UNIT * y.powi(-4) / 120.0 - steps
        };
        Self::new(at(self.lo).lo, at(self.hi).hi)
    }
}
