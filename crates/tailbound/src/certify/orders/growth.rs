//! The program's operations on values in orders.

use super::monomial::{Corner, Monomial, UNIT, exponent, steps};
use super::series::{Majorant, Series};
use crate::certify::number::Number;
use crate::certify::program::{Function, Size, Step, Value};
use crate::interval::Interval;

/// The highest power of t that stands in for an exponential.
const STEEPEST: f64 = 16.0;

/// `factor · exp(exponent)`. The exponent holds only what no power of t can express.
#[derive(Clone, Debug, Default)]
pub(in crate::certify) struct Growth {
    factor: Series,
    exponent: Series,
}

impl From<Series> for Growth {
    fn from(factor: Series) -> Self {
        Self { factor, exponent: Series::default() }
    }
}

impl Growth {
    /// The symbols that decide which of its unbounded terms is the largest, if no one is.
    pub fn unbounded_tangle(&self) -> Option<usize> {
        Series(self.factor.0.iter().copied().filter(|term| !term.0.is_bounded()).collect()).tangle()
    }

    /// The symbols that decide its sign, if it vanishes at the corner and no term is the largest.
    pub fn vanishing_tangle(&self) -> Option<usize> {
        self.factor.tangle().filter(|_| self.factor.cover().is_bounded())
    }

    /// Whether it says no more than a range would.
    pub fn is_plain(&self) -> bool {
        self.exponent.0.is_empty()
            && matches!(self.factor.0[..], [(Monomial::ONE, value)] if value.fraction().is_none())
    }
}

/// Operations in one corner. Each gives `None` where it knows no more than the plain range.
pub(in crate::certify) struct Arithmetic<'a> {
    corner: &'a Corner,
    /// The symbols behind the first comparison of sizes that could not be made.
    pub tangle: Option<usize>,
}

impl<'a> Arithmetic<'a> {
    pub fn new(corner: &'a Corner) -> Self {
        Self { corner, tangle: None }
    }

    fn note(&mut self, series: &Series) {
        self.tangle = self.tangle.or_else(|| series.tangle());
    }

    /// One step that is not an input, from its operands' orders and plain values.
    pub fn step(&mut self, step: &Step, orders: &[Growth], values: &[Value]) -> Option<Growth> {
        let is_exempt = matches!(step, Step::Sum(..) | Step::Select(..));
        if !is_exempt && !step.operands().all(|x| values[x].is_real()) {
            return None;
        }
        match *step {
            Step::Sum(constant, ref terms) => self.sum(constant, terms, orders),
            Step::Product(x, y) => self.product(&orders[x], &orders[y]),
            Step::Power(x, power) => self.power(&orders[x], values[x], power),
            Step::Apply(function, x) => self.apply(function, &orders[x], values[x].range),
            Step::Max(x, y) => self.max(&orders[x], &orders[y]).map(|(larger, _)| larger.into()),
            Step::LogSumExp(x, y) => {
                let (larger, difference) = self.max(&orders[x], &orders[y])?;
                let distance = difference.tighten(values[x].range - values[y].range).abs();
                Some(
                    larger
                        .plus(&Series::constant((-distance).ln_add(Interval::ZERO)), self.corner)
                        .into(),
                )
            }
            Step::Test(_, x) => {
                if !values[x].is_positive() && !values[x].is_negative() {
                    self.note(&orders[x].factor);
                }
                None
            }
            Step::Select(test, x, y) => match values[test].truth() {
                Some(holds) => Some(orders[if holds { x } else { y }].clone()),
                None => {
                    let is_void =
                        |id: usize| values[id].size == Size::Infinite && values[id].is_negative();
                    let below = Series::constant(-Interval::NON_NEGATIVE);
                    let (one, other) = (self.flatten(&orders[x])?, self.flatten(&orders[y])?);
                    Some(
                        match (is_void(x), is_void(y)) {
                            (false, true) => one.plus(&below, self.corner),
                            (true, false) => other.plus(&below, self.corner),
                            _ => one.hull(&other, self.corner),
                        }
                        .into(),
                    )
                }
            },
            _ => None,
        }
    }

    /// The range, and whether the value is nowhere 0.
    pub fn range(&self, value: &Growth) -> (Interval, bool) {
        let (range, nonzero) = value.factor.range(self.corner);
        if value.exponent.0.is_empty() {
            return (range, nonzero);
        }
        let plain = range * value.exponent.range(self.corner).0.exp();
        let flat = self.flatten(value).map_or(plain, |series| series.range(self.corner).0);
        (plain.tighten(flat), nonzero)
    }

    /// The value without an exponential, which costs the bound on one side.
    pub fn flatten(&self, value: &Growth) -> Option<Series> {
        if value.exponent.0.is_empty() {
            return Some(value.factor.clone());
        }
        let power = |bound| self.power_above(bound);
        let (monomial, factor) = match value.exponent.majorant(self.corner).and_then(power) {
            Some((monomial, most)) => (monomial, Interval::new(0.0, most.hi())),
            None => match value.exponent.negated().majorant(self.corner).and_then(power) {
                Some((monomial, most)) => {
                    (Monomial::ONE.over(monomial), Interval::new(most.recip().lo(), f64::INFINITY))
                }
                None => (Monomial::ONE, Interval::NON_NEGATIVE),
            },
        };
        value.factor.times(&Series::term(monomial, factor.max(Interval::ZERO).into()), self.corner)
    }

    /// A multiple of a power of t that lies above the exponential of a bound.
    fn power_above(&self, bound: Majorant) -> Option<(Monomial, Interval)> {
        let (mut monomial, mut log) = (Monomial::ONE, Interval::point(bound.start));
        for symbol in 0..self.corner.symbols() {
            let slope = (Interval::point(bound.slopes[symbol].max(-STEEPEST)) * f64::from(UNIT))
                .hi()
                .ceil();
            (slope <= STEEPEST * f64::from(UNIT)).then_some(())?;
            monomial.0[symbol].0 = -slope as i32;
            log = log - self.corner.depth(symbol) * exponent(slope as i32).range;
        }
        Some((monomial, log.exp()))
    }

    fn sum(
        &mut self,
        constant: Number,
        terms: &[(Number, usize)],
        orders: &[Growth],
    ) -> Option<Growth> {
        let is_plain = |term: &&(Number, usize)| orders[term.1].exponent.0.is_empty();
        let scaled = |&(factor, x): &(Number, usize)| {
            orders[x].factor.0.iter().map(move |&(monomial, own)| (monomial, own * factor))
        };
        let plain =
            terms.iter().filter(is_plain).flat_map(scaled).chain([(Monomial::ONE, constant)]);
        let mut total = Growth::from(Series::collect(plain, self.corner));
        let exponentials: Vec<_> = terms.iter().filter(|term| !is_plain(term)).collect();
        let falls =
            |term: &&(Number, usize)| scaled(term).all(|(_, factor)| factor.range.hi() <= 0.0);
        if exponentials.len() > 2 && exponentials.iter().all(falls) {
            // These are a likelihood's rows, with no largest among them. Each keeps its upper bound.
            for &&(factor, x) in &exponentials {
                total.factor =
                    total.factor.plus(&self.flatten(&orders[x])?.scaled(factor), self.corner);
            }
            return Some(total);
        }
        for &(factor, x) in exponentials {
            total = self.add(
                total,
                Growth {
                    factor: orders[x].factor.scaled(factor),
                    exponent: orders[x].exponent.clone(),
                },
            )?;
        }
        Some(total)
    }

    /// The sum keeps the larger exponential, if one of them is that.
    fn add(&mut self, x: Growth, y: Growth) -> Option<Growth> {
        if x.factor.0.is_empty() {
            return Some(y);
        }
        for (small, large) in [(&x, &y), (&y, &x)] {
            let difference = small.exponent.minus(&large.exponent, self.corner);
            if difference.supremum(self.corner) < f64::INFINITY {
                let ratio =
                    self.flatten(&Growth { factor: small.factor.clone(), exponent: difference })?;
                return Some(Growth {
                    factor: ratio.plus(&large.factor, self.corner),
                    exponent: large.exponent.clone(),
                });
            }
            self.note(&difference);
        }
        if [&x, &y].iter().all(|value| {
            value.exponent.majorant(self.corner).is_some()
                || value.factor.range(self.corner).0.hi() <= 0.0
        }) {
            return Some(self.flatten(&x)?.plus(&self.flatten(&y)?, self.corner).into());
        }
        // Neither is larger throughout, so both are measured against the larger at each point.
        let (exponent, _) = self.max(&x.exponent.into(), &y.exponent.into())?;
        let [x, y] = [x.factor, y.factor].map(|factor| factor.scaled(Interval::UNIT.into()));
        Some(Growth { factor: x.plus(&y, self.corner), exponent })
    }

    fn product(&self, x: &Growth, y: &Growth) -> Option<Growth> {
        let factor = x.factor.times(&y.factor, self.corner)?;
        if x.exponent.0.is_empty() && y.exponent.0.is_empty() {
            return Some(factor.into());
        }
        self.exp(&factor, &x.exponent.plus(&y.exponent, self.corner))
    }

    /// `factor · exp(argument)`, with bounded terms and exact multiples of L moved into the factor.
    fn exp(&self, factor: &Series, argument: &Series) -> Option<Growth> {
        let (mut power, mut bounded, mut rest) =
            (Monomial::ONE, Series::default(), Series::default());
        for &(monomial, own) in &argument.0 {
            match monomial.as_logarithm().and_then(|symbol| Some((symbol, steps(own)?))) {
                Some((symbol, steps)) => power.0[symbol].0 = -steps,
                None if monomial.is_bounded() && own.range.is_bounded() => {
                    bounded.0.push((monomial, own))
                }
                None => rest.0.push((monomial, own)),
            }
        }
        let range = bounded.range(self.corner).0;
        let near =
            self.expand(&bounded, Number::ZERO, [Number::ONE; 2], range.hull(Interval::ZERO).exp());
        let near = near.unwrap_or_else(|| Series::constant(range.exp()));
        let factor = factor
            .times(&near, self.corner)?
            .times(&Series::term(power, Number::ONE), self.corner)?;
        Some(Growth { factor, exponent: rest })
    }

    /// Taylor's formula with Lagrange's remainder, for an argument that tends to exactly `centre`.
    ///
    /// It keeps what a later subtraction would leave, as in 1 − cos x. Far from the centre the plain
    /// range is tighter.
    fn expand(
        &self,
        argument: &Series,
        centre: Number,
        [value, slope]: [Number; 2],
        curvature: Interval,
    ) -> Option<Series> {
        (argument.coefficient(Monomial::ONE).equals(centre)
            && argument.cover().is_bounded()
            && value.fraction().is_some())
        .then_some(())?;
        let offset = argument.minus(&Series::constant(centre), self.corner);
        let reach = if centre.is_zero() { 0.5 } else { centre.range.magnitude() / 4.0 };
        (offset.range(self.corner).0.magnitude() <= reach).then_some(())?;
        let remainder = offset.square(self.corner)?.scaled((curvature * 0.5).into());
        Some(
            offset
                .scaled(slope)
                .plus(&remainder, self.corner)
                .plus(&Series::constant(value), self.corner),
        )
    }

    fn power(&mut self, x: &Growth, value: Value, power: Number) -> Option<Growth> {
        let (corner, range) = (self.corner, value.range);
        let factor = match power.as_whole() {
            Some(2) => x.factor.square(corner),
            Some(3) => x.factor.square(corner)?.times(&x.factor, corner),
            Some(4) => x.factor.square(corner)?.square(corner),
            _ => self.leading_power(&x.factor, power),
        };
        if let Some(factor) = factor {
            return self.exp(&factor, &x.exponent.scaled(power));
        }
        let sign = match power.as_whole() {
            Some(odd) if odd % 2 != 0 && range.hi() <= 0.0 => -Interval::ONE,
            Some(odd) if odd % 2 != 0 && range.lo() < 0.0 => Interval::new(-1.0, 1.0),
            _ => Interval::ONE,
        };
        let sign = if value.nonzero { sign } else { sign.hull(Interval::ZERO) };
        let log = self.log_size(x, range).scaled(power);
        self.exp(&Series::constant(sign), &log)
    }

    fn leading_power(&mut self, x: &Series, power: Number) -> Option<Series> {
        self.note(x);
        let (cover, factor) = x.factored(self.corner);
        (factor.lo() > 0.0 || (factor.hi() < 0.0 && power.as_whole().is_some())).then_some(())?;
        let (scaled, lead) = (
            Series(x.0.iter().map(|term| (term.0.over(cover), term.1)).collect()),
            x.coefficient(cover),
        );
        let near =
            lead.fraction().filter(|_| factor.contains(lead.range.middle())).and_then(|_| {
                let (value, less) = (lead.pow(power), power - Number::ONE);
                let curvature =
                    (power * less).range * (less - Number::ONE).raise(factor.hull(lead.range));
                self.expand(&scaled, lead, [value, power * value * lead.recip()], curvature)
            });
        let near = near.unwrap_or_else(|| Series::constant(power.raise(factor)));
        near.times(&Series::term(cover.pow(power)?, Number::ONE), self.corner)
    }

    /// The logarithm of the absolute value, where that is not 0. The value is known to lie in `range`.
    pub fn log_size(&mut self, x: &Growth, range: Interval) -> Series {
        let corner = self.corner;
        self.note(&x.factor);
        let (cover, factor) = x.factor.factored(corner);
        let mut log = self.log_term(cover, factor.abs());
        if factor.contains(0.0) {
            // The cover gives no lower bound. One term may, if no other opposes it, or the range.
            let agree = [1.0, -1.0]
                .iter()
                .any(|&sign| x.factor.0.iter().all(|term| (term.1.range * sign).lo() >= 0.0));
            let least = x
                .factor
                .0
                .iter()
                .find(|term| agree && !term.1.range.contains(0.0))
                .map(|term| (term.0, term.1.range));
            let least = least
                .or((x.exponent.0.is_empty() && !range.contains(0.0))
                    .then_some((Monomial::ONE, range)));
            if let Some((monomial, least)) = least {
                let [upper, lower] = [(cover, factor.magnitude()), (monomial, least.abs().lo())]
                    .map(|(monomial, size)| self.log_term(monomial, size.into()));
                log = upper.hull(&lower, corner);
            }
        } else if cover == Monomial::ONE && factor.lo() > 0.0 {
            let curvature = -factor.hull(Interval::ONE).powi(-2);
            log = self
                .expand(&x.factor, Number::ONE, [Number::ZERO, Number::ONE], curvature)
                .unwrap_or(log);
        }
        log.plus(&x.exponent, corner)
    }

    fn log_term(&self, monomial: Monomial, factor: Interval) -> Series {
        let mut terms = vec![(Monomial::ONE, factor.ln().into())];
        for (symbol, &(a, b)) in monomial.0.iter().enumerate().filter(|(_, pair)| **pair != (0, 0))
        {
            terms.push((Monomial::logarithm(symbol, UNIT), exponent(-a)));
            // log L lies between min(0, its least value) and (4/e)·L^¼.
            let least = Interval::new(self.corner.depth(symbol).ln().lo().min(0.0), 0.0);
            terms.push((Monomial::ONE, exponent(-b) * least.into()));
            terms.push((
                Monomial::logarithm(symbol, UNIT / 4),
                exponent(-b) * Interval::new(0.0, 1.4716).into(),
            ));
        }
        Series::collect(terms, self.corner)
    }

    fn apply(&mut self, function: Function, x: &Growth, range: Interval) -> Option<Growth> {
        let (corner, near) = (self.corner, range.hull(Interval::ZERO));
        let (coefficients, curvature) = match function {
            Function::Exp => return self.exp(&Series::constant(Number::ONE), &self.flatten(x)?),
            Function::Log => return Some(self.log_size(x, range).into()),
            Function::Abs => return Some(self.abs(x, range)),
            Function::Lgamma => return self.log_gamma(x, range).map(Growth::from),
            Function::Sin => ([Number::ZERO, Number::ONE], -near.sin()),
            Function::Cos => ([Number::ONE, Number::ZERO], -near.cos()),
            Function::Tanh => ([Number::ZERO, Number::ONE], near.tanh() * Interval::new(-2.0, 0.0)),
        };
        let argument = self.flatten(x)?;
        // The remainder's point lies between 0 and the argument, which `near` holds.
        argument.range(corner).0.is_bounded().then_some(())?;
        self.expand(&argument, Number::ZERO, coefficients, curvature).map(Growth::from)
    }

    fn abs(&mut self, x: &Growth, range: Interval) -> Growth {
        let factor = if range.lo() >= 0.0 {
            x.factor.clone()
        } else if range.hi() <= 0.0 {
            x.factor.negated()
        } else {
            self.note(&x.factor);
            Series(
                x.factor
                    .0
                    .iter()
                    .map(|term| (term.0, Interval::new(0.0, term.1.range.magnitude()).into()))
                    .collect(),
            )
        };
        Growth { factor, exponent: x.exponent.clone() }
    }

    fn log_gamma(&mut self, x: &Growth, range: Interval) -> Option<Series> {
        (range.lo() >= 0.0 && !range.ln_gamma().is_bounded()).then_some(())?;
        let (corner, log) = (self.corner, self.log_size(x, range));
        if range.is_bounded() {
            return Some(Series::constant((range + 1.0).ln_gamma()).minus(&log, corner));
        }
        // Stirling: (x − ½) log x − x + ½ log 2π, plus at most 1/(12x).
        (range.lo() >= 1.0).then_some(())?;
        let x = self.flatten(x)?;
        let main = x.plus(&Series::constant(Number::ratio(-1, 2)), corner).times(&log, corner)?;
        Some(main.minus(&x, corner).plus(&Series::constant(Interval::new(0.918, 1.003)), corner))
    }

    /// The larger of two values, and the range of the first less the second.
    fn max(&mut self, x: &Growth, y: &Growth) -> Option<(Series, Interval)> {
        let (x, y) = (self.flatten(x)?, self.flatten(y)?);
        let difference = x.minus(&y, self.corner);
        let range = difference.range(self.corner).0;
        if range.lo() >= 0.0 || range.hi() <= 0.0 {
            return Some((if range.lo() >= 0.0 { x } else { y }, range));
        }
        self.note(&difference);
        let first_leads = difference.0.first().is_some_and(|term| term.1.range.lo() >= 0.0);
        let (base, excess, most) = if first_leads {
            (x, difference.negated(), -range.lo())
        } else {
            (y, difference, range.hi())
        };
        let excess = if most < f64::INFINITY && !excess.cover().is_bounded() {
            Series::constant(Interval::new(0.0, most))
        } else {
            Series(
                excess
                    .0
                    .iter()
                    .map(|term| (term.0, Interval::new(0.0, term.1.range.hi().max(0.0)).into()))
                    .collect(),
            )
        };
        Some((base.plus(&excess, self.corner), range))
    }
}
