//! What a guarantee stands on: a chain with constants, and a tail for each integrand.

use std::sync::Arc;

use indexmap::IndexMap;

use super::Finding;
use crate::bound::{ChainConstants, Tail};
use crate::model::DeclaredTail;
use crate::sample::Sampler;
use crate::summary::Verdict;
use crate::{Constant, Evidence, Result};

pub(super) type Constants = IndexMap<String, Constant>;

pub(super) fn constants<const N: usize>(evidence: Evidence, values: [(&str, f64); N]) -> Constants {
    values
        .into_iter()
        .map(|(name, value)| (name.to_owned(), Constant { value, evidence }))
        .collect()
}

/// A sampler whose constants are known.
pub(super) struct KnownChain {
    pub sampler: Arc<dyn Sampler>,
    pub name: String,
    pub chain: ChainConstants,
    pub constants: Constants,
}

/// What is known about one integrand, whichever chain samples it.
#[derive(Clone)]
pub(super) enum Knowledge {
    Tail(KnownTail),
    NoMean(String),
    /// Nothing, for this reason.
    Missing(String),
}

#[derive(Clone)]
pub(super) struct KnownTail {
    pub tail: Tail,
    pub centre: f64,
    pub evidence: Evidence,
    pub constants: Constants,
    pub declared: Option<DeclaredTail>,
    /// The verdict, where the statement settles it.
    pub verdict: Option<Finding>,
}

/// The verdict for a tail whose index is known; `None` stands for a light one.
pub(super) fn verdict_for_index(index: Option<f64>) -> Finding {
    let is_heavy = index.is_some_and(|index| index <= 2.0);
    Finding::Tails(if is_heavy { Verdict::InfiniteVariance } else { Verdict::LightTails })
}

impl KnownTail {
    /// A declared statement is about f itself, so its centre is 0.
    pub fn declared(declared: DeclaredTail) -> Result<Self> {
        let (tail, values, verdict) = match declared {
            DeclaredTail::Norm { p, norm } => {
                let verdict = (p >= 2.0).then(|| verdict_for_index(None));
                (Tail::norm(p, norm)?, [("p", p), ("norm", norm)], verdict)
            }
            DeclaredTail::Power { index, scale } => {
                let verdict = (index > 2.0).then(|| verdict_for_index(None));
                (
                    Tail::power(index, scale)?,
                    [("tail_index", index), ("tail_scale", scale)],
                    verdict,
                )
            }
        };
        let (evidence, declared) = (Evidence::Declared, Some(declared));
        Ok(Self {
            tail,
            centre: 0.0,
            evidence,
            constants: constants(evidence, values),
            declared,
            verdict,
        })
    }
}

/// Everything from which a run is planned.
pub(super) struct Basis {
    /// The chain, or why there is none with known constants.
    pub chain: std::result::Result<KnownChain, String>,
    /// Each expectation's name, and what is known of it.
    pub integrands: Vec<(String, Knowledge)>,
    /// The probability that a randomised proof is wrong.
    pub failure: f64,
    pub coordinates: Vec<String>,
    pub warnings: Vec<String>,
}

impl Basis {
    /// The positions of the expectations that are sampled.
    pub fn wanted(integrands: &[(String, Knowledge)]) -> Vec<usize> {
        (0..integrands.len())
            .filter(|&at| !matches!(integrands[at].1, Knowledge::NoMean(_)))
            .collect()
    }
}
