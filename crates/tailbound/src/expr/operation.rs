//! The primitive operations and what each means for single numbers.
//!
//! NaN always propagates, also through comparisons, `min`, `max` and `x^0`, so that an undefined
//! value can never be hidden.

/// An elementwise function of one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// `-x`
    Negate,
    /// `exp(x)`
    Exp,
    /// The natural logarithm.
    Log,
    /// `log(1 + x)`
    Log1p,
    /// `exp(x) - 1`
    Expm1,
    /// `sqrt(x)`
    Sqrt,
    /// `abs(x)`
    Abs,
    /// `sin(x)`
    Sin,
    /// `cos(x)`
    Cos,
    /// `tanh(x)`
    Tanh,
    /// `log(abs(Γ(x)))`
    Lgamma,
    /// `1 / (1 + exp(-x))`
    InvLogit,
    /// `log(1 + exp(x))`
    Log1pExp,
}

impl Unary {
    /// The value at a number.
    pub fn apply(self, x: f64) -> f64 {
        match self {
            Self::Negate => -x,
            Self::Exp => x.exp(),
            Self::Log => x.ln(),
            Self::Log1p => x.ln_1p(),
            Self::Expm1 => x.exp_m1(),
            Self::Sqrt => x.sqrt(),
            Self::Abs => x.abs(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Tanh => x.tanh(),
            Self::Lgamma => pxfm::f_lgamma(x),
            Self::InvLogit if x < 0.0 => x.exp() / (1.0 + x.exp()),
            Self::InvLogit => 1.0 / (1.0 + (-x).exp()),
            Self::Log1pExp => Binary::LogSumExp.apply(x, 0.0),
        }
    }
}

/// An elementwise function of two arguments. A scalar is broadcast against a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// `x + y`
    Add,
    /// `x - y`
    Subtract,
    /// `x * y`
    Multiply,
    /// `x / y`
    Divide,
    /// `x^y`; a negative base needs a whole exponent.
    Power,
    /// The smaller.
    Min,
    /// The larger.
    Max,
    /// `log(exp(x) + exp(y))`
    LogSumExp,
    /// `x < y`, as 0 or 1.
    Less,
    /// `x <= y`, as 0 or 1.
    LessOrEqual,
    /// `x == y`, as 0 or 1.
    Equal,
}

impl Binary {
    /// The value at two numbers.
    pub fn apply(self, x: f64, y: f64) -> f64 {
        if x.is_nan() || y.is_nan() {
            return f64::NAN;
        }
        match self {
            Self::Add => x + y,
            Self::Subtract => x - y,
            Self::Multiply => x * y,
            Self::Divide => x / y,
            Self::Power if x < 0.0 && y.is_finite() && y.fract() != 0.0 => f64::NAN,
            Self::Power => x.powf(y),
            Self::Min => x.min(y),
            Self::Max => x.max(y),
            Self::LogSumExp if x.max(y).is_infinite() => x.max(y),
            Self::LogSumExp => x.max(y) + (-(x - y).abs()).exp().ln_1p(),
            Self::Less => f64::from(x < y),
            Self::LessOrEqual => f64::from(x <= y),
            Self::Equal => f64::from(x == y),
        }
    }
}

/// A function from a vector to a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// The sum of the elements.
    Sum,
    /// Their product.
    Product,
    /// The smallest.
    Min,
    /// The largest.
    Max,
    /// `log(sum(exp(x)))`
    LogSumExp,
}

impl Reduction {
    /// The operation that is folded over the elements.
    pub fn step(self) -> Binary {
        match self {
            Self::Sum => Binary::Add,
            Self::Product => Binary::Multiply,
            Self::Min => Binary::Min,
            Self::Max => Binary::Max,
            Self::LogSumExp => Binary::LogSumExp,
        }
    }

    /// The value over no elements.
    pub fn identity(self) -> f64 {
        match self {
            Self::Sum => 0.0,
            Self::Product => 1.0,
            Self::Min => f64::INFINITY,
            Self::Max | Self::LogSumExp => f64::NEG_INFINITY,
        }
    }

    /// The value over some numbers.
    pub fn apply(self, values: &[f64]) -> f64 {
        values.iter().fold(self.identity(), |total, &value| self.step().apply(total, value))
    }
}
