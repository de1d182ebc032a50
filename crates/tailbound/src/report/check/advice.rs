//! The closing sentences: which variables need attention, worst first, and what to do.

use super::table::{draws_needed, tail_index};
use crate::check::{Check, Concern, Finding, Summary, some_of};
use crate::report::number::{Round, count, significant};
use crate::summary::Verdict;

/// Below this index, the runs that miss the mean look no different from those that do not.
const FRAGILE_INDEX: f64 = 1.15;

impl Check {
    /// What to make of the result and what to do next, one paragraph per matter, worst first.
    pub fn advice(&self) -> Vec<String> {
        let findings = self.findings();
        let mut advice: Vec<String> = findings.iter().map(|finding| self.on(finding)).collect();
        let is_unmixed = findings.iter().any(|finding| finding.worst().is_about_mixing());
        let mut remark = |applies: &dyn Fn(&Summary) -> bool, opening: &str, closing: &str| {
            let names: Vec<&Summary> = self.variables.iter().filter(|row| applies(row)).collect();
            if !names.is_empty() {
                let names = some_of(names.iter().map(|row| row.name.clone()));
                advice.push(format!("{opening}: {names}.{closing}"));
            }
        };
        let is_estimated = |row: &Summary| row.guarantee.is_none() && !row.tail_index_declared;
        remark(
            &|row| {
                is_estimated(row)
                    && row
                        .tail_index_lower
                        .is_some_and(|index| 1.0 < index && index < FRAGILE_INDEX)
            },
            "Only just bounded",
            " A tail index near 1 is not ruled out, and there a bounded interval misses more often \
             than its level says. Run longer before quoting it.",
        );
        remark(
            &|row| row.verdict == Verdict::Borderline,
            "The draws cannot tell whether the variance is finite",
            " Quote the interval, not the MCSE.",
        );
        remark(&|row| row.verdict == Verdict::Constant, "Constant, so either fixed or stuck", "");
        remark(&|row| row.ess_capped, "ESS is capped at S log10 S for S antithetic draws", "");
        advice.extend(self.on_forecast());
        advice.extend(self.on_guarantee());
        let light = self.variables.iter().filter(|row| row.verdict == Verdict::LightTails).count();
        if self.has_run_warnings {
            advice.push(
                "The run itself has faults; see the warnings before using any number.".into(),
            );
        } else if light > 0 && !is_unmixed {
            let which = match self.variables.len() {
                total if total == light => String::new(),
                total => format!(" in {light} of {total} variables"),
            };
            advice.push(format!("No sign of poor mixing, and no heavy tail seen{which}."));
        }
        if self.variables.iter().any(|row| row.lower.is_some() && row.guarantee.is_none()) {
            advice.push(
                "An estimated interval rests on the draws alone, and holds for its own mean."
                    .into(),
            );
        }
        advice
    }

    fn on(&self, finding: &Finding) -> String {
        let sentence = finding.sentence(|summary, concern| match concern {
            Concern::MeanMayNotExist | Concern::InfiniteVariance => {
                Some(format!("tail index {}", tail_index(summary)[1]))
            }
            _ => concern.detail(),
        });
        let remedy = match *finding.worst() {
            Concern::Contradicted(_) => "The estimated interval is shown instead. Correct the constant.".into(),
            Concern::NonFinite(_) => "No statistic is given. Find where the model overflows or leaves a value unset.".into(),
            Concern::TooFewDraws => "Run longer.".into(),
            Concern::Frozen(_) => "Do not use these results. Start again from other initial values.".into(),
            Concern::Transient(draws) => {
                let limit = if draws >= self.draws / 2 { " The chains may need longer still." } else { "" };
                let earlier = self.discarded;
                format!("Check again with --discard {}.{limit}", earlier + draws)
            }
            Concern::NotMixed(rhat) => {
                // R-hat − 1 falls in proportion to the length, if the chains mix at all.
                let factor = (2.0 * (rhat - 1.0) / 0.01).ceil();
                let action = if rhat < 1.1 {
                    format!("Run about {factor} times as long")
                } else {
                    "Look for separate modes or reparameterise, and run much longer".into()
                };
                format!("Their intervals cannot be trusted yet. {action}.")
            }
            Concern::MeanMayNotExist => "Report the median or use the log scale. If you know that the \
                index is above 1, give --tail-index NAME=K or run longer."
                .into(),
            Concern::LongExcursions => "The tail is then heavier than it looks and the interval may be \
                too short, however long the run. Sample on the log scale, or with heavy-tailed proposals."
                .into(),
            Concern::InfiniteVariance => "Quote the interval: the sd and MCSE understate the error. \
                The median or the log scale converges much faster."
                .into(),
            Concern::UnreachedTail { .. } => "That quantile and its ESS rest on the other chains. Run longer.".into(),
            Concern::LowEss(ess) => {
                let factor = (100.0 * self.chains.min(4) as f64 / ess).ceil().max(2.0);
                format!("The diagnostics are themselves uncertain. Run about {factor} times as long.")
            }
        };
        format!("{sentence} {remedy}")
    }

    fn on_forecast(&self) -> Option<String> {
        self.options.target?;
        let needed = |row: &Summary| row.draws_needed.filter(|draws| !draws.is_nan());
        let rows = self.variables.iter().filter_map(|row| Some((row, needed(row)?)));
        let (row, draws) = rows.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let (name, at_hand) = (&row.name, self.draws as f64);
        if draws <= at_hand {
            return Some("No interval is wider than the target error.".into());
        }
        if draws.is_infinite() {
            return Some(format!(
                "On this evidence no feasible run brings {name} to the target error."
            ));
        }
        if row.guarantee.is_some() {
            return Some(format!(
                "To guarantee the target error, {name} needs {} draws per chain.",
                count(draws)
            ));
        }
        let [total, range] = draws_needed(row, self.draws);
        let further = significant(draws - at_hand, 2, Round::Up);
        Some(format!(
            "For the target error, {name} needs most: about {total} draws per chain ({range}), which \
             is {further} more. This assumes that the chains have converged, and keep their \
             autocorrelation and the fitted tails. Forecast again after extending the run."
        ))
    }

    fn on_guarantee(&self) -> Option<String> {
        let plans = self.variables.iter().filter_map(|row| row.guarantee.as_ref());
        let plan = plans.max_by(|a, b| a.burn_in.total_cmp(&b.burn_in))?;
        Some(format!(
            "A declared interval is guaranteed if the declared constants hold, each for its own mean \
             and not jointly. It is centred on the {} after a burn-in of {} draws per chain (bound {}).",
            plan.estimator.name().replace('_', " "),
            count(plan.burn_in),
            plan.bound
        ))
    }
}
