//! What the bounds need to know about a chain and about a run of it.

use crate::quantity::{Ergodicity, SpectralGap, StartRatio, whole};
use crate::{Error, Result};

/// What is known about a Markov chain and its start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChainConstants {
    /// The absolute spectral gap.
    pub gap: SpectralGap,
    /// The bound on the start's density; `None` for a start without one, such as a point.
    pub start_ratio: Option<StartRatio>,
    /// (α, M), if the chain is known to be uniformly ergodic.
    pub ergodicity: Option<Ergodicity>,
    /// Whether the chain is known to be reversible.
    pub reversible: bool,
}

impl ChainConstants {
    /// A chain of which only the gap and the start ratio are known.
    pub fn new(gap: SpectralGap, start_ratio: StartRatio) -> Self {
        Self { gap, start_ratio: Some(start_ratio), ergodicity: None, reversible: false }
    }

    /// The start ratio, which `result` has as a hypothesis.
    pub(crate) fn start_ratio_for(&self, result: &str) -> Result<StartRatio> {
        self.start_ratio.ok_or_else(|| {
            Error::input(format!(
                "{result} needs a start with a bounded density: give its start ratio, or use the \
                 sharp bound with the confidence criterion, which (alpha, M) covers from any start"
            ))
        })
    }
}

/// How many chains are run, and for how long.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    pub(crate) burn_in: f64,
    pub(crate) draws: f64,
    pub(crate) chains: f64,
}

impl Schedule {
    /// `chains` independent chains, each of which discards `burn_in` draws and keeps `draws`.
    ///
    /// # Errors
    /// Unless all are whole numbers, and the last two at least 1.
    pub fn new(burn_in: f64, draws: f64, chains: f64) -> Result<Self> {
        Ok(Self {
            burn_in: whole("the burn-in", burn_in, 0)?,
            draws: whole("the number of draws", draws, 1)?,
            chains: whole("the number of chains", chains, 1)?,
        })
    }
}
