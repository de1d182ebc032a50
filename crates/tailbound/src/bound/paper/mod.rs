//! Every result of Rudolf and Schweizer, [*Error bounds of MCMC for functions with unbounded
//! stationary variance*](https://arxiv.org/abs/1312.4344), under its own number.
//!
//! All are about one chain. They hold for the mean of several with the same n per chain, by the
//! triangle inequality, so the number of chains in a schedule changes nothing. `docs/theory.md`
//! lists the errata E1 to E7 that are applied here.

mod delta;
mod gap;
mod interpolation;
mod uniform;

pub use delta::{heuristic_delta, optimal_delta, total_steps};
pub use gap::{
    eq10, eq11, finer_burn_in, lemma6, lemma7, proposition5, theorem2, theorem2_burn_in,
};
pub(crate) use gap::{eq10_terms, theorem2_terms};
pub use interpolation::{OperatorBound, riesz_thorin};
pub use uniform::{eq6, lemma4, proposition3, theorem1, theorem1_burn_in};
pub(crate) use uniform::{eq6_terms, theorem1_terms};

use std::f64::consts::LN_2;

use super::upper_from_ln;
use crate::Result;
use crate::numeric::ln_add;
use crate::quantity::require;

/// u n^−r + v n^−2r, the shape of both theorems and of (6) and (10).
#[derive(Clone, Copy)]
pub(crate) struct TwoTerms {
    ln_first: f64,
    ln_second: f64,
    rate: f64,
}

impl TwoTerms {
    /// The bound multiplied by a factor, given by its logarithm.
    pub fn scaled(self, ln: f64) -> Self {
        Self { ln_first: self.ln_first + ln, ln_second: self.ln_second + ln, ..self }
    }

    pub fn at(self, draws: f64) -> f64 {
        let ln_step = -self.rate * draws.ln();
        upper_from_ln(ln_add(self.ln_first + ln_step, self.ln_second + 2.0 * ln_step))
    }

    /// ln n at the exact root of u y + v y² = ε, which is y = 2ε/(u + √(u² + 4vε)).
    pub fn ln_draws_for(self, error: f64) -> f64 {
        let ln_root = ln_add(2.0 * self.ln_first, 2.0 * LN_2 + self.ln_second + error.ln()) / 2.0;
        (ln_add(self.ln_first, ln_root) - LN_2 - error.ln()) / self.rate
    }
}

fn require_burn_in(burn_in: f64, least: f64, theorem: &str) -> Result<()> {
    if burn_in < least {
        require(false, "the burn-in", burn_in, &format!("at least {least:.0} for {theorem}"))?;
    }
    Ok(())
}
