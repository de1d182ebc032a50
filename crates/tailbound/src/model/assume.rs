//! The `[assume]` section: constants that the user declares.

use super::document::Entry;
use super::{Expectation, SamplerKind, SamplerSettings};
use crate::Result;
use crate::expr::base_name;

/// What is declared about the chain.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Assumptions {
    /// A lower bound on the absolute spectral gap.
    pub gap: Option<f64>,
    /// An upper bound on ‖dν/dπ − 1‖∞ for the start law ν.
    pub start_ratio: Option<f64>,
    /// (α, M) such that after j ≥ 1 steps from any point the total variation is at most Mαʲ.
    pub ergodicity: Option<(f64, f64)>,
}

/// What is declared about an integrand f itself, not about f less its mean.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum DeclaredTail {
    /// ‖f‖ₚ is at most `norm`.
    Norm {
        /// The exponent, above 1.
        p: f64,
        /// The bound.
        norm: f64,
    },
    /// π(|f| > t) ≤ (`scale`/t)^`index` for every t > 0.
    Power {
        /// The tail index, above 1.
        index: f64,
        /// The tail scale.
        scale: f64,
    },
}

const KEYS: [&str; 4] = ["gap", "start_ratio", "alpha", "ergodicity_constant"];

fn number(entry: &Entry, fits: impl Fn(f64) -> bool, requirement: &str) -> Result<f64> {
    let number = entry.number()?;
    if number.is_finite() && fits(number) { Ok(number) } else { Err(entry.must_be(requirement)) }
}

fn positive(entry: &Entry) -> Result<f64> {
    number(entry, |value| value > 0.0, "positive and finite")
}

pub(super) fn read(
    section: &Entry,
    sampler: Option<&SamplerSettings>,
    expectations: &mut [Expectation],
) -> Result<Assumptions> {
    let (mut assumptions, mut alpha, mut constant) = (Assumptions::default(), None, None);
    for entry in section.entries()? {
        if entry.is_table() || !KEYS.contains(&entry.name) {
            declare_tail(&entry, expectations)?;
            continue;
        }
        require_fixed_chain(&entry, sampler)?;
        match entry.name {
            "gap" => {
                let fits = |gap| gap > 0.0 && gap <= 1.0;
                assumptions.gap = Some(number(&entry, fits, "above 0 and at most 1")?);
            }
            "start_ratio" => {
                let fits = |ratio| ratio >= 0.0;
                assumptions.start_ratio = Some(number(&entry, fits, "finite and not negative")?);
            }
            "alpha" => {
                let fits = |alpha| (0.0..1.0).contains(&alpha);
                alpha = Some(number(&entry, fits, "at least 0 and below 1")?);
            }
            _ => constant = Some(positive(&entry)?),
        }
    }
    if alpha.is_some() != constant.is_some() {
        return Err(section.key_place().error("`alpha` and `ergodicity_constant` go together"));
    }
    assumptions.ergodicity = alpha.zip(constant);
    Ok(assumptions)
}

/// A gap or a start ratio is a fact about one kernel and one start, so the file must fix both.
fn require_fixed_chain(entry: &Entry, sampler: Option<&SamplerSettings>) -> Result<()> {
    let missing = match sampler {
        None => "a [sampler] section with its `kind`",
        Some(sampler) if sampler.kind != SamplerKind::Independence && sampler.step.is_none() => {
            "a `step` in [sampler]"
        }
        Some(sampler) if sampler.start.is_none() => {
            "a start law, as the domain is unbounded: add `start = \"normal(0, 1)\"` to [sampler]"
        }
        Some(_) => return Ok(()),
    };
    let message = format!("`{}` describes one particular chain, so it needs {missing}", entry.name);
    Err(entry.key_place().error(message))
}

fn declare_tail(entry: &Entry, expectations: &mut [Expectation]) -> Result<()> {
    let is_meant = |own: &Expectation| own.name == entry.name || base_name(&own.name) == entry.name;
    if !expectations.iter().any(is_meant) {
        let mut known: Vec<&str> = expectations.iter().map(|own| base_name(&own.name)).collect();
        known.dedup();
        return Err(entry.unknown_key(&[&KEYS[..], &known].concat()));
    }
    let has_mean = |entry: &Entry| {
        number(entry, |value| value > 1.0, "finite and above 1, or there need be no mean")
    };
    let tail = match entry.fields(["p", "norm", "tail_index", "tail_scale"])? {
        [Some(p), Some(norm), None, None] => {
            DeclaredTail::Norm { p: has_mean(&p)?, norm: positive(&norm)? }
        }
        [None, None, Some(index), Some(scale)] => {
            DeclaredTail::Power { index: has_mean(&index)?, scale: positive(&scale)? }
        }
        _ => return Err(entry.must_be("either `p` and `norm`, or `tail_index` and `tail_scale`")),
    };
    expectations.iter_mut().filter(|own| is_meant(own)).for_each(|own| own.declared = Some(tail));
    Ok(())
}
