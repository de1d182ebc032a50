//! Error bounds, one family per file. `docs/theory.md` has the proofs of S0 to S7.
//!
//! There are m independent chains with stationary law π. Each has X₁ ~ ν, makes n₀ transitions and
//! keeps n draws. S f is the mean of f over all kept draws, Z = S f − πf and e_r = (E|Z|^r)^(1/r).
//! Throughout, λ = 1 − gap, θ = 1 − 1/p, q = 1/θ, and c is a centre fixed before the draws are seen.
//!
//! | Symbol | Name here |
//! |---|---|
//! | n₀, n, m | `burn_in`, `draws`, `chains` of a [`Schedule`] |
//! | gap, D, (α, M) | `gap`, `start_ratio`, `ergodicity` of [`ChainConstants`] |
//! | p, F ≥ ‖f − c‖_p | `exponent`, `norm` of a [`Moment`] |
//! | k, s | `index`, `scale` of a [`PowerTail`] |
//! | L | the clipping `level` of a [`Split`] |
//!
//! Bounds are computed in logarithms, and then moved to the safe side by one part in 10¹², which
//! is more than the arithmetic can lose.

mod confidence;
pub mod lower;
mod mean;
pub mod paper;
mod profile;
pub mod samplers;
mod setting;
mod start;
mod tail;
mod variance;

pub(crate) use confidence::ln_stationary_share;
pub use confidence::{
    MAX_GROUPS, clipped_mean_error, clipped_radius, clipped_rmse, group_failure, median_failure,
    plain_radius,
};
pub use mean::{mean_error, mean_error_simple, profile_error, stationary_error, tail_error};
pub use profile::{Profile, TailProfile};
pub use setting::{ChainConstants, Schedule};
pub use start::{start_deviation, start_factor, start_total_variation};
pub use tail::{Moment, PowerTail, Split, Tail};
pub(crate) use variance::draws_for_variance;
pub use variance::{autocorrelation_time, variance_factor};

/// The relative margin by which every bound is moved to the safe side.
const MARGIN: f64 = 1e-12;

/// An upper bound from its logarithm: never zero by underflow, and infinite if it is undefined.
fn upper_from_ln(ln: f64) -> f64 {
    match ln {
        f64::NEG_INFINITY => 0.0,
        _ if ln.is_nan() => f64::INFINITY,
        _ => (ln.exp() * (1.0 + MARGIN)).max(f64::MIN_POSITIVE),
    }
}

/// An upper bound on ln(rate^steps) for a rate in [0, 1), with 0⁰ = 1.
///
/// A burn-in works by cancelling this against a multiple of ln D, which may be huge. The slack is
/// relative, so it covers the rounding of both.
fn ln_decay(ln_rate: f64, steps: f64) -> f64 {
    if steps == 0.0 { 0.0 } else { ln_rate * steps * (1.0 - 1e-14) }
}

/// ln(x^power) from ln x, with 0⁰ = 1.
fn ln_power(ln: f64, power: f64) -> f64 {
    if power == 0.0 { 0.0 } else { ln * power }
}
