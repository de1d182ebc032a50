//! The result of `check` as tables with advice, and as a sheet.

mod advice;
mod table;

use super::Report;
use super::sheet::{Cell, Sheet};
use crate::check::{Check, Summary};

impl Report for Check {
    fn table(&self) -> String {
        table::table(self)
    }

    fn sheet(&self) -> Sheet {
        let names = |summary| fields(self, summary).into_iter().map(|(name, _)| name).collect();
        let row = |summary| fields(self, summary).into_iter().map(|(_, cell)| cell).collect();
        Sheet {
            columns: self.variables.first().map(names).unwrap_or_default(),
            rows: self.variables.iter().map(row).collect(),
        }
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// A variable's row, under the names of the JSON.
fn fields(check: &Check, summary: &Summary) -> Vec<(String, Cell)> {
    let mut fields: Vec<(&str, Cell)> = vec![
        ("name", summary.name.as_str().into()),
        ("mean", summary.mean.into()),
        ("estimate", summary.estimate.into()),
        ("lower", summary.lower.into()),
        ("upper", summary.upper.into()),
        ("verdict", summary.verdict.name().into()),
        ("evidence", summary.evidence.to_string().into()),
        ("sd", summary.sd.into()),
        ("mad", summary.mad.into()),
        ("median", summary.median.into()),
        ("q5", summary.q5.into()),
        ("q95", summary.q95.into()),
    ];
    let percentiles: Vec<_> = summary.percentile_fields().collect();
    fields.extend(percentiles.iter().map(|(name, value)| (name.as_str(), (*value).into())));
    fields.extend([
        ("mcse_mean", summary.mcse_mean.into()),
        ("ess_bulk", summary.ess_bulk.into()),
        ("ess_tail", summary.ess_tail.into()),
        ("rhat", summary.rhat.into()),
        ("pareto_khat", summary.pareto_khat.into()),
        ("tail_index", summary.tail_index.into()),
        ("tail_index_lower", summary.tail_index_lower.into()),
        ("tail_index_upper", summary.tail_index_upper.into()),
    ]);
    if check.options.target.is_some() {
        let [fewest, most] = summary.draws_needed_range.unwrap_or([f64::NAN; 2]);
        fields.extend([
            ("draws_needed", summary.draws_needed.into()),
            ("draws_needed_lower", fewest.into()),
            ("draws_needed_upper", most.into()),
        ]);
    }
    let warnings: Vec<String> = summary.warnings.iter().map(ToString::to_string).collect();
    fields.push(("warnings", warnings.join(" ").into()));
    fields.into_iter().map(|(name, cell)| (name.to_owned(), cell)).collect()
}
