//! The rewrites that bring each new step to normal form.

use super::{Function, Id, Program, Sign, Size, Status, Step};
use crate::certify::number::Number;

impl Program {
    /// Adds a step, or something simpler with the same value.
    pub fn make(&mut self, step: Step) -> Id {
        let simpler = match step {
            Step::Sum(constant, terms) => return self.sum(constant, &terms),
            Step::Product(x, y) => return self.product(x, y),
            Step::Power(x, exponent) => self.simplify_power(x, exponent),
            Step::Apply(function, x) => self.simplify_function(function, x),
            Step::Select(test, x, y) => {
                let test = self.value(test);
                test.truth()
                    .filter(|_| test.status == Status::Defined)
                    .map(|holds| if holds { x } else { y })
            }
            _ => None,
        };
        if let Some(id) = simpler {
            return id;
        }
        let is_constant = !matches!(step, Step::Input(_))
            && step.operands().all(|x| self.as_constant(x).is_some());
        let id = self.store(step);
        let value = self.value(id);
        if value.is_real() && (is_constant || value.range.lo() == value.range.hi()) {
            return self.constant(value.range.into());
        }
        id
    }

    pub fn input(&mut self, coordinate: usize) -> Id {
        self.store(Step::Input(coordinate))
    }

    pub fn constant(&mut self, value: Number) -> Id {
        self.store(Step::Sum(value, Vec::new()))
    }

    pub fn apply(&mut self, function: Function, x: Id) -> Id {
        self.make(Step::Apply(function, x))
    }

    pub fn power(&mut self, x: Id, exponent: Number) -> Id {
        self.make(Step::Power(x, exponent))
    }

    pub fn scale(&mut self, factor: Number, x: Id) -> Id {
        self.sum(Number::ZERO, &[(factor, x)])
    }

    pub fn shift(&mut self, x: Id, offset: Number) -> Id {
        self.sum(offset, &[(Number::ONE, x)])
    }

    pub fn add(&mut self, x: Id, y: Id) -> Id {
        self.sum(Number::ZERO, &[(Number::ONE, x), (Number::ONE, y)])
    }

    pub fn subtract(&mut self, x: Id, y: Id) -> Id {
        self.sum(Number::ZERO, &[(Number::ONE, x), (-Number::ONE, y)])
    }

    pub fn sum(&mut self, mut constant: Number, terms: &[(Number, Id)]) -> Id {
        let mut flat = Vec::with_capacity(terms.len());
        for &(factor, x) in terms {
            if let Step::Sum(offset, inner) = self.step(x) {
                constant = constant + factor * *offset;
                flat.extend(inner.iter().map(|&(inner, x)| (factor * inner, x)));
            } else {
                flat.push((factor, x));
            }
        }
        flat.sort_by_key(|term| term.1);
        flat.dedup_by(|next, kept| {
            // ∞ − ∞ is undefined, so terms that may be infinite cannot cancel.
            let merge = next.1 == kept.1 && self.value(next.1).size == Size::Finite;
            if merge {
                kept.0 = kept.0 + next.0;
            }
            merge
        });
        flat.retain(|&(factor, x)| !(factor.is_zero() && self.value(x).is_real()));
        match flat[..] {
            [(factor, x)] if constant.is_zero() && factor.equals(Number::ONE) => x,
            _ => self.store(Step::Sum(constant, flat)),
        }
    }

    /// A step as a factor other than 0 times another.
    fn as_multiple(&self, id: Id) -> (Number, Id) {
        match self.step(id) {
            Step::Sum(constant, terms)
                if constant.is_zero() && terms.len() == 1 && !terms[0].0.range.contains(0.0) =>
            {
                terms[0]
            }
            _ => (Number::ONE, id),
        }
    }

    pub fn product(&mut self, x: Id, y: Id) -> Id {
        for (one, other) in [(x, y), (y, x)] {
            if let Some(factor) = self.as_constant(one) {
                return self.scale(factor, other);
            }
        }
        if x == y {
            return self.power(x, Number::whole(2));
        }
        let ((one, x), (other, y)) = (self.as_multiple(x), self.as_multiple(y));
        let whole_power = |id| match *self.step(id) {
            Step::Power(base, exponent) if exponent.as_whole().is_some_and(|power| power > 0) => {
                (base, exponent)
            }
            _ => (id, Number::ONE),
        };
        let product = match (whole_power(x), whole_power(y)) {
            ((base, first), (same, second)) if base == same => self.power(base, first + second),
            _ => self.store(Step::Product(x.min(y), x.max(y))),
        };
        self.scale(one * other, product)
    }

    fn simplify_power(&mut self, x: Id, exponent: Number) -> Option<Id> {
        let whole = exponent.as_whole();
        match whole {
            Some(0) => return Some(self.sum(Number::ONE, &[(Number::ZERO, x)])),
            Some(1) => return Some(x),
            _ => {}
        }
        let can_raise =
            |base: Number| base.range.lo() > 0.0 || (whole.is_some() && base.range.hi() < 0.0);
        if let Some(base) = self.as_constant(x) {
            return can_raise(base).then(|| self.constant(base.pow(exponent)));
        }
        match *self.step(x) {
            Step::Sum(constant, ref terms) if terms.len() == 1 => {
                let (factor, inner) = terms[0];
                if factor.equals(Number::ONE) || !can_raise(factor) {
                    return None;
                }
                // An enclosed offset would give a new step, whose zero nothing else shares.
                let offset = constant * factor.recip();
                offset.fraction()?;
                let base = self.shift(inner, offset);
                let power = self.power(base, exponent);
                Some(self.scale(factor.pow(exponent), power))
            }
            Step::Power(base, inner) if inner.range.lo() > 0.0 => {
                let is_even = inner.as_whole().is_some_and(|power| power % 2 == 0);
                (is_even || self.value(base).range.lo() >= 0.0).then(|| {
                    let size = self.apply(Function::Abs, base);
                    self.power(size, inner * exponent)
                })
            }
            Step::Apply(Function::Abs, base) if whole.is_some_and(|power| power % 2 == 0) => {
                Some(self.power(base, exponent))
            }
            Step::Apply(Function::Exp, inner) => {
                let scaled = self.scale(exponent, inner);
                Some(self.apply(Function::Exp, scaled))
            }
            _ => None,
        }
    }

    fn simplify_function(&mut self, function: Function, x: Id) -> Option<Id> {
        match (function, self.step(x)) {
            (Function::Abs, _) if self.value(x).range.lo() >= 0.0 => Some(x),
            (Function::Abs, _) if self.value(x).range.hi() <= 0.0 => {
                Some(self.scale(-Number::ONE, x))
            }
            (Function::Log, &Step::Apply(Function::Exp, inner)) => Some(inner),
            _ => None,
        }
    }

    /// `x^y`. A negative base is allowed only where the exponent is a whole constant.
    pub(super) fn raise(&mut self, x: Id, y: Id) -> Id {
        let decided = |exponent: &Number| {
            exponent.fraction().is_some() || exponent.range.lo().ceil() > exponent.range.hi()
        };
        if let Some(exponent) = self.as_constant(y).filter(decided) {
            return self.power(x, exponent);
        }
        let log = self.apply(Function::Log, x);
        let exponent = self.product(y, log);
        let power = self.apply(Function::Exp, exponent);
        let (test, unknown) =
            (self.make(Step::Test(Sign::NonNegative, x)), self.make(Step::Unknown));
        self.make(Step::Select(test, power, unknown))
    }
}
