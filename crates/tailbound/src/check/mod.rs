//! Honest error bars for existing draws: from [`Draws`] and [`Options`] to a [`Check`].
//!
//! ```
//! use tailbound::check::{Options, check};
//! use tailbound::draws::{Context, Draws, Variable};
//! use tailbound::summary::Verdict;
//!
//! // Four chains with a Pareto margin of tail index 1.5, whose mean is 3.
//! let uniform = |i: u32| (f64::from(i).sin() * 1e5).rem_euclid(1.0);
//! let values = (1..=4000).map(|i| uniform(i).powf(-1.0 / 1.5)).collect();
//! let draws = Draws::new(4, vec![Variable { name: "x".into(), values }], Context::default())?;
//! let result = check(draws, &Options::default())?;
//! let x = &result.variables[0];
//! assert!(x.lower < Some(3.0) && Some(3.0) < x.upper);
//! assert_ne!(x.verdict, Verdict::LightTails);
//! # Ok::<(), tailbound::Error>(())
//! ```

mod concern;
mod declared;
mod derive;
mod options;
mod outcome;
mod prepare;
mod sampler;
mod variable;

use rayon::prelude::*;

pub use concern::{Concern, Finding};
pub use options::{Constants, Derived, Discard, Options, Target};
pub use outcome::{Check, Percentile, Summary};
pub use sampler::SamplerStatistics;
pub(crate) use variable::LIGHT_INDEX;

use crate::Result;
use crate::draws::Draws;

/// Summarises every variable and looks for what could make the summary wrong.
///
/// # Errors
/// When an option does not fit the draws, such as a name that matches no variable.
pub fn check(draws: Draws, options: &Options) -> Result<Check> {
    let length = draws.draws_per_chain();
    let draws = derive::with_derived(prepare::kept(draws, options.discard)?, options)?;
    let run = variable::Run::new(&draws, options)?;
    let variables: Vec<Summary> = (draws.variables().par_iter())
        .map(|variable| run.summarise(variable))
        .collect::<Result<_>>()?;
    let sampler = SamplerStatistics::of(&draws);
    let mut warnings = draws.context().warnings.clone();
    warnings.extend(sampler.warnings(&draws));
    warnings.extend(run.weight_warning());
    let mut notes = draws.context().notes.clone();
    notes.extend(sampler::origin_note(&draws));
    let mut check = Check {
        chains: draws.chains(),
        draws: draws.draws_per_chain(),
        discarded: length - draws.draws_per_chain(),
        runs: draws.chains() / run.walkers,
        level: options.level.level(),
        sampler,
        has_run_warnings: !warnings.is_empty(),
        warnings,
        notes,
        variables,
        options: options.clone(),
        kept: draws,
    };
    let findings: Vec<String> = check.findings().iter().map(Finding::warning).collect();
    check.warnings.extend(findings);
    Ok(check)
}

/// Up to a few of the items, and how many more there are.
pub(crate) fn some_of(items: impl ExactSizeIterator<Item = String>) -> String {
    let count = items.len();
    let mut shown: Vec<String> = items.take(if count > 4 { 3 } else { 4 }).collect();
    let last = if count > 4 { Some(format!("{} more", count - 3)) } else { shown.pop() };
    let last = last.unwrap_or_default();
    if shown.is_empty() { last } else { format!("{} and {last}", shown.join(", ")) }
}

/// What the user calls a chain, counted from 0.
fn chain_name(draws: &Draws, chain: usize) -> String {
    let context = draws.context();
    let noun = match context.origin {
        crate::draws::Origin::Ensemble { .. } => "walker",
        _ => "chain",
    };
    context.chain_names.get(chain).cloned().unwrap_or_else(|| format!("{noun} {}", chain + 1))
}
