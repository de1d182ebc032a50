//! What a run reports.

use indexmap::IndexMap;
use serde::{Serialize, Serializer};

use super::Histogram;
use super::basis::Statement;
use crate::draws::Draws;
use crate::model::DeclaredTail;
use crate::plan::{Plan, Problem};
use crate::quantity::serialize_count;
use crate::summary::Verdict;
use crate::{Constant, Evidence};

/// What is known about an expectation's tails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    /// The expectation provably does not exist.
    NoMean,
    /// As for existing draws.
    Tails(Verdict),
}

impl Finding {
    /// The name in JSON and CSV.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoMean => "no_mean",
            Self::Tails(verdict) => verdict.name(),
        }
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The result for one expectation. What is undefined or not yet sampled is NaN.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The name in the model.
    pub name: String,
    /// The value to quote. Under a guaranteed interval it is the clipped mean.
    pub estimate: f64,
    /// The interval's lower limit, perhaps minus infinity.
    pub lower: f64,
    /// The interval's upper limit, perhaps infinity.
    pub upper: f64,
    /// The plain average of the kept draws.
    pub mean: f64,
    /// Half the interval's width. A guaranteed one is known before the run.
    pub error: f64,
    /// Under the mean-error criterion, the bound on E|mean − truth|.
    pub mean_error: f64,
    /// The weakest evidence among the constants.
    pub evidence: Evidence,
    /// What the tails are like.
    pub verdict: Option<Finding>,
    /// The constants on which the result rests.
    pub constants: IndexMap<String, Constant>,
    /// The plan behind a guarantee.
    pub plan: Option<Plan>,
    /// Why there is no guarantee, or no mean.
    pub reason: Option<String>,
    /// Whether the draws contradict a declared constant. There is then no interval.
    pub contradicted: bool,
    /// Whether the error asked for was reached; `None` if none was asked for.
    pub target_met: Option<bool>,
    /// The sizes of a thinned sample of the integrand, less the centre of its guarantee if any.
    #[serde(skip)]
    pub sizes: Histogram,
    /// What was planned, for a guarantee.
    #[serde(skip)]
    pub problem: Option<Problem>,
    #[serde(skip)]
    pub(super) statement: Option<Statement>,
}

impl Estimate {
    pub(super) fn new(name: &str, evidence: Evidence) -> Self {
        Self {
            name: name.to_owned(),
            estimate: f64::NAN,
            lower: f64::NAN,
            upper: f64::NAN,
            mean: f64::NAN,
            error: f64::NAN,
            mean_error: f64::NAN,
            evidence,
            verdict: None,
            constants: IndexMap::new(),
            plan: None,
            reason: None,
            contradicted: false,
            target_met: None,
            sizes: Histogram::default(),
            problem: None,
            statement: None,
        }
    }

    /// The proved or declared bound on the probability that the integrand is farther than `level`
    /// from the centre of its guarantee.
    pub fn tail_bound(&self, level: f64) -> Option<f64> {
        Some(match self.statement.as_ref()? {
            Statement::Proved(tail) => tail.exceedance(level),
            Statement::Declared(
                DeclaredTail::Norm { p: index, norm: scale } | DeclaredTail::Power { index, scale },
            ) => (scale / level).powf(*index).min(1.0),
        })
    }

    /// Whether the expectation does not exist, or a declared constant is contradicted.
    pub fn has_failed(&self) -> bool {
        self.contradicted || self.verdict == Some(Finding::NoMean)
    }
}

/// The results of a run, or its plan.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// Steps over all chains, with burn-in. Estimated results count their warm-up and earlier
    /// rounds too.
    #[serde(serialize_with = "serialize_count")]
    pub total_steps: f64,
    /// Draws that each chain discards.
    #[serde(serialize_with = "serialize_count")]
    pub burn_in: f64,
    /// Draws that each chain keeps.
    #[serde(serialize_with = "serialize_count")]
    pub draws: f64,
    /// Independent chains.
    pub chains: u64,
    /// The seed.
    pub seed: u64,
    /// `independence`, `pcn`, `random-walk`, `tuned` or `own`.
    pub sampler: String,
    /// The share of proposals that were accepted after the burn-in.
    pub acceptance_rate: f64,
    /// The probability with which each interval holds.
    pub level: f64,
    /// For a plan that has not been run: the time it should take on this machine.
    pub expected_seconds: Option<f64>,
    /// What the user should know besides the results.
    pub warnings: Vec<String>,
    /// One result per expectation, in the model's order.
    pub results: Vec<Estimate>,
    /// A thinned sample of the parameters and integrands, if one was asked for.
    #[serde(skip)]
    pub sample: Option<Draws>,
}

impl Run {
    /// Whether any expectation does not exist, or any declared constant is contradicted.
    pub fn has_failed(&self) -> bool {
        self.results.iter().any(Estimate::has_failed)
    }
}

/// A time in words, such as `3.2 hours`.
pub(crate) fn duration(seconds: f64) -> String {
    let units = [("years", 31_557_600.0), ("days", 86_400.0), ("hours", 3600.0), ("minutes", 60.0)];
    let (unit, length) =
        units.into_iter().find(|(_, length)| seconds >= 1.5 * length).unwrap_or(("seconds", 1.0));
    match seconds / length {
        count if count >= 1e4 => format!("{count:.0e} {unit}"),
        count if count >= 10.0 => format!("{count:.0} {unit}"),
        count if count >= 0.1 => format!("{count:.1} {unit}"),
        _ => "0.1 seconds or less".into(),
    }
}
