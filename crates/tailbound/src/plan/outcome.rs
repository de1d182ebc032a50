//! A plan, and the name of the result that guarantees it.

use std::fmt;

use serde::Serialize;

use super::Estimator;
use crate::quantity::serialize_count;

/// The result on which a plan rests; `docs/theory.md` states each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Theorem {
    /// The mean error under a norm.
    S2,
    /// The mean error under a power tail.
    S4,
    /// An interval around a clipped mean or a median of groups.
    S5,
    /// An interval around the plain mean.
    #[serde(rename = "S5c")]
    S5Plain,
    /// The mean error under a general profile.
    S7,
    /// The paper's Theorem 1.
    #[serde(rename = "theorem1")]
    Theorem1,
    /// The paper's Theorem 2.
    #[serde(rename = "theorem2")]
    Theorem2,
    /// The paper's inequality (6).
    #[serde(rename = "eq6")]
    Eq6,
    /// The paper's inequality (10).
    #[serde(rename = "eq10")]
    Eq10,
}

impl fmt::Display for Theorem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::S2 => "S2",
            Self::S4 => "S4",
            Self::S5 => "S5",
            Self::S5Plain => "S5(c)",
            Self::S7 => "S7",
            Self::Theorem1 => "Theorem 1",
            Self::Theorem2 => "Theorem 2",
            Self::Eq6 => "inequality (6)",
            Self::Eq10 => "inequality (10)",
        })
    }
}

/// How long to run, what to compute, and the error that is then guaranteed.
///
/// Counts are whole numbers held as floats, because they can exceed 2⁶⁴.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// Draws that each chain discards.
    #[serde(serialize_with = "serialize_count")]
    pub burn_in: f64,
    /// Draws that each chain keeps.
    #[serde(serialize_with = "serialize_count")]
    pub draws: f64,
    /// Independent chains, over all groups.
    #[serde(serialize_with = "serialize_count")]
    pub chains: f64,
    /// chains × (burn-in + draws).
    #[serde(serialize_with = "serialize_count")]
    pub total_steps: f64,
    /// The interval's half-width, or the bound on the mean error.
    pub error: f64,
    /// The result that gives the guarantee.
    pub bound: Theorem,
    /// The estimate to which the error belongs.
    #[serde(flatten)]
    pub estimator: Estimator,
    /// The δ of Theorem 2 or inequality (10).
    pub delta: Option<f64>,
    /// The order of the norm that the bound uses, if it uses one.
    pub p: Option<f64>,
}
