//! The report of `run`.

use tailbound::estimate::{Estimate, Run};
use tailbound::plan::Goal;
use tailbound::report::number::{Round, significant};
use tailbound::{Constant, Evidence};

use crate::document::{Describe, Document, Medium, Section};
use crate::markup::{self, elements, shorten, table};
use crate::plan::error_plot;
use crate::plot::geometric;
use crate::{Axis, Colour, Plot, Stroke};

const MOST_ROWS: usize = 5000;

impl Describe for Run {
    fn describe(&self, medium: Medium) -> Document {
        let rows = self.rows();
        let listed = &rows[1..rows.len().min(MOST_ROWS + 1)];
        let mut opening = table(&rows[0], listed)
            + &elements("p", &[self.effort()])
            + &markup::warnings(&self.warnings);
        if self.results.len() > 1 {
            opening += "<p class=\"note\">Each interval holds for its own expectation, not for all at once.</p>\n";
        }
        let mut results: Vec<&Estimate> = self.results.iter().collect();
        results.sort_by_key(|result| !result.has_failed());
        let section = |(position, result): (usize, &&Estimate)| {
            let mut sentence = self.explanation(result);
            if let Some(initial) = sentence.get_mut(..1) {
                initial.make_ascii_uppercase();
            }
            let plots = [("tail", tail(result)), ("error", guarantee(result))];
            let plots = plots.into_iter().filter_map(|(kind, plot)| Some((kind, plot?))).collect();
            Section::about(
                position,
                &result.name,
                elements("p", &[sentence]) + &constants(result),
                plots,
            )
        };
        let sections: Vec<Section> =
            results.iter().take(medium.most_sections()).enumerate().map(section).collect();
        let mut closing = String::new();
        if sections.len() < results.len() {
            closing = format!(
                "<p class=\"note\">Of {} expectations, {} are listed and {} shown in detail; the JSON has them all.</p>\n",
                results.len(),
                listed.len(),
                sections.len()
            );
        }
        Document { title: "tailbound run", opening, sections, closing }
    }
}

/// What a constant means, and the side to which it may safely be rounded.
fn meaning(name: &str) -> (&'static str, Round) {
    match name {
        "gap" => ("the chain's spectral gap", Round::Down),
        "start_ratio" => ("how far the start's density is from the target's", Round::Up),
        "alpha" => ("the rate at which any start is forgotten", Round::Up),
        "ergodicity_constant" => ("the factor before that rate", Round::Up),
        "p" => ("the order of the norm", Round::Nearest),
        "norm" => ("the integrand's p-norm", Round::Up),
        "tail_index" => ("moments of lower order exist", Round::Down),
        "tail_scale" => ("the scale of the power tail", Round::Up),
        "centre" => ("the point from which the tail is measured", Round::Nearest),
        "rhat" => ("the agreement of the chains", Round::Nearest),
        _ => ("", Round::Nearest),
    }
}

fn constants(result: &Estimate) -> String {
    let row = |(name, &Constant { value, evidence }): (&String, &Constant)| {
        let (meaning, round) = meaning(name);
        let round = if evidence == Evidence::Estimated { Round::Nearest } else { round };
        let relation = match round {
            _ if value.is_infinite() || value == 0.0 => "",
            Round::Down => "≥ ",
            Round::Nearest => "",
            Round::Up => "≤ ",
        };
        vec![
            name.clone(),
            format!("{relation}{}", significant(value, 4, round)),
            evidence.to_string(),
            meaning.into(),
        ]
    };
    let rows: Vec<_> = result.constants.iter().map(row).collect();
    if rows.is_empty() {
        return String::new();
    }
    table(&["constant", "value", "evidence", "meaning"].map(String::from), &rows)
}

/// The bound on the tail over the share of the draws beyond each level.
fn tail(result: &Estimate) -> Option<Plot> {
    let (total, mut beyond) = (result.sizes.total() as f64, 0);
    let mut observed: Vec<(f64, f64)> = Vec::new();
    for (size, count) in result.sizes.bins().rev() {
        beyond += count;
        let share = beyond as f64 / total;
        if observed
            .last()
            .is_none_or(|last| last.1 < 0.7 && (share > 1.15 * last.1 || beyond <= 10))
        {
            observed.push((size, share));
        }
    }
    let clip = result.plan.and_then(|plan| plan.estimator.clip).filter(|clip| clip.is_finite());
    let (low, high) = match (observed.last(), observed.first()) {
        (Some(nearest), Some(farthest)) => {
            (nearest.0, 2.0 * farthest.0.max(clip.unwrap_or(0.0).min(1e3 * farthest.0)))
        }
        _ => (clip? / 1e4, 2.0 * clip?),
    };
    // A contradicted result has fallen to estimated evidence, but its bound was declared.
    let of_tail = ["tail_index", "norm"].iter().find_map(|name| result.constants.get(*name));
    let evidence = of_tail.map_or(result.evidence, |constant| constant.evidence);
    // Only a proof chooses a centre other than 0.
    let size =
        if evidence == Evidence::Proved { "distance from the centre" } else { "absolute value" };
    let title = format!("Tail of {}", shorten(&result.name, 36));
    let mut plot = Plot::new(title, Axis::log(size), Axis::log("probability beyond"));
    let bound: Vec<_> = geometric(low, high, 200)
        .filter_map(|level| Some((level, result.tail_bound(level)?)))
        .collect();
    bound
        .iter()
        .filter(|point| point.1 * total.max(1e6) > 1e-3)
        .for_each(|&point| plot.include(point));
    plot.guide(&format!("{evidence} bound"), Colour::Orange, Stroke::Line, bound);
    // So few draws may well lie above a true bound.
    let (rare, common): (Vec<_>, Vec<_>) = observed.iter().partition(|point| point.1 * total < 9.5);
    plot.add("observed", Colour::Blue, Stroke::Dots, common);
    plot.add("fewer than 10 draws, so noisy", Colour::Purple, Stroke::Dots, rare);
    if let Some(clip) = clip.filter(|clip| (low..=high).contains(clip)) {
        plot.guide(
            "clipping level",
            Colour::Ink,
            Stroke::Dotted,
            [(clip, 0.0), (clip, f64::INFINITY)],
        );
    }
    Some(plot)
}

fn guarantee(result: &Estimate) -> Option<Plot> {
    let (plan, problem) = (result.plan?, result.problem.as_ref()?);
    let mut plot =
        error_plot(format!("Guarantee for {}", shorten(&result.name, 28)), problem.criterion);
    let budgets = geometric((plan.total_steps / 1e3).max(1.0), plan.total_steps * 1e3, 25);
    let plans = budgets.filter_map(|steps| problem.plan(Goal::Budget(steps.floor())).ok());
    let points: Vec<_> = plans.map(|plan| (plan.total_steps, plan.error)).collect();
    points.iter().filter(|point| point.1 < 1e3 * plan.error).for_each(|&point| plot.include(point));
    plot.guide(&format!("{} guarantee", result.evidence), Colour::Blue, Stroke::Line, points);
    plot.add("this run", Colour::Ink, Stroke::Rings, [(plan.total_steps, plan.error)]);
    Some(plot)
}
