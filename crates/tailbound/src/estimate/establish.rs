//! Establishes a model's constants: what is declared is taken, and the rest proved if it can be.

use std::sync::Arc;

use super::Options;
use super::basis::{Basis, Constants, Knowledge, KnownChain, KnownTail, constants};
use crate::bound::ChainConstants;
use crate::certify::{self, Chain, Findings, Reference, Request, TailFinding};
use crate::model::{Model, SamplerKind};
use crate::quantity::{Ergodicity, SpectralGap, StartRatio};
use crate::sample::{Metropolis, Start};
use crate::{Evidence, Result};

/// A proof of a constant, or the reason that there is none.
type Known<T> = std::result::Result<T, String>;

/// Whether the model leaves anything to be proved, and a proof can be tried.
pub(super) fn needs_proof(model: &Model, options: &Options) -> bool {
    let assumed = model.assumptions();
    let is_complete = assumed.gap.is_some()
        && (assumed.start_ratio.is_some() || assumed.ergodicity.is_some())
        && model.expectations().iter().all(|expectation| expectation.declared.is_some());
    options.prove && model.functions().is_none() && !is_complete
}

/// `pilot` holds rough draws from the target if a proof is to be tried.
pub(super) fn establish(
    model: &Arc<Model>,
    options: &Options,
    pilot: Option<&[Vec<f64>]>,
) -> Result<Basis> {
    let findings = match pilot {
        Some(pilot) => Ok(certify::certify(model, &request(model, options, pilot))?),
        None if model.functions().is_some() => Err("nothing can be proved about supplied \
            functions; for a guarantee, declare the constants under `assume`"
            .to_owned()),
        None => Err("no proof was tried, as asked".to_owned()),
    };
    let mut integrands = Vec::new();
    for (position, expectation) in model.expectations().iter().enumerate() {
        let found = findings.as_ref().map(|findings| &findings.tails[position]);
        let knowledge = match (found, expectation.declared) {
            (Ok(TailFinding::NoMean(why)), _) => Knowledge::NoMean(why.clone()),
            (_, Some(declared)) => Knowledge::Tail(KnownTail::declared(declared)?),
            (Ok(TailFinding::Proved(tail)), None) => match KnownTail::proved(tail) {
                Ok(known) => Knowledge::Tail(known),
                Err(why) => Knowledge::Missing(why.to_string()),
            },
            (Ok(TailFinding::Unproved(why)) | Err(why), None) => Knowledge::Missing(why.clone()),
        };
        integrands.push((expectation.name.clone(), knowledge));
    }
    let builder = Builder {
        model,
        wanted: Basis::wanted(&integrands),
        findings: findings.as_ref().map_err(String::clone),
    };
    Ok(Basis {
        chain: builder.chain()?,
        integrands,
        failure: findings.as_ref().map_or(0.0, |findings| findings.failure),
        coordinates: model.coordinate_names(),
        warnings: model.warnings().to_vec(),
    })
}

fn request<'a>(model: &Model, options: &Options, pilot: &'a [Vec<f64>]) -> Request<'a> {
    let (assumed, settings) = (model.assumptions(), model.sampler());
    let has_start = assumed.start_ratio.is_some() || assumed.ergodicity.is_some();
    let chain = match settings.map(|own| (own.kind, own)) {
        _ if assumed.gap.is_some() && has_start => Chain::Unneeded,
        Some((SamplerKind::Independence, own)) => {
            own.proposal.clone().map_or(Chain::Free, Chain::Independence)
        }
        Some((SamplerKind::Pcn, own)) => Chain::Pcn(own.step),
        Some((SamplerKind::RandomWalk, _)) if assumed.gap.is_none() => Chain::Unneeded,
        _ => Chain::Free,
    };
    let is_hopeless = matches!(chain, Chain::Unneeded) && assumed.gap.is_none();
    let start = settings
        .filter(|own| own.has_written_start && !has_start)
        .and_then(|own| own.start.clone());
    Request { seed: options.seed, chain, tails: !is_hopeless, start, pilot }
}

struct Builder<'a> {
    model: &'a Arc<Model>,
    wanted: Vec<usize>,
    findings: Known<&'a Findings>,
}

impl Builder<'_> {
    fn reference(&self) -> Known<&Reference> {
        self.findings.clone()?.reference.as_ref().map_err(String::clone)
    }

    /// The sampler, its step if it has one, and its gap with the evidence.
    fn gap(&self) -> Result<Known<(SamplerKind, f64, SpectralGap, Evidence)>> {
        let settings = self.model.sampler();
        if let Some((own, gap)) = settings.zip(self.model.assumptions().gap) {
            return Ok(Ok((
                own.kind,
                own.step.unwrap_or(1.0),
                SpectralGap::new(gap)?,
                Evidence::Declared,
            )));
        }
        Ok(match settings.map_or(SamplerKind::Independence, |own| own.kind) {
            kind @ SamplerKind::Independence => {
                self.reference().map(|reference| (kind, 1.0, reference.gap, Evidence::Proved))
            }
            kind @ SamplerKind::Pcn => self.findings.clone().and_then(|findings| {
                let pcn = findings.pcn.as_ref().map_err(String::clone)?;
                Ok((kind, pcn.step, pcn.gap, Evidence::Proved))
            }),
            SamplerKind::RandomWalk => Err("tailbound proves no gap for a random walk; remove \
                [sampler] to let it choose a sampler, or declare `gap`"
                .to_owned()),
        })
    }

    /// A start that the file describes is used as it is. Otherwise chains start at exact draws.
    fn start(
        &self,
        kind: SamplerKind,
        known: &mut Constants,
    ) -> Result<Known<(Start, Option<StartRatio>)>> {
        let (assumed, settings) = (self.model.assumptions(), self.model.sampler());
        let is_fixed = assumed.start_ratio.is_some()
            || assumed.ergodicity.is_some()
            || settings.is_some_and(|own| own.has_written_start);
        if let Some(law) = settings.and_then(|own| own.start.clone()).filter(|_| is_fixed) {
            let proved = self.findings.clone().and_then(|findings| findings.start_ratio.clone());
            let (ratio, evidence) = match (assumed.start_ratio, proved) {
                (Some(ratio), _) => (StartRatio::new(ratio)?, Evidence::Declared),
                (None, Ok(ratio)) => (ratio, Evidence::Proved),
                (None, Err(_)) if known.contains_key("alpha") => {
                    return Ok(Ok((Start::Law(law), None)));
                }
                (None, Err(why)) => return Ok(Err(why)),
            };
            known.extend(constants(
                evidence,
                [("start_ratio", assumed.start_ratio.unwrap_or(ratio.get()))],
            ));
            return Ok(Ok((Start::Law(law), Some(ratio))));
        }
        let reference = match self.reference() {
            Ok(reference) => reference,
            Err(why) => return Ok(Err(why)),
        };
        if reference.gap.get() < (known["gap"].value / 10.0).min(1e-3) {
            return Ok(Err(format!(
                "an exact start would take up to {:.0e} tries for each chain; declare `start_ratio` too",
                reference.gap.get().recip()
            )));
        }
        known.extend(constants(Evidence::Proved, [("start_ratio", 0.0)]));
        let mut start =
            Start::Exact { reference: reference.law.clone(), log_bound: reference.log_ceiling };
        if kind != SamplerKind::Independence {
            start = Start::Like(
                Metropolis::independence(self.model, &[], &reference.law, false, start)?.into(),
            );
        }
        Ok(Ok((start, Some(StartRatio::STATIONARY))))
    }

    fn chain(&self) -> Result<Known<KnownChain>> {
        let (kind, step, gap, evidence) = match self.gap()? {
            Ok(found) => found,
            Err(why) => return Ok(Err(why)),
        };
        let mut known = constants(evidence, [("gap", gap.get())]);
        let mut ergodicity = None;
        if let Some((alpha, constant)) = self.model.assumptions().ergodicity {
            ergodicity = Some(Ergodicity::new(alpha, constant)?);
            known.extend(constants(
                Evidence::Declared,
                [("alpha", alpha), ("ergodicity_constant", constant)],
            ));
        } else if kind == SamplerKind::Independence {
            // This sampler's gap is exactly 1/sup w, which is also its Doeblin constant.
            let uniform = *ergodicity.insert(Ergodicity::from_gap(gap));
            known.extend(constants(
                evidence,
                [("alpha", uniform.alpha()), ("ergodicity_constant", 1.0)],
            ));
        }
        let (start, start_ratio) = match self.start(kind, &mut known)? {
            Ok(found) => found,
            Err(why) => return Ok(Err(why)),
        };
        let (model, wanted) = (self.model, &self.wanted);
        let sampler = match (kind, evidence) {
            (SamplerKind::Pcn, _) => Metropolis::pcn(model, wanted, step, start),
            (SamplerKind::RandomWalk, _) => Metropolis::random_walk(model, wanted, step, start),
            (SamplerKind::Independence, Evidence::Proved) => {
                let reference = self.reference().expect("the gap came from it");
                Metropolis::independence(model, wanted, &reference.law, false, start)
                    .map(|sampler| sampler.bounded_by(reference.log_ceiling))
            }
            (SamplerKind::Independence, _) => {
                let proposal = model.sampler().and_then(|own| own.proposal.as_ref());
                Metropolis::independence(
                    model,
                    wanted,
                    proposal.expect("a declared gap has one"),
                    true,
                    start,
                )
            }
        }?;
        let chain = ChainConstants { gap, start_ratio, ergodicity, reversible: true };
        Ok(Ok(KnownChain {
            sampler: Arc::new(sampler),
            name: kind.to_string(),
            chain,
            constants: known,
        }))
    }
}
