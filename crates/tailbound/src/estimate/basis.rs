//! What a guarantee stands on: a chain with constants, and a tail for each integrand.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::bound::{ChainConstants, Tail};
use crate::certify::ProvedTail;
use crate::model::DeclaredTail;
use crate::sample::Sampler;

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

/// What is said about an integrand's tail.
#[derive(Clone, Debug)]
pub(super) enum Statement {
    Declared(DeclaredTail),
    Proved(Arc<ProvedTail>),
}

#[derive(Clone)]
pub(super) struct KnownTail {
    pub statement: Statement,
    pub tail: Tail,
    pub centre: f64,
    /// Never empty, so that it carries the evidence.
    pub constants: Constants,
    /// Whether the statement implies a finite variance. None implies an infinite one, since each
    /// is an upper bound.
    pub has_variance: bool,
}

impl KnownTail {
    /// A declared statement is about f itself, so its centre is 0.
    pub fn declared(declared: DeclaredTail) -> Result<Self> {
        let (tail, values, has_variance) = match declared {
            DeclaredTail::Norm { p, norm } => {
                (Tail::norm(p, norm)?, [("p", p), ("norm", norm)], p >= 2.0)
            }
            DeclaredTail::Power { index, scale } => {
                let values = [("tail_index", index), ("tail_scale", scale)];
                (Tail::power(index, scale)?, values, index > 2.0)
            }
        };
        let constants = constants(Evidence::Declared, values);
        Ok(Self {
            statement: Statement::Declared(declared),
            tail,
            centre: 0.0,
            constants,
            has_variance,
        })
    }

    pub fn proved(proved: &Arc<ProvedTail>) -> Result<Self> {
        let index = proved.index().unwrap_or(f64::INFINITY);
        Ok(Self {
            statement: Statement::Proved(proved.clone()),
            tail: Tail::profile(proved.clone())?,
            centre: proved.centre(),
            constants: constants(Evidence::Proved, [("tail_index", index)]),
            has_variance: index > 2.0,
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
