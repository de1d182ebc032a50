//! Flags and value parsers that several subcommands share.

use tailbound::plan::{self, Delta};
use tailbound::quantity::{self, Confidence};
use tailbound::{Error, Result};

fn number(text: &str) -> Result<f64> {
    let advice = "expected a number such as 0.95, 1000 or 1e9, with a point and no commas";
    text.trim().replace('_', "").parse().map_err(|_| Error::input(advice))
}

/// A whole number that may be written as `1e9` and may exceed 2⁶⁴; zero is allowed.
///
/// # Errors
/// For anything else.
pub fn large_count(text: &str) -> Result<f64> {
    quantity::whole("the count", number(text)?, 0)
}

/// A whole number from 0 to 1e18 that may be written as `1e9`.
///
/// # Errors
/// For anything else.
pub fn count(text: &str) -> Result<u64> {
    match large_count(text)? {
        // Digits are read exactly, also beyond 2⁵³.
        count @ ..=1e18 => Ok(text.parse().unwrap_or(count as u64)),
        _ => Err(Error::input("the count must be at most 1e18")),
    }
}

/// As [`count`], but at least 1.
///
/// # Errors
/// For anything else.
pub fn positive_count(text: &str) -> Result<u64> {
    quantity::whole("the count", number(text)?, 1)?;
    count(text)
}

/// A positive, finite number.
///
/// # Errors
/// For anything else.
pub fn positive(text: &str) -> Result<f64> {
    quantity::positive("the value", number(text)?)
}

/// A confidence level such as `0.95`.
///
/// # Errors
/// Unless it lies between 0 and 1.
pub fn level(text: &str) -> Result<Confidence> {
    Confidence::new(number(text)?)
}

fn delta(text: &str) -> Result<Delta> {
    match text {
        "optimal" => Ok(Delta::Optimal),
        "heuristic" => Ok(Delta::Heuristic),
        _ => number(text)
            .map(Delta::Fixed)
            .map_err(|_| Error::input("expected `optimal`, `heuristic` or a number")),
    }
}

/// The values of `--criterion`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Criterion {
    /// The half-width of an interval that holds with probability --level
    #[default]
    Confidence,
    /// The expected absolute error of the plain mean, as in the paper
    #[value(alias = "mean_error")]
    MeanError,
}

/// The values of `--bound`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Bound {
    /// The best that applies
    #[default]
    Sharp,
    /// Rudolf and Schweizer's Theorem 1, for reversible, uniformly ergodic chains
    Theorem1,
    /// Their Theorem 2, for any chain with a gap
    Theorem2,
    /// Their inequality (6), the finer form of Theorem 1
    Eq6,
    /// Their inequality (10), the finer form of Theorem 2
    Eq10,
}

/// The flags that choose a kind of guarantee; take them with `#[command(flatten)]`.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Guarantee {
    /// The probability with which the interval holds
    #[arg(long, default_value = "0.95", value_parser = level, allow_negative_numbers = true)]
    pub level: Confidence,
    /// What the error means
    #[arg(long, value_enum, default_value_t)]
    pub criterion: Criterion,
    /// The bound to plan with
    #[arg(long, value_enum, default_value_t)]
    pub bound: Bound,
    /// The δ of theorem2 and eq10: optimal, heuristic or a number [default: optimal]
    #[arg(long, value_parser = delta, allow_negative_numbers = true)]
    pub delta: Option<Delta>,
}

impl Guarantee {
    /// The criterion, with its level.
    pub fn criterion(&self) -> plan::Criterion {
        match self.criterion {
            Criterion::Confidence => plan::Criterion::Confidence(self.level),
            Criterion::MeanError => plan::Criterion::MeanError,
        }
    }

    /// The bound, with its δ.
    ///
    /// # Errors
    /// When `--delta` is given to a bound that has none.
    pub fn bound(&self) -> Result<plan::Bound> {
        Ok(match (self.bound, self.delta) {
            (Bound::Theorem2, delta) => plan::Bound::Theorem2(delta.unwrap_or_default()),
            (Bound::Eq10, delta) => plan::Bound::Eq10(delta.unwrap_or_default()),
            (_, Some(Delta::Heuristic | Delta::Fixed(_))) => {
                return Err(Error::input("--delta needs --bound theorem2 or --bound eq10"));
            }
            (Bound::Sharp, _) => plan::Bound::Sharp,
            (Bound::Theorem1, _) => plan::Bound::Theorem1,
            (Bound::Eq6, _) => plan::Bound::Eq6,
        })
    }
}
