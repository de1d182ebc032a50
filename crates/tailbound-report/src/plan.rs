//! The report of `plan`.

use std::f64::consts::LN_10;

use tailbound::bound::Tail;
use tailbound::plan::{Comparison, Criterion, Curve, Goal, Problem};
use tailbound::quantity::MAX_COUNT;
use tailbound::report::number::{Round, count, significant};

use crate::document::{Describe, Document, Medium, Section};
use crate::markup::{elements, table};
use crate::plot::geometric;
use crate::{Axis, Colour, Plot, Stroke};

const COLOURS: [Colour; 6] =
    [Colour::Blue, Colour::Orange, Colour::Green, Colour::Purple, Colour::Gold, Colour::Red];

impl Describe for Comparison {
    fn describe(&self, _: Medium) -> Document {
        let rows = self.comparison_rows();
        let mut text = table(&rows[0], &rows[1..]) + &elements("p", &[self.remarks()]);
        let mut plots = vec![("error", errors(self))];
        match deltas(self) {
            Some(plot) => plots.push(("delta", plot)),
            None => {
                text += "<p class=\"note\">There is no δ to choose: Theorem 2 does not apply, or needs no burn-in.</p>\n"
            }
        }
        let section =
            Section { heading: "The bounds side by side".into(), stem: "plan".into(), text, plots };
        let opening = elements("p", &[given(&self.problem)]) + &table(&[], &self.summary_rows());
        Document {
            title: "tailbound plan",
            opening,
            sections: vec![section],
            closing: String::new(),
        }
    }
}

/// The statements on which a plan rests.
fn given(Problem { chain, tail, .. }: &Problem) -> String {
    let rounded = |value: f64| significant(value, 6, Round::Nearest);
    // The second rounding drops the zeros that the first leaves on 9.999999999e29.
    let number = |value: f64| rounded(rounded(value).parse().unwrap_or(value));
    let mut facts = vec![format!("a spectral gap of {}", number(chain.gap.get()))];
    facts.extend(chain.start_ratio.map(|ratio| match ratio.get() {
        0.0 => "a stationary start".into(),
        f64::INFINITY => format!("a start ratio of 10^{}", number(ratio.ln() / LN_10)),
        ratio => format!("a start ratio of {}", number(ratio)),
    }));
    facts.extend(chain.ergodicity.map(|own| {
        format!("uniform ergodicity with α = {} and M = {}", own.alpha(), number(own.constant()))
    }));
    facts.extend(chain.reversible.then(|| "reversibility".into()));
    let tail = match tail {
        Tail::Moment(own) => {
            format!("a {}-norm of at most {}", own.exponent().get(), number(own.norm()))
        }
        Tail::Power(own) => format!("P(|f| > t) ≤ ({}/t)^{}", number(own.scale()), own.index()),
        Tail::Profile(_) => "a bound on the whole tail".into(),
    };
    format!("Given {}, and {tail}.", facts.join(", "))
}

/// An empty plot of a guaranteed error against steps.
pub fn error_plot(title: String, criterion: Criterion) -> Plot {
    let error = match criterion {
        Criterion::Confidence(_) => "half-width of the interval",
        Criterion::MeanError => "bound on the mean error",
    };
    Plot::new(title, Axis::log("steps over all chains, with burn-in"), Axis::log(error))
}

fn errors(result: &Comparison) -> Plot {
    let plan = &result.plan;
    let most = result
        .alternatives
        .iter()
        .map(|other| other.total_steps)
        .fold(100.0 * plan.total_steps, f64::max);
    let steps: Vec<f64> =
        geometric((plan.total_steps / 1e3).max(1.0), (10.0 * most).min(MAX_COUNT), 48).collect();
    let mut plot = error_plot("Error against steps".into(), result.problem.criterion);
    let mut ends: Vec<f64> = Vec::new();
    for (Curve { name, points }, colour) in
        result.problem.error_curves(&steps).into_iter().zip(COLOURS)
    {
        // A bound is vast until its burn-in is over, and would squash the rest.
        let end = points.last().map_or(0.0, |last| last.1);
        let ceiling = end.max(300.0 * plan.error);
        points.iter().filter(|point| point.1 <= ceiling).for_each(|&point| plot.include(point));
        // Dashes let an equal bound show through.
        let covers = ends.iter().any(|other| (0.95..1.05).contains(&(end / other)));
        plot.guide(&name, colour, if covers { Stroke::Dashed } else { Stroke::Line }, points);
        ends.push(end);
    }
    if let Some(Curve { name, points }) = result.limit_curve(&steps) {
        plot.add(&name, Colour::Ink, Stroke::Dashed, points);
    }
    plot.add("this plan", Colour::Ink, Stroke::Rings, [(plan.total_steps, plan.error)]);
    plot
}

fn deltas(result: &Comparison) -> Option<Plot> {
    let error = match result.goal {
        Goal::Error(error) => error,
        _ => result.plan.error,
    };
    let curve = result.problem.delta_curve(error, 120)?;
    let title =
        format!("Steps that Theorem 2 needs for an error of {}", significant(error, 3, Round::Up));
    let mut plot = Plot::new(title, Axis::log("δ"), Axis::log("N(δ), with burn-in"));
    plot.add("", Colour::Blue, Stroke::Line, curve.points);
    let marks = [
        ("δ*, the best", Colour::Green, Some(curve.optimal)),
        ("δ̂, the paper's guess", Colour::Orange, curve.heuristic),
    ];
    for (name, colour, point) in marks {
        if let Some((delta, steps)) = point {
            let label = format!(
                "{name}: {}, for {} steps",
                significant(delta, 3, Round::Nearest),
                count(steps)
            );
            plot.add(&label, colour, Stroke::Rings, point);
        }
    }
    Some(plot)
}
