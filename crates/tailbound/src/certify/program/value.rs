//! A step's values over a box, up to a set of measure zero.

use super::{Function, Id, Program, Sign, Step};
use crate::certify::number::Number;
use crate::interval::Interval;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::certify) enum Status {
    Defined,
    Doubtful,
    /// Undefined almost everywhere.
    Undefined,
}

/// Whether the value itself is infinite, as log 0 is. A finite one can still be unbounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::certify) enum Size {
    Finite,
    PerhapsInfinite,
    /// Infinite almost everywhere, with the sign of the range.
    Infinite,
}

/// Facts that hold at almost every point where the step is defined.
#[derive(Clone, Copy, Debug)]
pub(in crate::certify) struct Value {
    pub range: Interval,
    pub status: Status,
    pub size: Size,
    pub nonzero: bool,
}

impl Value {
    fn real(range: Interval) -> Self {
        Self { range, status: Status::Defined, size: Size::Finite, nonzero: false }
    }

    fn infinite(sign: f64) -> Self {
        Self { size: Size::Infinite, ..Self::real(Interval::point(sign * f64::INFINITY)) }
    }

    fn unknown(status: Status) -> Self {
        Self { status, size: Size::PerhapsInfinite, ..Self::real(Interval::ENTIRE) }
    }

    pub fn is_real(self) -> bool {
        self.status == Status::Defined && self.size == Size::Finite
    }

    pub fn is_negative(self) -> bool {
        self.nonzero && self.range.hi() <= 0.0
    }

    pub fn is_positive(self) -> bool {
        self.nonzero && self.range.lo() >= 0.0
    }

    /// Whether, as a condition, it holds; `None` if that may vary.
    pub fn truth(self) -> Option<bool> {
        (self.nonzero || self.range == Interval::ZERO).then_some(self.nonzero)
    }

    /// Draws the consequences of the range.
    pub fn settled(mut self) -> Self {
        self.nonzero |= !self.range.contains(0.0);
        if self.range.is_bounded() {
            self.size = Size::Finite;
        }
        self
    }

    /// The result of a function of this value, which keeps an infinite one infinite at worst.
    fn then(self, range: Interval, nonzero: bool) -> Self {
        Self { range, nonzero, size: self.size.min(Size::PerhapsInfinite), ..self }
    }

    fn doubt_if(mut self, doubtful: bool) -> Self {
        if doubtful {
            self.status = self.status.max(Status::Doubtful);
        }
        self
    }

    fn with(self, other: Self, range: Interval, nonzero: bool) -> Self {
        let both =
            Self { status: self.status.max(other.status), size: self.size.max(other.size), ..self };
        both.then(range, nonzero)
    }

    /// The result of a function that is undefined for negative arguments.
    fn root_like(self, range: Interval, nonzero: bool) -> Self {
        if self.is_negative() {
            return Self::unknown(Status::Undefined);
        }
        self.then(range, nonzero).doubt_if(self.range.lo() < 0.0)
    }

    fn power(self, exponent: Number) -> Self {
        let (range, inverts) = (exponent.raise(self.range), exponent.range.lo() < 0.0);
        let nonzero = self.nonzero && (!inverts || self.size == Size::Finite);
        let result = if exponent.as_whole().is_some() {
            self.then(range, nonzero)
        } else {
            self.root_like(range, nonzero)
        };
        result.doubt_if(inverts && !self.nonzero)
    }

    fn apply(self, function: Function) -> Self {
        let (range, finite) = (function.range(self.range), self.size == Size::Finite);
        match function {
            Function::Exp if self.size == Size::Infinite && self.is_negative() => {
                self.then(Interval::ZERO, false)
            }
            Function::Exp => self.then(range, finite),
            Function::Log if self.range == Interval::ZERO => {
                Self { status: self.status, ..Self::infinite(-1.0) }
            }
            Function::Log if self.nonzero => self.root_like(range, false),
            Function::Log => Self { size: Size::PerhapsInfinite, ..self.root_like(range, false) },
            Function::Abs | Function::Tanh => self.then(range, self.nonzero),
            Function::Sin | Function::Cos => self.then(range, false).doubt_if(!finite),
            Function::Lgamma if self.is_positive() => self.then(range, false),
            Function::Lgamma => Self { size: Size::PerhapsInfinite, ..self.then(range, false) },
        }
    }

    fn test(self, sign: Sign) -> Self {
        let (lo, hi) = (self.range.lo(), self.range.hi());
        let (holds, fails) = match sign {
            Sign::Positive => (self.is_positive(), hi <= 0.0),
            Sign::NonNegative => (lo >= 0.0, self.is_negative()),
            Sign::Zero => (self.range == Interval::ZERO, self.nonzero),
        };
        self.then(Interval::new(f64::from(holds && !fails), f64::from(holds || !fails)), false)
    }

    /// One of the two at each point.
    pub fn hull(self, other: Self) -> Self {
        let either = self.with(other, self.range.hull(other.range), self.nonzero && other.nonzero);
        Self {
            status: if self.status == other.status { self.status } else { Status::Doubtful },
            ..either
        }
    }

    fn select(self, then: Self, otherwise: Self) -> Self {
        let mut result = match self.truth() {
            Some(true) => then,
            Some(false) => otherwise,
            None => then.hull(otherwise),
        };
        result.status = result.status.max(self.status);
        result
    }

    fn sum(constant: Number, terms: &[(Number, Id)], values: &[Self]) -> Self {
        let mut total = Self::real(constant.range);
        let (mut rises, mut falls, mut certain) = (0, 0, None);
        let (mut signs, mut nonzero) = (constant.range, !constant.range.contains(0.0));
        for &(factor, x) in terms {
            let (value, signed) = (values[x], !factor.range.contains(0.0));
            let range = factor.range * value.range;
            total = total.with(value, total.range + range, false);
            (signs, nonzero) = (signs.hull(range), nonzero || (signed && value.nonzero));
            if value.size != Size::Finite {
                let (up, down) = (range.hi() == f64::INFINITY, range.lo() == f64::NEG_INFINITY);
                total = total.doubt_if(!signed || (up && falls > 0) || (down && rises > 0));
                (rises, falls) = (rises + usize::from(up), falls + usize::from(down));
                if value.size == Size::Infinite && signed {
                    certain = Some(if up { 1.0 } else { -1.0 });
                }
            }
        }
        total.nonzero = nonzero && (signs.lo() >= 0.0 || signs.hi() <= 0.0);
        certain.map_or(total, |sign| Self { status: total.status, ..Self::infinite(sign) })
    }
}

impl Function {
    pub fn range(self, x: Interval) -> Interval {
        match self {
            Self::Exp => x.exp(),
            Self::Log => x.ln(),
            Self::Abs => x.abs(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Tanh => x.tanh(),
            Self::Lgamma => x.ln_gamma(),
        }
    }
}

impl Program {
    /// One step's value, from those of the inputs and of its operands.
    pub fn evaluate(&self, id: Id, inputs: &[Interval], values: &[Value]) -> Value {
        let mut value = match *self.step(id) {
            Step::Input(coordinate) => Value { nonzero: true, ..Value::real(inputs[coordinate]) },
            Step::Sum(constant, ref terms) => Value::sum(constant, terms, values),
            Step::Infinity => Value::infinite(1.0),
            Step::Undefined => Value::unknown(Status::Undefined),
            Step::Unknown => Value::unknown(Status::Doubtful),
            Step::Product(x, y) => {
                let (x, y) = (values[x], values[y]);
                let clash = |x: Value, y: Value| x.size != Size::Finite && !y.nonzero;
                x.with(y, x.range * y.range, x.nonzero && y.nonzero)
                    .doubt_if(clash(x, y) || clash(y, x))
            }
            Step::Power(x, exponent) => values[x].power(exponent),
            Step::Apply(function, x) => values[x].apply(function),
            Step::Max(x, y) => {
                let (x, y) = (values[x], values[y]);
                x.with(y, x.range.max(y.range), x.nonzero && y.nonzero)
            }
            Step::LogSumExp(x, y) => {
                values[x].with(values[y], values[x].range.ln_add(values[y].range), false)
            }
            Step::Test(sign, x) => values[x].test(sign),
            Step::Select(test, x, y) => values[test].select(values[x], values[y]),
        };
        value.nonzero |= self.facts[id].rarely_zero;
        value.settled()
    }

    /// Evaluates these steps, which must be in order and hold their own operands.
    pub fn run(&self, order: &[Id], inputs: &[Interval], values: &mut [Value]) {
        for &id in order {
            values[id] = self.evaluate(id, inputs, values);
        }
    }

    /// Follows a fault from a root back to the step whose operands are free of it.
    pub fn origin(&self, root: Id, values: &[Value], faulty: impl Fn(Value) -> bool) -> Id {
        let mut id = root;
        loop {
            let skipped = match *self.step(id) {
                Step::Select(test, x, y) => {
                    values[test].truth().map(|holds| if holds { y } else { x })
                }
                _ => None,
            };
            let counts = |&x: &Id| {
                Some(x) != skipped && faulty(values[x]) && self.step(x).operands().next().is_some()
            };
            match self.step(id).operands().find(counts) {
                Some(operand) => id = operand,
                None => return id,
            }
        }
    }
}
