//! Where a constant came from.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where a constant came from, weakest first: a result takes the `min` over its constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// Read from draws; calibrated by simulation, not guaranteed.
    Estimated,
    /// Stated by the user; the guarantee holds if the statement does.
    Declared,
    /// Derived from the model's formulas.
    Proved,
}

impl fmt::Display for Evidence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Estimated => "estimated",
            Self::Declared => "declared",
            Self::Proved => "proved",
        })
    }
}

/// A number with its evidence.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Constant {
    /// The number.
    pub value: f64,
    /// Where it came from.
    pub evidence: Evidence,
}
