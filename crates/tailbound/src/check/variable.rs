//! From one variable's draws to its summary and concerns.

use super::declared::Guarantees;
use super::options::{require_variable, value_for};
use super::{Concern, Options, Summary, Target, chain_name, some_of};
use crate::draws::{Draws, Origin, Variable, Weights};
use crate::summary::{MeanInterval, NormalScores, Series, Verdict, Weighted};
use crate::{Error, Result};

/// The thresholds of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
const MOST_RHAT: f64 = 1.01;
const LEAST_ESS_PER_CHAIN: f64 = 100.0;
/// A range of tail indices that runs from 1 to beyond this says nothing about the tail.
pub(crate) const LIGHT_INDEX: f64 = 4.0;
/// Weights that amount to fewer equal ones than this leave nothing to estimate an error from.
const LEAST_EQUAL_WEIGHTS: f64 = 10.0;

/// What all variables of one check share.
pub(super) struct Run<'a> {
    draws: &'a Draws,
    options: &'a Options,
    /// Walkers per ensemble; 1 for independent chains.
    pub walkers: usize,
    scores: NormalScores,
    /// Scores for whole ensembles, when there are several.
    run_scores: Option<NormalScores>,
    /// Unequal weights, scaled to average 1.
    weights: Option<Vec<f64>>,
    /// Kish's share of the draws that importance weights leave effective; else 1.
    efficiency: f64,
    guarantees: Option<Guarantees<'a>>,
}

/// The weights scaled to average 1, or `None` if they are all equal.
fn normalised(weights: &[f64], total: usize) -> Result<Option<Vec<f64>>> {
    let largest = weights.iter().copied().fold(0.0, f64::max);
    let is_valid = |weight: &f64| *weight >= 0.0 && weight.is_finite();
    if weights.len() != total || largest == 0.0 || !weights.iter().all(is_valid) {
        return Err(Error::input(
            "every kept draw needs a finite weight that is not negative, and one must be positive",
        ));
    }
    let mean = weights.iter().map(|weight| weight / largest).sum::<f64>() / total as f64;
    let is_unequal = weights.iter().any(|&weight| weight != largest);
    Ok(is_unequal.then(|| weights.iter().map(|weight| weight / largest / mean).collect()))
}

impl<'a> Run<'a> {
    pub fn new(draws: &'a Draws, options: &'a Options) -> Result<Self> {
        let (chains, length) = (draws.chains(), draws.draws_per_chain());
        for (name, _) in &options.tail_indices {
            require_variable("--tail-index", name, draws.variables())?;
        }
        if let Some(odd) = options.percentiles.iter().find(|&odd| !(0.0..=100.0).contains(odd)) {
            return Err(Error::input(format!("the percentile {odd} must be from 0 to 100")));
        }
        let walkers = match draws.context().origin {
            Origin::Ensemble { walkers } => walkers.max(1),
            _ => 1,
        };
        let (weights, efficiency) = match &draws.context().weights {
            None => (None, 1.0),
            Some(Weights::Block(weights)) => (normalised(weights, chains * length)?, 1.0),
            Some(Weights::Importance(weights)) => {
                let weights = normalised(weights, chains * length)?;
                let kish = |all: &[f64]| all.len() as f64 / all.iter().map(|w| w * w).sum::<f64>();
                let efficiency = weights.as_deref().map_or(1.0, kish);
                (weights, efficiency)
            }
        };
        let guarantees =
            options.constants.as_ref().map(|constants| Guarantees::new(constants, draws, options));
        Ok(Self {
            draws,
            options,
            walkers,
            scores: NormalScores::new(chains, length),
            run_scores: (1 < walkers && walkers < chains)
                .then(|| NormalScores::new(chains / walkers, walkers * length)),
            weights,
            efficiency,
            guarantees: guarantees.transpose()?,
        })
    }

    fn equal_weights(&self) -> f64 {
        self.efficiency * (self.draws.chains() * self.draws.draws_per_chain()) as f64
    }

    /// A warning when importance weights are too uneven to be trusted.
    pub fn weight_warning(&self) -> Option<String> {
        let weights = self.weights.as_deref().filter(|_| self.efficiency < 1.0)?;
        let series = Series::of_ensembles(weights, self.draws.chains(), self.walkers).ok()?;
        let tail = series.interval(self.options.level.level())?.right;
        let equal = self.equal_weights();
        (tail.least_shape > 0.5 || equal < LEAST_EQUAL_WEIGHTS).then(|| {
            format!(
                "The importance weights are very uneven (Pareto shape {:.2}), and amount to \
                 {equal:.0} equal ones. Intervals and verdicts include the tail of the weights. \
                 Draw from a wider law, or one closer to the target.",
                tail.shape
            )
        })
    }

    pub fn summarise(&self, variable: &Variable) -> Result<Summary> {
        let Variable { name, values } = variable;
        let non_finite = values.iter().filter(|value| !value.is_finite()).count();
        if non_finite > 0 {
            let blank = Summary::blank(name, Verdict::NonFinite, self.options);
            return Ok(Summary {
                non_finite,
                warnings: vec![Concern::NonFinite(non_finite)],
                ..blank
            });
        }
        let series = Series::of_ensembles(values, self.draws.chains(), self.walkers)?;
        let is_constant = series.is_constant() && series.is_long_enough();
        let verdict = if is_constant { Verdict::Constant } else { Verdict::TooFewDraws };
        let mut summary = Summary::blank(name, verdict, self.options);
        if !series.is_long_enough() {
            summary.warnings.push(Concern::TooFewDraws);
        }
        self.diagnose(values, &series, &mut summary)?;
        let level = self.options.level.level();
        let interval = if let Some(weights) = &self.weights {
            let weighted = Weighted::new(&series, weights);
            let moments = [weighted.mean(), weighted.sd(), weighted.mad()];
            describe(moments, |probability| weighted.quantile(probability), &mut summary);
            let terms = weighted.terms();
            let terms = Series::of_ensembles(&terms, self.draws.chains(), self.walkers)?;
            summary.mcse_mean = terms.mcse_mean();
            summary.ess_mean = terms.mcse_mean().map(|mcse| (weighted.sd() / mcse).powi(2));
            summary.pareto_khat = summary.ess_tail.and_then(|ess| terms.pareto_khat(ess));
            for ess in [&mut summary.ess_bulk, &mut summary.ess_tail].into_iter().flatten() {
                *ess *= self.efficiency;
            }
            weighted.interval(&terms, level).filter(|_| !is_constant)
        } else {
            let moments = [series.mean(), series.sd(), series.mad()];
            describe(moments, |probability| series.quantile(probability), &mut summary);
            summary.mcse_mean = series.mcse_mean();
            summary.ess_mean = series.ess_mean();
            summary.pareto_khat = summary.ess_tail.and_then(|ess| series.pareto_khat(ess));
            series.interval(level)
        };
        if self.efficiency < 1.0 && self.equal_weights() < LEAST_EQUAL_WEIGHTS && !is_constant {
            summary.warnings.retain(|concern| !matches!(concern, Concern::LowEss(_)));
            summary.warnings.push(Concern::LowEss(self.equal_weights()));
            [summary.lower, summary.upper] = [f64::NEG_INFINITY, f64::INFINITY].map(Some);
        } else if let Some(interval) = interval {
            self.conclude(interval, &mut summary);
        }
        if let Some(guarantees) = &self.guarantees {
            guarantees.apply(values, &mut summary);
        }
        let mut concerns = std::mem::take(&mut summary.warnings);
        concerns.sort_by_key(|concern| concern.gravity(&summary).0);
        Ok(Summary { warnings: concerns, ..summary })
    }

    /// R-hat, the effective sample sizes, and every concern about mixing.
    fn diagnose(&self, values: &[f64], series: &Series, summary: &mut Summary) -> Result<()> {
        let Some(mixing) = series.mixing(&self.scores) else { return Ok(()) };
        let [low, high] = [0.05, 0.95].map(|probability| series.ess_quantile(probability));
        summary.ess_tail = low.zip(high).map(|(low, high)| low.min(high));
        summary.ess_bulk = Some(mixing.ess_bulk);
        summary.ess_capped = mixing.is_ess_capped;
        for percentile in &mut summary.percentiles {
            let ess = series.ess_quantile(percentile.percent / 100.0);
            percentile.ess = ess.map(|ess| ess * self.efficiency);
        }
        if let Some(scores) = &self.run_scores {
            let by_step = self.by_step(values);
            let runs = Series::new(&by_step, self.draws.chains() / self.walkers)?;
            summary.rhat_runs = runs.mixing(scores).map(|mixing| mixing.rhat);
        }
        let rhat = summary.rhat_runs.map_or(mixing.rhat, |runs| runs.max(mixing.rhat));
        summary.rhat = Some(rhat);

        let concerns = &mut summary.warnings;
        concerns.extend(self.frozen(values).map(Concern::Frozen));
        concerns.extend(mixing.transient.map(Concern::Transient));
        concerns.extend((rhat > MOST_RHAT).then_some(Concern::NotMixed(rhat)));
        let ess = summary.ess_tail.map_or(mixing.ess_bulk, |tail| tail.min(mixing.ess_bulk));
        if concerns.is_empty() && ess < LEAST_ESS_PER_CHAIN * self.draws.chains().min(4) as f64 {
            concerns.push(Concern::LowEss(ess));
        }
        let mut percents = self.options.percentiles.iter().chain(&[5.0, 95.0]);
        concerns.extend(percents.find_map(|&at| self.unreached(series, at, mixing.ess_bulk)));
        Ok(())
    }

    /// Each ensemble as one chain, in order of step and then of walker.
    fn by_step(&self, values: &[f64]) -> Vec<f64> {
        let length = self.draws.draws_per_chain();
        (values.chunks(self.walkers * length))
            .flat_map(|run| (0..length).flat_map(move |step| run[step..].iter().step_by(length)))
            .copied()
            .collect()
    }

    fn chain_names(&self, chains: &[usize]) -> String {
        some_of(chains.iter().map(|&chain| chain_name(self.draws, chain)))
    }

    /// The chains that never move, unless that is natural: a rare event may not occur in a chain.
    fn frozen(&self, values: &[f64]) -> Option<String> {
        let length = self.draws.draws_per_chain();
        let is_still = |chain: &[f64]| chain.iter().all(|&value| value == chain[0]);
        let chains = || values.chunks(length);
        let still: Vec<usize> =
            chains().enumerate().filter(|(_, chain)| is_still(chain)).map(|(at, _)| at).collect();
        let stays_at = values[still.first()? * length];
        let moving = || chains().filter(|chain| !is_still(chain));
        let moves = moving().flat_map(|chain| chain.windows(2)).filter(|w| w[0] != w[1]).count();
        let is_natural = moves < 40 * (self.draws.chains() - still.len())
            && moving().any(|chain| chain.contains(&stays_at));
        (!is_natural).then(|| self.chain_names(&still))
    }

    /// The chains with no draw beyond a percentile, if the chance of that is below 1e-6.
    fn unreached(&self, series: &Series, percent: f64, ess_bulk: f64) -> Option<Concern> {
        let counts = series.counts_beyond(percent / 100.0);
        let absent: Vec<usize> = (0..counts.len()).filter(|&chain| counts[chain] == 0).collect();
        // Visits to a tail may last longer than the bulk's autocorrelation time; allow twice that.
        let visits_per_draw = (ess_bulk / series.sorted().len() as f64).min(1.0) / 2.0;
        let visits = counts.iter().sum::<usize>() as f64 * visits_per_draw;
        let (chains, missing) = (counts.len() as f64, absent.len() as f64);
        let ln_choices = missing.min(chains - missing) * chains.ln();
        let ln_chance = ln_choices + visits * (1.0 - missing / chains).ln();
        (ln_chance < 1e-6f64.ln())
            .then(|| Concern::UnreachedTail { percent, chains: self.chain_names(&absent) })
    }

    /// Enters the interval and what follows from it.
    fn conclude(&self, mut interval: MeanInterval, summary: &mut Summary) {
        if let Some(index) = value_for(&self.options.tail_indices, &summary.name) {
            summary.tail_index_declared = !interval.contradicts_tail_index(index.get());
            if summary.tail_index_declared {
                interval = interval.with_tail_index(index.get());
            } else {
                let (index, seen) = (index.get(), interval.tail_index().estimate);
                let reason = format!("the tail index is declared to be {index} but is {seen:.2}");
                summary.warnings.push(Concern::Contradicted(reason));
            }
        }
        let index = interval.tail_index();
        summary.lower = Some(interval.lower);
        summary.upper = Some(interval.upper);
        summary.verdict = interval.verdict;
        summary.tail_index = Some(index.estimate);
        summary.tail_index_lower =
            Some(if summary.tail_index_declared { index.estimate } else { index.lower });
        summary.tail_index_upper = Some(index.upper);
        summary.interval = Some(interval);
        summary.warnings.extend(match interval.verdict {
            Verdict::MeanMayNotExist if index.upper > LIGHT_INDEX => Some(Concern::Unresolved),
            Verdict::MeanMayNotExist => Some(Concern::MeanMayNotExist),
            // A user who declares the index needs no warning of it.
            Verdict::InfiniteVariance if !summary.tail_index_declared => {
                Some(Concern::InfiniteVariance)
            }
            _ => None,
        });
        // The way in from a distant start looks like one long excursion.
        let has_transient = summary.warnings.iter().any(|it| matches!(it, Concern::Transient(_)));
        if interval.has_long_excursions && !has_transient {
            summary.warnings.push(Concern::LongExcursions);
        }
        if let Some(target) = self.options.target {
            let mut forecast = interval.draws_needed(target.half_width(interval.mean));
            if matches!(target, Target::Relative(_))
                && interval.lower <= 0.0
                && 0.0 <= interval.upper
            {
                // A mean of zero never reaches a relative error.
                forecast.most = f64::INFINITY;
            }
            let per_chain = |total: f64| (total / self.draws.chains() as f64).ceil();
            summary.draws_needed = Some(per_chain(forecast.draws));
            summary.draws_needed_range = Some([forecast.fewest, forecast.most].map(per_chain));
        }
    }
}

/// Enters the statistics that need no diagnostics.
fn describe([mean, sd, mad]: [f64; 3], quantile: impl Fn(f64) -> f64, summary: &mut Summary) {
    summary.mean = Some(mean);
    summary.estimate = Some(mean);
    summary.sd = (!sd.is_nan()).then_some(sd);
    summary.mad = Some(mad);
    [summary.q5, summary.median, summary.q95] = [0.05, 0.5, 0.95].map(|at| Some(quantile(at)));
    for percentile in &mut summary.percentiles {
        percentile.value = Some(quantile(percentile.percent / 100.0));
    }
}
