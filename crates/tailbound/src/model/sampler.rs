//! The `[sampler]` section.

use std::fmt;

use serde::Serialize;

use super::document::Entry;
use super::law::read_distributions;
use super::{Distribution, Domain, Factor, Law, Names, Parameter};
use crate::{Result, did_you_mean};

/// The built-in samplers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SamplerKind {
    /// Metropolis with proposals that do not depend on the current point.
    Independence,
    /// Preconditioned Crank–Nicolson, for normal priors.
    Pcn,
    /// Metropolis with normal increments.
    RandomWalk,
}

const KINDS: [(&str, SamplerKind); 3] = [
    ("independence", SamplerKind::Independence),
    ("pcn", SamplerKind::Pcn),
    ("random-walk", SamplerKind::RandomWalk),
];

impl fmt::Display for SamplerKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(KINDS.iter().find(|(_, kind)| kind == self).map_or("", |(name, _)| name))
    }
}

/// What the user fixed about the chain.
#[derive(Clone, Debug)]
pub struct SamplerSettings {
    /// Which sampler.
    pub kind: SamplerKind,
    /// The step of pCN or of the random walk.
    pub step: Option<f64>,
    /// The law of the first point, before it is conditioned on the support: as written, else the
    /// proposal, else the priors and uniform laws on bounded domains. `None` if that leaves a
    /// parameter out.
    pub start: Option<Law>,
    /// The independence sampler's proposal: as written, else the start.
    pub proposal: Option<Law>,
    /// Whether the file itself writes `start`.
    pub has_written_start: bool,
}

impl Parameter {
    /// The prior, else the uniform law on a bounded domain.
    pub fn natural_law(&self) -> Option<Vec<Factor>> {
        let uniform = |&(lower, upper): &(f64, f64)| {
            (upper - lower)
                .is_finite()
                .then_some(Factor::Scalar(Distribution::Uniform { lower, upper }))
        };
        match (&self.prior, &self.domain) {
            (Some(prior), _) => Some(prior.iter().copied().map(Factor::Scalar).collect()),
            (None, &Domain::Ball(radius)) => {
                Some(vec![Factor::Ball { dimension: self.shape.length(), radius }])
            }
            (None, Domain::Box(limits)) => limits.iter().map(uniform).collect(),
        }
    }

    pub(super) fn has_normal_prior(&self) -> bool {
        let is_normal = |prior: &Distribution| matches!(prior, Distribution::Normal { .. });
        self.prior.as_ref().is_some_and(|prior| prior.iter().all(is_normal))
    }
}

pub(super) fn natural_law(parameters: &[Parameter]) -> Option<Law> {
    let factors: Option<Vec<_>> = parameters.iter().map(Parameter::natural_law).collect();
    Some(Law(factors?.concat()))
}

pub(super) fn read(
    section: &Entry,
    parameters: &[Parameter],
    names: &mut Names,
) -> Result<SamplerSettings> {
    let [kind, step, start, proposal] = section.fields(["kind", "step", "start", "proposal"])?;
    let choices = "\"independence\", \"pcn\" or \"random-walk\"";
    let entry = kind.ok_or_else(|| section.key_place().error(format!("add `kind`: {choices}")))?;
    let written = entry.text()?;
    let &(_, kind) = KINDS.iter().find(|(name, _)| *name == written).ok_or_else(|| {
        entry.must_be(&format!("{choices}{}", did_you_mean(written, KINDS.map(|(name, _)| name))))
    })?;
    if kind == SamplerKind::Pcn
        && let Some(other) = parameters.iter().find(|parameter| !parameter.has_normal_prior())
    {
        return Err(entry.error(format!("pCN needs normal priors, and `{}` has none", other.name)));
    }
    let step = step.map(|step| read_step(&step, kind)).transpose()?;

    let has_written_start = start.is_some();
    let is_independence = kind == SamplerKind::Independence;
    if let Some(proposal) = proposal.as_ref().filter(|_| !is_independence) {
        return Err(proposal.key_place().error("only the independence sampler takes a `proposal`"));
    }
    let mut law = |entry: Option<&Entry>, must_cover: bool| match entry {
        Some(entry) => read_law(entry, parameters, must_cover, names).map(Some),
        None => Ok(natural_law(parameters)),
    };
    let (start, proposal) = (start.as_ref(), proposal.as_ref());
    let first = law(start.or(proposal), false)?;
    let proposal = if is_independence { law(proposal.or(start), true)? } else { None };
    Ok(SamplerSettings { kind, step, start: first, proposal, has_written_start })
}

fn read_step(entry: &Entry, kind: SamplerKind) -> Result<f64> {
    match (kind, entry.number()?) {
        (SamplerKind::Independence, _) => {
            Err(entry.key_place().error("the independence sampler takes no `step`"))
        }
        (SamplerKind::Pcn, step) if step > 0.0 && step <= 1.0 => Ok(step),
        (SamplerKind::Pcn, _) => Err(entry.must_be("above 0 and at most 1 for pCN")),
        (_, step) if step > 0.0 && step.is_finite() => Ok(step),
        _ => Err(entry.must_be("positive and finite")),
    }
}

/// Reads one law for every coordinate, or a table of laws by parameter.
fn read_law(
    entry: &Entry,
    parameters: &[Parameter],
    must_cover: bool,
    names: &mut Names,
) -> Result<Law> {
    let by_name = format!("`{} = {{ {} = \"normal(0, 1)\" }}`", entry.name, parameters[0].name);
    let table = if entry.is_table() { Some(entry.entries()?) } else { None };
    let known: Vec<&str> = parameters.iter().map(|parameter| parameter.name.as_str()).collect();
    if let Some(stranger) = table.iter().flatten().find(|entry| !known.contains(&entry.name)) {
        return Err(stranger.unknown_key(&known));
    }
    let with_own = parameters.iter().filter(|parameter| parameter.natural_law().is_some()).count();
    if table.is_none() && with_own > 0 && with_own < parameters.len() {
        return Err(entry.error(format!(
            "some parameters have a law of their own; say which this is for, as {by_name}"
        )));
    }
    let mut factors = Vec::new();
    for parameter in parameters {
        let written = match &table {
            Some(table) => table.iter().find(|entry| entry.name == parameter.name),
            None => Some(entry),
        };
        let Some(written) = written else {
            let missing = || entry.error(format!("`{}` needs a law too", parameter.name));
            factors.extend(parameter.natural_law().ok_or_else(missing)?);
            continue;
        };
        let distributions = read_distributions(written, parameter.shape.length(), names)?;
        for (distribution, (lower, upper)) in distributions.iter().zip(parameter.limits()) {
            let (from, to) = distribution.support();
            if must_cover && (from > lower || to < upper) || from >= upper || to <= lower {
                return Err(written.error(format!(
                    "this law lies between {from} and {to}, but `{}` between {lower} and {upper}; \
                     a start must meet the domain, and a proposal cover it",
                    parameter.name
                )));
            }
        }
        factors.extend(distributions.into_iter().map(Factor::Scalar));
    }
    Ok(Law(factors))
}
