//! Enclosures of the gradient over a box, by reverse accumulation.

use super::{Function, Id, Program, Step, Value};
use crate::certify::number::Number;
use crate::interval::Interval;

impl Function {
    /// The derivative, given the argument and the function's value. At a kink, both one-sided ones.
    pub fn slope(self, x: Interval, value: Interval) -> Interval {
        match self {
            Self::Exp => value,
            Self::Log => x.recip(),
            Self::Abs if x.lo() >= 0.0 => Interval::ONE,
            Self::Abs if x.hi() <= 0.0 => -Interval::ONE,
            Self::Abs => Interval::new(-1.0, 1.0),
            Self::Sin => x.cos(),
            Self::Cos => -x.sin(),
            Self::Tanh => Interval::ONE - value.powi(2),
            Self::Lgamma => x.digamma(),
        }
    }
}

impl Program {
    /// Bounds on the root's slope along each input, if it is Lipschitz on the box that `values` come from.
    pub fn gradient(&self, order: &[Id], root: Id, values: &[Value]) -> Option<Vec<Interval>> {
        let mut gradient = vec![Interval::ZERO; self.inputs.len()];
        let mut adjoints = vec![Interval::ZERO; root + 1];
        adjoints[root] = Interval::ONE;
        let range = |id: Id| values[id].range;
        for &id in order.iter().rev().skip_while(|&&id| id > root) {
            let adjoint = adjoints[id];
            if adjoint == Interval::ZERO {
                continue;
            }
            if !values[id].is_real() {
                return None;
            }
            let mut pass = |x: Id, slope: Interval| adjoints[x] = adjoints[x] + adjoint * slope;
            match *self.step(id) {
                Step::Input(coordinate) => gradient[coordinate] = adjoint,
                Step::Sum(_, ref terms) => {
                    terms.iter().for_each(|&(factor, x)| pass(x, factor.range))
                }
                Step::Product(x, y) => {
                    pass(x, range(y));
                    pass(y, range(x));
                }
                Step::Power(x, exponent) if exponent.as_whole() == Some(2) => {
                    pass(x, range(x) * 2.0)
                }
                Step::Power(x, exponent) => {
                    pass(x, exponent.range * (exponent - Number::ONE).raise(range(x)))
                }
                Step::Apply(function, x) => pass(x, function.slope(range(x), range(id))),
                Step::Max(x, y) if range(x).lo() >= range(y).hi() => pass(x, Interval::ONE),
                Step::Max(x, y) if range(y).lo() >= range(x).hi() => pass(y, Interval::ONE),
                Step::Max(x, y) => [x, y].into_iter().for_each(|x| pass(x, Interval::UNIT)),
                Step::LogSumExp(x, y) => {
                    let share = ((range(y) - range(x)).exp() + 1.0).recip();
                    pass(x, share);
                    pass(y, Interval::ONE - share);
                }
                Step::Test(..) => _ = values[id].truth()?,
                Step::Select(test, x, y) => {
                    pass(if values[test].truth()? { x } else { y }, Interval::ONE)
                }
                Step::Infinity | Step::Undefined | Step::Unknown => return None,
            }
        }
        gradient.iter().all(|slope| slope.is_bounded()).then_some(gradient)
    }
}
