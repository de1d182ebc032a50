//! What a caller may ask of a check.

use crate::bound::ChainConstants;
use crate::draws::Variable;
use crate::expr::ColumnExpression;
use crate::quantity::{Confidence, Exponent};
use crate::{Error, Result, did_you_mean};

/// How to check draws. A name may be a variable's, or that of the array it belongs to.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The level of the intervals.
    pub level: Confidence,
    /// What to drop from the start of each chain.
    pub discard: Option<Discard>,
    /// Percentiles from 0 to 100 to report, each with its ESS; empty for 5, 50 and 95.
    pub percentiles: Vec<f64>,
    /// The error for which to forecast the draws needed.
    pub target: Option<Target>,
    /// Known tail indices, by name.
    pub tail_indices: Vec<(String, Exponent)>,
    /// Constants that give a guaranteed interval.
    pub constants: Option<Constants>,
    /// Quantities to compute from the variables, each of which may read the earlier ones.
    pub derived: Vec<Derived>,
    /// The variables that were asked for, if not all. Any other that a derived quantity reads is
    /// left out of the result.
    pub selected: Option<Vec<String>>,
    /// Significant digits in the table; by default they follow the error.
    pub digits: Option<u32>,
    /// Whether the table lists every variable, however many there are.
    pub list_all: bool,
}

/// An initial part of each chain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Discard {
    /// So many draws.
    Draws(u64),
    /// This share of the draws, rounded down.
    Fraction(f64),
}

/// A half-width to aim for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// In the variable's units.
    Absolute(f64),
    /// As a share of the limit nearer to zero.
    Relative(f64),
}

impl Target {
    pub(super) fn half_width(self, mean: f64) -> f64 {
        match self {
            Self::Absolute(error) => error,
            Self::Relative(share) => mean.abs() * (share / (1.0 + share)),
        }
    }
}

/// What the user declares about the chain of saved draws and about the variables.
#[derive(Clone, Debug)]
pub struct Constants {
    /// The gap, and the start ratio of each chain's first kept draw.
    pub chain: ChainConstants,
    /// The order p of the norms.
    pub exponent: Exponent,
    /// Bounds on (E|f|ᵖ)^(1/p), by name; without a name, of the only variable.
    pub norms: Vec<(Option<String>, f64)>,
}

/// A named function of each draw.
#[derive(Clone, Debug)]
pub struct Derived {
    /// The name under which it is reported.
    pub name: String,
    /// Its formula.
    pub expression: ColumnExpression,
}

/// Whether `typed` is `name`, perhaps in Stan's dotted form, or the array that `name` is part of.
pub(super) fn is_named(typed: &str, name: &str) -> bool {
    fn dotted(text: &str) -> impl Iterator<Item = char> {
        let kept = text.chars().filter(|c| !matches!(c, ']' | ' '));
        kept.map(|c| if matches!(c, '[' | ',') { '.' } else { c })
    }
    name.strip_prefix(typed).is_some_and(|rest| rest.starts_with('['))
        || dotted(typed).eq(dotted(name))
}

/// The value given for `name`: the most specific, and among equals the last.
pub(super) fn value_for<'a, T>(named: &'a [(String, T)], name: &str) -> Option<&'a T> {
    let matches = named.iter().filter(|(typed, _)| is_named(typed, name));
    matches.max_by_key(|(typed, _)| typed.len()).map(|(_, value)| value)
}

/// Fails unless `typed`, which was given to `flag`, names a variable.
pub(super) fn require_variable(flag: &str, typed: &str, variables: &[Variable]) -> Result<()> {
    let names = || variables.iter().map(|variable| variable.name.as_str());
    if names().any(|name| is_named(typed, name)) {
        return Ok(());
    }
    let hint = did_you_mean(typed, names());
    Err(Error::input(format!("{flag} names `{typed}`, which is not among the variables{hint}")))
}
